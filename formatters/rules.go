package formatters

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// RuleKind says what a rule changes.
type RuleKind uint8

// The kinds of rule. A type has at most one of each.
const (
	SummaryRule RuleKind = iota
	FormatRule
	ChildrenRule
)

// A Rule is the user's way to show a type.
type Rule struct {
	Kind RuleKind
	// Type is the name of a type or typedef or, if Regex is set, a pattern for it.
	Type  string
	Regex bool
	// NoCascade keeps the rule from typedefs of the type.
	NoCascade bool
	// SkipPointers and SkipReferences keep a summary from pointers and references to the type.
	SkipPointers, SkipReferences bool

	// Summary is a summary string, in which ${var.x} is a member and ${var.x%x} one in a format.
	Summary string
	// Summarize, if not nil, is used in its place.
	Summarize func(value.Value) (string, error)
	// Expand shows the children as well as the summary.
	Expand bool

	Format Format

	// Children gives what is shown in place of the members; nil keeps those.
	Children func(value.Value) ([]value.Value, error)

	pattern  *regexp.Regexp
	template []segment
}

// AddRule adds a rule, in place of any of its kind for the same Type. Later rules win.
func (f *Formatter) AddRule(r Rule) error {
	var err error
	if r.Type = strings.TrimSpace(r.Type); r.Type == "" {
		return errors.New("a type name is needed")
	}
	if r.Regex {
		if r.pattern, err = regexp.Compile(r.Type); err != nil {
			return fmt.Errorf("invalid regular expression '%s': %w", r.Type, err)
		}
	}
	if r.template, err = parseSummary(r.Summary); err != nil {
		return err
	}
	f.DeleteRule(r.Kind, r.Type)
	f.rules = append(f.rules, &r)
	return nil
}

// DeleteRule removes a rule, and reports whether there was one.
func (f *Formatter) DeleteRule(kind RuleKind, typeName string) bool {
	before := len(f.rules)
	f.rules = slices.DeleteFunc(f.rules, func(r *Rule) bool { return r.Kind == kind && r.Type == typeName })
	return len(f.rules) < before
}

// Rules lists the rules of a kind, oldest first.
func (f *Formatter) Rules(kind RuleKind) []Rule {
	var rules []Rule
	for _, r := range f.rules {
		if r.Kind == kind {
			rules = append(rules, *r)
		}
	}
	return rules
}

func (r *Rule) matches(name string) bool {
	if r.Regex {
		return r.pattern.MatchString(name)
	}
	own := r.Type
	for _, keyword := range [...]string{"struct ", "class ", "union ", "enum "} {
		own = strings.TrimPrefix(own, keyword)
	}
	return own == name || strings.ReplaceAll(own, " ", "") == strings.ReplaceAll(name, " ", "")
}

// ruleFor finds the rule for t or, failing that, for what it is a typedef of.
func (f *Formatter) ruleFor(kind RuleKind, t types.Type) *Rule {
	for cascaded := false; len(f.rules) > 0; {
		name := t.String()
		for _, r := range slices.Backward(f.rules) {
			if r.Kind == kind && !(cascaded && r.NoCascade) && r.matches(name) {
				return r
			}
		}
		switch u := t.(type) {
		case *types.Qualified:
			t = u.Type
		case *types.Typedef:
			t, cascaded = u.Type, true
		default:
			return nil
		}
	}
	return nil
}

func (f *Formatter) formatFor(t types.Type) Format {
	if r := f.ruleFor(FormatRule, t); r != nil {
		return r.Format
	}
	return Default
}

func (f *Formatter) applyRules(view *View, opts *Options) {
	if f.nesting++; f.nesting < maxNesting {
		f.applyChildren(view)
		f.applySummary(view, opts)
	}
	f.nesting--
}

func (f *Formatter) applyChildren(view *View) {
	r := f.ruleFor(ChildrenRule, view.Value.Type)
	if r == nil {
		return
	}
	children, err := r.Children(view.Value)
	if err != nil {
		children = []value.Value{value.Unavailable(types.Void, err).Named("error")}
	}
	if children == nil {
		return
	}
	view.setChildren(children...)
	view.Indexed = len(children) > 0 && children[0].Name == indexName(0)
	view.synthetic, view.complete, view.eager = true, false, true
}

func (f *Formatter) applySummary(view *View, opts *Options) {
	r := f.ruleFor(SummaryRule, view.Value.Type)
	if r == nil {
		// The view of a pointer or reference has taken its target's summary.
		if target, err := view.Value.Deref(); err == nil && types.IsAggregate(target.Type) {
			isPointer := types.As[*types.Pointer](view.Value.Type) != nil
			if r := f.ruleFor(SummaryRule, target.Type); r != nil && (isPointer && r.SkipPointers || !isPointer && r.SkipReferences) {
				view.Summary, view.complete = "", false
			}
		}
		return
	}
	var summary string
	var err error
	if r.Summarize != nil {
		summary, err = r.Summarize(view.Value)
		summary = printable(summary)
	} else {
		summary, err = f.expandSummary(r.template, view, opts)
	}
	if err != nil {
		view.Summary = "<summary failed: " + printable(err.Error()) + ">"
		return
	}
	if summary != "" {
		view.Summary, view.complete = summary, !r.Expand && f.ruleFor(ChildrenRule, view.Value.Type) == nil
	}
}
