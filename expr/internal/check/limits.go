package check

import (
	"fmt"

	"github.com/dbg/dbg/expr/internal/token"
	"github.com/dbg/dbg/internal/types"
)

// Limits on one text. A few lines of templates can ask for any amount of work.
const (
	maxDepth        = 1024    // instantiations, and functions compiled from source, within each other
	maxInstances    = 20_000  // instances and functions made
	maxPack         = 4096    // elements of a parameter pack
	maxBases        = 256     // of a class, indirect ones too; it also ends walks through damaged debug information
	maxTypeDepth    = 1024    // pointers, arrays, functions and typedefs within each other
	maxTypeParts    = 1 << 16 // of one type, with its typedefs spelled out
	maxTypeName     = 1 << 16 // characters in the name of an instance
	maxObjectSize   = 1 << 30 // bytes
	maxRepeated     = 1 << 20 // elements that range designators cover
	maxInstructions = 1 << 26 // run for constant expressions
	maxSteps        = 1 << 27 // of work; a step is about a lookup in one scope
	maxNesting      = 150_000 // operands within each other, which keeps the stack small
)

// What some kinds of work count as.
const (
	nodeCost = 64 // steps, for an operand or statement
	tryCost  = 64 // steps, for an attempt that may fail
	// heavy is the nesting that a statement, a type or a conversion counts as, since its frames are large.
	heavy = 8
)

var errTooDeep = fmt.Errorf("templates or inline functions are nested more than %d deep", maxDepth)

// usage is how much of each limit a text has taken.
type usage struct {
	steps, nesting, instances int
	repeated, instructions    int64
	exhausted                 *token.Error // set by giveUp
}

// giveUp ends the checking with an error that no fallback may hide.
func (c *Checker) giveUp(format string, args ...any) {
	c.exhausted = token.Errorf(c.pos, format, args...)
	panic(bailout{c.exhausted})
}

// spend accounts for work, and now and then looks for an interruption.
func (c *Checker) spend(steps int) {
	before := c.steps
	switch c.steps += steps; {
	case before>>16 == c.steps>>16:
	case c.ctx.Err() != nil:
		c.giveUp("%w", c.ctx.Err())
	case c.steps >= maxSteps:
		c.giveUp("the text is too complex: checking it takes more than %d million steps", maxSteps/1_000_000)
	}
}

// descend accounts for a construct that may hold others. It returns its argument, for ascend.
func (c *Checker) descend(levels int) int {
	if c.spend(nodeCost); c.nesting+levels > maxNesting {
		c.giveUp("the text is nested too deeply, or a definition needs itself")
	}
	c.nesting += levels
	return levels
}

func (c *Checker) ascend(levels int) { c.nesting -= levels }

// visit accounts for a search through the members of a class.
func (c *Checker) visit(r *types.Record) {
	members := 0
	if body := r.Body(); body != nil {
		members = len(body.Fields) + len(body.Methods)
	}
	if cl := classOf(r); cl != nil {
		members += len(cl.methods)
	}
	c.spend(16 + members/8)
}

func (c *Checker) countInstance() {
	if c.instances++; c.instances > maxInstances {
		c.giveUp("the text needs more than %d instances of templates and inline functions", maxInstances)
	}
}

// requireRoom checks that an object of type t can be made.
func (c *Checker) requireRoom(t types.Type) {
	if size := c.sizeof(t); size > maxObjectSize {
		c.errorf("'%s' is too large: %d bytes, where the limit is %d", t, size, maxObjectSize)
	}
}

// bounded returns t, unless it is too large to walk or spell. A typedef can double the size of a type with each line.
func (c *Checker) bounded(t types.Type) types.Type {
	parts := c.countParts(t, 0, 0)
	c.spend(parts)
	return t
}

// countParts adds the parts of t to count. A long name counts as several.
func (c *Checker) countParts(t types.Type, depth, count int) int {
	if depth > maxTypeDepth {
		c.giveUp("the type is nested too deeply (the limit is %d levels)", maxTypeDepth)
	}
	if count++; count > maxTypeParts {
		c.giveUp("the type is too complex (the limit is %d parts)", maxTypeParts)
	}
	var inner types.Type
	switch u := t.(type) {
	case *types.Pointer:
		inner = u.Elem
	case *types.Reference:
		inner = u.Elem
	case *types.MemberPointer:
		inner, count = u.Elem, c.countParts(u.Class, depth+1, count)
	case *types.Array:
		inner = u.Elem
	case *types.Qualified:
		inner = u.Type
	case *types.Typedef:
		inner = u.Type
	case *types.Func:
		for _, p := range u.Params {
			count = c.countParts(p, depth+1, count)
		}
		inner = u.Result
	case *types.Record:
		return count + len(u.Name)/16
	default:
		return count
	}
	return c.countParts(inner, depth+1, count)
}

func (c *Checker) limitBases(r *types.Record) {
	count := 0
	for range allBases(r) {
		if count++; count > maxBases {
			c.giveUp("'%s' has more than %d direct and indirect bases", r.TemplateName(), maxBases)
		}
	}
	c.spend(count)
}
