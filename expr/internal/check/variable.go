package check

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A definition is a variable on its way to being defined.
type definition struct {
	*variable
	spec *syntax.Specifiers
	item *syntax.Item
	args func() []typed.Expr // checks the initializer
}

// variableDecl declares a variable of type t, which may hold auto.
func (c *Checker) variableDecl(s *syntax.Specifiers, item *syntax.Item, t types.Type, args func() []typed.Expr) *variable {
	if hasAuto(t) {
		checked := args()
		t, args = c.deduceVariable(t, item, checked), func() []typed.Expr { return checked }
	}
	if s.Flags&syntax.Constexpr != 0 {
		t = types.Qualify(t, types.Const)
	}
	d := definition{variable: &variable{name: item.Name.Ident, typ: t}, spec: s, item: item, args: args}
	initialized := item.Init.Style != syntax.NoInit
	switch home := c.home().kind; {
	case s.Flags&syntax.ThreadLocal != 0 && s.Flags&syntax.Extern == 0:
		c.unsupported("a new _Thread_local variable")
	case s.Flags&syntax.Extern != 0 && !initialized:
		c.externDecl(d)
	case referenceOf(t) != nil && !initialized && home != inClass:
		c.errorf("the reference '%s' needs an initializer", d.name)
	case isVariable(t) && (home != inBlock || s.Flags&syntax.Static != 0 || isPersistent(d.name)):
		c.errorf("only a local variable can be an array of variable length")
	case isPersistent(d.name):
		c.persistentDecl(d)
	case home == inClass:
		c.staticMember(d)
	case home == inNamespace:
		c.globalDecl(d)
	case s.Flags&syntax.Static != 0:
		c.staticLocal(d)
	case isVariable(t):
		c.variableArray(d)
	default:
		c.localDecl(d)
	}
	return d.variable
}

// initializer checks a variable's initializer, and completes its type. It returns nil if there is nothing to do.
func (c *Checker) initializer(d definition) typed.Expr {
	c.flushBounds()
	var value typed.Expr
	d.typ, value = c.initialValue(d.typ, d.item.Init.Style, d.args())
	c.pos = d.item.Pos
	c.requireRoom(d.typ)
	if d.storage != nil {
		d.storage.Type, d.storage.Align = d.typ, c.alignment(d.spec.Attrs, d.item.Attrs)
	}
	if value == nil || qualifiers(d.typ)&^types.Atomic != types.Const || isNonTrivial(d.typ) || c.hasMutable(d.typ) {
		return value
	}
	if d.spec.Flags&syntax.Constexpr != 0 {
		value = c.mustEvaluate(value)
	} else if c.home().kind != inBlock {
		value, _ = c.evaluate(value) // What fails now is left to run time.
	}
	if _, scalar := value.(*typed.Const); scalar || !isScalar(d.typ) && typed.IsStatic(value) {
		d.value = value
	}
	return value
}

func (c *Checker) localDecl(d definition) {
	d.storage, d.owner = &typed.Var{Type: d.typ}, c.fn
	c.declare(d.name, d.variable)
	c.initLocal(d.storage, c.initializer(d))
	if a := attribute(d.spec, &d.item.Declarator, "cleanup"); a != nil && len(a.Args) == 1 {
		c.deferred(&typed.Defer{X: c.discard(c.call(c.operand(a.Args[0]), []typed.Expr{c.addressOf(ref(d.storage))}))})
	}
}

// initLocal initializes a local variable, and arranges for its end.
func (c *Checker) initLocal(v *typed.Var, value typed.Expr) {
	destroy := c.destroy(ref(v))
	if temp := boundTemporary(v.Type, value); temp != nil {
		destroy, temp.Destroy = temp.Destroy, nil
	}
	if value != nil {
		c.eval(initAt(ref(v), value))
	}
	if destroy != nil {
		c.deferred(&typed.Defer{X: destroy, OnUnwind: true})
	}
}

// local makes a variable that the text did not name, and returns the object.
func (c *Checker) local(t types.Type, value typed.Expr) typed.Expr {
	v := &typed.Var{Type: t}
	c.initLocal(v, value)
	return c.through(ref(v))
}

