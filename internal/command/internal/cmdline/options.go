package cmdline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dbg/dbg/internal/textio"
)

// Kind says what follows an option.
type Kind uint8

const (
	Flag    Kind = iota // nothing
	Text                // any word
	Boolean             // true or false, also as yes/no, on/off and 1/0
	Count               // an integer that is not negative
	Integer             // any integer
	Choice              // one of Option.Choices, or the start of just one
)

// An Option is one that a command accepts.
type Option struct {
	Short   byte // 0 if there is only the long form
	Long    string
	Kind    Kind
	Value   string // names the value in help, and selects how Tab completes it
	Choices []string
	Help    string
}

// Args is a parsed argument list. Values were checked against their kinds, so the accessors cannot fail.
type Args struct {
	Words   []string // what is not an option
	spelled []string
	options []Option
	given   []setting
}

type setting struct {
	option *Option
	text   string
	number int64
}

// Parse sorts words into options and the rest. Options may stand anywhere before a "--",
// unless optionsFirst is set: then the first other word ends them too.
func Parse(words []Word, options []Option, optionsFirst bool) (Args, error) {
	a := Args{options: options}
	ended := false
	for i := 0; i < len(words); i++ {
		w := words[i]
		if ended || !IsOption(w) {
			a.Words, a.spelled = append(a.Words, w.Text), append(a.spelled, w.Spelled)
			ended = ended || optionsFirst
			continue
		}
		if w.Text == "--" {
			ended = true
			continue
		}
		wanting, err := a.takeOptions(w.Text)
		if err == nil && wanting != nil {
			if i++; i == len(words) {
				return a, fmt.Errorf("--%s needs a value: %s", wanting.Long, wanting.ValueName())
			}
			err = a.set(wanting, words[i].Text)
		}
		if err != nil {
			return a, err
		}
	}
	return a, nil
}

// IsOption reports whether w has the form of an option. A negative number does not.
func IsOption(w Word) bool {
	return w.Quote == 0 && len(w.Text) > 1 && w.Text[0] == '-' && (w.Text[1] < '0' || w.Text[1] > '9')
}

// Wanting returns the option whose value must follow word, if there is one.
func Wanting(word Word, options []Option) *Option {
	if !IsOption(word) || word.Text == "--" {
		return nil
	}
	a := Args{options: options}
	wanting, _ := a.takeOptions(word.Text)
	return wanting
}

// takeOptions records "--name", "--name=value", "-abc" or "-nvalue".
// It returns the last option if that one takes the next word as its value.
func (a *Args) takeOptions(word string) (*Option, error) {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		name, value, hasValue := strings.Cut(long, "=")
		o, err := a.findLong(name)
		switch {
		case err != nil:
			return nil, err
		case o.Kind == Flag && hasValue:
			return nil, fmt.Errorf("--%s takes no value", o.Long)
		case o.Kind == Flag || hasValue:
			return nil, a.set(o, value)
		}
		return o, nil
	}
	for i := 1; i < len(word); i++ {
		at := slices.IndexFunc(a.options, func(o Option) bool { return o.Short == word[i] && o.Short != 0 })
		if at < 0 {
			return nil, fmt.Errorf("unknown option '%s'", word)
		}
		switch o := &a.options[at]; {
		case o.Kind == Flag:
			a.given = append(a.given, setting{option: o})
		case i+1 < len(word):
			return nil, a.set(o, word[i+1:])
		default:
			return o, nil
		}
	}
	return nil, nil
}

func (a *Args) findLong(name string) (*Option, error) {
	names := make([]string, len(a.options))
	for i := range a.options {
		if a.options[i].Long == name {
			return &a.options[i], nil
		}
		names[i] = "--" + a.options[i].Long
	}
	switch matches := Matches("--"+name, names); len(matches) {
	case 0:
		return nil, fmt.Errorf("unknown option '--%s'%s", name, DidYouMean("--"+name, names))
	case 1:
		return &a.options[slices.Index(names, matches[0])], nil
	default:
		return nil, fmt.Errorf("'--%s' could be %s", name, Or(matches))
	}
}

