package check

import (
	"fmt"
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/types"
)

// A closure describes the class of a lambda, which has a member for each capture.
type closure struct {
	captures []capture
	call     *function
}

// A capture is a name that a lambda keeps, in one member or, for a pack, in several.
type capture struct {
	name   string
	count  int
	isPack bool
}

// A capturer collects the members of a closure and their values.
type capturer struct {
	*Checker
	closure
	members []types.Member
	values  []typed.Expr
}

func (c *Checker) lambda(x *syntax.Lambda) typed.Expr {
	k := capturer{Checker: c}
	for _, written := range x.Captures {
		c.pos = written.Pos
		k.captureWritten(written)
	}
	if c.pos = x.Pos; x.Default != token.EOF {
		k.captureUsed(x)
	}
	r := &types.Record{Tag: types.Class, Name: fmt.Sprintf("(lambda %d)", c.nextSerial()), Language: types.LangCXX}
	cl := &class{closure: &k.closure, scope: &scope{kind: inClass, class: r, parent: c.scope}}
	r.Origin = cl
	c.completeClass(r, k.members, types.LayoutOptions{})
	f := c.callOperator(x, r, cl.closure)
	cl.closure.call = f
	cl.methods, cl.scope.names = []*function{f}, map[string]entity{f.name: &overloads{funcs: []*function{f}}}
	if f.template == nil {
		c.codeOf(f)
	}
	object := &typed.Aggregate{Info: prvalue(r), Zero: len(k.values) == 0}
	for i, value := range k.values {
		object.Parts = append(object.Parts, typed.Part{Offset: r.Body().Fields[i].Offset, Value: value})
	}
	return object
}

// callOperator makes the operator() of a lambda, which is a template if the lambda is generic.
func (c *Checker) callOperator(x *syntax.Lambda, r *types.Record, closure *closure) *function {
	params := *x.Func
	if !x.Mutable {
		params.Quals |= syntax.Const
	}
	def := &syntax.FuncDef{
		Specifiers: syntax.Specifiers{Pos: x.Pos, Type: &syntax.Auto{Pos: x.Pos}},
		Declarator: syntax.Declarator{Pos: x.Pos, Name: &syntax.Name{Pos: x.Pos, Ident: "operator()"}, Derived: []syntax.Derived{&params}},
		Body:       x.Body,
	}
	f := &function{name: "operator()", class: r, slot: -1, home: c.scope, def: def, closure: closure, serial: c.nextSerial()}
	describeFunction(f, &def.Specifiers, &def.Declarator)
	if len(x.TemplateParams) > 0 || hasAutoParams(&params) {
		f.template = &template{
			kind: funcTemplate, name: f.name, params: x.TemplateParams, home: c.scope,
			spec: &def.Specifiers, declarator: &def.Declarator, def: def,
		}
	} else {
		f.typ = c.funcType(autoType, &params)
	}
	return f
}

func (k *capturer) captureWritten(written syntax.Capture) {
	name := &syntax.Name{Pos: written.Pos, Ident: written.Name}
	switch {
	case written.Name == "this":
		k.add(capture{name: "this"}, written.ByRef, deref(k.thisPointer(), k.this().Type()))
	case written.Init == nil:
		k.named(name, k.lookup(name.Ident, wantAny), written.ByRef)
	case written.Expand:
		k.unsupported("a pack of initialized captures")
	case written.ByRef:
		k.add(capture{name: name.Ident}, true, k.expr(written.Init))
	default:
		value := k.expr(written.Init)
		k.add(capture{name: name.Ident}, false, k.convert(value, k.deduceResult(autoType, nil, value)))
	}
}

// captureUsed captures the locals that a lambda's body names. It goes by the syntax,
// since the body of a generic lambda cannot be checked until it is called.
func (k *capturer) captureUsed(x *syntax.Lambda) {
	taken := func(name string) bool {
		return slices.ContainsFunc(k.captures, func(other capture) bool { return other.name == name }) ||
			slices.ContainsFunc(x.Func.Params, func(p *syntax.Param) bool { return p.Declarator.Name != nil && p.Declarator.Name.Ident == name })
	}
	use := func(name *syntax.Name) {
		if e := k.localNamed(name.Ident); e != nil && name.IsPlain() && !taken(name.Ident) {
			k.named(name, e, x.Default == token.Amp)
		}
	}
	var visit func(node any) bool
	visit = func(node any) bool {
		switch node := node.(type) {
		case *syntax.Member:
			k.inspect(node.X, visit)
			return false
		case *syntax.Item:
			k.inspect(node.Init, visit)
			k.inspect(node.Derived, visit)
			return false
		case *syntax.Lambda:
			for _, inner := range node.Captures {
				use(&syntax.Name{Ident: inner.Name})
			}
		case *syntax.Name:
			use(node)
		}
		return true
	}
	k.inspect(x.Body, visit)
	if k.fn.this != nil && !taken("this") {
		k.add(capture{name: "this"}, true, k.fn.this)
	}
}

