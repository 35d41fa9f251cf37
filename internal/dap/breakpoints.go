package dap

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

const throwFilter, catchFilter = "cpp_throw", "cpp_catch"

// breakpoints holds what the client has set. Each request replaces one whole group.
type breakpoints struct {
	groups  map[string]map[wish]*session.Breakpoint
	watched []*session.Watchpoint
}

// A wish is one breakpoint as the client asks for it. One that is asked for again keeps its id and hits.
type wish struct {
	where                    string
	condition, hits, message string
}

// options reads a hit condition: N or >=N, >N, ==N or %N. Each becomes an ignore
// count, which runs in the program; ignore renews that at a hit.
func (w wish) options(ignore func(hits int)) (session.StopOptions, error) {
	opts := session.StopOptions{Condition: w.condition, Log: w.message}
	text := strings.ReplaceAll(w.hits, " ", "")
	if text == "" {
		return opts, nil
	}
	digits := strings.TrimLeft(text, "<>=%")
	n, err := strconv.Atoi(digits)
	switch operator := strings.TrimSuffix(text, digits); {
	case err != nil || n < 0:
	case operator == ">":
		opts.Ignore = n
		return opts, nil
	case n == 0:
	case operator == "" || operator == ">=":
		opts.Ignore = n - 1
		return opts, nil
	case operator == "%" || operator == "==" || operator == "=":
		opts.Ignore = n - 1
		between := math.MaxInt
		if operator == "%" {
			between = n - 1
		}
		opts.Callback = func(context.Context, *process.Stop) (bool, error) {
			ignore(between)
			return true, nil
		}
		return opts, nil
	}
	return opts, fmt.Errorf("'%s' is not a hit count: write N, >N, ==N or %%N", w.hits)
}

func (s *server) replaceGroup(ctx context.Context, group string, wishes []wish, spec func(i int) (session.Spec, error)) (any, error) {
	old, kept := s.groups[group], map[wish]*session.Breakpoint{}
	if s.groups == nil {
		s.groups = map[string]map[wish]*session.Breakpoint{}
	}
	s.groups[group] = kept
	list := []dap.Breakpoint{}
	for i, w := range wishes {
		b := old[w]
		if b == nil {
			b = kept[w]
		}
		if b == nil {
			opts, err1 := w.options(func(hits int) { b.Ignore(hits) })
			where, err2 := spec(i)
			err := errors.Join(err1, err2)
			if err == nil {
				b, err = s.SetBreakpoint(ctx, where, opts)
			}
			if err != nil {
				list = append(list, dap.Breakpoint{Message: err.Error()})
				continue
			}
		}
		kept[w], list = b, append(list, s.describeBreakpoint(b))
	}
	var err error
	for w, b := range old {
		if kept[w] == nil {
			err = errors.Join(err, s.DeleteBreakpoint(b))
		}
	}
	return dap.SetBreakpointsResponseBody{Breakpoints: list}, err
}

func (s *server) describeBreakpoint(b *session.Breakpoint) dap.Breakpoint {
	out := dap.Breakpoint{Id: b.ID, Verified: len(b.Locations) > 0}
	if !out.Verified {
		out.Message = "No code for this has been loaded yet."
		if b.Spec.Line != 0 {
			out.Line = s.clientLine(b.Spec.Line)
		}
		return out
	}
	site := b.Locations[0].Site()
	if out.InstructionReference = reference(site.Address); site.Position.Line != 0 {
		out.Source, out.Line = s.source(site.Position.File, site.Module), s.clientLine(site.Position.Line)
		if b.Spec.Column != 0 {
			out.Column = s.clientColumn(site.Position.Column)
		}
	}
	return out
}

func (s *server) setSourceBreakpoints(ctx context.Context, args dap.SetBreakpointsArguments) (any, error) {
	var wishes []wish
	for _, b := range args.Breakpoints {
		wishes = append(wishes, wish{fmt.Sprint(b.Line, ":", b.Column), b.Condition, b.HitCondition, b.LogMessage})
	}
	return s.replaceGroup(ctx, "source "+args.Source.Path, wishes, func(i int) (session.Spec, error) {
		at := args.Breakpoints[i]
		spec := session.Spec{Files: []string{s.RecordedPath(s.localPath(args.Source))}, Line: at.Line + 1 - s.clientLine(1)}
		if at.Column > 0 {
			spec.Column = at.Column + 1 - s.clientColumn(1)
		}
		return spec, nil
	})
}

