package core

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// Types of note.
const (
	noteStatus  = 1 // starts a thread
	noteFloat   = 2
	noteProcess = 3
	noteAuxv    = 6
	noteXSAVE   = 0x202
	noteArmTLS  = 0x401
	noteFiles   = 0x46494c45
	noteSiginfo = 0x53494749
)

// Offsets in elf_prstatus and elf_prpsinfo, the same on all 64-bit CPUs.
const (
	statusSignal    = 12
	statusTID       = 32
	statusRegisters = 112
	processPID      = 24
	processName     = 40
	processNameEnd  = 56
)

type threadState struct {
	blocks  [regset.Blocks][]byte
	signal  target.Signal
	siginfo []byte
}

func (c *core) addThread(id target.ThreadID) *threadState {
	if c.state[id] == nil {
		c.threads = append(c.threads, target.Thread{ID: id})
	}
	c.state[id] = &threadState{}
	return c.state[id]
}

// readNotes takes what it can, and says what it could not.
func (c *core) readNotes(notes []byte) (err error) {
	th := &threadState{} // for notes that come before any thread
	notes = slices.Clip(notes)
	rest := notes
	for kind, b := range target.Notes(notes) {
		rest = b[len(b):cap(b)]
		switch {
		case kind == noteStatus && len(c.threads) == maxThreads:
			return fmt.Errorf("it has more than %d threads", maxThreads)
		case kind == noteStatus && len(b) > statusRegisters:
			th = c.addThread(target.ThreadID(binary.LittleEndian.Uint32(b[statusTID:])))
			th.signal = target.Signal(binary.LittleEndian.Uint16(b[statusSignal:]))
			th.blocks[regset.General] = b[statusRegisters:]
		case kind == noteXSAVE || kind == noteFloat && th.blocks[regset.Float] == nil:
			th.blocks[regset.Float] = b
		case kind == noteArmTLS:
			th.blocks[regset.TLS] = b
		case kind == noteSiginfo:
			th.siginfo = b
		case kind == noteProcess && len(b) >= processNameEnd:
			name, _, _ := bytes.Cut(b[processName:processNameEnd], []byte{0})
			c.info.PID, c.name = int(binary.LittleEndian.Uint32(b[processPID:])), string(name)
		case kind == noteAuxv:
			c.auxv = target.ParseAuxv(b)
		case kind == noteFiles:
			if c.mappings = parseMappings(b); c.mappings == nil && len(b) != 16 {
				err = errors.New("its list of mapped files is malformed")
			}
		case kind == noteStatus:
			th, err = &threadState{}, errors.New("a thread's note is too short")
		}
	}
	if len(bytes.Trim(rest, "\x00")) > 0 {
		return errors.New("one of its notes is malformed, so threads or mapped files may be missing")
	}
	return err
}

// parseMappings decodes NT_FILE: a count, a page size, the ranges, and then their paths.
func parseMappings(b []byte) (mappings []mapping) {
	word := func(i uint64) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }
	if len(b) < 16 || word(0) > min(uint64(len(b)-16)/24, maxSegments) {
		return nil
	}
	paths := b[16+24*word(0):]
	for i := range word(0) {
		var path []byte
		path, paths, _ = bytes.Cut(paths, []byte{0})
		mappings = append(mappings, mapping{Region: target.Region{Start: word(2 + 3*i), End: word(3 + 3*i),
			Offset: word(4+3*i) * word(1), Path: string(bytes.TrimSuffix(path, []byte(" (deleted)")))}})
	}
	slices.SortFunc(mappings, func(a, b mapping) int { return cmp.Compare(a.Start, b.Start) })
	return mappings
}
