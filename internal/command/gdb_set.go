package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/textio"
)

// gdbSettings gives our setting for each of gdb's "set NAME" that has one. Those that ask for what
// dbg does anyway, or for a matter of taste, map to nothing, so that old scripts still run. The first that fits is taken.
var gdbSettings = []struct {
	name, ours string
	adds       bool
	refusal    string
}{
	{name: "args", ours: "target.run-args"},
	{name: "confirm", ours: "auto-confirm"},
	{name: "cwd", ours: "target.launch-working-dir"},
	{name: "debug-file-directory", ours: "target.debug-file-search-paths"},
	{name: "directories", ours: "target.source-search-paths"},
	{name: "disable-randomization", ours: "target.disable-aslr"},
	{name: "disassembly-flavor", ours: "target.x86-disassembly-flavor"},
	{name: "environment", ours: "target.env-vars", adds: true},
	{name: "follow-fork-mode", ours: "target.process.follow-fork-mode"},
	{name: "listsize", ours: "list-line-count"},
	{name: "print elements", ours: "target.max-children-count"},
	{name: "print characters", ours: "target.max-string-summary-length"},
	{name: "print max-depth", ours: "target.max-children-depth"},
	{name: "prompt", ours: "prompt"},
	{name: "scheduler-locking", ours: "target.process.thread.step-alone"},
	{name: "solib-absolute-prefix", ours: "target.sysroot"},
	{name: "solib-search-path", ours: "target.exec-search-paths"},
	{name: "substitute-path", ours: "target.source-map", adds: true},
	{name: "sysroot", ours: "target.sysroot"},
	{name: "unwind-on-signal", ours: "target.process.unwind-on-error-in-expressions"},
	{name: "unwindonsignal", ours: "target.process.unwind-on-error-in-expressions"},

	{name: "architecture"}, {name: "auto-load"}, {name: "auto-solib-add on"}, {name: "backtrace"}, {name: "breakpoint"}, {name: "can-use-hw-watchpoints 1"},
	{name: "charset"}, {name: "complaints"}, {name: "debuginfod enabled off"}, {name: "detach-on-fork on"}, {name: "disassemble-next-line"},
	{name: "editing"}, {name: "filename-display"}, {name: "height"}, {name: "history"}, {name: "index-cache"}, {name: "input-radix 10"},
	{name: "language auto"}, {name: "max-completions"}, {name: "max-value-size"}, {name: "mem inaccessible-by-default"}, {name: "non-stop off"},
	{name: "output-radix 10"}, {name: "pagination"}, {name: "print"}, {name: "python"}, {name: "radix 10"}, {name: "remotetimeout"},
	{name: "startup-with-shell off"}, {name: "step-mode off"}, {name: "style"}, {name: "target-async"},
	{name: "tcp"}, {name: "trace-commands off"}, {name: "tui"}, {name: "verbose"}, {name: "width"},

	{name: "detach-on-fork", refusal: "one process is followed at a time; 'set follow-fork-mode' says which"},
	{name: "language", refusal: "an expression has its frame's language, unless 'expression --language' says otherwise"},
	{name: "non-stop", refusal: "all threads stop together"},
	{name: "output-radix", refusal: "use p/x, or 'type format add -f hex int long'"},
}

// cutSettingName returns what follows a name in text. As in gdb, its words may be cut short.
func cutSettingName(text, name string) (value string, ok bool) {
	const shortest = 3
	for whole := range strings.FieldsSeq(name) {
		var word string
		if word, text = cmdline.Cut(text); len(word) < min(shortest, len(whole)) || !strings.HasPrefix(whole, word) {
			return "", false
		}
	}
	return text, !isAssignment().MatchString(text)
}

// isAssignment matches what follows the name of a variable that is called as a setting is.
var isAssignment = lazyRegexp(`^([-+*/%&|^]|<<|>>)?=`)

