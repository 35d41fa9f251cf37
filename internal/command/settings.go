package command

import (
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/session"
)

func settingsCommand() *command {
	change := func(name, operands, summary string, apply func(s *session.Session, d session.Setting, words ...string) error) *command {
		return &command{name: name, operands: operands, summary: summary, syntax: optionsFirst, complete: completeSetting,
			options: []option{flag('e', "exists", "Do nothing if there is no such setting.")},
			run:     func(c *call) (result, error) { return nil, c.changeSetting(apply) }}
	}
	return &command{name: "settings", summary: "Show and change dbg's settings.", subcommands: []*command{
		change("set", "NAME [VALUE...]", "Change a setting.", (*session.Session).Set),
		change("append", "NAME VALUE...", "Add entries to a setting that is a list.", (*session.Session).Append),
		change("remove", "NAME KEY...", "Take entries out of a list, by index, name or value.", (*session.Session).Remove),
		change("clear", "NAME", "Give a setting its default again.", func(s *session.Session, d session.Setting, _ ...string) error { return s.Clear(d) }),
		{name: "show", operands: "[NAME...]", run: showSettings, complete: completeSetting, summary: "Show the values of settings, or of those under a prefix."},
		{name: "list", operands: "[NAME...]", run: showSettings, complete: completeSetting, summary: "Explain settings, or those under a prefix."},
	}}
}

func (c *call) changeSetting(apply func(s *session.Session, d session.Setting, words ...string) error) error {
	d, err := session.FindSetting(c.Words[0])
	if err != nil && (c.Has("exists") || isNeedless(c.Words[0])) {
		return nil
	} else if err != nil {
		return err
	}
	values := c.Words[1:]
	if takesPaths(d) {
		for i, v := range values {
			values[i] = expandHome(v)
		}
	}
	err = apply(c.session, d, values...)
	c.in.out.color = c.in.color && c.session.Settings().UseColor && c.in.out.sink != nil
	return err
}

// isNeedless reports whether a setting is one of lldb's about its own looks or workings, which an init file may well have.
func isNeedless(name string) bool {
	return slices.ContainsFunc([]string{
		"highlight-source", "interpreter.", "plugin.", "show-", "stop-disassembly-display", "stop-show-column", "symbols.", "term-width",
		"target.import-std-module", "target.inline-breakpoint-strategy", "target.load-script-from-symbol-file", "target.preload-symbols",
		"target.process.optimization-warnings", "use-source-cache",
	}, func(start string) bool { return strings.HasPrefix(name, start) })
}

func takesPaths(d session.Setting) bool {
	return slices.ContainsFunc([]string{"-path", "-paths", "-dir", "-map", "sysroot"}, func(end string) bool { return strings.HasSuffix(d.Name, end) })
}

// override changes a setting until restore is called.
func (c *call) override(name, value string) (restore func(), err error) {
	d, err := session.FindSetting(name)
	if err != nil {
		return nil, err
	}
	before := c.session.Get(d)
	return func() { c.session.Set(d, before...) }, c.session.Set(d, value)
}

func completeSetting(c *completion) (int, []string) {
	if len(c.before) == 0 {
		var names []string
		for _, d := range session.AllSettings() {
			names = append(names, d.Name)
		}
		return 0, names
	}
	switch d, err := session.FindSetting(c.before[0]); {
	case err != nil:
		return 0, nil
	case takesPaths(d):
		return completePath(c)
	case d.Type() == "boolean":
		return 0, []string{"true", "false"}
	default:
		return 0, d.Choices
	}
}

type settingList struct {
	Settings []settingInfo `json:"settings"`
	explain  bool
}

type settingInfo struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Value   []string `json:"value"`
	Help    string   `json:"help"`
	Choices []string `json:"choices,omitempty"`
	isList  bool
}

func showSettings(c *call) (result, error) {
	list, prefixes := &settingList{explain: c.command.name == "list"}, c.Words
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	for _, prefix := range prefixes {
		before := len(list.Settings)
		for _, d := range session.AllSettings() {
			if prefix == "" || d.Name == prefix || strings.HasPrefix(d.Name, strings.TrimSuffix(prefix, ".")+".") {
				list.Settings = append(list.Settings, settingInfo{d.Name, d.Type(), append([]string{}, c.session.Get(d)...), d.Help, d.Choices, d.IsList()})
			}
		}
		if len(list.Settings) == before {
			_, err := session.FindSetting(prefix)
			return nil, err
		}
	}
	return list, nil
}

func (l *settingList) print(p *printer) {
	for _, s := range l.Settings {
		switch {
		case l.explain:
			p.styled(styleEmphasis, s.Name)
			p.printf(" (%s)\n    ", s.Type)
			if len(s.Choices) > 0 {
				s.Help += " One of: " + strings.Join(s.Choices, ", ") + "."
			}
			p.wrap(s.Help, 4, 4)
		case s.isList:
			p.linef("%s (%s) =", s.Name, s.Type)
			for i, entry := range s.Value {
				p.linef("  [%d]: %q", i, entry)
			}
		case s.Type == "string":
			p.linef("%s (%s) = %q", s.Name, s.Type, strings.Join(s.Value, " "))
		default:
			p.linef("%s (%s) = %s", s.Name, s.Type, strings.Join(s.Value, " "))
		}
	}
}
