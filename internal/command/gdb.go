package command

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/textio"
)

// gdbSpellings are the commands that gdb's users type by habit. Each hands over to one of ours, and prints its shape.
func gdbSpellings() []*command {
	return slices.Concat(gdbPointCommands(), gdbRunCommands(), blockCommands(), []*command{
		gdbInfoCommand(),
		{name: "ptype", operands: "[/o] TYPE|EXPRESSION", syntax: verbatim, takesSuffix: true, complete: completeExpression,
			run:     func(c *call) (result, error) { return describeType(c, true) },
			summary: "Show the definition of a type, or of an expression's type; with /o, its offsets, sizes and holes."},
		{name: "whatis", operands: "TYPE|EXPRESSION", syntax: verbatim, complete: completeExpression,
			run:     func(c *call) (result, error) { return describeType(c, false) },
			summary: "Name an expression's type, or what a typedef stands for."},
		{name: "set", operands: "var EXPRESSION", syntax: verbatim, run: gdbSet, complete: completeGDBSet,
			summary: "Assign to a variable or register. 'set args', 'set env', 'set logging' and gdb's other common ones change settings."},
		{name: "show", operands: "[SETTING]", syntax: verbatim, run: gdbShow, summary: "Show a setting, by gdb's name for it or by dbg's."},
		{name: "unset", summary: "Take something from the program's environment.", subcommands: []*command{
			{name: "environment", operands: "NAME...", run: gdbUnsetEnvironment, summary: "Launch the program without these variables."},
		}},
		{name: "printf", operands: `"FORMAT"[, EXPRESSION...]`, syntax: verbatim, run: printf, complete: completeExpression,
			summary: "Print values in the formats of C's printf. dbg does the printing, so it works on a core file too."},
		{name: "eval", operands: `"FORMAT"[, EXPRESSION...]`, syntax: verbatim, run: gdbEval, complete: completeExpression,
			summary: "Run the command that 'printf' would print."},
		{name: "echo", operands: "TEXT", syntax: verbatim, run: echo, summary: "Print text, with C's escapes and no newline of its own."},
		{name: "output", operands: "EXPRESSION", syntax: verbatim, run: output, takesSuffix: true, complete: completeExpression,
			summary: "Print a value alone, with no newline, and do not keep it."},
		{name: "dump", operands: "[binary] memory PATH START END", run: gdbDump, complete: completePath, summary: "Write a range of memory to a file."},
		{name: "find", operands: "[/SIZE] [/COUNT] START, END|+LENGTH, VALUE...", syntax: verbatim, run: gdbFind, takesSuffix: true,
			complete: completeExpression, summary: "Search memory for a run of values or strings. SIZE is b, h, w or g."},
		{name: "alias", operands: "NAME = COMMAND...", syntax: verbatim, run: gdbAlias, summary: "Make a name stand for the start of a command line."},
		{name: "directory", operands: "[DIR...]", run: gdbDirectory, complete: completePath,
			summary: "Look for missing source files in these folders first; with none, forget them all."},
		{name: "pipe", operands: "COMMAND | SHELL-COMMAND", syntax: verbatim, run: gdbPipe, summary: "Give a command's output to a shell command."},
		{name: "cd", operands: "[DIR]", run: changeFolder, complete: completePath, summary: "Change dbg's working folder, in which programs start."},
		{name: "pwd", run: showFolder, summary: "Show dbg's working folder."},
		{name: "demangle", operands: "NAME", summary: "Show what a mangled name stands for.",
			run: func(c *call) (result, error) { return &textResult{program.Demangle(c.Words[0], true)}, nil }},
		{name: "add-auto-load-safe-path", operands: "DIR", syntax: verbatim, run: doNothing,
			summary: "Accepted for gdb's sake: dbg runs no script by itself."},
		alias("backtrace", "bt"),
		alias("core-file", "target create --core"),
		alias("faas", "frame apply all"),
		alias("gcore", "process save-core"),
		alias("generate-core-file", "process save-core"),
		alias("i", "info"),
		alias("load", "target modules load --load --set-pc-to-entry"),
		alias("make", "platform shell make"),
		alias("monitor", "process plugin packet monitor"),
		alias("symbol-file", "target create"),
		alias("taas", "thread apply all"),
		alias("where", "bt"),
		alias("|", "pipe"),
	})
}

