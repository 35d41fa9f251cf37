package command

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/value"
)

// variableOptions are those that "frame variable" and "target variable" share.
var variableOptions = []option{
	flag('r', "regex", "Take the operands as regular expressions for names."),
	flag('s', "scope", "Say whether each is an argument, a local or a global."),
	flag('c', "show-declaration", "Say where each is declared."),
}

type variableList struct {
	Variables       []variableEntry `json:"variables"`
	scope, declared bool
}

type variableEntry struct {
	Value       *shown    `json:"value"`
	Scope       string    `json:"scope,omitempty"`
	Declaration *position `json:"declaration,omitempty"`
}

func (c *call) newVariableList() *variableList {
	return &variableList{Variables: []variableEntry{}, scope: c.Has("scope"), declared: c.Has("show-declaration")}
}

func (l *variableList) add(v *shown, declared *program.Variable) {
	entry := variableEntry{Value: v}
	if declared != nil {
		switch entry.Declaration = new(positionOf(declared.Decl)); {
		case declared.Parameter:
			entry.Scope = "arg"
		case declared.Static:
			entry.Scope = "global"
		default:
			entry.Scope = "local"
		}
	}
	l.Variables = append(l.Variables, entry)
}

func (l *variableList) print(p *printer) {
	cut := false
	for _, v := range l.Variables {
		if l.scope && v.Scope != "" {
			p.text(strings.ToUpper(v.Scope) + ": ")
		}
		if l.declared && v.Declaration != nil && v.Declaration.Line > 0 {
			p.name(v.Declaration.File)
			p.printf(":%d: ", v.Declaration.Line)
		}
		cut = v.Value.printValue(p) || cut
	}
	if cut {
		p.line(cutNote)
	}
}

// nameFilter returns a test for the names that match any operand, or all if there is none.
func (c *call) nameFilter() (*regexp.Regexp, error) {
	for _, pattern := range c.Words {
		if _, err := compileRegexp(pattern); err != nil {
			return nil, err
		}
	}
	return compileRegexp(strings.Join(c.Words, "|"))
}

func (c *call) showVariables(variables []session.Variable) (result, error) {
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	filter := func(string) bool { return true }
	if len(c.Words) > 0 {
		re, err := c.nameFilter()
		if err != nil {
			return nil, err
		}
		filter = re.MatchString
	}
	list := c.newVariableList()
	for _, v := range variables {
		if filter(v.Name) {
			list.add(c.in.show(v.Value, opts), v.Variable)
		}
	}
	if len(list.Variables) == 0 && len(c.Words) > 0 {
		return nil, fmt.Errorf("no variable matches '%s'", strings.Join(c.Words, "' or '"))
	}
	return list, nil
}

// showPaths shows what the operands name. One that fails does not hide the others.
func (c *call) showPaths(known []session.Variable, follow func(context.Context, string) (value.Value, error)) (result, error) {
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	list := c.newVariableList()
	var errs []error
	for _, path := range c.Words {
		v, err := follow(c.ctx, path)
		if err == nil {
			err = unreadable(v)
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		var declared *program.Variable
		for _, k := range known {
			if k.Name == path {
				declared = k.Variable
			}
		}
		list.add(c.in.show(v.Named(path), opts), declared)
	}
	return list, errors.Join(errs...)
}

// unreadable returns the error for an object whose memory cannot be read at all.
func unreadable(v value.Value) error {
	if _, inMemory := v.Address(); !inMemory {
		return nil
	}
	if size, err := v.Size(); err != nil || size == 0 {
		return nil
	}
	return v.ReadAt(make([]byte, 1), 0)
}

func targetVariables(c *call) (result, error) {
	prog, err := c.program()
	if err != nil {
		return nil, err
	}
	var variables []session.Variable
	switch {
	case c.Has("regex"):
		re, err := c.nameFilter()
		if err != nil {
			return nil, err
		}
		for _, name := range prog.Complete(c.ctx, "", program.WantVariable, 1<<20) {
			if re.MatchString(name) {
				found, _ := c.session.Globals(c.ctx, name)
				variables = append(variables, found...)
			}
		}
	case len(c.Words) == 0:
		f, err := c.session.Frame()
		if err != nil {
			return nil, errors.New("with no process there is no current source file; name the variables")
		}
		variables = session.Variables(f, session.FileGlobals)
	default:
		for _, name := range c.Words {
			found, _ := c.session.Globals(c.ctx, name)
			variables = append(variables, found...)
		}
		// Unless a name is that of static variables in several files, each operand is a path.
		if len(variables) <= len(c.Words) || slices.ContainsFunc(c.Words, func(w string) bool { return strings.ContainsAny(w, "*&.->[") }) {
			return c.showPaths(variables, c.session.GlobalVariable)
		}
		c.Words = nil
	}
	return c.showVariables(variables)
}