func gdbSet(c *call) (result, error) {
	first, rest := cmdline.Cut(c.operand)
	if first == "var" || first == "variable" {
		return assign(c, rest)
	}
	if value, ok := cutSettingName(c.operand, "logging"); ok {
		return setLogging(c, value)
	}
	for _, s := range gdbSettings {
		switch value, ok := cutSettingName(c.operand, s.name); {
		case !ok:
		case s.refusal != "":
			return nil, fmt.Errorf("dbg has no 'set %s': %s", c.operand, s.refusal)
		case s.ours == "":
			return nil, nil
		case s.name == "args":
			return setArguments(c, value)
		default:
			if s.name == "scheduler-locking" && value == "on" {
				c.in.warn("the other threads are held back during steps only; 'continue' runs them all")
			}
			value, err := respellValue(s.name, value)
			if err == nil && s.name == "print elements" { // which in gdb cuts strings too
				_, err = c.forward("settings set target.max-string-summary-length " + value)
			}
			if err != nil {
				return nil, err
			}
			return c.forward("settings " + either(s.adds, "append ", "set ") + "-- " + s.ours + " " + value)
		}
	}
	if c.abbreviates("settings", "show", "list") {
		return c.forward("settings " + c.operand)
	}
	if !strings.Contains(c.operand, "=") && !strings.Contains(c.operand, "++") && !strings.Contains(c.operand, "--") {
		return nil, fmt.Errorf("'set %s' is neither an assignment nor a setting that dbg has; see 'settings list'", c.operand)
	}
	return assign(c, c.operand)
}

// completeGDBSet offers the settings that do something, and failing those an expression.
func completeGDBSet(c *completion) (int, []string) {
	var names []string
	for _, s := range gdbSettings {
		if s.ours != "" && strings.HasPrefix(s.name, c.word) {
			names = append(names, s.name)
		}
	}
	if names == nil {
		return completeExpression(c)
	}
	return 0, names
}

// respellValue turns the value of one of gdb's settings into the words of ours.
func respellValue(name, value string) (string, error) {
	switch name {
	case "confirm":
		asks, err := textio.ParseBool(cmp.Or(value, "on"))
		return strconv.FormatBool(!asks), err
	case "scheduler-locking":
		return strings.NewReplacer("step", "on", "replay", "off").Replace(value), nil
	case "environment":
		variable, text := value, ""
		if at := strings.IndexAny(value, "= "); at >= 0 {
			variable, text = value[:at], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(value[at:]), "="))
		}
		return cmdline.Join(variable + "=" + unquote(text)), nil
	case "prompt": // Its last blank has been trimmed with the line, and its colours would be shown as escapes.
		text := styleSequence().ReplaceAllString(strings.NewReplacer("\x01", "", "\x02", "").Replace(unescape(value)), "")
		return cmdline.Join(strings.TrimSpace(text) + " "), nil
	case "debug-file-directory", "directories", "solib-search-path":
		return cmdline.Join(filepath.SplitList(unquote(value))...), nil
	case "listsize", "print elements", "print characters", "print max-depth":
		if value == "unlimited" || value == "0" {
			return strconv.Itoa(math.MaxInt32), nil
		}
	}
	return value, nil
}

// gdbLogging holds what "set logging" has been told, for when it is turned on.
type gdbLogging struct {
	path                string
	overwrite, redirect bool
}

func setLogging(c *call, text string) (result, error) {
	l := &c.in.logging
	what, value := cmdline.Cut(text)
	if what == "on" || what == "off" {
		what, value, l.path = "enabled", what, cmp.Or(unquote(value), l.path)
	} else if what == "file" {
		l.path = unquote(value)
		return nil, nil
	}
	on, err := textio.ParseBool(cmp.Or(value, "on"))
	switch {
	case err != nil:
	case what == "overwrite":
		l.overwrite = on
	case what == "redirect":
		l.redirect = on
	case what != "enabled":
		err = errors.New("'set logging' takes enabled, file, overwrite or redirect")
	case on:
		return c.forward("log enable output --file " + cmdline.Join(cmp.Or(l.path, "gdb.txt")) + either(l.overwrite, "", " --append") + either(l.redirect, " --redirect", ""))
	default:
		return c.forward("log disable output")
	}
	return nil, err
}

func gdbShow(c *call) (result, error) {
	if c.operand == "version" {
		return c.forward("version")
	}
	for _, s := range gdbSettings {
		if _, ok := cutSettingName(c.operand, s.name); ok && s.ours != "" {
			return c.forward("settings show " + s.ours)
		}
	}
	return c.forward("settings show " + c.operand)
}

func gdbUnsetEnvironment(c *call) (result, error) {
	names := cmdline.Join(c.Words...)
	for _, name := range c.Words {
		c.in.dispatch(c.ctx, "settings remove target.env-vars "+cmdline.Join(name)) // It need not be among those.
	}
	return c.forward("settings append target.unset-env-vars " + names)
}
