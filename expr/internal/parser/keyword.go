package parser

import "github.com/dbg/dbg/expr/internal/token"

// markKeyword turns an identifier into the keyword or operator that it spells,
// if any. A keyword's Text becomes its canonical spelling.
func markKeyword(t *token.Token, cxx bool) {
	word := commonKeyword(t.Text)
	switch {
	case word != "":
	case t.Text == "__real__" || t.Text == "__real":
		t.Kind = token.Real
	case t.Text == "__imag__" || t.Text == "__imag":
		t.Kind = token.Imag
	case cxx:
		word, t.Kind = cxxKeyword(t.Text), alternativeOperator(t.Text)
	case t.Text == "restrict":
		word = t.Text
	}
	if word != "" {
		t.Kind, t.Text = token.Keyword, word
	}
}

func commonKeyword(text string) string {
	switch text {
	case "auto", "break", "case", "char", "const", "continue", "default", "do", "double", "else", "enum",
		"extern", "float", "for", "goto", "if", "inline", "int", "long", "register", "return", "short",
		"signed", "sizeof", "static", "struct", "switch", "typedef", "union", "unsigned", "void", "volatile",
		"while", "asm", "typeof", "typeof_unqual", "_Atomic", "_Complex", "_Generic", "_Noreturn", "_Float16",
		"_Float128", "__int128", "__int128_t", "__uint128_t", "__auto_type", "__label__", "__attribute__",
		"__builtin_va_list", "__builtin_va_arg", "__builtin_offsetof", "__builtin_types_compatible_p":
		return text
	case "_Bool":
		return "bool"
	case "_Alignas":
		return "alignas"
	case "_Alignof", "__alignof", "__alignof__":
		return "alignof"
	case "_Static_assert":
		return "static_assert"
	case "_Thread_local", "__thread":
		return "thread_local"
	case "_Float32":
		return "float"
	case "_Float64", "_Float32x":
		return "double"
	case "_Float64x", "__float80":
		return "_Float64x"
	case "__float128":
		return "_Float128"
	case "__asm", "__asm__":
		return "asm"
	case "__attribute":
		return "__attribute__"
	case "__complex", "__complex__":
		return "_Complex"
	case "__const", "__const__":
		return "const"
	case "__inline", "__inline__":
		return "inline"
	case "__restrict", "__restrict__":
		return "restrict"
	case "__signed", "__signed__":
		return "signed"
	case "__typeof", "__typeof__":
		return "typeof"
	case "__typeof_unqual__":
		return "typeof_unqual"
	case "__volatile", "__volatile__":
		return "volatile"
	}
	return ""
}

func cxxKeyword(text string) string {
	switch text {
	case "alignas", "alignof", "bool", "catch", "char8_t", "char16_t", "char32_t", "class", "const_cast",
		"constexpr", "decltype", "delete", "dynamic_cast", "explicit", "false", "friend", "mutable",
		"namespace", "new", "noexcept", "nullptr", "operator", "private", "protected", "public",
		"reinterpret_cast", "static_assert", "static_cast", "template", "this", "thread_local", "throw",
		"true", "try", "typeid", "typename", "using", "virtual", "wchar_t", "co_await", "co_return", "co_yield":
		return text
	case "consteval":
		return "constexpr"
	case "__decltype":
		return "decltype"
	case "__null":
		return "nullptr"
	}
	return ""
}

// alternativeOperator returns the operator that a C++ word stands for, or Ident.
func alternativeOperator(text string) token.Kind {
	switch text {
	case "and":
		return token.AndAnd
	case "or":
		return token.OrOr
	case "not":
		return token.Not
	case "not_eq":
		return token.NotEq
	case "bitand":
		return token.Amp
	case "bitor":
		return token.Pipe
	case "xor":
		return token.Caret
	case "compl":
		return token.Tilde
	case "and_eq":
		return token.AmpAssign
	case "or_eq":
		return token.PipeAssign
	case "xor_eq":
		return token.CaretAssign
	}
	return token.Ident
}