func (a *Args) set(o *Option, text string) error {
	s := setting{option: o, text: text}
	var err error
	switch o.Kind {
	case Boolean:
		var on bool
		if on, err = textio.ParseBool(text); on {
			s.number = 1
		}
	case Count, Integer:
		s.number, err = strconv.ParseInt(text, 0, 64)
		if err != nil {
			err = fmt.Errorf("'%s' is not an integer", text)
		} else if o.Kind == Count && s.number < 0 {
			err = fmt.Errorf("'%s' is negative", text)
		}
	case Choice:
		if matches := Matches(text, o.Choices); len(matches) == 1 {
			s.text = matches[0]
		} else {
			err = fmt.Errorf("'%s' is not %s", text, Or(o.Choices))
		}
	}
	if err != nil {
		return fmt.Errorf("invalid value for --%s: %w", o.Long, err)
	}
	a.given = append(a.given, s)
	return nil
}

// ParseRaw reads the arguments of a command whose operand is free text, such as an expression.
// Options come first and end at "--". Without a "--" it is all operand (so "-x" and "--i" are
// expressions), unless it is nothing but options, led by a long one spelled in full.
func ParseRaw(line string, options []Option) (args Args, operand string, err error) {
	if !strings.HasPrefix(line, "-") {
		return Args{}, line, nil
	}
	before, after, delimited := CutKeyword(line, "--")
	words, err := Split(before)
	if err == nil {
		args, err = Parse(words, options, false)
	}
	if delimited {
		if err == nil && len(args.Words) > 0 {
			err = fmt.Errorf("'%s' is not an option, yet stands before the '--'", args.Words[0])
		}
		return args, after, err
	}
	if err != nil || len(args.given) == 0 {
		return Args{}, line, nil
	}
	name, _, _ := strings.Cut(words[0].Text, "=")
	inFull := name == "--"+args.given[0].option.Long
	if inFull && len(args.Words) == 0 {
		return args, "", nil
	}
	// No expression starts with two names in a row, as "-f x count" does, or with two options.
	if len(args.Words) > 0 && (unicode.IsLetter(rune(line[words[1].Start])) || inFull && len(args.given) > 1) {
		return args, "", fmt.Errorf("unexpected '%s': put '--' between the options and what follows them, and quotes around a path with blanks", args.Words[0])
	}
	return Args{}, line, nil
}

// ValueName describes the option's value, for help.
func (o *Option) ValueName() string {
	switch {
	case o.Kind == Boolean:
		return "true|false"
	case o.Kind == Choice:
		return strings.Join(o.Choices, "|")
	}
	return o.Value
}

func (a *Args) last(long string) *setting {
	for i := len(a.given) - 1; i >= 0; i-- {
		if a.given[i].option.Long == long {
			return &a.given[i]
		}
	}
	return nil
}

// Has reports whether the option was given.
func (a *Args) Has(long string) bool { return a.last(long) != nil }

// Spelled returns Words[i] as it was typed, with its quotes and escapes.
func (a *Args) Spelled(i int) string { return a.spelled[i] }

// HasOptions reports whether any option was given.
func (a *Args) HasOptions() bool { return len(a.given) > 0 }

// HasOnly reports whether no option was given but some of these.
func (a *Args) HasOnly(long ...string) bool {
	return !slices.ContainsFunc(a.given, func(s setting) bool { return !slices.Contains(long, s.option.Long) })
}

// Text returns the option's last value, or "".
func (a *Args) Text(long string) string {
	if s := a.last(long); s != nil {
		return s.text
	}
	return ""
}

// All returns every value of an option that may be repeated.
func (a *Args) All(long string) []string {
	var values []string
	for _, s := range a.given {
		if s.option.Long == long {
			values = append(values, s.text)
		}
	}
	return values
}

// Bool returns the value of a Boolean option, or otherwise if it was not given.
func (a *Args) Bool(long string, otherwise bool) bool {
	if s := a.last(long); s != nil {
		return s.number != 0
	}
	return otherwise
}

// Int returns the value of a Count or Integer option, or otherwise if it was not given.
func (a *Args) Int(long string, otherwise int) int {
	if s := a.last(long); s != nil {
		return int(s.number)
	}
	return otherwise
}
