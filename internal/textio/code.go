package textio

// CutCode is strings.Cut for C: it passes over a separator that is in a literal or in brackets.
func CutCode(code string, separator byte) (before, after string, found bool) {
	for i, depth, quote := 0, 0, byte(0); i < len(code); i++ {
		switch c := code[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == separator && depth <= 0:
			return code[:i], code[i+1:], true
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return code, "", false
}
