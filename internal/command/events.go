package command

import (
	"fmt"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// programResumed is called just before the program runs, which may write to the same place as dbg.
func (in *Interpreter) programResumed() {
	in.out.commit()
	in.Flush()
	in.running.start()
	in.hooks.afterHit = nil
	switch {
	case in.console == nil:
	case in.onConsole == in.session.Process():
		in.console.RelayKeys()
	case in.typed:
		in.console.Listen(func(line string) {
			if in.running.preempts(line) {
				in.Interrupt()
			}
		})
	}
}

// showLogMessage may be called from another goroutine while the program runs, so it leaves the printer alone.
func (in *Interpreter) showLogMessage(e session.Event) {
	if !in.json {
		in.sink.Write(append(textio.AppendVisible(make([]byte, 0, len(e.Text)+1), e.Text, true), '\n'))
		return
	}
	f := fields{"text": e.Text}
	if e.Breakpoint != nil {
		f["breakpoint"] = e.Breakpoint.ID
	}
	in.announce("log", say(f, ""))
}

// showEvent shows what happens without a stop.
func (in *Interpreter) showEvent(e session.Event) {
	switch e.Kind {
	case session.Notice:
		in.announce("notice", say(fields{"message": e.Text}, "%s", e.Text))
	case session.Warning:
		in.warn("%s", e.Text)
	case session.LogMessage:
		in.showLogMessage(e)
	case session.BreakpointChanged:
		if e.Added > 0 || in.json {
			in.announce("breakpoint-changed", say(fields{"id": e.Breakpoint.ID, "added": e.Added, "locations": len(e.Breakpoint.Locations)},
				"%s added to breakpoint %d", plural(e.Added, "location"), e.Breakpoint.ID))
		}
	case session.ModuleLoaded:
		if in.json {
			in.announce("module-loaded", say(fields{"path": e.Module.Path}, ""))
		}
	case session.ModuleUnloaded:
		if in.json {
			in.announce("module-unloaded", say(fields{"path": e.Module.Path}, ""))
		}
	case session.Indexing:
		if in.console == nil {
			return
		}
		text := ""
		if p := e.Progress; p.Done < p.Total {
			text = fmt.Sprintf("Indexing %s: %d%% (Ctrl-C cancels)", textio.OneLine(p.Module), 100*p.Done/p.Total)
		}
		in.Flush()
		in.console.Progress(text)
	}
}
