// Package fault turns a panic, which is a bug of dbg's own, into an error that
// tells the user what to report. Every front end and every callback that runs
// while the program does catches its panics here, so that the session lives.
//
// It holds no state.
package fault

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
)

// An Error is a panic that was caught.
type Error struct {
	problem any
	stack   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("internal error: %v\nThis is a bug in dbg %s, and the session goes on. Please report it, with the command, "+
		"how the program was built, and these lines:\n    %s", e.problem, Version(), e.stack)
}

// Guard runs work, and returns its error or its panic. A fault on a mapped file counts as a panic.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if problem := recover(); problem != nil {
			err = describe(problem)
		}
	}()
	return work()
}

// Get is Guard for work that has a result.
func Get[T any](work func() (T, error)) (result T, err error) {
	err = Guard(func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// describe must be called while the stack of the panic is still there.
func describe(problem any) error {
	// A null pointer is ours. Any other faulting address is in a mapped file.
	if fault, ok := problem.(interface{ Addr() uintptr }); ok && fault.Addr() >= uintptr(os.Getpagesize()) {
		return errors.New("a file of the program's was cut short or rewritten while dbg had it open; load it again with 'target create'")
	}
	stack := string(debug.Stack())
	if at := strings.LastIndex(stack, "\npanic("); at >= 0 {
		stack = stack[at+1:]
	}
	lines := strings.Split(strings.TrimSpace(stack), "\n")
	const panicLines, mostLines = 2, 40
	return &Error{problem, strings.Join(lines[min(panicLines, len(lines)):min(mostLines, len(lines))], "\n    ")}
}

// Version returns the version of this build, as the Go tools recorded it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(unknown)"
}
