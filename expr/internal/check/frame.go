package check

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// A frame is what the function that the program is stopped in adds to C++ lookup.
type frame struct {
	this     typed.Expr    // the object of the method, or that which a lambda captured
	class    *types.Record // of this, or of a static method
	closure  typed.Expr    // the lambda being run
	function *plugin.Symbol
	outer    *scope
}

func (c *Checker) currentFrame() *frame {
	if c.frame != nil {
		return c.frame
	}
	context := c.program.Context()
	f := &frame{function: context.Function, outer: namespaceScope(namespace(context.Namespace))}
	c.frame = f
	if f.function == nil {
		return f
	}
	f.class = recordOf(f.function.Class)
	// gcc calls a lambda's object __closure, and clang calls it this.
	for _, name := range []string{"__closure", "this"} {
		s := c.program.Local(name)
		if s == nil || recordOf(pointee(s.Type)) == nil {
			continue
		}
		if object := deref(c.load(ref(external(s.Link, s.Type))), pointee(s.Type)); isProgramClosure(recordOf(object.Type()), f.function) {
			f.closure = object
		} else {
			f.this = object
		}
	}
	if pointer := c.captured(f, "this"); f.this == nil && pointer != nil {
		if f.this = pointer; isPointer(pointer.Type()) {
			f.this = deref(c.load(pointer), pointee(pointer.Type()))
		}
	}
	if f.this != nil {
		f.class = recordOf(f.this.Type())
	}
	if f.closure != nil && f.this != nil {
		f.outer = namespaceScope(namespace(f.class.Scope))
	}
	return f
}

func isProgramClosure(r *types.Record, running *plugin.Symbol) bool {
	return (r.Name == "" || strings.Contains(r.Name, "lambda(")) && strings.Contains(running.Name, "operator()")
}

// captured returns what the lambda being run has captured under a name, or nil.
func (c *Checker) captured(f *frame, name string) typed.Expr {
	if f.closure != nil {
		for _, spelling := range []string{name, "__" + name} {
			if m := ownField(recordOf(f.closure.Type()), spelling); m != nil {
				return c.through(at(f.closure, m.Offset, m.Type, typed.LValue))
			}
		}
	}
	return nil
}

func (c *Checker) inFrameLocals(name string) entity {
	s := c.program.Local(name)
	if s == nil {
		return nil
	}
	v := c.fromSymbol(s).(*variable)
	v.framed = true
	return v
}

func (c *Checker) inFrame(name string, w want) entity {
	if w == wantAny {
		if e := c.inFrameLocals(name); e != nil {
			return e
		}
	}
	if !c.cxx {
		return nil
	}
	f := c.currentFrame()
	if x := c.captured(f, name); x != nil && w == wantAny {
		return &alias{x: x}
	}
	if f.function != nil {
		if e := templateParam(f.function.TemplateArgs, name); w.accepts(e) {
			return e
		}
	}
	if f.class != nil {
		if e := c.inEnclosingClass(f.class, name, w); e != nil {
			return e
		}
	}
	for s := f.outer; s != globalScope; s = s.parent {
		if e := c.inEnclosing(s.path, name, w); e != nil {
			return e
		}
	}
	return nil
}

// classIn returns the class whose members a scope brings into view, or nil.
func (c *Checker) classIn(s *scope) *types.Record {
	if s.kind == inFrame && c.cxx {
		return c.currentFrame().class
	}
	return s.class
}

// this returns the object of the method that the text is in or the program is stopped in, or nil.
func (c *Checker) this() typed.Expr {
	if c.fn.this != nil {
		return c.fn.this
	}
	for s := c.scope; s != nil && s.kind != inClass; s = s.parent {
		if s.kind == inFrame {
			return c.currentFrame().this
		}
	}
	return nil
}

func (c *Checker) thisPointer() typed.Expr {
	object := c.this()
	if object == nil {
		c.errorf("'this' exists only in a non-static member function")
	}
	return c.addressOf(object)
}

// predefined returns the value of a name that needs no declaration, or nil.
func (c *Checker) predefined(n *syntax.Name) typed.Expr {
	if !n.IsPlain() || !slices.Contains([]string{"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"}, n.Ident) {
		return nil
	}
	name := c.fn.name
	if f := c.program.Context().Function; c.fn == c.entry && f != nil {
		_, name = split(f.Name)
	}
	return c.stringLit(c.model.Char, name)
}
