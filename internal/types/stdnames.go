package types

import "strings"

// shortenStd spells the C++ library's names as source code does: with no
// inline namespaces, no default template arguments, and std::string for its instance.
func shortenStd(name string) string {
	if !strings.Contains(name, "std::") {
		return name
	}
	for _, inline := range [...]string{"std::__cxx11::", "std::__1::"} {
		name = strings.ReplaceAll(name, inline, "std::")
	}
	if !strings.Contains(name, "<") || len(name) > 64<<10 || strings.Count(name, "<") > 1024 {
		return name
	}
	if short, rest, ok := shortenArgument(name); ok && rest == "" {
		return short
	}
	return name
}

// shortenArgument reads up to the comma or bracket that ends one template argument.
func shortenArgument(text string) (short, rest string, ok bool) {
	for parens := 0; ; {
		i := strings.IndexAny(text, "<>,()")
		if i < 0 {
			return short + text, "", true
		}
		c := text[i]
		if c == '>' || c == ',' && parens == 0 {
			return short + text[:i], text[i:], parens == 0
		}
		short, text = short+text[:i], text[i+1:]
		if c != '<' {
			parens += strings.IndexByte("),(", c) - 1
			short += string(c)
			continue
		}
		var args []string
		for closed := false; !closed; text = text[1:] {
			var arg string
			if arg, text, ok = shortenArgument(text); !ok || text == "" {
				return "", "", false
			}
			args, closed = append(args, strings.TrimSpace(arg)), text[0] == '>'
		}
		start := strings.LastIndexAny(short, " (*&") + 1
		short = short[:start] + instanceName(short[start:], args)
	}
}

func instanceName(template string, args []string) string {
	if strings.HasPrefix(template, "std::") && template != "std::pair" && template != "std::tuple" && template != "std::variant" {
		for len(args) > 1 && isDefaultArgument(args[len(args)-1], args[0]) {
			args = args[:len(args)-1]
		}
		if kind, ok := strings.CutPrefix(template, "std::basic_string"); ok && len(args) == 1 && (kind == "" || kind == "_view") {
			for _, pair := range [...][2]string{{"char", ""}, {"wchar_t", "w"}, {"char8_t", "u8"}, {"char16_t", "u16"}, {"char32_t", "u32"}} {
				if args[0] == pair[0] {
					return "std::" + pair[1] + "string" + kind
				}
			}
		}
	}
	return template + "<" + strings.Join(args, ", ") + ">"
}

func isDefaultArgument(arg, first string) bool {
	switch template, _, _ := strings.Cut(arg, "<"); template {
	case "std::allocator":
		return true
	case "std::char_traits", "std::less", "std::hash", "std::equal_to", "std::default_delete", "std::deque":
		return arg == template+"<"+first+">"
	}
	return false
}
