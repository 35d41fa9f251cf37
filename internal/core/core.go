// Package core reads Linux ELF core files, from the kernel or from gcore, as targets,
// and writes them from a stopped one.
//
// A core is untrusted and may be cut off: what it lacks is an error when read,
// never zeros. A target is used by one goroutine at a time.
package core

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// Limits on what is read when a core is opened.
const (
	maxSegments = 1 << 20
	maxThreads  = 1 << 17
	maxNotes    = 512 << 20 // bytes
	maxWarnings = 16
)

type core struct {
	file      *os.File
	size      uint64
	info      target.Info
	segments  []segment // sorted
	mappings  []mapping // sorted
	auxv      target.Auxv
	threads   []target.Thread
	state     map[target.ThreadID]*threadState
	name      string // of the process
	registers []regset.Register
	set       *target.RegisterSet
	pages     map[uint64][]byte // a cache
}

// Open opens a core file. Memory that the dump left out is read from the
// mapped files: the executable from the given path, libraries from their
// recorded paths below sysroot. Either may be empty.
func Open(path, executable, sysroot string) (target.Target, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // Opening a FIFO would block.
		return nil, fmt.Errorf("%s: not an ELF core file, nor even a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	c := &core{file: file, info: target.Info{Core: true, Local: sysroot == ""},
		state: map[target.ThreadID]*threadState{}, pages: map[uint64][]byte{}}
	if err := c.load(executable, sysroot); err != nil {
		c.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

var cpus = map[elf.Machine]target.CPU{elf.EM_X86_64: target.AMD64, elf.EM_AARCH64: target.ARM64, elf.EM_RISCV: target.RISCV64}

func (c *core) load(executable, sysroot string) error {
	info, err := c.file.Stat()
	if err != nil {
		return err
	}
	c.size = uint64(info.Size())
	headers, err := c.readHeaders()
	if err != nil {
		return err
	}
	var end, notesRead uint64
	for _, h := range headers {
		end = max(end, h.Off+h.Filesz)
		switch elf.ProgType(h.Type) {
		case elf.PT_LOAD:
			if h.Filesz > h.Memsz || h.Vaddr+h.Memsz < h.Vaddr || h.Off+h.Filesz < h.Off {
				c.warn("the core file is damaged: the segment at %#x has an impossible size, and is ignored", h.Vaddr)
				continue
			}
			c.segments = append(c.segments, newSegment(h))
		case elf.PT_NOTE:
			notes := make([]byte, min(h.Filesz, c.size, maxNotes-notesRead))
			notesRead += uint64(len(notes))
			n, _ := c.file.ReadAt(notes, int64(h.Off))
			if err := c.readNotes(notes[:n]); err != nil && h.Off+h.Filesz <= c.size {
				c.warn("the core file is damaged: %v", err)
			}
		}
	}
	slices.SortFunc(c.segments, func(a, b segment) int { return cmp.Compare(a.Start, b.Start) })
	if end > c.size {
		c.warn("the core file is cut off: it has %d of %d bytes, so some memory cannot be read", c.size, end)
	}
	c.registers = regset.Default(c.info.CPU)
	if len(c.threads) == 0 {
		if end <= c.size || len(c.segments) == 0 {
			return errors.New("the core file is damaged: its notes describe no thread")
		}
		c.warn("the core file has lost its threads and their registers; only global data can be read")
		c.addThread(1)
	} else if c.info.CPU == target.AMD64 {
		c.registers = regset.AMD64(c.state[c.threads[0].ID].blocks[regset.Float])
	}
	c.set = regset.Set(c.info.CPU, c.registers)
	for i := range c.threads {
		c.threads[i].Name = c.name
	}
	if len(c.auxv) == 0 {
		c.guessAuxv()
	}
	c.findFiles(executable, sysroot)
	return nil
}

// readHeaders does without debug/elf, which insists on the section headers that a cut-off core has lost.
func (c *core) readHeaders() ([]elf.Prog64, error) {
	read := func(offset uint64, into any) error {
		return binary.Read(io.NewSectionReader(c.file, int64(offset), int64(binary.Size(into))), binary.LittleEndian, into)
	}
	var header elf.Header64
	if read(0, &header) != nil || !bytes.HasPrefix(header.Ident[:], []byte(elf.ELFMAG)) || elf.Type(header.Type) != elf.ET_CORE {
		return nil, errors.New("not an ELF core file")
	}
	if c.info.CPU = cpus[elf.Machine(header.Machine)]; c.info.CPU == "" || elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return nil, fmt.Errorf("the core file's CPU is %v; dbg debugs x86-64, AArch64 and RISC-V 64", elf.Machine(header.Machine))
	}
	count := uint64(header.Phnum)
	var first elf.Section64
	if count == 0xffff && read(header.Shoff, &first) == nil { // too many for the field
		count = uint64(first.Info)
	}
	if count <= maxSegments {
		headers := make([]elf.Prog64, count)
		if read(header.Phoff, headers) == nil {
			return headers, nil
		}
	}
	return nil, errors.New("the core file is damaged, or cut off within its headers")
}

func (c *core) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(c.info.Warnings) < maxWarnings && !slices.Contains(c.info.Warnings, text) {
		c.info.Warnings = append(c.info.Warnings, text)
	}
}
