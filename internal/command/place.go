package command

import (
	"path"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/process"
)

// A position is a place in the source. Its zero value is none.
type position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func positionOf(p program.Position) position {
	if p.Line == 0 {
		return position{}
	}
	return position{p.File, p.Line, p.Column}
}

// print gives " at demo.c:20:11", or nothing.
func (pos position) print(p *printer) {
	if pos.Line == 0 {
		return
	}
	p.text(" at ")
	p.styled(styleFile, path.Base(pos.File))
	p.text(":")
	p.style(styleNumber)
	p.int(pos.Line)
	p.style(plain)
	if pos.Column > 0 {
		p.text(":")
		p.int(pos.Column)
	}
}

// A place is an address in the program's own terms.
type place struct {
	Module   string `json:"module,omitempty"`
	Function string `json:"function,omitempty"` // or a variable's symbol
	// InlinedIn names the function that holds the code, if Function is inlined.
	InlinedIn string `json:"inlined_in,omitempty"`
	// Offset is from the start of the function that holds the code.
	Offset int `json:"offset,omitempty"`
	position
}

// placeOf describes an address, in the innermost inlined call there.
func placeOf(prog *program.Program, addr uint64) place {
	if prog.ModuleAt(addr) == nil {
		return place{}
	}
	return placeIn(prog, prog.ScopesAt(addr)[0], addr)
}

func placeIn(prog *program.Program, scope *program.Scope, addr uint64) place {
	if scope.Module == nil {
		return place{}
	}
	pl := place{Module: scope.Module.Name, Function: scope.Name(), position: positionOf(scope.Position)}
	outer := scope
	if scope.Inlined {
		scopes := prog.ScopesAt(scope.PC)
		outer = scopes[len(scopes)-1]
		pl.InlinedIn = outer.Name()
	}
	if outer.Function != nil {
		pl.Offset = int(addr - outer.Entry())
	} else if symbol, ok := prog.SymbolAt(scope.PC); ok {
		pl.Offset = int(addr - symbol.Address)
		if pl.Function = program.Demangle(symbol.Name, true); symbol.Kind == program.SymbolStub {
			pl.Function = "symbol stub for: " + pl.Function
		}
	}
	return pl
}

func (pl *place) printName(p *printer, withOffset bool) {
	p.name(pl.Module)
	if pl.Function == "" {
		return
	}
	p.text("`")
	if pl.InlinedIn != "" {
		p.name(pl.InlinedIn)
	} else {
		p.styled(styleEmphasis, pl.Function)
	}
	if withOffset && pl.Offset > 0 {
		p.text(" + ")
		p.int(pl.Offset)
	}
	if pl.InlinedIn != "" {
		p.text(" [inlined] ")
		p.styled(styleEmphasis, pl.Function)
	}
}

// print gives "demo`add + 10 at demo.c:10:7".
func (pl *place) print(p *printer) {
	pl.printName(p, true)
	pl.position.print(p)
}

// symbolAt is placeOf, but nil for an address that has no name.
func symbolAt(prog *program.Program, addr uint64) *place {
	if pl := placeOf(prog, addr); pl.Function != "" {
		return &pl
	}
	return nil
}

type frameInfo struct {
	Index int     `json:"index"`
	PC    address `json:"pc"`
	place
	Arguments []argument `json:"arguments,omitempty"`
	Locals    []*shown   `json:"locals,omitempty"`
	// TailCaller marks a function that has left the stack by a tail call.
	TailCaller bool `json:"tail_caller,omitempty"`
	described  bool // the function has debug information
}

type argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (in *Interpreter) describeFrame(f *process.Frame) frameInfo {
	scope := f.Scope
	info := frameInfo{Index: f.Index, PC: address(f.PC), place: placeIn(in.session.Program(), scope, f.PC),
		TailCaller: f.TailCaller, described: scope.Function != nil}
	if parameters := scope.Parameters(); len(parameters) > 0 {
		opts := in.session.FormatOptions()
		opts.Language = scope.Language
		info.Arguments = make([]argument, len(parameters))
		var buf [64]byte
		for i, v := range parameters {
			info.Arguments[i] = argument{v.Name, string(in.session.Formatter().AppendBrief(buf[:0], f.Value(v), opts))}
		}
	}
	return info
}

// print gives "frame #0: 0x000055555555515d demo`add(a=1, b=2) at demo.c:20:11".
func (f *frameInfo) print(p *printer) {
	p.text("frame #")
	p.int(f.Index)
	p.text(": ")
	f.printCall(p)
	p.endLine()
}

func (f *frameInfo) printCall(p *printer) {
	p.style(styleNumber)
	p.address(f.PC)
	p.style(plain)
	if f.Module == "" {
		return
	}
	p.text(" ")
	f.printName(p, !f.described)
	for i, a := range f.Arguments {
		if i == 0 {
			p.text("(")
		} else {
			p.text(", ")
		}
		if a.Name != "" {
			p.name(a.Name)
			p.text("=")
		}
		p.name(a.Value)
	}
	if len(f.Arguments) > 0 {
		p.text(")")
	}
	f.position.print(p)
	if f.TailCaller {
		p.text(" [artificial]")
	}
}
