package command

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/textio"
)

// gdbSettings gives our setting for each of gdb's "set NAME" that has one. Those that ask
// for what dbg does anyway, or for a matter of taste, map to nothing, so that old scripts still run.
var gdbSettings = []struct {
	name, ours string
	adds       bool
}{
	{name: "args", ours: "target.run-args"},
	{name: "confirm", ours: "auto-confirm"},
	{name: "cwd", ours: "target.launch-working-dir"},
	{name: "debug-file-directory", ours: "target.debug-file-search-paths"},
	{name: "disable-randomization", ours: "target.disable-aslr"},
	{name: "env", ours: "target.env-vars", adds: true},
	{name: "environment", ours: "target.env-vars", adds: true},
	{name: "follow-fork-mode", ours: "target.process.follow-fork-mode"},
	{name: "print elements", ours: "target.max-children-count"},
	{name: "print characters", ours: "target.max-string-summary-length"},
	{name: "print max-depth", ours: "target.max-children-depth"},
	{name: "solib-search-path", ours: "target.exec-search-paths"},
	{name: "substitute-path", ours: "target.source-map", adds: true},
	{name: "sysroot", ours: "target.sysroot"},
	{name: "auto-load"}, {name: "breakpoint pending"}, {name: "debuginfod enabled off"}, {name: "height"}, {name: "history"},
	{name: "listsize"}, {name: "pagination"}, {name: "print"}, {name: "startup-with-shell off"}, {name: "style"}, {name: "verbose"}, {name: "width"},
}

func gdbSet(c *call) (result, error) {
	first, rest := cmdline.Cut(c.operand)
	if first == "var" || first == "variable" {
		return assign(c, rest)
	}
	for _, s := range gdbSettings {
		value, ok := strings.CutPrefix(c.operand+" ", s.name+" ")
		switch value = strings.TrimSpace(value); {
		case !ok || strings.HasPrefix(value, "="):
			continue
		case s.ours == "":
			return nil, nil
		case s.name == "args":
			return setArguments(c, value)
		case s.name == "confirm":
			asks, err := textio.ParseBool(cmp.Or(value, "on"))
			if value = strconv.FormatBool(!asks); err != nil {
				return nil, err
			}
		case s.ours == "target.env-vars":
			name, text := value, ""
			if at := strings.IndexAny(value, "= "); at >= 0 {
				name, text = value[:at], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(value[at:]), "="))
			}
			value = cmdline.Join(name + "=" + unquote(text))
		case strings.HasPrefix(s.name, "print") && (value == "unlimited" || value == "0"):
			value = strconv.Itoa(math.MaxInt32)
		}
		return c.forward("settings " + either(s.adds, "append ", "set ") + s.ours + " " + value)
	}
	if c.abbreviates("settings", "show", "list") {
		return c.forward("settings " + c.operand)
	}
	if !strings.Contains(c.operand, "=") && !strings.Contains(c.operand, "++") && !strings.Contains(c.operand, "--") {
		return nil, fmt.Errorf("'set %s' is neither an assignment nor a setting that dbg has; see 'settings list'", c.operand)
	}
	return assign(c, c.operand)
}

func gdbShow(c *call) (result, error) {
	if c.operand == "version" {
		return c.forward("version")
	}
	for _, s := range gdbSettings {
		if s.name == c.operand && s.ours != "" {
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
