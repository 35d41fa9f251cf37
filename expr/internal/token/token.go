package token

// A Token is a preprocessing token.
type Token struct {
	Text string // as spelled, with line splices removed
	Pos  Pos    // for a token made by a macro, where the macro was used
	Kind Kind

	Spaced    bool // white space comes before it
	LineStart bool // it is the first on its line
	Painted   bool // it names a macro that must never be expanded here
}

// A Kind classifies a token.
type Kind uint8

// The kinds of token. The comment gives the spelling.
const (
	EOF     Kind = iota
	Invalid      // a stray character, or a literal or comment with no end
	Ident
	Number
	Char
	String
	Pack // what #pragma pack leaves behind; Text is the alignment in force, "0" for none

	LParen    // (
	RParen    // )
	LBracket  // [
	RBracket  // ]
	LBrace    // {
	RBrace    // }
	Dot       // .
	Arrow     // ->
	DotStar   // .*
	ArrowStar // ->*
	Ellipsis  // ...
	Comma     // ,
	Semicolon // ;
	Colon     // :
	Scope     // ::
	Question  // ?
	Hash      // #
	HashHash  // ##
	At        // @

	Inc       // ++
	Dec       // --
	Not       // !
	Tilde     // ~
	Plus      // +
	Minus     // -
	Star      // *
	Slash     // /
	Percent   // %
	Amp       // &
	Pipe      // |
	Caret     // ^
	Shl       // <<
	Shr       // >>
	AndAnd    // &&
	OrOr      // ||
	Eq        // ==
	NotEq     // !=
	Less      // <
	Greater   // >
	LessEq    // <=
	GreaterEq // >=
	Spaceship // <=>

	Assign        // =
	PlusAssign    // +=
	MinusAssign   // -=
	StarAssign    // *=
	SlashAssign   // /=
	PercentAssign // %=
	AmpAssign     // &=
	PipeAssign    // |=
	CaretAssign   // ^=
	ShlAssign     // <<=
	ShrAssign     // >>=

	Real // __real__; only the parser makes it
	Imag // __imag__; only the parser makes it

	Keyword // only the parser makes it, from an Ident
)

var spellings = [...]string{
	EOF: "end of input", Invalid: "invalid token", Ident: "identifier", Number: "number",
	Char: "character literal", String: "string literal", Pack: "#pragma pack", Keyword: "keyword",
	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}",
	Dot: ".", Arrow: "->", DotStar: ".*", ArrowStar: "->*", Ellipsis: "...", Comma: ",",
	Semicolon: ";", Colon: ":", Scope: "::", Question: "?", Hash: "#", HashHash: "##", At: "@",
	Inc: "++", Dec: "--", Not: "!", Tilde: "~", Plus: "+", Minus: "-", Star: "*", Slash: "/",
	Percent: "%", Amp: "&", Pipe: "|", Caret: "^", Shl: "<<", Shr: ">>", AndAnd: "&&", OrOr: "||",
	Eq: "==", NotEq: "!=", Less: "<", Greater: ">", LessEq: "<=", GreaterEq: ">=", Spaceship: "<=>",
	Assign: "=", PlusAssign: "+=", MinusAssign: "-=", StarAssign: "*=", SlashAssign: "/=",
	PercentAssign: "%=", AmpAssign: "&=", PipeAssign: "|=", CaretAssign: "^=",
	ShlAssign: "<<=", ShrAssign: ">>=", Real: "__real__", Imag: "__imag__",
}

// String returns a punctuator's spelling, or the name of another kind.
func (k Kind) String() string { return spellings[k] }

// IsAssign reports whether k is = or a compound assignment.
func (k Kind) IsAssign() bool { return Assign <= k && k <= ShrAssign }

// Operator returns the binary operator of a compound assignment: Plus for PlusAssign.
func (k Kind) Operator() Kind { return k - PlusAssign + Plus }

// Precedence returns how tightly k binds as a binary operator, from 1 for ||
// upwards. It is 0 for anything else, the comma and assignments included.
func (k Kind) Precedence() int {
	switch k {
	case OrOr:
		return 1
	case AndAnd:
		return 2
	case Pipe:
		return 3
	case Caret:
		return 4
	case Amp:
		return 5
	case Eq, NotEq:
		return 6
	case Less, Greater, LessEq, GreaterEq:
		return 7
	case Spaceship:
		return 8
	case Shl, Shr:
		return 9
	case At:
		return 10
	case Plus, Minus:
		return 11
	case Star, Slash, Percent:
		return 12
	case DotStar, ArrowStar:
		return 13
	}
	return 0
}
