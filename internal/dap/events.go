package dap

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

// outputWriter turns a stream of the program's into events.
type outputWriter struct {
	server   *server
	category string
	// partial is the start of a character whose end has yet to come.
	partial []byte
}

func (w *outputWriter) Write(p []byte) (int, error) {
	text := append(w.partial, p...)
	end := len(text)
	for i := max(end-utf8.UTFMax+1, 0); i < len(text); i++ {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			end = i
			break
		}
	}
	if w.partial = text[end:]; end > 0 {
		w.server.event("output", dap.OutputEventBody{Category: w.category, Output: string(text[:end])})
	}
	return len(p), nil
}

func (s *server) onEvent(e session.Event) {
	switch e.Kind {
	case session.Notice, session.LogMessage:
		s.console(e.Text + "\n")
	case session.Warning:
		s.console("warning: " + e.Text + "\n")
	case session.BreakpointChanged:
		s.event("breakpoint", dap.BreakpointEventBody{Reason: "changed", Breakpoint: s.describeBreakpoint(e.Breakpoint)})
	case session.ModuleLoaded:
		s.event("module", dap.ModuleEventBody{Reason: "new", Module: describeModule(e.Module)})
	case session.ModuleUnloaded:
		s.event("module", dap.ModuleEventBody{Reason: "removed", Module: describeModule(e.Module)})
	case session.Indexing:
		s.progress(e.Progress)
	}
}

func (s *server) progress(p program.Progress) {
	if !s.client.SupportsProgressReporting {
		return
	}
	if s.indexing != p.Module {
		s.indexing = p.Module
		s.event("progressStart", dap.ProgressStartEventBody{ProgressId: p.Module, Title: "Indexing " + p.Module, Cancellable: true})
	}
	if p.Done < p.Total {
		s.event("progressUpdate", dap.ProgressUpdateEventBody{ProgressId: p.Module, Percentage: int(100 * p.Done / p.Total)})
		return
	}
	s.indexing = ""
	s.event("progressEnd", dap.ProgressEndEventBody{ProgressId: p.Module})
}

func describeModule(m *program.Module) dap.Module {
	return dap.Module{Id: m.Path, Name: m.Name, Path: m.Path, AddressRange: fmt.Sprintf("%#x", m.Extent().Low)}
}

func (s *server) modules(context.Context, struct{}) (any, error) {
	list := []dap.Module{}
	for _, m := range s.Program().Modules() {
		if !m.Synthetic {
			list = append(list, describeModule(m))
		}
	}
	return dap.ModulesResponseBody{Modules: list, TotalModules: len(list)}, nil
}
