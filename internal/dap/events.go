package dap

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// programOutput passes on what the program has written, as it is.
func (s *server) programOutput(stream, text string) {
	s.event("output", dap.OutputEventBody{Category: stream, Output: text})
}

// console shows dbg's own words. Editors act on escape sequences there, as terminals do.
func (s *server) console(text string) {
	if strings.TrimSpace(text) != "" {
		s.event("output", dap.OutputEventBody{Category: "console", Output: textio.Visible(text)})
	}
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
		s.event("progressStart", dap.ProgressStartEventBody{ProgressId: p.Module, Title: "Indexing " + textio.OneLine(p.Module), Cancellable: true})
	}
	if p.Done < p.Total {
		s.event("progressUpdate", dap.ProgressUpdateEventBody{ProgressId: p.Module, Percentage: int(100 * p.Done / p.Total)})
		return
	}
	s.indexing = ""
	s.event("progressEnd", dap.ProgressEndEventBody{ProgressId: p.Module})
}

func describeModule(m *program.Module) dap.Module {
	return dap.Module{Id: m.Path, Name: textio.OneLine(m.Name), Path: m.Path, AddressRange: fmt.Sprintf("%#x", m.Extent().Low)}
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
