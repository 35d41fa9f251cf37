package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/value"
)

// ruleCommand makes "type summary" or "type format" around its "add".
func ruleCommand(name string, kind formatters.RuleKind, add *command) *command {
	add.name, add.operands, add.complete = "add", "TYPE...", completeType
	add.run = func(c *call) (result, error) { return nil, c.addRules(kind) }
	return &command{name: name, summary: add.summary, subcommands: []*command{
		add,
		{name: "delete", operands: "TYPE...", complete: completeType, summary: "Remove the " + name + " of types.",
			run: func(c *call) (result, error) {
				for _, typeName := range c.Words {
					if !c.session.Formatter().DeleteRule(kind, typeName) {
						return nil, fmt.Errorf("'%s' has no %s of yours", typeName, name)
					}
				}
				return nil, nil
			}},
		{name: "clear", summary: "Remove every " + name + " of yours.", run: func(c *call) (result, error) {
			for _, rule := range listRules(c, kind).Rules {
				c.session.Formatter().DeleteRule(kind, rule.Type)
			}
			return nil, nil
		}},
		{name: "list", summary: "List every " + name + " of yours.", run: func(c *call) (result, error) { return listRules(c, kind), nil }},
	}}
}

func (c *call) addRules(kind formatters.RuleKind) (err error) {
	rule := formatters.Rule{Kind: kind, Regex: c.Has("regex"), NoCascade: !c.Bool("cascade", true), Expand: c.Has("expand"),
		SkipPointers: c.Has("skip-pointers"), SkipReferences: c.Has("skip-references"), Summary: c.Text("summary-string")}
	if kind == formatters.SummaryRule {
		_, err = c.exactlyOne("summary-string", "inline-children")
	} else if _, err = c.exactlyOne("format"); err == nil {
		rule.Format, err = formatters.ParseFormat(c.Text("format"))
	}
	if err != nil {
		return err
	}
	if c.Has("inline-children") {
		// Following pointers and references would never end in a circular list.
		rule.Summarize, rule.SkipPointers, rule.SkipReferences = inlineMembers(c.session.Formatter()), true, true
	}
	for _, rule.Type = range c.Words {
		err = errors.Join(err, c.session.Formatter().AddRule(rule))
	}
	return err
}

// inlineMembers returns a summary of the form "(x = 1, y = 2)".
func inlineMembers(formatter *formatters.Formatter) func(value.Value) (string, error) {
	const most = 256
	return func(v value.Value) (string, error) {
		view := formatter.Inspect(v, formatters.Options{Raw: true})
		var members []string
		for child := range view.Children(0) {
			if len(members) == most {
				members = append(members, "...")
				break
			}
			members = append(members, child.Name+" = "+string(formatter.AppendInline(nil, child, formatters.Options{})))
		}
		return "(" + strings.Join(members, ", ") + ")", view.Err
	}
}

type ruleList struct {
	Rules []ruleInfo `json:"rules"`
}

type ruleInfo struct {
	Type    string `json:"type"`
	Regex   bool   `json:"regex,omitempty"`
	Summary string `json:"summary,omitempty"`
	Format  string `json:"format,omitempty"`
}

func listRules(c *call, kind formatters.RuleKind) *ruleList {
	list := &ruleList{Rules: []ruleInfo{}}
	for _, rule := range c.session.Formatter().Rules(kind) {
		info := ruleInfo{Type: rule.Type, Regex: rule.Regex, Summary: rule.Summary}
		if kind == formatters.FormatRule {
			info.Format = rule.Format.String()
		}
		list.Rules = append(list.Rules, info)
	}
	return list
}

func (l *ruleList) print(p *printer) {
	for _, r := range l.Rules {
		switch {
		case r.Format != "":
			p.linef("%s: %s", r.Type, r.Format)
		case r.Summary != "":
			p.linef("%s: `%s`", r.Type, r.Summary)
		default:
			p.linef("%s: computed by a function", r.Type)
		}
	}
}
