package dap

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// A node is one row of the client's tree of variables.
type node struct {
	value value.Value
	// path is an expression for it, or empty.
	path   string
	format formatters.Format
}

// A parent is a scope or a value that can be opened.
type parent struct {
	frame    *process.Frame // Nil with no process.
	children func(start int) iter.Seq[node]
}

func (s *server) scopes(_ context.Context, args dap.ScopesArguments) (any, error) {
	frame, err := s.frameByID(args.FrameId)
	if err != nil {
		return nil, err
	}
	scope := func(name, hint string, list func() []node) dap.Scope {
		children := func(start int) iter.Seq[node] {
			nodes := list()
			return slices.Values(nodes[min(start, len(nodes)):])
		}
		return dap.Scope{Name: name, PresentationHint: hint, VariablesReference: s.remember(&parent{frame, children})}
	}
	return dap.ScopesResponseBody{Scopes: []dap.Scope{
		scope("Locals", "locals", func() []node { return s.locals(frame) }),
		scope("Globals", "", func() []node { return variableNodes(session.Variables(frame, session.FileGlobals)) }),
		scope("Registers", "registers", func() []node { return s.registers(frame) }),
	}}, nil
}

func (s *server) locals(frame *process.Frame) []node {
	nodes := variableNodes(session.Variables(frame, session.Arguments|session.Locals))
	if stop := s.last; stop != nil && stop.Returned.Type != nil && stop.Thread == frame.Thread && frame.Index == 0 {
		nodes = append(nodes, node{value: stop.Returned.Named("(Return Value)")})
	}
	return nodes
}

// variableNodes tells a hidden variable from the inner one of its name by its line.
func variableNodes(variables []session.Variable) []node {
	nodes, seen := make([]node, len(variables)), map[string]bool{}
	for i, v := range slices.Backward(variables) {
		if nodes[i] = (node{value: v.Value, path: v.Name}); seen[v.Name] {
			nodes[i] = node{value: v.Value.Named(fmt.Sprintf("%s @ line %d", v.Name, v.Decl.Line))}
		}
		seen[v.Name] = true
	}
	return nodes
}

func (s *server) registers(frame *process.Frame) (nodes []node) {
	for _, r := range frame.Registers() {
		var t types.Type = types.ArrayOf(types.UChar, int64(r.Size))
		if integer := types.IntegerOfSize(int64(r.Size), false); integer != nil {
			t = integer
		}
		v := value.FromPieces(s.Memory(), t, value.Piece{Kind: value.InRegister, Bits: int64(8 * r.Size), Register: r})
		nodes = append(nodes, node{v.Named(r.Name()), "$" + r.Name(), formatters.Hex})
	}
	return nodes
}

// anonymous names a struct or union member that has no name.
const anonymous = "(anonymous)"

// describe makes a node's row, and gives it a number if it can be opened.
func (s *server) describe(n node, frame *process.Frame, format *dap.ValueFormat) dap.Variable {
	opts := s.FormatOptions()
	if opts.Format = n.format; format != nil && format.Hex {
		opts.Format = formatters.Hex
	}
	view := s.Formatter().Inspect(n.value.Referent(), opts)
	row := dap.Variable{Name: textio.OneLine(n.value.Name), Type: textio.OneLine(view.Value.Type.String()), EvaluateName: n.path}
	if row.Value = strings.TrimSpace(view.Text + " " + view.Summary); row.Value == "" {
		opts.MaxChildren, opts.Depth, opts.MaxString = 6, 2, 40
		row.Value = string(s.Formatter().AppendInline(nil, view.Value, opts))
	}
	row.Value = textio.Visible(row.Value)
	if types.As[*types.Pointer](view.Value.Type) != nil {
		if addr, err := view.Value.Uint(); err == nil && addr != 0 {
			row.MemoryReference = reference(addr)
		}
	} else if addr, ok := view.Value.Home(); ok {
		row.MemoryReference = reference(addr)
	}
	if view.Len == 0 {
		return row
	}
	if view.Indexed {
		row.IndexedVariables = view.Len
	} else {
		row.NamedVariables = view.Len
	}
	row.VariablesReference = s.remember(&parent{frame, func(start int) iter.Seq[node] {
		return func(yield func(node) bool) {
			for child := range view.Children(start) {
				row := node{child.Named(anonymous), "", n.format}
				if child.Name != "" {
					row.value, row.path = child, childPath(n, &view, child)
				}
				if !yield(row) {
					return
				}
			}
		}
	}})
	return row
}

// childPath returns an expression for a child. Where members and subscripts would not mean it, it goes by address.
func childPath(n node, view *formatters.View, child value.Value) string {
	owner := view.Value
	operand, dot := n.path, "."
	if target, err := owner.Deref(); err == nil {
		owner, dot = target, "->"
	}
	if strings.ContainsAny(operand, " *(&") {
		operand = "(" + operand + ")"
	}
	_, isMember := owner.Member(child.Name)
	switch addr, inMemory := child.Address(); {
	case n.path != "" && isMember:
		return operand + dot + child.Name
	case n.path != "" && types.As[*types.Array](view.Value.Type) != nil:
		return operand + child.Name
	case inMemory:
		return fmt.Sprintf("*(%s)%#x", types.PointerTo(child.Type), addr)
	}
	return ""
}

// maxUnpaged bounds the children for a client that does not ask for them in pages, and maxPage for one that does.
const maxUnpaged, maxPage = 10_000, 100_000

func (s *server) variables(ctx context.Context, args dap.VariablesArguments) (any, error) {
	p, ok := s.byNumber[args.VariablesReference].(*parent)
	if !ok {
		return nil, errStale
	}
	count, rows := min(args.Count, maxPage), []dap.Variable{}
	if count <= 0 {
		count = maxUnpaged
	}
	for n := range p.children(max(args.Start, 0)) {
		indexed := strings.HasPrefix(n.value.Name, "[")
		if len(rows) == count || ctx.Err() != nil || args.Filter == "named" && indexed || args.Filter == "indexed" && !indexed {
			break
		}
		rows = append(rows, s.describe(n, p.frame, args.Format))
	}
	return dap.VariablesResponseBody{Variables: rows}, ctx.Err()
}

// child finds a row by its name, and selects its frame.
func (s *server) child(number int, name string) (node, error) {
	p, ok := s.byNumber[number].(*parent)
	if !ok {
		return node{}, errStale
	}
	if p.frame != nil && s.Process() != nil {
		s.SelectFrame(p.frame)
	}
	start := 0
	fmt.Sscanf(name, "[%d]", &start)
	for n := range p.children(max(start, 0)) {
		if textio.OneLine(n.value.Name) == name {
			return n, nil
		}
	}
	return node{}, fmt.Errorf("there is no '%s' here", name)
}

func (s *server) setVariable(ctx context.Context, args dap.SetVariableArguments) (any, error) {
	n, err := s.child(args.VariablesReference, args.Name)
	if err == nil {
		err = s.Assign(ctx, n.value, args.Value)
	}
	if err != nil {
		return nil, err
	}
	frame, _ := s.Frame()
	row := s.describe(n, frame, args.Format)
	return dap.SetVariableResponseBody{
		Value: row.Value, Type: row.Type, VariablesReference: row.VariablesReference,
		NamedVariables: row.NamedVariables, IndexedVariables: row.IndexedVariables,
	}, nil
}
