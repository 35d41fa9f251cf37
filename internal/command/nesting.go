package command

import "fmt"

// maxNesting bounds the commands that run each other: through files, hooks, scripts and shorthands.
const maxNesting = 128

// nesting counts them. Once there are too many, all give up, or a file that runs itself twice would take for ever.
type nesting struct {
	depth      int
	overflowed bool
}

func (n *nesting) enter() error {
	switch n.depth++; {
	case n.overflowed:
		return errReported
	case n.depth > maxNesting:
		n.overflowed = true
		return fmt.Errorf("commands are nested more than %d deep; does a file, an alias or a breakpoint's command run itself?", maxNesting)
	}
	return nil
}

func (n *nesting) leave() {
	if n.depth--; n.depth == 0 {
		n.overflowed = false
	}
}