// through returns what the storage x refers to if it is a reference, else x.
func (c *Checker) through(x typed.Expr) typed.Expr {
	if r := referenceOf(x.Type()); r != nil {
		return deref(c.load(x), r.Elem)
	}
	return x
}

// boundTemporary returns the temporary whose life is extended by initializing a reference with value, or nil.
func boundTemporary(t types.Type, value typed.Expr) *typed.Temp {
	if address, ok := value.(*typed.AddrOf); ok && referenceOf(t) != nil {
		temp, _ := whole(address.X).(*typed.Temp)
		return temp
	}
	return nil
}

// makeStatic lets a temporary that a static reference is bound to last for good.
func (c *Checker) makeStatic(t types.Type, value typed.Expr) {
	if temp := boundTemporary(t, value); temp != nil {
		*temp.Var, temp.Destroy = *c.private("temporary", temp.Var.Type), nil
	}
}

func (c *Checker) variableArray(d definition) {
	if d.item.Init.Style != syntax.NoInit || c.needsConstruction(d.typ) {
		c.errorf("a variable-length array cannot be initialized")
	}
	c.flushBounds()
	stack := c.local(voidPointer, op(ir.OpStackSave, voidPointer))
	c.deferred(&typed.Defer{X: op(ir.OpStackRestore, types.Void, c.load(stack))})
	d.storage, d.owner, d.indirect = &typed.Var{Type: voidPointer}, c.fn, true
	c.fn.exposed = true
	c.initLocal(d.storage, op(ir.OpAlloca, voidPointer, c.cappedSize(d.typ)))
	c.declare(d.name, d.variable)
}

// cappedSize is size, but cannot wrap around: what is too large for any stack stays so.
func (c *Checker) cappedSize(t types.Type) typed.Expr {
	if !isVariable(t) {
		return c.size(t)
	}
	return c.quote(`unsigned long n = count, each = size; each && n > -1ul / each ? -1ul : n * each`,
		operandsOf{"count": c.length(arrayOf(t)), "size": c.cappedSize(arrayOf(t).Elem)})
}

// private makes a static variable that only this text's code can refer to.
func (c *Checker) private(name string, t types.Type) *typed.Var {
	return &typed.Var{Global: typed.Global{Symbol: name, Linkage: ir.Private}, Type: t, Static: true}
}

// external refers to a static variable that is defined elsewhere.
func external(symbol string, t types.Type) *typed.Var {
	return &typed.Var{Global: typed.Global{Symbol: symbol}, Type: t, Static: true}
}

// persistent makes one of the debugger's variables.
func (c *Checker) persistent(name string, t types.Type) *typed.Var {
	c.requireRoom(t)
	return external(c.program.Declare(name, t).Link, t)
}

func (c *Checker) persistentDecl(d definition) {
	value := c.initializer(d)
	c.makeStatic(d.typ, value)
	d.storage = c.persistent(d.name, d.typ)
	if value != nil {
		c.eval(initAt(ref(d.storage), value))
	}
}

func (c *Checker) externDecl(d definition) {
	if _, ok := c.declared(d.name).(*variable); ok {
		return
	}
	symbol := d.item.AsmLabel
	if symbol == "" {
		symbol = c.qualifier().qualify(d.name)
	}
	d.storage = external(symbol, d.typ)
	// The name may be that of a thread-local or static variable, which only debug information can find.
	if v, ok := c.inNamespace(c.qualifier(), d.name, wantAny).(*variable); ok && d.spec.Flags&syntax.ThreadLocal != 0 {
		d.storage.Symbol = v.storage.Symbol
	}
	c.bind(d.name, d.variable)
}

// export gives a definition a symbol that later texts and the user can name.
func (c *Checker) export(g *typed.Global) {
	g.Linkage = ir.Exported
	c.exports = append(c.exports, g)
}

