package command

import (
	"context"
	"errors"
	"fmt"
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

// nameFilter returns a test for the names that match an operand. Without --regex, all do.
func (c *call) nameFilter() (func(name string) bool, error) {
	if !c.Has("regex") {
		return func(string) bool { return true }, nil
	}
	re, err := compileRegexp(strings.Join(c.Words, "|"))
	if err != nil {
		return nil, err
	}
	return re.MatchString, nil
}

func (c *call) showVariables(variables []session.Variable) (result, error) {
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	list := c.newVariableList()
	for _, v := range variables {
		list.add(c.in.show(v.Value, opts), v.Variable)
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
	for _, path := range expandRanges(c.ctx, c.Words, follow) {
		v, err := follow(c.ctx, path)
		if err == nil {
			err = session.CheckReadable(v)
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

// expandRanges replaces each path such as a[2-4] by a[2], a[3] and a[4], if a has elements.
func expandRanges(ctx context.Context, words []string, follow func(context.Context, string) (value.Value, error)) (paths []string) {
	for _, word := range words {
		open := max(0, strings.LastIndexByte(word, '['))
		var low, high int
		n, err := fmt.Sscanf(word[open:], "[%d-%d]", &low, &high)
		if n < 2 || err != nil || !strings.HasSuffix(word, "]") || low < 0 || high < low || high-low >= maxItems-len(paths) {
			paths = append(paths, word)
			continue
		}
		element := func(i int) string { return fmt.Sprintf("%s[%d]", word[:open], i) }
		if _, err := follow(ctx, element(low)); err != nil {
			high = low // One error says it all.
		}
		for i := range high - low + 1 {
			paths = append(paths, element(low+i))
		}
	}
	return paths
}

func targetVariables(c *call) (result, error) {
	if _, err := c.program(); err != nil {
		return nil, err
	}
	if c.Has("regex") || c.Has("file") || c.Has("shlib") {
		return c.searchGlobals()
	}
	if len(c.Words) == 0 {
		f, err := c.session.Frame()
		if err != nil {
			return nil, errors.New("with no process there is no current source file; name the variables, or give --file")
		}
		return c.showVariables(session.Variables(f, session.FileGlobals))
	}
	var variables []session.Variable
	for _, name := range c.Words {
		found, _ := c.session.Globals(c.ctx, name)
		variables = append(variables, found...)
	}
	// Unless a name is that of static variables in several files, each operand is a path.
	if len(variables) <= len(c.Words) || slices.ContainsFunc(c.Words, func(w string) bool { return strings.ContainsAny(w, "*&.->[") }) {
		return c.showPaths(variables, c.session.GlobalVariable)
	}
	return c.showVariables(variables)
}

// searchGlobals shows the globals that are picked by name or pattern, by source file and by module.
func (c *call) searchGlobals() (result, error) {
	prog, names := c.session.Program(), c.Words
	wanted, err := c.nameFilter()
	if err != nil {
		return nil, err
	}
	if c.Has("regex") || len(names) == 0 {
		names = prog.Complete(c.ctx, "", program.WantVariable, maxItems)
	}
	var variables []session.Variable
	for _, name := range names {
		if !wanted(name) {
			continue
		}
		found, err := prog.Globals(c.ctx, name)
		if err != nil {
			return nil, err
		}
		for _, v := range found {
			if (!c.Has("file") || session.PathEndsIn(v.Decl.File, c.Text("file"))) && (!c.Has("shlib") || session.PathEndsIn(v.Module.Path, c.Text("shlib"))) {
				variables = append(variables, session.Variable{Variable: v, Value: c.session.StaticValue(v).Named(name)})
			}
		}
	}
	if len(variables) == 0 {
		return nil, errors.New("no global variable matches")
	}
	return c.showVariables(variables)
}
