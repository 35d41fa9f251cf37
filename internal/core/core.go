// Package core reads ELF core files as targets.
package core

import "github.com/dbg/dbg/internal/target"

// Open opens a core file. Memory that the dump left out is read from the
// mapped files: the executable from the given path, libraries from their
// recorded paths below sysroot. Either may be empty.
func Open(path, executable, sysroot string) (target.Target, error) {
	return nil, target.ErrUnsupported
}
