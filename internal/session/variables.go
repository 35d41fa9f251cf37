package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// FormatOptions returns the formatter's options as the settings and the selected frame have them.
func (s *Session) FormatOptions() formatters.Options {
	set := &s.settings
	opts := formatters.Options{
		Depth: set.MaxDepth, MaxChildren: set.MaxChildren, MaxString: set.MaxString,
		StaticTypes: set.DynamicValues == "no-dynamic-values",
	}
	if scope := s.scope(); scope != nil {
		opts.Language = scope.Language
	}
	return opts
}

// scope returns that of the selected frame, or nil.
func (s *Session) scope() *program.Scope {
	if frame, err := s.Frame(); err == nil {
		return frame.Scope
	}
	return nil
}

// VariableKinds selects some of a frame's variables.
type VariableKinds uint8

// The kinds of variable.
const (
	Arguments   VariableKinds = 1 << iota
	Locals                    // Static ones too.
	FileGlobals               // Those of the frame's source file.
	OutOfScope                // The locals of the blocks that the frame is not in.
)

// A Variable is a variable with its value.
type Variable struct {
	*program.Variable
	Value value.Value
}

// Variables lists a frame's variables. Nothing is read yet.
func Variables(frame *process.Frame, kinds VariableKinds) []Variable {
	var declared []*program.Variable
	switch {
	case kinds&OutOfScope != 0:
		declared = frame.Scope.AllVariables()
	case kinds&Locals != 0:
		declared = frame.Scope.Variables()
	case kinds&Arguments != 0:
		declared = frame.Scope.Parameters()
	}
	var list []Variable
	add := func(v *program.Variable) { list = append(list, Variable{v, frame.Value(v).Named(v.Name)}) }
	for _, v := range declared {
		if v.Parameter && kinds&Arguments != 0 || !v.Parameter && kinds&(Locals|OutOfScope) != 0 && !isCompilerLocal(v) {
			add(v)
		}
	}
	if kinds&FileGlobals != 0 {
		for _, v := range frame.Scope.Globals() {
			add(v)
		}
	}
	return list
}

// isCompilerLocal reports whether a local is the compiler's own, as a range-for's are.
func isCompilerLocal(v *program.Variable) bool {
	return v.Name == "" || v.Artificial && strings.HasPrefix(v.Name, "__")
}

// Variable follows a path such as *list->items[2].name, from a variable that
// the selected frame can see, or from a global. Nothing runs in the program.
func (s *Session) Variable(ctx context.Context, path string) (value.Value, error) {
	return s.followPath(ctx, path, func(name string) (value.Value, error) {
		frame, _ := s.Frame()
		if frame != nil {
			if v, ok := local(frame, name); ok {
				return v, nil
			}
		}
		globals, err := s.Globals(ctx, name)
		if len(globals) > 0 || err != nil && frame == nil || ctx.Err() != nil {
			return first(globals), err
		}
		return value.Value{}, s.unknownVariable(ctx, fmt.Sprintf("no variable named '%s' found in this frame", name), name)
	})
}

// followPath is the formatter's Path, but knows that the name of a Go global has a dot in it.
func (s *Session) followPath(ctx context.Context, path string, root func(string) (value.Value, error)) (value.Value, error) {
	v, err := s.formatter.Path(path, root)
	if err == nil {
		return v, nil
	}
	operand := strings.TrimLeft(path, "*&")
	pkg, rest, dotted := strings.Cut(operand, ".")
	if _, isGo := s.program.Symbol("runtime.main"); !dotted || !isGo {
		return v, err
	}
	global, failure := s.formatter.Path(strings.TrimSuffix(path, operand)+rest, func(name string) (value.Value, error) {
		globals, err := s.Globals(ctx, pkg+"."+name)
		return first(globals), err
	})
	if failure != nil {
		return v, err
	}
	return global.Named(path), nil
}

func first(variables []Variable) value.Value {
	if len(variables) == 0 {
		return value.Value{}
	}
	return variables[0].Value
}

// local finds a name among a frame's variables, then among the members of
// `this`, which in a lambda are its captures and lead to the captured object.
func local(frame *process.Frame, name string) (value.Value, bool) {
	if v := frame.Scope.Local(name, program.WantVariable).Variable; v != nil {
		return frame.Value(v), true
	}
	if v := frame.Scope.Local("&"+name, program.WantVariable).Variable; v != nil {
		escaped, err := frame.Value(v).Deref() // Go's name for a variable that moved to the heap.
		return escaped, err == nil
	}
	this := frame.Scope.Local("this", program.WantVariable).Variable
	if this == nil || frame.Scope.Language != types.LangCXX {
		return value.Value{}, false
	}
	pointer := frame.Value(this)
	for range 8 {
		object := pointer
		if p := types.As[*types.Pointer](pointer.Type); p != nil {
			var err error
			if object, err = pointer.Deref(); err != nil {
				object = value.Unavailable(p.Elem, err)
			}
		}
		if member, ok := object.Member(name); ok {
			return member, true
		}
		var captured bool
		if pointer, captured = object.Member("this"); !captured {
			break
		}
	}
	return value.Value{}, false
}

// Globals finds the global and static variables of a name: the one that the
// selected frame would mean, or else all that have it.
func (s *Session) Globals(ctx context.Context, name string) ([]Variable, error) {
	if s.program.Main() == nil {
		return nil, ErrNoProgram
	}
	var declared []*program.Variable
	if scope := s.scope(); scope != nil && !strings.Contains(name, "::") {
		found, err := s.program.Lookup(ctx, scope, name, program.WantVariable)
		if err != nil {
			return nil, err
		}
		if found.Variable != nil {
			declared = append(declared, found.Variable)
		}
	}
	if declared == nil {
		var err error
		if declared, err = s.program.Globals(ctx, name); err != nil {
			return nil, err
		}
	}
	if len(declared) == 0 {
		return nil, s.unknownVariable(ctx, fmt.Sprintf("no global variable named '%s'", name), name)
	}
	list := make([]Variable, len(declared))
	for i, v := range declared {
		list[i] = Variable{v, s.StaticValue(v)}
	}
	return list, nil
}

// StaticValue returns the value of a global; that of a thread-local one is the selected thread's.
func (s *Session) StaticValue(v *program.Variable) value.Value {
	if frame, err := s.Frame(); err == nil {
		return frame.Value(v).Named(v.QualifiedName)
	}
	return process.StaticValue(s.Memory(), v).Named(v.QualifiedName)
}

// GlobalVariable is Variable for a path that starts from a global.
func (s *Session) GlobalVariable(ctx context.Context, path string) (value.Value, error) {
	return s.followPath(ctx, path, func(name string) (value.Value, error) {
		globals, err := s.Globals(ctx, name)
		return first(globals), err
	})
}

func (s *Session) unknownVariable(ctx context.Context, message, name string) error {
	if near := s.program.Suggest(ctx, s.scope(), name, program.WantVariable); near != "" {
		return fmt.Errorf("%s; did you mean '%s'?", message, near)
	}
	return errors.New(message)
}
