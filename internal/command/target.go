package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
)

func targetCommand() *command {
	return &command{name: "target", summary: "Load a program, and look at its modules and globals.", subcommands: []*command{
		{name: "create", operands: "[PATH]", run: createTarget, complete: completePath, resumes: true,
			summary: "Load a program, in place of one that is not running. Breakpoints are kept.",
			options: []option{
				textOption('c', "core", "PATH", "Open this core file of it."),
				textOption('S', "sysroot", "DIR", "Set target.sysroot first."),
			}},
		{name: "delete", resumes: true, summary: "Forget the program.",
			run: func(c *call) (result, error) { return nil, c.session.Unload(c.ctx) }},
		{name: "list", run: listTarget, summary: "Show the program and its process."},
		{name: "variable", operands: "[PATH...]", run: targetVariables, takesSuffix: true, complete: completeExpression,
			summary: "Show global and static variables; with no name, those of the selected frame's source file. No process is needed.",
			options: slices.Concat([]option{
				textOption(0, "file", "FILE", "Only those defined in this source file; with no name, all of them."),
				textOption(0, "shlib", "MODULE", "Only those of this module; with no name, all of them."),
			}, variableOptions, displayOptions)},
		modulesCommand(),
		{name: "symbols", summary: "Supply debug information.", subcommands: []*command{
			{name: "add", operands: "PATH", run: addSymbols, complete: completePath,
				summary: "Use a separate debug file for the module that has its build ID."},
		}},
		stopHookCommand(),
		{name: "remote", expansion: "gdb-remote", origin: fromGDB, summary: "Short for 'gdb-remote'."},
		{name: "extended-remote", expansion: "gdb-remote", origin: fromGDB, summary: "Short for 'gdb-remote'."},
	}}
}

type targetInfo struct {
	Path  string `json:"path"`
	Arch  string `json:"arch"`
	PID   int    `json:"pid,omitempty"`
	Core  string `json:"core,omitempty"`
	Debug bool   `json:"debug_info"`
}

func (c *call) describeTarget() targetInfo {
	var info targetInfo
	if main := c.session.Program().Main(); main != nil {
		info.Path, info.Debug = main.Path, main.DebugPath() != ""
	}
	if cpu := c.session.CPU(); cpu != nil {
		info.Arch = cpu.Name
	}
	if c.session.Process() != nil {
		info.PID = c.session.PID()
	}
	return info
}

func createTarget(c *call) (result, error) {
	if len(c.Words) == 0 && !c.Has("core") {
		return nil, errors.New("'target create' needs a program, or --core")
	}
	if c.Has("sysroot") {
		if _, err := c.forward("settings set target.sysroot " + cmdline.Join(c.Text("sysroot"))); err != nil {
			return nil, err
		}
		c.path = c.command.path
	}
	if len(c.Words) > 0 {
		if _, err := c.session.Load(c.ctx, expandHome(c.Words[0])); err != nil {
			return nil, err
		}
	}
	if !c.Has("core") {
		return &loadedTarget{c.describeTarget()}, nil
	}
	core := expandHome(c.Text("core"))
	if err := c.session.OpenCore(c.ctx, core); err != nil {
		return nil, err
	}
	loaded := &loadedTarget{c.describeTarget()}
	loaded.Core = core
	c.in.announce("core-loaded", loaded)
	return c.stopped(c.session.Process().Stop(), nil)
}

func addSymbols(c *call) (result, error) {
	modules, err := c.modules(nil)
	if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(expandHome(c.Words[0]))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err == nil {
		_, err = c.forward("settings append target.debug-file-search-paths " + cmdline.Join(path))
	}
	if err != nil {
		return nil, err
	}
	c.path = c.command.path
	for _, m := range modules {
		if m.DebugPath() == path {
			return say(fields{"path": path, "module": m.Path}, "symbol file '%s' has been added to '%s'", path, m.Path), c.session.SearchAgain(c.ctx)
		}
	}
	return nil, fmt.Errorf("no loaded module lacks debug information and has the build ID of '%s'", path)
}

type loadedTarget struct{ targetInfo }

func (t *loadedTarget) print(p *printer) {
	if t.Core != "" {
		p.linef("Core file '%s' (%s) was loaded.", t.Core, t.Arch)
	} else {
		p.linef("Current executable set to '%s' (%s).", t.Path, t.Arch)
	}
}

func listTarget(c *call) (result, error) {
	info := c.describeTarget()
	return &info, nil
}

func (t *targetInfo) print(p *printer) {
	if t.Arch == "" {
		p.line("No targets.")
		return
	}
	details := []string{"arch=" + t.Arch}
	if t.PID != 0 {
		details = append(details, fmt.Sprint("pid=", t.PID), "state=stopped")
	}
	p.linef("Current targets:\n* target #0: %s ( %s )", t.Path, strings.Join(details, ", "))
}
