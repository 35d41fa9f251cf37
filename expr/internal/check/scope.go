package check

import (
	"strings"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/expr/internal/typed"
	"github.com/dbg/dbg/internal/types"
)

// An entity is what a name means: one of the types below, a types.Type,
// *overloads, *template or *member.
type entity any

type (
	// A variable is an object or a reference.
	variable struct {
		name    string
		typ     types.Type // as declared; nil if the program does not say
		storage *typed.Var
		value   typed.Expr // its constant value, if it has one
		owner   *body      // the function of an automatic variable
		framed  bool       // it is a local of the program's frame
		// indirect is set if storage holds a pointer to the object, as for a variable-length array.
		indirect bool

		// define, if set, makes the variable that this stands for in one text: a class template's static member.
		define  func(*Checker) *variable
		prepare typed.Expr // runs before each use
	}

	// An alias is a name for an expression: an enumerator, a structured binding or a capture.
	alias struct {
		x     typed.Expr
		owner *body // the function that x belongs to, if it is not constant
	}

	// A namespace is known by its qualified name.
	namespace string

	// A fileName is the source file in gdb's 'file.c'::x.
	fileName string

	// An instances is a class template of the program, which is known only by its instances.
	instances struct {
		name  string
		types []types.Type
	}

	// A pack is the entities that a parameter pack stands for.
	pack []entity

	// An intrinsic is a function whose calls the checker expands itself.
	intrinsic func(c *Checker, args []typed.Expr) typed.Expr

	// A form is an intrinsic that needs its arguments unchecked.
	form func(c *Checker, args []syntax.Expr) typed.Expr

	// A directives lists the namespaces that a scope uses. It is kept under directivesKey.
	directives []namespace
)

const directivesKey = "using namespace"

// A table maps names to meanings. The keys of a session's table are qualified.
type table struct {
	names map[string]entity
	tags  map[string]types.Type
}

type scopeKind uint8

const (
	inBlock     scopeKind = iota
	inTemplate            // holds template parameters; declarations pass through it
	inClass               // the members of class
	inNamespace           // the members of path, which are kept in the session and the program
	inFrame               // what the program's frame sees
	inQuote               // the operands of a quotation, which sees nothing else
)

// A scope is a region of text in which names are declared.
type scope struct {
	kind   scopeKind
	parent *scope
	table
	path  namespace
	class *types.Record
}

// These scopes hold no names themselves, so all checkers share them.
var (
	globalScope = &scope{kind: inNamespace}
	frameScope  = &scope{kind: inFrame, parent: globalScope}
)

func (c *Checker) push(kind scopeKind) { c.scope = &scope{kind: kind, parent: c.scope} }
func (c *Checker) pop()                { c.scope = c.scope.parent }

// home returns the scope that a declaration here belongs to.
func (c *Checker) home() *scope {
	s := c.scope
	for s.kind == inTemplate {
		s = s.parent
	}
	return s
}

// tableFor returns where a declaration of name is kept, and under which key.
// A name that starts with $ lasts for the session, wherever it is declared.
func (c *Checker) tableFor(name string) (*table, string) {
	switch s := c.home(); {
	case s.kind == inNamespace:
		return &c.defined, s.path.qualify(name)
	case isPersistent(name) || s.kind == inFrame:
		return &c.defined, name
	default:
		return &s.table, name
	}
}

func isPersistent(name string) bool { return strings.HasPrefix(name, "$") }

// declared returns what this text has declared name to be in the current scope.
func (c *Checker) declared(name string) entity {
	t, key := c.tableFor(name)
	return t.names[key]
}

// bind gives name a meaning in the current scope, in place of any other.
func (c *Checker) bind(name string, e entity) {
	t, key := c.tableFor(name)
	made(&t.names)[key] = e
}

// declare is bind for a name that must be new.
func (c *Checker) declare(name string, e entity) {
	if c.declared(name) != nil {
		c.errorf("redefinition of '%s'", name)
	}
	c.bind(name, e)
}

func (c *Checker) declareTag(name string, t types.Type) {
	table, key := c.tableFor(name)
	made(&table.tags)[key] = t
}

func (n namespace) qualify(name string) string {
	if n == "" {
		return name
	}
	return string(n) + "::" + name
}

// split cuts the last component off a qualified name, minding template arguments.
func split(qualified string) (outer namespace, last string) {
	end := len(qualified)
	if i := strings.Index(qualified, "::operator"); i >= 0 {
		end = i + 2
	} else if strings.HasPrefix(qualified, "operator") {
		end = 0
	}
	depth := 0
	for i := end - 1; i > 0; i-- {
		switch qualified[i] {
		case '>', ')':
			depth++
		case '<', '(':
			depth--
		case ':':
			if depth == 0 && qualified[i-1] == ':' {
				return namespace(qualified[:i-1]), qualified[i+1:]
			}
		}
	}
	return "", qualified
}

// namespaceScope returns the chain of scopes from a namespace outward.
func namespaceScope(path namespace) *scope {
	if path == "" {
		return globalScope
	}
	outer, _ := split(string(path))
	return &scope{kind: inNamespace, path: path, parent: namespaceScope(outer)}
}

// qualifier returns the qualified name of the namespace or class that a declaration here belongs to.
func (c *Checker) qualifier() namespace {
	switch s := c.home(); s.kind {
	case inNamespace:
		return s.path
	case inClass:
		return namespace(s.class.QualifiedName())
	}
	return ""
}
