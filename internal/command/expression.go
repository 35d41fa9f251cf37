package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dbg/dbg/expr"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

func expressionCommand() *command {
	return &command{name: "expression", operands: "[EXPRESSION]", syntax: raw, takesSuffix: true, run: expression, complete: completeExpression,
		summary: "Evaluate C or C++ in the selected frame: an expression, or statements that end in one.",
		details: "The result is kept as $0, $1 and so on. A variable declared with a $ in its name lasts for the session, and $rax is a register. " +
			"OBJECT@N is an array of N objects that starts at OBJECT. With no text, the lines that follow are taken, up to an empty one.\n" +
			"    p int n = 0; for (struct node *e = head; e; e = e->next) n++; n\n" +
			"    expression --top-level -- int cube(int n) { return n * n * n; }",
		options: slices.Concat([]option{
			flag('p', "top-level", "Define functions, variables and types, which later expressions and the program can use."),
			textOption(0, "file", "PATH", "With --top-level, compile a whole C file."),
			textOption(0, "include-dir", "DIR", "Look here for the headers that it includes. May be repeated."),
			choiceOption(0, "engine", "What runs it. Default: target.expr-engine.", "auto", "jit", "interpreter"),
			boolOption('j', "allow-jit", "False is the same as --engine interpreter."),
			choiceOption(0, "emit", "Show the IR, the optimized IR or the machine code, and run nothing.", "ir", "opt", "asm"),
			textOption('l', "language", "LANGUAGE", "c or c++, whatever the frame's language."),
			countOption('t', "timeout", "Give up after this many microseconds; 0 for never. Default: target.expr-timeout."),
			boolOption('i', "ignore-breakpoints", "False stops at a breakpoint inside the expression. Leave with 'thread return -x'."),
			boolOption('u', "unwind-on-error", "False stays where the expression failed. Leave with 'thread return -x'."),
			boolOption('a', "all-threads", "Accepted for lldb's sake. Other threads run whenever the expression seems to wait for one."),
			flag('O', "object-description", "Accepted for lldb's sake: C and C++ objects have none but their value."),
			boolOption(0, "persistent-result", "False shows the result under the expression's own text, and does not keep it."),
		}, displayOptions)}
}

func (c *call) exprOptions() (opts expr.Options, err error) {
	opts = c.session.ExprOptions()
	if !c.HasOptions() {
		return opts, nil
	}
	if !c.Bool("allow-jit", true) {
		opts.Engine = expr.Interpreter
	}
	if c.Has("engine") {
		opts.Engine, err = session.ParseEngine(c.Text("engine"))
	}
	// lldb's names carry the standard's year, as in c11 and c++17.
	opts.Language = strings.TrimRight(strings.ToLower(c.Text("language")), "0123456789")
	if c.Has("timeout") {
		opts.Timeout = time.Duration(min(c.Int("timeout", 0), 1<<52)) * time.Microsecond
	}
	opts.StopAtBreakpoints = !c.Bool("ignore-breakpoints", !opts.StopAtBreakpoints)
	opts.StayOnError = !c.Bool("unwind-on-error", !opts.StayOnError)
	return opts, err
}

// exprSource returns the text to compile: from the command line, a file or the lines that follow.
func (c *call) exprSource() (expr.Source, error) {
	source := expr.Source{Text: c.operand, TopLevel: c.Has("top-level"), IncludeDirs: c.All("include-dir")}
	for i, dir := range source.IncludeDirs {
		source.IncludeDirs[i] = expandHome(dir)
	}
	switch {
	case c.Has("file") && (!source.TopLevel || c.operand != ""):
		return source, errors.New("--file goes with --top-level, and with no other text")
	case c.Has("file"):
		return session.ReadSource(expandHome(c.Text("file")), source.IncludeDirs)
	case c.operand == "":
		lines, err := c.readLines("Enter expressions, then an empty line to evaluate them:", endOfCode, func(line string) (int, []string) {
			if strings.TrimSpace(line) == "" {
				return len(line), []string{"  "}
			}
			return c.session.CompleteExpression(c.ctx, line)
		})
		source.Text = strings.Join(lines, "\n")
		// As one line it can be recalled and edited whole, unless the line breaks mean something.
		if c.in.typed && len(lines) > 1 && !strings.Contains(source.Text, "//") && !strings.Contains(source.Text, "#") {
			for i := range lines {
				lines[i] = strings.TrimSpace(lines[i])
			}
			c.in.console.Remember(either(source.TopLevel, "expression --top-level -- ", "p ") + strings.Join(lines, " "))
		}
		return source, err
	}
	return source, nil
}

