package command

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

func modulesCommand() *command {
	return &command{name: "modules", summary: "Look at the executable and its libraries.", subcommands: []*command{
		{name: "list", operands: "[MODULE...]", run: listModules, complete: completeModule,
			summary: "List the modules, with their build IDs, load addresses and separate debug files.",
			options: []option{
				textOption('a', "address", "ADDRESS", "Only the one that holds this address."),
				flag('b', "basename", "Show only their names."),
				flag('f', "fullpath", "Show only their paths."),
				flag('o', "offset", "Show only their load offsets, with the above."),
			}},
		{name: "lookup", operands: "[MODULE...]", run: lookUp, complete: completeModule,
			summary: "Find an address, a function, a symbol, a line or a type; in all modules, or those named.",
			options: []option{
				textOption('a', "address", "ADDRESS", "Say what is at an address."),
				textOption('n', "name", "FUNCTION", "Find a function or, failing that, a symbol."),
				textOption('F', "function", "FUNCTION", "Find a function."),
				textOption('s', "symbol", "FUNCTION", "Find an ELF symbol."),
				flag('r', "regex", "Take the name as a regular expression."),
				textOption('f', "file", "FILE", "With --line, find the code of a line."),
				countOption('l', "line", "The line."),
				textOption('t', "type", "TYPE", "Find a type."),
				flag('v', "verbose", "For an address, also list the variables in scope there."),
				flag('A', "all", "Accepted for lldb's sake: every match is shown."),
			}},
		{name: "dump", summary: "Show a module's tables.", subcommands: []*command{
			{name: "sections", operands: "[MODULE...]", run: listSections, complete: completeModule, summary: "List the sections that are loaded."},
			{name: "symtab", expansion: "target modules lookup --regex --symbol .", summary: "List the ELF symbols."},
		}},
		{name: "load", run: loadModule, summary: "Write a program into the target's memory, or move its symbols, as on bare metal.",
			options: []option{
				textOption('f', "file", "MODULE", "The module. Default: the executable."),
				flag('l', "load", "Write its segments to their physical addresses."),
				flag('p', "set-pc-to-entry", "Then set the program counter to its entry point."),
				textOption('s', "slide", "ADDRESS", "Add this to all of its addresses."),
			}},
	}}
}

func completeModule(c *completion) (int, []string) {
	var names []string
	for _, m := range c.in.session.Program().Modules() {
		names = append(names, m.Name)
	}
	return 0, names
}

// modules returns those with the given names or paths, or all that come from files if there is none.
func (c *call) modules(names []string) ([]*program.Module, error) {
	prog, err := c.program()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(prog.Modules()), func(m *program.Module) bool { return m.Synthetic }), nil
	}
	var found []*program.Module
	for _, name := range names {
		at := slices.IndexFunc(prog.Modules(), func(m *program.Module) bool { return session.PathEndsIn(m.Path, name) || m.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("no module is named '%s'; see 'image list'", name)
		}
		found = append(found, prog.Modules()[at])
	}
	return found, nil
}

type moduleList struct {
	Modules            []moduleInfo `json:"modules"`
	name, path, offset bool
}

type moduleInfo struct {
	Name      string  `json:"name"`
	Path      string  `json:"path"`
	BuildID   string  `json:"build_id,omitempty"`
	Address   address `json:"address"`
	Bias      address `json:"bias"`
	DebugPath string  `json:"debug_path,omitempty"`
}

func listModules(c *call) (result, error) {
	modules, err := c.modules(c.Words)
	if err == nil && c.Has("address") {
		var addr uint64
		if addr, err = c.address(c.Text("address")); err == nil {
			if modules = []*program.Module{c.session.Program().ModuleAt(addr)}; modules[0] == nil {
				err = fmt.Errorf("no module holds the address %#x", addr)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	list := &moduleList{name: c.Has("basename"), path: c.Has("fullpath"), offset: c.Has("offset")}
	for _, m := range modules {
		list.Modules = append(list.Modules,
			moduleInfo{m.Name, m.Path, hex.EncodeToString(m.BuildID), address(m.Extent().Low), address(m.Bias()), m.DebugPath()})
	}
	return list, nil
}

func (l *moduleList) print(p *printer) {
	whole := !l.name && !l.path && !l.offset
	for i, m := range l.Modules {
		p.printf("[%3d]", i)
		if whole {
			p.printf(" %-40s 0x%016x", m.BuildID, m.Address)
		}
		if l.offset {
			p.printf(" 0x%016x", m.Bias)
		}
		if l.name {
			p.name(" " + m.Name)
		}
		if l.path || whole {
			p.name(" " + m.Path)
		}
		if whole && m.DebugPath != "" && m.DebugPath != m.Path {
			p.text("\n      ")
			p.name(m.DebugPath)
		}
		p.endLine()
	}
}

type sectionList struct {
	Sections []sectionInfo `json:"sections"`
}

type sectionInfo struct {
	Module string  `json:"module"`
	Name   string  `json:"name"`
	Start  address `json:"start"`
	End    address `json:"end"`
}

func listSections(c *call) (result, error) {
	modules, err := c.modules(c.Words)
	list := &sectionList{}
	for _, m := range modules {
		for _, s := range m.Sections() {
			list.Sections = append(list.Sections, sectionInfo{m.Name, s.Name, address(s.Low), address(s.High)})
		}
	}
	return list, err
}

func (l *sectionList) print(p *printer) {
	for _, s := range l.Sections {
		p.name(fmt.Sprintf("[0x%016x-0x%016x) %s %s", s.Start, s.End, s.Module, s.Name))
		p.endLine()
	}
}

func loadModule(c *call) (result, error) {
	modules, err := c.modules(c.All("file"))
	if err != nil {
		return nil, err
	}
	if !c.Has("load") && !c.Has("slide") {
		return nil, errors.New("'target modules load' needs --load or --slide")
	}
	m := modules[0]
	if c.Has("slide") {
		bias, err := c.address(c.Text("slide"))
		if err == nil {
			err = c.session.Slide(c.ctx, m, bias)
		}
		if err != nil || !c.Has("load") {
			return nil, err
		}
	}
	size, err := c.session.WriteImage(c.ctx, m)
	if err == nil && c.Has("set-pc-to-entry") {
		err = c.session.Jump(m.Entry())
	}
	if err != nil {
		return nil, err
	}
	return say(fields{"path": m.Path, "size": size, "entry": address(m.Entry())},
		"Wrote %d bytes of '%s'. Its entry point is %#x.", size, m.Path, m.Entry()), nil
}
