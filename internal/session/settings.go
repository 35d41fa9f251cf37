package session

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dbg/dbg/internal/textio"
)

// Settings holds the user's choices. Change them through Session.Set, which
// checks the value and passes it on.
type Settings struct {
	Prompt               string
	UseColor             bool
	AutoConfirm          bool
	StopLinesBefore      int
	StopLinesAfter       int
	StopDisassemblyCount int
	ListSize             int
	DisassemblyFlavor    string

	RunArgs      []string
	EnvVars      Environment
	UnsetEnvVars []string
	InheritEnv   bool
	DisableASLR  bool
	DisableStdio bool
	InputPath    string
	OutputPath   string
	ErrorPath    string
	WorkingDir   string

	SourceMap         PathMap
	SourceSearchPaths []string
	DebugFilePaths    []string
	ExecSearchPaths   []string
	Sysroot           string

	MaxChildren       int
	MaxDepth          int
	MaxString         int
	MaxMemoryRead     int
	DynamicValues     string
	SkipPrologue      bool
	MoveToNearestCode bool

	ExprEngine        string
	ExprTimeout       time.Duration
	IgnoreBreakpoints bool
	UnwindOnError     bool
	JITFeatures       []string
	JITBisectLimit    int
	JITScratch        AddressRange
	InjectConditions  bool

	FollowFork       string
	StopOnExec       bool
	StepAvoid        *regexp.Regexp
	StepAvoidNoDebug bool
	StepAlone        bool
}

// Environment is a list of NAME=VALUE entries, with each name once.
type Environment []string

// PathMap lists prefixes of recorded paths, each with its replacement.
type PathMap [][2]string

// AddressRange is Size bytes of the target's memory.
type AddressRange struct{ Start, Size uint64 }

// A Setting describes one field of Settings.
type Setting struct {
	Name, Help string
	// Choices lists the values of an enumeration.
	Choices []string

	// initial is the default, as the user would write it.
	initial []string
	field   func(*Settings) any
	// least is the smallest value of an integer.
	least int
}

// Type names the kind of value that the setting takes.
func (d Setting) Type() string {
	switch d.field(&Settings{}).(type) {
	case *bool:
		return "boolean"
	case *int:
		return "int"
	case *time.Duration:
		return "seconds"
	case *[]string:
		return "array of strings"
	case *Environment:
		return "dictionary of strings"
	case *PathMap:
		return "path-map"
	case *AddressRange:
		return "address range"
	case **regexp.Regexp:
		return "regex"
	}
	if d.Choices != nil {
		return "enum"
	}
	return "string"
}

// IsList reports whether the setting holds any number of entries.
func (d Setting) IsList() bool {
	switch d.field(&Settings{}).(type) {
	case *[]string, *Environment, *PathMap:
		return true
	}
	return false
}

// words returns the value as the user would write it.
func (d Setting) words(s *Settings) []string {
	switch v := d.field(s).(type) {
	case *bool:
		return []string{strconv.FormatBool(*v)}
	case *int:
		return []string{strconv.Itoa(*v)}
	case *time.Duration:
		return []string{strconv.FormatFloat(v.Seconds(), 'f', -1, 64)}
	case *string:
		return []string{*v}
	case *[]string:
		return slices.Clone(*v)
	case *Environment:
		return slices.Clone(*v)
	case *PathMap:
		var words []string
		for _, pair := range *v {
			words = append(words, pair[:]...)
		}
		return words
	case *AddressRange:
		if v.Size != 0 {
			return []string{fmt.Sprintf("%#x", v.Start), fmt.Sprintf("%#x", v.Size)}
		}
	case **regexp.Regexp:
		if *v != nil {
			return []string{(*v).String()}
		}
	}
	return nil
}

// parse stores a value. On an error the field may have changed.
func (d Setting) parse(s *Settings, words []string) (err error) {
	text := strings.Join(words, " ")
	switch v := d.field(s).(type) {
	case *bool:
		*v, err = textio.ParseBool(text)
	case *int:
		n, bad := strconv.ParseInt(text, 0, 32)
		if *v = int(n); bad != nil || *v < d.least {
			err = fmt.Errorf("'%s' is not an integer from %d to %d", text, d.least, math.MaxInt32)
		}
	case *time.Duration:
		seconds, bad := strconv.ParseFloat(text, 64)
		if *v = time.Duration(seconds * float64(time.Second)); bad != nil || !(seconds >= 0 && seconds < math.MaxInt32) {
			err = fmt.Errorf("'%s' is not a number of seconds", text)
		}
	case *string:
		if *v = text; d.Choices != nil && !slices.Contains(d.Choices, text) {
			err = fmt.Errorf("'%s' is not one of %s", text, strings.Join(d.Choices, ", "))
		}
	case *[]string:
		*v = slices.Clone(words)
	case *Environment:
		*v = Environment(nil).With(words...)
		if i := slices.IndexFunc(words, func(w string) bool { return strings.IndexByte(w, '=') < 1 }); i >= 0 {
			err = fmt.Errorf("'%s' is not of the form NAME=VALUE", words[i])
		}
	case *PathMap:
		if len(words)%2 != 0 {
			return fmt.Errorf("'%s' needs a replacement: give pairs of OLD-PREFIX NEW-PREFIX", words[len(words)-1])
		}
		*v = nil
		for pair := range slices.Chunk(words, 2) {
			*v = append(*v, [2]string(pair))
		}
	case *AddressRange:
		*v, err = parseAddressRange(words)
	case **regexp.Regexp:
		if *v = nil; text != "" {
			*v, err = regexp.Compile(text)
		}
	}
	return err
}