func expression(c *call) (result, error) {
	opts, err := c.exprOptions()
	if err != nil {
		return nil, err
	}
	display, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	source, err := c.exprSource()
	if err != nil || source.Text == "" {
		return nil, err
	}
	defer c.showBisection(opts)
	switch {
	case c.Has("emit"):
		stage := map[string]expr.Stage{"ir": expr.StageIR, "opt": expr.StageOptimized, "asm": expr.StageAsm}[c.Text("emit")]
		listing, err := c.session.Emit(c.ctx, source, stage, opts)
		return &textResult{listing}, err
	case source.TopLevel:
		return nil, c.afterFailedCall(c.session.Define(c.ctx, source, opts))
	}
	v, err := c.evaluate(source.Text, opts)
	if err != nil || v.Type == nil {
		return nil, err
	}
	if !c.Bool("persistent-result", true) {
		v, err = v.Named(source.Text), session.CheckReadable(v)
	} else {
		v, err = c.session.Record(v)
	}
	if err != nil {
		return nil, err
	}
	return c.in.show(v, display), nil
}

// evaluate adds gdb's OBJECT@COUNT to what the language takes.
func (c *call) evaluate(text string, opts expr.Options) (value.Value, error) {
	text, countText, isArray := cutRepeat(text)
	v, err := c.session.Evaluate(c.ctx, text, opts)
	if err != nil || !isArray {
		return v, c.afterFailedCall(err)
	}
	v = v.Referent()
	addr, inMemory := v.Address()
	if !inMemory {
		return v, errors.New("what stands before '@' must be an object in memory")
	}
	count, err := c.session.Address(c.ctx, countText)
	if err == nil && (count == 0 || count > value.MaxBytes) {
		err = fmt.Errorf("the count after '@' cannot be %d", int64(count))
	}
	return value.InMemory(v.Memory(), types.ArrayOf(v.Type, int64(count)), addr), err
}

// cutRepeat splits text at an '@' that is in no literal and no brackets.
func cutRepeat(text string) (object, count string, found bool) {
	if strings.IndexByte(text, '@') < 0 {
		return text, "", false
	}
	object = splitCode(text, '@')[0]
	count, found = strings.CutPrefix(text[len(object):], "@")
	return object, count, found
}

// afterFailedCall shows the stop, if an expression's failure has left the program somewhere else.
func (c *call) afterFailedCall(err error) error {
	if failed, ok := errors.AsType[*process.CallError](err); ok && (failed.Stayed || failed.Failure == process.CallEndedProcess) {
		c.stopped(failed.Stop, nil)
	}
	return err
}

// assign evaluates for the effect alone, as gdb's "set var" does.
func assign(c *call, text string) (result, error) {
	if text == "" {
		return nil, c.command.usageError()
	}
	opts := c.session.ExprOptions()
	// In gdb, the first assignment to a $name declares it.
	if name, initial, ok := strings.Cut(text, "="); ok && isPersistentName(strings.TrimSpace(name)) && !strings.HasPrefix(initial, "=") {
		if _, err := c.session.TypeOf(c.ctx, name); err != nil {
			text = "__auto_type " + text
		}
	}
	_, err := c.evaluate(text, opts)
	return nil, err
}

func isPersistentName(s string) bool {
	name, ok := strings.CutPrefix(s, "$")
	if !ok || name == "" {
		return false
	}
	length, _ := nextToken(name)
	return isNameByte(name[0]) && length == len(name)
}

func completeExpression(c *completion) (int, []string) {
	c.open = true
	start, words := c.in.session.CompleteExpression(c.ctx, c.word)
	return min(start, len(c.word)), words
}

// A bisection lists the optional passes that ran, and those that target.jit-bisect-limit skipped.
type bisection struct {
	Passes []bisectedPass `json:"passes"`
}

type bisectedPass struct {
	Pass     string `json:"pass"`
	Function string `json:"function"`
	Ran      bool   `json:"ran"`
}

func (c *call) showBisection(opts expr.Options) {
	if opts.Bisect == nil || len(opts.Bisect.Log) == 0 {
		return
	}
	b := &bisection{}
	for _, step := range opts.Bisect.Log {
		b.Passes = append(b.Passes, bisectedPass{step.Pass, step.Func, step.Ran})
	}
	c.in.announce("bisect", b)
}

func (b *bisection) print(p *printer) {
	for i, pass := range b.Passes {
		p.linef("bisect: pass %d (%s) on %s: %s", i+1, pass.Pass, pass.Function, either(pass.Ran, "run", "skipped"))
	}
}