func (c *Checker) globalDecl(d definition) {
	d.storage = external(c.qualifier().qualify(d.name), d.typ)
	if earlier, ok := c.declared(d.name).(*variable); !ok {
		c.declare(d.name, d.variable)
	} else if !compatible(earlier.typ, d.typ) {
		c.errorf("'%s' was declared as '%s'", d.name, earlier.typ)
	} else if d.item.Init.Style == syntax.NoInit && earlier.storage.Linkage == ir.Exported {
		return // C's tentative definition, once more
	} else if earlier.storage.Init != nil {
		c.errorf("redefinition of '%s'", d.name)
	} else {
		if a := arrayOf(d.typ); a == nil || a.Len >= 0 {
			earlier.typ = d.typ
		}
		d.variable = earlier
	}
	if a := arrayOf(d.typ); a != nil && a.Len < 0 && d.item.Init.Style == syntax.NoInit {
		return
	}
	c.defineExported(d)
}

func (c *Checker) defineExported(d definition) {
	if d.storage.Linkage != ir.Exported {
		c.export(&d.storage.Global)
		c.vars = append(c.vars, d.storage)
	}
	if init := c.initStatic(d, c.initializer(d)); init != nil {
		c.eval(init)
	}
}

// initStatic gives a static variable its initial contents, or returns the code that must do so.
func (c *Checker) initStatic(d definition, value typed.Expr) typed.Expr {
	c.makeStatic(d.typ, value)
	switch {
	case value == nil:
	case typed.IsStatic(value):
		d.storage.Init, d.storage.ReadOnly = value, d.value != nil
	default:
		return initAt(ref(d.storage), value)
	}
	return nil
}

func (c *Checker) staticLocal(d definition) {
	if c.fn.source != nil && (c.fn.source.fromProgram() || c.fn.source.borrowed) {
		c.unsupported("a static variable in a function that has no code")
	}
	d.storage = c.private(d.name, d.typ)
	c.declare(d.name, d.variable)
	startup := c.fn.startup
	c.fn.startup = true
	value := c.initializer(d)
	c.fn.startup = startup
	if f := c.fn.source; f != nil && f.linked == nil && d.value == nil {
		c.eval(c.shareStatic(d, value, fmt.Sprint(f.serial, "#", d.item.Offset)))
	} else if init := c.initStatic(d, value); init != nil {
		c.eval(c.once(c.private("guard", types.Bool), init))
	}
}

// shareStatic gives storage to a static variable whose definition is compiled anew for
// each text that uses it. All of them must see one object, so that is a hidden
// persistent variable. It returns the code that initializes it the first time.
func (c *Checker) shareStatic(d definition, value typed.Expr, key string) typed.Expr {
	hidden := func(name string, t types.Type) *typed.Var {
		if s := c.program.Local(name); s != nil {
			return external(s.Link, t)
		}
		return c.persistent(name, t)
	}
	*d.storage = *hidden("$#"+d.name+"#"+key, d.typ)
	if value == nil {
		return nothing()
	}
	c.makeStatic(d.typ, value)
	return c.once(hidden("$#guard#"+d.name+"#"+key, types.Bool), initAt(ref(d.storage), value))
}

// once runs init unless the guard says that it has run.
func (c *Checker) once(guard *typed.Var, init typed.Expr) typed.Expr {
	return choose(c.load(ref(guard)), nothing(), seq(init, initAt(ref(guard), truth(types.Bool, true))))
}

// variableExpr returns the object that a variable names.
func (c *Checker) variableExpr(v *variable) typed.Expr {
	if v.define != nil {
		v = v.define(c)
	}
	if v.typ == nil {
		return &untyped{Info: prvalue(types.Void), variable: v}
	}
	foreign := v.owner != nil && v.owner != c.fn && !c.unevaluated
	switch {
	case (foreign || v.storage == nil) && v.value != nil:
		copied := c.private(v.name, v.typ)
		copied.Init, copied.ReadOnly = v.value, true
		made(&c.known)[copied] = v.value
		return ref(copied)
	case foreign:
		c.errorf("'%s' belongs to an enclosing function, and is not captured", v.name)
	case v.storage == nil && c.unevaluated:
		return c.through(ref(&typed.Var{Type: v.typ}))
	case v.storage == nil:
		c.errorf("'%s' has no storage: the program does not define it", v.name)
	case v.value != nil:
		made(&c.known)[v.storage] = v.value
	case v.indirect:
		return deref(c.load(ref(v.storage)), v.typ)
	}
	return seq(v.prepare, c.through(&typed.VarRef{Info: lvalue(v.typ), Var: v.storage}))
}
