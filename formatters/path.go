package formatters

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// Path follows a variable path, such as *list->items[2].name or &v, without
// running anything. root finds the variable that it starts from. Subscripts and
// arrows see containers and smart pointers as they are shown.
func (f *Formatter) Path(path string, root func(name string) (value.Value, error)) (value.Value, error) {
	path = strings.TrimSpace(path)
	rest := strings.TrimLeft(path, "*& ")
	prefixes := path[:len(path)-len(rest)]
	name, rest := cutName(rest)
	if name == "" {
		return value.Value{}, notAPath(path)
	}
	v, err := root(name)
	for err == nil && rest != "" {
		done := path[len(prefixes) : len(path)-len(rest)]
		switch {
		case rest[0] == '[':
			digits, after, closed := strings.Cut(rest[1:], "]")
			i, bad := strconv.ParseInt(strings.TrimSpace(digits), 0, 64)
			if bad != nil || !closed {
				return value.Value{}, notAPath(path)
			}
			v, err = f.subscript(v.Referent(), i)
			rest = after
		case rest[0] == '.' || strings.HasPrefix(rest, "->"):
			arrow := rest[0] == '-'
			if name, rest = cutName(strings.TrimPrefix(rest[1:], ">")); name == "" {
				return value.Value{}, notAPath(path)
			}
			v, err = f.member(v.Referent(), done, name, arrow)
		default:
			return value.Value{}, notAPath(path)
		}
	}
	for i := len(prefixes) - 1; i >= 0 && err == nil; i-- {
		switch prefixes[i] {
		case '*':
			v, err = f.target(v.Referent())
		case '&':
			v, err = addressOf(v.Referent())
		}
	}
	return v.Named(path), err
}

func notAPath(path string) error {
	return fmt.Errorf("'%s' is not a variable path; use 'expression' for anything beyond members, constant subscripts, * and &", path)
}

func cutName(text string) (name, rest string) {
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_$:", r)
	})
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

func addressOf(v value.Value) (value.Value, error) {
	addr, ok := v.Address()
	if !ok {
		return value.Value{}, errors.Join(errors.New("it has no address in memory"), v.Err())
	}
	return value.FromUint(v.Memory(), types.PointerTo(v.Type), addr), nil
}

func (f *Formatter) member(v value.Value, path, name string, arrow bool) (value.Value, error) {
	// A dot follows a pointer too, as it does in Rust, Go and gdb.
	if arrow || types.As[*types.Pointer](v.Type) != nil {
		target, err := f.target(v)
		if err != nil {
			return value.Value{}, fmt.Errorf("cannot follow '%s': %w", path, err)
		}
		v = target
	}
	if found, ok := v.Member(name); ok {
		return found, nil
	}
	view := f.Inspect(v, Options{})
	if found, ok := view.Value.Member(name); ok {
		return found, nil
	}
	if found, ok := view.Value.Member("__" + name); ok && unicode.IsDigit(rune(name[0])) {
		return found, nil // A field of a Rust tuple.
	}
	if !view.Indexed {
		for child := range view.Children(0) {
			if child.Name == name {
				return child, nil
			}
		}
	}
	return value.Value{}, fmt.Errorf("no member named '%s' in '%s', which has type '%s'", name, path, v.Type)
}

func (f *Formatter) subscript(v value.Value, i int64) (value.Value, error) {
	if target, err := v.Deref(); err == nil && isGoCollection(target.Type) {
		v = target
	}
	r := types.As[*types.Record](v.Type)
	if r == nil {
		return v.Index(i)
	}
	if m := f.recordFormat(r).model; m != nil && m.Target != nil {
		first, err := f.target(v)
		size, _ := types.Sizeof(first.Type)
		return first.At(i*size, first.Type), err
	}
	view := f.Inspect(v, Options{})
	if view.Err != nil {
		return value.Value{}, view.Err
	}
	if !view.synthetic {
		return v.Index(i)
	}
	if i >= 0 {
		for child := range view.Children(int(i)) {
			return child, nil
		}
	}
	return value.Value{}, fmt.Errorf("index %d is out of range: the size is %d", i, view.Len)
}