// abbreviates reports whether the call is really the lldb command that its name is a prefix of,
// as in "break set -n f". A function or variable may well be called read or set, so the word
// alone is taken for a subcommand only if it is listed.
func (c *call) abbreviates(group string, alone ...string) bool {
	first, rest := cmdline.Cut(c.operand)
	g, _ := c.in.table.subcommand(group)
	if first == "" || len(g.matches(first)) != 1 {
		return false
	}
	if rest == "" {
		return slices.Contains(alone, first)
	}
	second, _ := cmdline.Cut(rest)
	return second != "if" && second != "thread" && !strings.ContainsAny(second[:1], "=+*/%&|^<>([") && second != "-" && second != "-="
}

func gdbDump(c *call) (result, error) {
	if kind := strings.Join(c.Words[:len(c.Words)-3], " "); kind != "memory" && kind != "binary memory" {
		return nil, c.command.usageError()
	}
	return c.forward("memory read --binary --outfile " + cmdline.Join(c.Words[len(c.Words)-3:]...))
}

func gdbEval(c *call) (result, error) {
	line, err := c.sprintf(c.operand)
	if line = cmdline.Tidy(line); err != nil || line == "" {
		return nil, err
	}
	return c.forward(line)
}

func gdbAlias(c *call) (result, error) {
	names, expansion, ok := strings.Cut(c.operand, "=")
	words := slices.DeleteFunc(strings.Fields(names), func(word string) bool { return word == "-a" || word == "--" })
	if !ok || len(words) != 1 {
		return nil, c.command.usageError()
	}
	return c.forward("command alias -- " + words[0] + " " + expansion)
}

func gdbDirectory(c *call) (result, error) {
	var dirs []string
	for _, dir := range filepath.SplitList(strings.Join(c.Words, ":")) {
		dir, err := filepath.Abs(expandHome(dir))
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, dir)
	}
	if dirs != nil {
		dirs = append(dirs, c.session.Settings().SourceSearchPaths...)
	}
	return c.forward("settings set target.source-search-paths " + cmdline.Join(dirs...))
}

func gdbPipe(c *call) (result, error) {
	line, filter, _ := strings.Cut(c.operand, "|")
	if strings.TrimSpace(line) == "" || strings.TrimSpace(filter) == "" {
		return nil, c.command.usageError()
	}
	text, err := c.in.Capture(c.ctx, line)
	if err != nil {
		return nil, err
	}
	return c.shell(filter, strings.NewReader(text))
}

func changeFolder(c *call) (result, error) {
	dir := expandHome(cmp.Or(strings.Join(c.Words, ""), "~"))
	if err := os.Chdir(dir); err != nil {
		return nil, textio.FileError("go to", dir, err)
	}
	return showFolder(c)
}

func showFolder(*call) (result, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return say(fields{"path": dir}, "Working directory %s.", dir), nil
}

// notOffered says what to do in place of the commands of gdb and lldb that dbg lacks, by their full names.
var notOffered = map[string]string{
	"add-symbol-file":  "'target symbols add PATH' takes a separate debug file",
	"catch exec":       "the program stops at each exec, unless target.process.stop-on-exec is false",
	"catch fork":       "use 'break fork'",
	"catch signal":     "use 'handle SIGNAL stop'",
	"catch syscall":    "break at the C library's function for it, as in 'break write'",
	"catch vfork":      "use 'break vfork'",
	"checkpoint":       "'gcore' saves the program's state to look at",
	"gui":              "use an editor with 'dbg dap'",
	"hbreak":           "use 'break'",
	"layout":           "use an editor with 'dbg dap'",
	"record":           "it cannot run a program backwards",
	"reverse-continue": "it cannot run a program backwards",
	"reverse-finish":   "it cannot run a program backwards",
	"reverse-next":     "it cannot run a program backwards",
	"reverse-step":     "it cannot run a program backwards",
	"thbreak":          "use 'tbreak'",
	"tui":              "use an editor with 'dbg dap'",
	"type synthetic":   "Starlark's add_children does that",
}