func parseAddressRange(words []string) (AddressRange, error) {
	if len(words) == 0 {
		return AddressRange{}, nil
	}
	if len(words) == 2 {
		start, err1 := strconv.ParseUint(words[0], 0, 64)
		size, err2 := strconv.ParseUint(words[1], 0, 64)
		if err1 == nil && err2 == nil && start+size > start {
			return AddressRange{start, size}, nil
		}
	}
	return AddressRange{}, fmt.Errorf("'%s' is not of the form ADDRESS SIZE", strings.Join(words, " "))
}

// With returns e with the entries added, in place of any of the same names.
func (e Environment) With(entries ...string) Environment {
	kept, seen := Environment{}, map[string]bool{}
	for _, entry := range slices.Backward(slices.Concat(e, entries)) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			kept, seen[name] = append(kept, entry), true
		}
	}
	slices.Reverse(kept)
	return kept
}

// Without returns e less the entries with these names.
func (e Environment) Without(names ...string) Environment {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// Settings returns the current settings, which the caller must not change.
func (s *Session) Settings() *Settings { return &s.settings }

// FindSetting describes a setting by name.
func FindSetting(name string) (Setting, error) {
	if i := slices.IndexFunc(AllSettings(), func(d Setting) bool { return d.Name == name }); i >= 0 {
		return AllSettings()[i], nil
	}
	return Setting{}, fmt.Errorf("there is no setting named '%s'", name)
}

// Get returns a setting's value, as words that Set takes.
func (s *Session) Get(d Setting) []string { return d.words(&s.settings) }

// Set changes a setting, or leaves it as it was and says what is wrong. As in
// LLDB, entries are added to target.env-vars rather than replacing it.
func (s *Session) Set(d Setting, words ...string) error {
	if _, ok := d.field(&s.settings).(*Environment); ok {
		return s.Append(d, words...)
	}
	return s.replace(d, words)
}

// Append adds entries to a list, or text to a string.
func (s *Session) Append(d Setting, words ...string) error {
	switch {
	case d.IsList():
		return s.replace(d, append(s.Get(d), words...))
	case d.Type() == "string":
		return s.replace(d, []string{s.Get(d)[0] + strings.Join(words, " ")})
	}
	return fmt.Errorf("%s holds one value; set it instead", d.Name)
}

// Remove takes entries out of a list: by name from an environment, and otherwise by index or value.
func (s *Session) Remove(d Setting, keys ...string) error {
	if !d.IsList() {
		return fmt.Errorf("%s holds one value; clear it instead", d.Name)
	}
	width := 1
	if _, ok := d.field(&s.settings).(*PathMap); ok {
		width = 2
	}
	var kept []string
	unused := slices.Clone(keys)
	for i, entry := range slices.Collect(slices.Chunk(s.Get(d), width)) {
		name, _, _ := strings.Cut(entry[0], "=")
		names := func(key string) bool { return key == name || key == entry[0] || key == strconv.Itoa(i) }
		if !slices.ContainsFunc(keys, names) {
			kept = append(kept, entry...)
		}
		unused = slices.DeleteFunc(unused, names)
	}
	if len(unused) > 0 {
		return fmt.Errorf("%s has no entry '%s'", d.Name, unused[0])
	}
	return s.replace(d, kept)
}

// Clear gives a setting its default again.
func (s *Session) Clear(d Setting) error { return s.replace(d, d.initial) }

func (s *Session) replace(d Setting, words []string) error {
	changed := s.settings
	err := d.parse(&changed, words)
	if err == nil {
		err = s.checkSettings(&changed)
	}
	if err != nil {
		return fmt.Errorf("invalid value for %s: %w", d.Name, err)
	}
	s.settings = changed
	s.applySettings()
	return nil
}

func defaultSettings() Settings {
	var s Settings
	for _, d := range AllSettings() {
		if err := d.parse(&s, d.initial); err != nil {
			panic(err)
		}
	}
	return s
}
