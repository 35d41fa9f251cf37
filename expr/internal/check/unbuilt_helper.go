package check

import "github.com/dbg/dbg/expr/internal/typed"

func (c *Checker) unbuilt(construct string) typed.Expr {
	c.unsupported(construct)
	return nil
}
