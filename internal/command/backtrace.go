package command

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/process"
)

func backtraceCommand() *command {
	return &command{name: "backtrace", operands: "[all|unique|INDEX...]", run: backtrace, complete: oneOf("all", "unique"),
		summary: "Show the stack of the selected thread, of some, or of all. 'unique' shows equal stacks once.",
		options: []option{
			countOption('c', "count", "Show only this many frames; 0 for all."),
			intOption('s', "start", "Start at this frame. A negative one counts from the outermost."),
			flag(0, "locals", "Show each frame's local variables too."),
		}}
}

type backtraces struct {
	Stacks []*stack `json:"stacks"`
}

type stack struct {
	Thread threadInfo `json:"thread"`
	// Threads lists all that have this stack, for "unique".
	Threads []int       `json:"threads,omitempty"`
	Frames  []frameInfo `json:"frames"`
	// Cut says why the stack could not be followed to its end.
	Cut      string `json:"cut,omitempty"`
	selected int
}

func backtrace(c *call) (result, error) {
	words, unique := c.Words, slices.Contains(c.Words, "unique")
	if unique {
		words = []string{"all"}
	}
	threads, err := c.threads(words)
	if err != nil {
		return nil, err
	}
	selected, _ := c.session.Frame()
	r, seen := &backtraces{}, map[string]*stack{}
	for _, t := range threads {
		s := &stack{Thread: c.in.describeThread(t), selected: -1}
		frames, err := c.chosenFrames(t)
		if err != nil {
			s.Cut = err.Error()
		}
		if unique {
			key := stackKey(frames)
			if first := seen[key]; first != nil {
				first.Threads = append(first.Threads, t.Index)
				continue
			}
			seen[key], s.Threads = s, []int{t.Index}
		}
		if selected != nil && selected.Thread == t {
			s.selected = selected.Index
		}
		r.Stacks = append(r.Stacks, s)
		s.Frames = make([]frameInfo, 0, len(frames))
		for _, f := range frames {
			if c.ctx.Err() != nil {
				return r, c.ctx.Err()
			}
			s.Frames = append(s.Frames, c.describeStackFrame(f))
		}
	}
	return r, nil
}

// chosenFrames returns the part of a thread's stack that the options ask for.
func (c *call) chosenFrames(t *process.Thread) ([]*process.Frame, error) {
	start, count, limit := c.Int("start", 0), c.Int("count", 0), 0
	if start >= 0 && count > 0 {
		limit = min(start, math.MaxInt32) + min(count, math.MaxInt32)
	}
	frames, err := t.Frames(limit)
	if start < 0 {
		start = max(0, len(frames)+start)
	}
	frames = frames[min(start, len(frames)):]
	if count > 0 {
		frames = frames[:min(count, len(frames))]
	}
	return frames, err
}

func (c *call) describeStackFrame(f *process.Frame) frameInfo {
	info := c.in.describeFrame(f)
	if c.Has("locals") {
		for _, v := range session.Variables(f, session.Locals) {
			info.Locals = append(info.Locals, c.in.show(v.Value, c.session.FormatOptions()))
		}
	}
	return info
}

func stackKey(frames []*process.Frame) string {
	var key []byte
	for _, f := range frames {
		key = binary.LittleEndian.AppendUint64(key, f.PC)
	}
	return string(key)
}

func (r *backtraces) print(p *printer) {
	for _, s := range r.Stacks {
		if s.Threads != nil {
			p.printf("%d thread(s)", len(s.Threads))
			for _, index := range s.Threads {
				p.printf(" #%d", index)
			}
			p.endLine()
		}
		s.Thread.print(p)
		for i := range s.Frames {
			f := &s.Frames[i]
			p.text("  ")
			p.text(marker(f.Index == s.selected))
			f.print(p)
			for _, v := range f.Locals {
				p.text("        ")
				p.name(v.value.Name)
				p.line(" = " + v.inline())
			}
		}
		if s.Cut != "" {
			p.linef("    (the backtrace ends here: %s)", s.Cut)
		}
	}
}