func (s *server) setFunctionBreakpoints(ctx context.Context, args dap.SetFunctionBreakpointsArguments) (any, error) {
	var wishes []wish
	for _, b := range args.Breakpoints {
		wishes = append(wishes, wish{where: b.Name, condition: b.Condition, hits: b.HitCondition})
	}
	return s.replaceGroup(ctx, "function", wishes, func(i int) (session.Spec, error) { return session.ParseLocation(wishes[i].where), nil })
}

func (s *server) setInstructionBreakpoints(ctx context.Context, args dap.SetInstructionBreakpointsArguments) (any, error) {
	var wishes []wish
	for _, b := range args.Breakpoints {
		wishes = append(wishes, wish{where: fmt.Sprint(b.InstructionReference, "+", b.Offset), condition: b.Condition, hits: b.HitCondition})
	}
	return s.replaceGroup(ctx, "instruction", wishes, func(i int) (session.Spec, error) {
		addr, err := parseReference(args.Breakpoints[i].InstructionReference, args.Breakpoints[i].Offset)
		return session.Spec{Address: addr}, err
	})
}

func (s *server) setExceptionBreakpoints(ctx context.Context, args dap.SetExceptionBreakpointsArguments) (any, error) {
	var wishes []wish
	for _, filter := range args.Filters {
		wishes = append(wishes, wish{where: filter})
	}
	return s.replaceGroup(ctx, "exception", wishes, func(i int) (session.Spec, error) {
		return session.Spec{OnThrow: wishes[i].where == throwFilter, OnCatch: wishes[i].where == catchFilter}, nil
	})
}

// resetHitCounts makes hit conditions count from the start again, for a new run.
func (s *server) resetHitCounts() {
	for _, group := range s.groups {
		for w, b := range group {
			opts, _ := w.options(nil)
			b.Ignore(opts.Ignore)
		}
	}
}

// watchpointID keeps watchpoints apart from breakpoints, which the protocol numbers together.
func watchpointID(w *session.Watchpoint) int { return 1_000_000 + w.ID }

func (s *server) dataBreakpointInfo(ctx context.Context, args dap.DataBreakpointInfoArguments) (any, error) {
	object, err := s.child(args.VariablesReference, args.Name)
	if args.VariablesReference == 0 {
		if err = s.selectFrame(args.FrameId); err == nil {
			object.value, err = s.Value(ctx, args.Name)
		}
	}
	if err != nil {
		return dap.DataBreakpointInfoResponseBody{Description: err.Error()}, nil
	}
	v := object.value.Referent()
	addr, inMemory := v.Address()
	size, err := v.Size()
	if !inMemory || err != nil {
		return dap.DataBreakpointInfoResponseBody{Description: args.Name + " is not in memory"}, nil
	}
	return dap.DataBreakpointInfoResponseBody{
		DataId: fmt.Sprintf("%#x/%d", addr, size), Description: fmt.Sprintf("%s (%d bytes at %#x)", args.Name, size, addr),
		AccessTypes: []dap.DataBreakpointAccessType{"write", "read", "readWrite"},
	}, nil
}

func (s *server) setDataBreakpoints(ctx context.Context, args dap.SetDataBreakpointsArguments) (any, error) {
	var failures error
	for _, w := range s.watched {
		failures = errors.Join(failures, s.DeleteWatchpoint(w))
	}
	s.watched = nil
	list := []dap.Breakpoint{}
	for _, b := range args.Breakpoints {
		if w, err := s.setWatchpoint(ctx, b); err != nil {
			list = append(list, dap.Breakpoint{Message: err.Error()})
		} else {
			s.watched, list = append(s.watched, w), append(list, dap.Breakpoint{Id: watchpointID(w), Verified: true})
		}
	}
	return dap.SetDataBreakpointsResponseBody{Breakpoints: list}, failures
}

func (s *server) setWatchpoint(ctx context.Context, b dap.DataBreakpoint) (w *session.Watchpoint, err error) {
	addr, size, _ := strings.Cut(b.DataId, "/")
	spec := session.WatchSpec{Expression: addr, IsAddress: true}
	spec.Kind = map[dap.DataBreakpointAccessType]process.WatchKind{"read": process.WatchRead, "readWrite": process.WatchAccess}[b.AccessType]
	if spec.Size, err = strconv.Atoi(size); err != nil {
		return nil, fmt.Errorf("'%s' is not a dataId", b.DataId)
	}
	opts, err := wish{condition: b.Condition, hits: b.HitCondition}.options(func(hits int) { w.Ignore(hits) })
	if err == nil {
		w, err = s.SetWatchpoint(ctx, spec, opts)
	}
	return w, err
}
