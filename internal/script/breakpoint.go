package script

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

// pointValue is a breakpoint or a watchpoint.
type pointValue struct {
	handle
	kind  string
	id    int
	point interface {
		Hits() int
		Options() session.StopOptions
	}
	modify func(context.Context, session.StopOptions) error
	remove func() error
	// addresses lists where it is at present.
	addresses func() *starlark.List
}

func (p *pointValue) Type() string        { return p.kind }
func (p *pointValue) String() string      { return fmt.Sprintf("<%s %d>", p.kind, p.id) }
func (p *pointValue) AttrNames() []string { return pointClass.names() }

func (p *pointValue) Attr(name string) (starlark.Value, error) { return pointClass.attr(p, name) }

var pointClass = class[*pointValue]{
	fields: map[string]func(*pointValue) (starlark.Value, error){
		"id":        func(p *pointValue) (starlark.Value, error) { return starlark.MakeInt(p.id), nil },
		"hits":      func(p *pointValue) (starlark.Value, error) { return starlark.MakeInt(p.point.Hits()), nil },
		"addresses": func(p *pointValue) (starlark.Value, error) { return p.addresses(), nil },
	},
	methods: map[string]func(*pointValue, *call) (starlark.Value, error){
		"enable":  func(p *pointValue, c *call) (starlark.Value, error) { return nil, p.setDisabled(c, false) },
		"disable": func(p *pointValue, c *call) (starlark.Value, error) { return nil, p.setDisabled(c, true) },
		"delete":  func(p *pointValue, c *call) (starlark.Value, error) { return nil, p.remove() },
	},
}

func (p *pointValue) setDisabled(c *call, disabled bool) error {
	opts := p.point.Options()
	opts.Disabled = disabled
	return p.modify(c.ctx, opts)
}

// callback stops the program unless the function returns False, as LLDB's do.
func (s *sessionValue) callback(f starlark.Callable) func(context.Context, *process.Stop) (bool, error) {
	if f == nil {
		return nil
	}
	return func(ctx context.Context, stop *process.Stop) (bool, error) {
		// A timeout takes effect after the hit, rather than failing the callback.
		result, err := s.in.call(context.WithoutCancel(ctx), s.in.config.Output, f, s.newStop(stop, session.ReasonName(stop)))
		if err != nil && s.debugger != s.in.config.Prompt {
			s.callbackErr = err
			return true, nil
		}
		return result != starlark.False, err
	}
}

func (s *sessionValue) breakpoint(c *call) (starlark.Value, error) {
	var location string
	var opts session.StopOptions
	var f starlark.Callable
	if err := c.unpack("location", &location, "condition??", &opts.Condition, "ignore??", &opts.Ignore,
		"one_shot??", &opts.OneShot, "thread??", &opts.Thread.Index, "log??", &opts.Log, "callback??", &f); err != nil {
		return nil, err
	}
	opts.Callback = s.callback(f)
	b, err := s.SetBreakpoint(c.ctx, session.ParseLocation(location), opts)
	if err != nil {
		return nil, err
	}
	return &pointValue{
		kind: "breakpoint", id: b.ID, point: b,
		modify: func(ctx context.Context, opts session.StopOptions) error { return s.ModifyBreakpoint(ctx, b, opts) },
		remove: func() error { return s.DeleteBreakpoint(b) },
		addresses: func() *starlark.List {
			return listOf(b.Locations, func(l *session.Location) starlark.Value { return starlark.MakeUint64(l.Site().Address) })
		},
	}, nil
}

func (s *sessionValue) watch(c *call) (starlark.Value, error) {
	var spec session.WatchSpec
	var opts session.StopOptions
	var f starlark.Callable
	kind := "modify"
	if err := c.unpack("expression", &spec.Expression, "kind??", &kind, "condition??", &opts.Condition, "callback??", &f); err != nil {
		return nil, err
	}
	at := slices.Index(session.WatchKinds, kind)
	if spec.Kind = process.WatchKind(at); at < 0 {
		return nil, fmt.Errorf("watch: the kind %q is not one of %s", kind, strings.Join(session.WatchKinds, ", "))
	}
	opts.Callback = s.callback(f)
	w, err := s.SetWatchpoint(c.ctx, spec, opts)
	if err != nil {
		return nil, err
	}
	return &pointValue{
		kind: "watchpoint", id: w.ID, point: w,
		modify: func(_ context.Context, opts session.StopOptions) error { return s.ModifyWatchpoint(w, opts) },
		remove: func() error { return s.DeleteWatchpoint(w) },
		addresses: func() *starlark.List {
			return listOf([]uint64{w.Range().Start}, func(a uint64) starlark.Value { return starlark.MakeUint64(a) })
		},
	}, nil
}

func (s *sessionValue) newStop(stop *process.Stop, reason string) starlark.Value {
	fields := starlark.StringDict{"reason": starlark.String(reason)}
	for _, name := range []string{"exit_code", "signal", "thread", "frame", "breakpoint", "watchpoint", "old", "new", "returned", "error"} {
		fields[name] = starlark.None
	}
	switch stop.Reason {
	case process.Exited:
		fields["exit_code"] = starlark.MakeInt(stop.Status)
	case process.Signaled, process.Killed:
		fields["signal"] = starlark.String(stop.Signal.Signal.Name())
	case process.HitWatchpoint:
		w := session.WatchpointOf(stop.Watchpoint)
		fields["watchpoint"] = starlark.MakeInt(w.ID)
		fields["old"], fields["new"] = s.newValue(s.WatchedValue(w, stop.Old)), s.newValue(s.WatchedValue(w, stop.New))
	}
	if hit := session.BreakpointsOf(stop); len(hit) > 0 {
		fields["breakpoint"] = starlark.MakeInt(hit[0].ID)
	}
	if stop.Thread != nil {
		fields["thread"] = &threadValue{s: s, thread: stop.Thread}
		if frame, err := stop.Thread.Frame(0); err == nil {
			fields["frame"] = s.newFrame(frame)
		}
	}
	if stop.Returned.Type != nil {
		fields["returned"] = s.newValue(stop.Returned)
	}
	if stop.Err != nil {
		fields["error"] = starlark.String(stop.Err.Error())
	}
	return record("stop", fields)
}
