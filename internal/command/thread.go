package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/process"
)

func threadCommand() *command {
	return &command{name: "thread", operands: "[INDEX]", run: selectThread,
		summary: "List, select and step threads. 'thread INDEX' selects one.",
		subcommands: append(stepCommands(),
			backtraceCommand(),
			&command{name: "list", run: listThreads, summary: "List the threads, each with where it is."},
			&command{name: "info", operands: "[INDEX...]", run: listThreads, summary: "Show one line on the selected thread, or on others."},
			&command{name: "select", operands: "[INDEX]", run: selectThread, summary: "Select a thread.",
				options: []option{countOption('t', "thread-id", "Select by the system's thread ID.")}},
			&command{name: "siginfo", run: showSignalInfo, summary: "Show the details of the signal that stopped the selected thread."},
			&command{name: "deadlocks", run: findDeadlocks, summary: "Name the threads and pthread mutexes that wait for each other in a cycle."},
			&command{name: "apply", operands: "all|INDEX... COMMAND...", syntax: verbatim, run: applyToThreads, origin: fromGDB,
				summary: "Run a command in each of several threads."},
		)}
}

// threads returns those that the words name: indexes, ranges of them, or "all". With no words it is the selected one.
func (c *call) threads(words []string) ([]*process.Thread, error) {
	p, err := c.process()
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(words, "all"):
		p.PrefetchStacks()
		return p.Threads()
	case len(words) == 0:
		t, err := c.session.Thread()
		return []*process.Thread{t}, err
	}
	var threads []*process.Thread
	for _, word := range words {
		var low, high int
		if n, _ := fmt.Sscanf(word, "%d-%d", &low, &high); n == 2 {
			all, err := p.Threads()
			if err != nil {
				return nil, err
			}
			within := slices.DeleteFunc(slices.Clone(all), func(t *process.Thread) bool { return t.Index < low || t.Index > high })
			if threads = append(threads, within...); len(within) > 0 {
				continue
			}
		}
		index, err := number(word, "a thread's index")
		if err != nil {
			return nil, err
		}
		t, err := c.session.ThreadByIndex(index)
		if err != nil {
			return nil, err
		}
		threads = append(threads, t)
	}
	return threads, nil
}

func selectThread(c *call) (result, error) {
	if c.command.name == "thread" && len(c.Words) > 0 && !isDigits(c.Words[0]) {
		_, err := c.command.subcommand(c.Words[0])
		return nil, err
	}
	words := c.Words
	if c.Has("thread-id") {
		words = []string{"all"}
	}
	threads, err := c.threads(words)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(threads, func(t *process.Thread) bool { return int(t.ID) == c.Int("thread-id", int(t.ID)) })
	if at < 0 {
		return nil, fmt.Errorf("no thread has the ID %s", c.Text("thread-id"))
	}
	if len(words) > 0 {
		c.session.SelectThread(threads[at])
	}
	return orNil(c.in.viewThread())
}

type threadList struct {
	PID     int           `json:"pid"`
	Threads []threadEntry `json:"threads"`
	heading bool
}

type threadEntry struct {
	threadInfo
	Frame *frameInfo `json:"frame,omitempty"`
}

func listThreads(c *call) (result, error) {
	list, words := &threadList{PID: c.session.PID(), heading: c.command.name == "list"}, c.Words
	if list.heading {
		words = []string{"all"}
	}
	threads, err := c.threads(words)
	if err != nil {
		return nil, err
	}
	for _, t := range threads {
		entry := threadEntry{threadInfo: c.in.describeThread(t)}
		if f, err := t.Frame(0); err == nil {
			entry.Frame = new(c.in.describeFrame(f))
		}
		list.Threads = append(list.Threads, entry)
	}
	return list, nil
}

func (l *threadList) print(p *printer) {
	if l.heading {
		p.linef("Process %d stopped", l.PID)
	}
	for _, t := range l.Threads {
		t.printNumber(p)
		p.printf(": tid = %d", t.ID)
		if t.Frame != nil {
			p.text(", ")
			t.Frame.printCall(p)
		}
		t.printState(p)
	}
}

var threadRange = lazyRegexp(`^\d+(-\d+)?$`)

func applyToThreads(c *call) (result, error) {
	var which []string
	line := c.operand
	for word, rest := cmdline.Cut(line); word == "all" || threadRange().MatchString(word); word, rest = cmdline.Cut(line) {
		which, line = append(which, word), rest
	}
	if line = withoutApplyFlags(line); len(which) == 0 || line == "" {
		return nil, c.command.usageError()
	}
	if cmd, rest, _, err := c.in.table.resolve(line); err != nil {
		return nil, err
	} else if cmd.path == "bt" {
		return c.forward("thread backtrace " + backtraceOptions(rest) + " " + strings.Join(which, " "))
	}
	threads, err := c.threads(which)
	if err != nil {
		return nil, err
	}
	frame, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	stops := c.in.stops
	for _, t := range slices.Clone(threads) {
		if !t.Alive() || c.ctx.Err() != nil {
			continue
		}
		c.session.SelectThread(t)
		c.in.announce("thread-selected", new(c.in.describeThread(t)))
		if !c.in.runHook(c.ctx, line) {
			err = errReported
		}
	}
	if c.in.stops == stops && c.session.Process() != nil {
		c.session.SelectFrame(frame)
	}
	return nil, err
}

// A threadFilter limits a breakpoint or a hook to the threads that have all of its fields that are set.
type threadFilter struct {
	ThreadIndex int    `json:"thread_index,omitempty"`
	ThreadID    int    `json:"thread_id,omitempty"`
	ThreadName  string `json:"thread_name,omitempty"`
}

var threadFilterOptions = []option{
	countOption('x', "thread-index", "Only in the thread with this index; 0 for any."),
	countOption('t', "thread-id", "Only in the thread with this system ID; 0 for any."),
	textOption('T', "thread-name", "NAME", "Only in threads with this name."),
}

// threadFilter returns f as changed by the options.
func (c *call) threadFilter(f threadFilter) threadFilter {
	f.ThreadIndex, f.ThreadID = c.Int("thread-index", f.ThreadIndex), c.Int("thread-id", f.ThreadID)
	if c.Has("thread-name") {
		f.ThreadName = c.Text("thread-name")
	}
	return f
}

func (f threadFilter) matches(t threadInfo) bool {
	return (f.ThreadIndex == 0 || f.ThreadIndex == t.Index) && (f.ThreadID == 0 || f.ThreadID == t.ID) &&
		(f.ThreadName == "" || f.ThreadName == t.Name)
}

func (f threadFilter) String() string {
	var parts []string
	if f.ThreadIndex != 0 {
		parts = append(parts, fmt.Sprint("index: ", f.ThreadIndex))
	}
	if f.ThreadID != 0 {
		parts = append(parts, fmt.Sprint("tid: ", f.ThreadID))
	}
	if f.ThreadName != "" {
		parts = append(parts, fmt.Sprintf("thread name: %q", f.ThreadName))
	}
	return strings.Join(parts, " ")
}
