package expr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// The external symbols of a module have one of these forms:
//
//	$0, $rax, $name.1   one of the debugger's variables
//	name.1              a referent: a variable, or a function that its linkage name would not find
//	name.held1          a variable of a definition that is being interpreted
//	name                the latest top-level definition of that name, or else the program's symbol
const errnoLink = "errno.0"

// A referent is what a link name stands for. One of the first three fields is set.
type referent struct {
	variable *program.Variable
	function *program.Function
	symbol   program.Symbol
	callers  int // with variable: it belongs to the frame this many calls out
}

// nameCache remembers lookups, and the link names given out for what they
// found. Those must last, since a language keeps them in its definitions.
type nameCache struct {
	generation uint64
	answers    map[query][]*plugin.Symbol
	referents  map[string]referent
	links      map[referent]string
	// sources holds, by path, the files that were found to be as they were built.
	sources map[string]string
}

// maxAnswers bounds the lookups remembered.
const maxAnswers = 1 << 16

func (c *nameCache) validate(p *program.Program) {
	if c.answers == nil || c.generation != p.Generation() || len(c.answers) > maxAnswers {
		c.generation, c.answers, c.sources = p.Generation(), map[query][]*plugin.Symbol{}, nil
	}
}

func (c *nameCache) link(name string, r referent) string {
	if link, ok := c.links[r]; ok {
		return link
	}
	if c.links == nil {
		c.links, c.referents = map[referent]string{}, map[string]referent{}
	}
	link := strings.TrimLeft(name, "$") + "." + strconv.Itoa(len(c.links)+1)
	c.links[r], c.referents[link] = link, r
	return link
}

// displayName returns the name that the user knows a link name by.
func displayName(link string) string {
	name, _, _ := strings.Cut(link, ".")
	return program.Demangle(name, false)
}

func (e *Evaluator) linkVariable(v *program.Variable) string {
	return e.names.link(v.Name, referent{variable: v})
}

// linkFunction prefers the linkage name, by which the optimizer knows library functions.
func (e *Evaluator) linkFunction(f *program.Function) string {
	name := cmp.Or(f.LinkageName, f.Name)
	entry, hasCode := f.Entry()
	symbol, named := e.program.Symbol(name)
	switch {
	case named && symbol.Kind == program.SymbolIndirect, named && hasCode && symbol.Address == entry:
		return name
	case hasCode:
		return e.names.link(f.Name, referent{function: f})
	}
	return ""
}

func (e *Evaluator) linkSymbol(s program.Symbol) string {
	if first, ok := e.program.Symbol(s.Name); ok && first.Module == s.Module && first.Address == s.Address {
		return s.Name
	}
	return e.names.link(s.Name, referent{symbol: s})
}

// A binder finds what link names mean in one frame, which may be nil.
type binder struct {
	*Evaluator
	ctx      context.Context
	frame    *process.Frame
	declared map[string]*variable // by the text being run
	within   *definition          // the one being loaded, if any

	// borrows says that the code runs once, and accounts for the blocks that it uses in loans.
	borrows bool
	loans   []loan
}

// A loan is a block that a text uses under a link name.
type loan struct {
	*lease
	link     string
	variable *variable // nil for a result
}

// lend notes that code is given an address in a block.
func (b *binder) lend(l loan) {
	switch {
	case !b.borrows || b.within != nil:
		l.shared = true
		b.copyOut(l.variable)
	case !slices.Contains(b.loans, l):
		b.loans = append(b.loans, l)
	}
}

// bind returns the object or the code that a link name stands for.
func (b *binder) bind(link string) (value.Value, error) {
	if strings.HasPrefix(link, "$") {
		return b.bindDebuggerVariable(link)
	}
	if v, ok := b.held[link]; ok {
		return v, nil
	}
	r, ok := b.names.referents[link]
	if r.callers > 0 && b.frame != nil {
		caller, err := b.frame.Thread.Frame(b.frame.Index + r.callers)
		if err != nil {
			return value.Value{}, err
		}
		return caller.Value(r.variable), nil
	}
	if r.variable != nil {
		return b.bindVariable(r.variable)
	}
	var addr uint64
	var err error
	switch {
	case link == errnoLink && b.frame == nil:
		err = ErrNoProcess
	case link == errnoLink:
		addr, err = b.frame.Thread.Errno()
	case r.function != nil && b.isPresent(r.function.Module):
		addr, _ = r.function.Entry()
	case r.function != nil:
		addr, err = b.symbolAddress(cmp.Or(r.function.LinkageName, r.function.Name))
	case ok && r.symbol.Module != nil:
		addr, err = b.symbolIn(r.symbol)
	case b.definition(link) != nil:
		addr, err = b.definitionAddress(b.definition(link), link)
	default:
		addr, err = b.symbolAddress(link)
	}
	return value.InMemory(b.Memory(), types.Void, addr), err
}

func (b *binder) isPresent(m *program.Module) bool {
	return m == b.program.Main() || slices.Contains(b.program.Modules(), m)
}

func (b *binder) bindVariable(v *program.Variable) (value.Value, error) {
	if v.Static && !b.isPresent(v.Module) {
		// A definition from an earlier run names a variable of a library that has been loaded again.
		found, _ := b.program.Globals(b.ctx, v.QualifiedName)
		if len(found) == 0 {
			return value.Value{}, fmt.Errorf("'%s' is in %s, which is not loaded", v.Name, v.Module.Name)
		}
		v = found[0]
	}
	if b.frame != nil {
		return b.frame.Value(v), nil
	}
	return process.StaticValue(b.Memory(), v), nil
}

func (b *binder) symbolAddress(name string) (uint64, error) {
	s, ok := b.program.Symbol(name)
	if !ok {
		return 0, fmt.Errorf("'%s' is not defined in the program or in the libraries that it has loaded", program.Demangle(name, true))
	}
	return b.addressOf(s)
}

// symbolIn finds a symbol again, since its module may have moved.
func (b *binder) symbolIn(s program.Symbol) (uint64, error) {
	if now, ok := s.Module.Symbol(s.Name); ok && b.isPresent(s.Module) {
		return b.addressOf(now)
	}
	return b.symbolAddress(s.Name)
}

func (b *binder) addressOf(s program.Symbol) (uint64, error) {
	switch {
	case s.Kind != program.SymbolTLS && s.Kind != program.SymbolIndirect:
		return s.Address, nil
	case b.frame == nil:
		return 0, errors.New("'" + s.Name + "' has no address until the program runs")
	case s.Kind == program.SymbolTLS:
		return b.frame.Thread.TLSAddress(s.Module, s.Address)
	}
	return b.frame.Thread.ResolveIndirect(b.ctx, s.Address)
}
