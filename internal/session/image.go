package session

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dbg/dbg/internal/core"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// Slide says that a module lies bias bytes from the addresses in its file, and moves its breakpoints.
func (s *Session) Slide(ctx context.Context, m *program.Module, bias uint64) error {
	s.program.Relocate(m, bias)
	return s.resolveBreakpoints(ctx)
}

// WriteImage copies a module's segments to their physical addresses in the target,
// as a boot loader would, and returns how many bytes that took.
func (s *Session) WriteImage(ctx context.Context, m *program.Module) (written uint64, err error) {
	if s.process == nil {
		return 0, ErrNoProcess
	}
	if m.Changed() {
		return 0, fmt.Errorf("'%s' has changed since it was read; detach and connect again, which reads it afresh", m.Path)
	}
	file, err := os.Open(m.Path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	// Small enough for Ctrl-C to be noticed on a slow link.
	chunk := make([]byte, 64<<10)
	for _, segment := range m.Segments() {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		for done := uint64(0); done < segment.FileSize; {
			if ctx.Err() != nil {
				return written, ctx.Err()
			}
			part := chunk[:min(uint64(len(chunk)), segment.FileSize-done)]
			if _, err := io.ReadFull(io.NewSectionReader(file, int64(segment.Offset+done), int64(len(part))), part); err != nil {
				return written, fmt.Errorf("cannot read a segment of %s: %w", m.Path, err)
			}
			if err := s.process.WriteMemory(part, segment.Physical+done); err != nil {
				return written, err
			}
			done, written = done+uint64(len(part)), written+uint64(len(part))
		}
	}
	return written, nil
}

// SaveCore writes a core file of the stopped process, which only its owner may read.
func (s *Session) SaveCore(ctx context.Context, path string) error {
	thread, err := s.Thread()
	if err != nil {
		return err
	}
	snapshot := core.Snapshot{Target: s.process.Target(), Memory: s.process, Current: thread.ID}
	if snapshot.Target.Info().Core {
		return errors.New("the process is a core file already; copy that")
	}
	if stop := thread.Stop(); stop != nil && stop.Reason == process.Signaled {
		snapshot.Signal = stop.Signal
	}
	return textio.WriteFile(path, 0o600, func(f *os.File) error { return snapshot.Write(ctx, f) })
}
