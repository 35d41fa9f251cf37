package dap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/process"
)

// references holds what the client knows by number. It all ends when the
// program runs, and numbers are not used again, so a late request cannot get another's answer.
type references struct {
	byNumber   map[int]any
	lastNumber int
}

func (r *references) forget() { r.byNumber = nil }

func (r *references) remember(item any) int {
	if r.lastNumber++; r.byNumber == nil {
		r.byNumber = map[int]any{}
	}
	r.byNumber[r.lastNumber] = item
	return r.lastNumber
}

var errStale = errors.New("that belongs to an earlier stop")

func (s *server) frameByID(id int) (*process.Frame, error) {
	if frame, ok := s.byNumber[id].(*process.Frame); ok && s.Process() != nil {
		return frame, nil
	}
	return nil, errStale
}

// selectFrame selects a frame, or with 0 keeps the selection.
func (s *server) selectFrame(id int) error {
	if id == 0 {
		return nil
	}
	frame, err := s.frameByID(id)
	if err == nil {
		s.SelectFrame(frame)
	}
	return err
}

func (s *server) clientLine(line int) int {
	if !s.client.LinesStartAt1 {
		return line - 1
	}
	return line
}

func (s *server) clientColumn(column int) int {
	if !s.client.ColumnsStartAt1 {
		return max(column-1, 0)
	}
	return max(column, 1)
}

func (s *server) source(recorded string, module *program.Module) *dap.Source {
	path := s.SourcePath(recorded, module)
	source := &dap.Source{Name: textio.OneLine(filepath.Base(path)), Path: path}
	if s.client.PathFormat == "uri" {
		source.Path = (&url.URL{Scheme: "file", Path: path}).String()
	}
	return source
}

// localPath undoes what source does to a path.
func (s *server) localPath(source dap.Source) string {
	if uri, err := url.Parse(source.Path); err == nil && uri.Scheme == "file" {
		return uri.Path
	}
	return source.Path
}

func (s *server) listThreads() error {
	s.threadList = []dap.Thread{}
	if s.Process() == nil {
		return nil
	}
	threads, err := s.Process().Threads()
	for _, t := range threads {
		s.threadList = append(s.threadList, dap.Thread{Id: int(t.ID), Name: strings.TrimSpace(fmt.Sprintf("#%d %s", t.Index, textio.OneLine(t.Name())))})
	}
	return err
}

func (s *server) threads(context.Context, struct{}) (any, error) {
	err := s.listThreads()
	return dap.ThreadsResponseBody{Threads: s.threadList}, err
}

func (s *server) threadByID(id int) (*process.Thread, error) {
	if s.Process() == nil {
		return nil, session.ErrNoProcess
	}
	threads, err := s.Process().Threads()
	for _, t := range threads {
		if int(t.ID) == id {
			return t, nil
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("there is no thread %d", id))
}

// stackTrace unwinds only as far as the page, and one more to tell whether the stack goes on.
func (s *server) stackTrace(_ context.Context, args dap.StackTraceArguments) (any, error) {
	thread, err := s.threadByID(args.ThreadId)
	if err != nil {
		return nil, err
	}
	start, limit := min(max(args.StartFrame, 0), math.MaxInt32), 0
	if args.Levels = min(args.Levels, math.MaxInt32); args.Levels > 0 {
		limit = start + args.Levels + 1
	}
	frames, err := thread.Frames(limit)
	if len(frames) == 0 {
		return nil, err
	}
	body := dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}, TotalFrames: len(frames)}
	if len(frames) == limit {
		frames, body.TotalFrames = frames[:limit-1], limit+args.Levels
	}
	for _, f := range frames[min(start, len(frames)):] {
		out := dap.StackFrame{Id: s.remember(f), InstructionPointerReference: reference(f.PC), PresentationHint: "subtle"}
		out.Name = cmp.Or(textio.OneLine(f.Scope.Name()), out.InstructionPointerReference)
		if at := f.Scope.Position; at.Line != 0 {
			out.Source, out.Line, out.Column, out.PresentationHint = s.source(at.File, f.Scope.Module), s.clientLine(at.Line), s.clientColumn(at.Column), ""
		}
		if f.Scope.Module != nil {
			out.ModuleId = f.Scope.Module.Path
		}
		body.StackFrames = append(body.StackFrames, out)
	}
	return body, nil
}
