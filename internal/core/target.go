package core

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/dbg/dbg/internal/target"
)

// A refusal says what a core file cannot do, and counts as target.ErrUnsupported.
type refusal string

func (r refusal) Error() string { return string(r) }
func (r refusal) Unwrap() error { return target.ErrUnsupported }

const (
	errReadOnly   = refusal("a core file cannot be changed")
	errNotRunning = refusal("a core file cannot run")
)

func (c *core) Info() target.Info { return c.info }

// FirstStop reports the first thread, which is the one that got the fatal signal.
func (c *core) FirstStop() target.Stop {
	stop := target.Stop{Reason: target.Interrupted, Thread: c.threads[0].ID}
	if stop.Signal = c.state[stop.Thread].signal; stop.Signal != 0 {
		stop.Reason = target.Signaled
	}
	if pc, err := c.ReadRegister(stop.Thread, c.set.PC); err == nil {
		stop.PC = binary.LittleEndian.Uint64(pc)
	}
	return stop
}

func (c *core) Threads() ([]target.Thread, error) { return c.threads, nil }

func (c *core) Registers() *target.RegisterSet { return c.set }

func (c *core) ReadRegister(id target.ThreadID, index int) ([]byte, error) {
	r := &c.registers[index]
	if th := c.state[id]; th != nil && th.blocks[r.Block] != nil {
		if value, ok := r.AppendValue(nil, th.blocks[r.Block]); ok {
			return value, nil
		}
	}
	return nil, fmt.Errorf("the core file lacks register %s: %w", r.Name, target.ErrUnavailable)
}

func (c *core) SignalInfo(id target.ThreadID) (target.SignalInfo, error) {
	if th := c.state[id]; th != nil {
		if info, ok := target.ParseSignalInfo(th.siginfo); ok && info.Signal != 0 {
			return info, nil
		}
	}
	return target.SignalInfo{}, errors.New("the core file has no details of the signal")
}

func (c *core) Regions() (regions []target.Region, _ error) {
	for _, s := range c.segments {
		r := target.Region{Start: s.Start, End: s.End, Perm: s.Perm}
		if m := c.mappingAt(s.Start); m != nil {
			r.Path, r.Offset = m.Path, m.Offset+s.Start-m.Start
		}
		regions = append(regions, r)
	}
	return regions, nil
}

func (c *core) Auxv() (target.Auxv, error) { return c.auxv, nil }

// Libraries prefers the dynamic linker's list. Where the core has lost that, a
// mapped ELF file counts as a library linked at address 0, as libraries are.
func (c *core) Libraries() ([]target.Library, error) {
	_, libs, err := target.WalkLinkMap(c, c.auxv)
	if err == nil {
		for i, lib := range libs {
			// The program's working folder is lost, but the mapping has the whole path.
			if m := c.mappingAt(lib.Dynamic); m != nil && !path.IsAbs(lib.Path) {
				libs[i].Path = m.Path
			}
		}
		return libs, nil
	}
	libs = nil
	seen := map[string]bool{c.info.Executable: true}
	for _, m := range c.mappings {
		if m.Offset == 0 && !seen[m.Path] && m.local != nil && target.FileBuildID(m.local.path) != nil {
			seen[m.Path], libs = true, append(libs, target.Library{Path: m.Path, Bias: m.Start})
		}
	}
	return libs, nil
}

func (c *core) LocalFile(_ context.Context, name string) (string, error) {
	if _, err := os.Stat(name); err != nil || !c.info.Local {
		return "", refusal("a core file does not hold " + name)
	}
	return name, nil
}

func (c *core) Close() error {
	for _, m := range c.mappings {
		if m.local != nil {
			m.local.file.Close()
		}
	}
	c.file.Close()
	return nil
}

func (c *core) Kill() error                                      { return c.Close() }
func (c *core) Detach(map[target.ThreadID][]target.Signal) error { return c.Close() }

// These ask for nothing that a stopped image does not already do.

func (*core) PrefetchRegisters()                       {}
func (*core) PassSignals([]target.Signal) error        { return nil }
func (*core) RemoveBreakpoint(uint64) error            { return nil }
func (*core) RemoveWatchpoint(target.Watchpoint) error { return nil }
func (*core) Live() target.Memory                      { return nil }

// These need a live program.

func (*core) WriteMemory([]byte, uint64) error                         { return errReadOnly }
func (*core) WriteRegister(target.ThreadID, int, []byte) error         { return errReadOnly }
func (*core) InsertBreakpoint(uint64) error                            { return errNotRunning }
func (*core) InsertWatchpoint(target.Watchpoint) error                 { return errNotRunning }
func (*core) Allocate(_, _ uint64, _ target.Perm) (uint64, error)      { return 0, errNotRunning }
func (*core) Free(uint64) error                                        { return errNotRunning }
func (*core) SaveRegisters(target.ThreadID) (target.Checkpoint, error) { return nil, errNotRunning }

func (*core) Resume(context.Context, target.Resume) (target.Stop, error) {
	return target.Stop{}, errNotRunning
}

func (*core) TLSAddress(target.ThreadID, uint64, uint64) (uint64, error) { return 0, errNotRunning }

func (*core) Monitor(context.Context, string) (string, error) {
	return "", refusal("a core file has no monitor commands")
}