// localNamed returns what a name means if that is something to capture, else nil.
func (k *capturer) localNamed(name string) entity {
	for s := k.scope; s != nil && !isPersistent(name); s = s.parent {
		k.spend(1)
		e := s.names[name]
		if s.kind == inFrame {
			e = k.inFrameLocals(name)
		}
		if e != nil {
			if k.isLocal(e) {
				return e
			}
			break
		}
	}
	return nil
}

func (k *capturer) isLocal(e entity) bool {
	switch e := e.(type) {
	case *variable:
		return e.framed || e.owner == k.fn && e.value == nil
	case *alias:
		return e.owner == k.fn
	case pack:
		return len(e) > 0 && k.isLocal(e[0])
	}
	return false
}

func (k *capturer) named(name *syntax.Name, e entity, byRef bool) {
	if e == nil {
		k.undeclared(name, "use of undeclared identifier '%s'")
	}
	elements, isPack := e.(pack)
	if !isPack {
		elements = pack{e}
	}
	var objects []typed.Expr
	for _, element := range elements {
		objects = append(objects, k.resolve(k.entityExpr(element, name, nil)))
	}
	k.add(capture{name: name.Ident, isPack: isPack}, byRef, objects...)
}

func (k *capturer) add(c capture, byRef bool, objects ...typed.Expr) {
	k.spend(len(k.captures))
	c.count = len(objects)
	k.captures = append(k.captures, c)
	for _, x := range objects {
		t := x.Type()
		switch {
		case isVariable(t):
			k.unsupported("capturing a variable-length array")
		case byRef:
			t = referenceTo(t, false)
			x = k.convert(x, t)
		case !isPRValue(x):
			k.requireRoom(t)
			x = k.copyObject(x)
		}
		k.members, k.values = append(k.members, types.Member{Name: c.name, Type: t}), append(k.values, x)
	}
}

// enterClosure makes the captures visible in the body of a lambda.
func (c *Checker) enterClosure(closure *closure) {
	object := c.fn.this
	fields := recordOf(object.Type()).Body().Fields
	c.fn.this = nil
	for _, k := range closure.captures {
		elements := make(pack, k.count)
		for i, f := range fields[:k.count] {
			elements[i] = &alias{x: c.through(part{Field: f}.of(object)), owner: c.fn}
		}
		switch fields = fields[k.count:]; {
		case k.name == "this":
			if c.fn.this = elements[0].(*alias).x; isPointer(c.fn.this.Type()) { // as the program's lambdas keep it
				c.fn.this = deref(c.load(c.fn.this), pointee(c.fn.this.Type()))
			}
		case c.declared(k.name) != nil:
		case k.isPack:
			c.bind(k.name, elements)
		default:
			c.bind(k.name, elements[0])
		}
	}
	c.push(inBlock)
}

// closureConversion returns how to make a pointer to a function of a lambda, or nil. Unlike C++, it allows
// captures, so that any lambda can be a callback: the pointer then leads to a static copy of the closure.
func (c *Checker) closureConversion(x typed.Expr, t types.Type) func() typed.Expr {
	cl, signature := classOf(x.Type()), funcOf(pointee(t))
	if cl == nil || cl.closure == nil || signature == nil {
		return nil
	}
	f := cl.closure.call
	if f.template != nil {
		f = c.instanceFor(f, nil, standIns(signature.Params), true)
	}
	if f == nil || !slices.EqualFunc(f.typ.Params, signature.Params, same) {
		return nil
	}
	return func() typed.Expr {
		storage := c.private("closure", types.Unqualified(x.Type()))
		kept, keep := ref(storage), c.discard(x)
		if len(cl.closure.captures) == 0 {
			storage.Init, storage.ReadOnly = zero(storage.Type), true
		}
		if len(cl.closure.captures) > 0 {
			keep = initAt(kept, c.convert(x, kept.Type()))
		} else if isPRValue(x) && typed.IsStatic(x) {
			keep = nil
		}
		thunk := c.synthesize("lambda", signature, func(args []typed.Expr) typed.Expr { return c.callFunction(f, kept, args, false) })
		return seq(keep, c.address(thunk, t))
	}
}

// synthesize makes a function that returns what result makes of its parameters, which it gets ready to be passed on.
func (c *Checker) synthesize(name string, t *types.Func, result func(args []typed.Expr) typed.Expr) typed.Expr {
	code := &typed.Func{Global: typed.Global{Symbol: name, Linkage: ir.Private}, Result: t.Result}
	c.within(c.scope, func() {
		c.fn, c.inBase = &body{name: name, result: t.Result}, false
		args := make([]typed.Expr, len(t.Params))
		for i, p := range t.Params {
			code.Params = append(code.Params, &typed.Var{Type: p})
			if args[i] = ref(code.Params[i]); referenceOf(p) != nil {
				args[i] = referent(c.load(args[i]), p)
			} else {
				args[i] = moved(args[i])
			}
		}
		x := result(args)
		if types.IsVoid(t.Result) {
			x = c.discard(x)
		} else {
			x = c.convert(x, t.Result)
		}
		code.Body = &typed.Block{Stmts: []typed.Stmt{&typed.Return{X: x}}}
	})
	return &typed.FuncRef{Info: lvalue(t), Func: code}
}
