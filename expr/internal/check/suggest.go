package check

import (
	"slices"

	"github.com/dbg/dbg/expr/internal/syntax"
	"github.com/dbg/dbg/internal/types"
)

// undeclared reports a name that means nothing, and offers one that is like it.
func (c *Checker) undeclared(n *syntax.Name, format string) {
	c.pos = n.Pos
	if n.Qualifier != nil {
		if c.resolveName(n.Qualifier, wantScope) == nil {
			c.undeclared(n.Qualifier, "use of undeclared identifier '%s'")
		}
		c.errorf("no member named '%s' in '%s'", n.Ident, n.Qualifier)
	}
	var names []string
	for s := c.scope; s != nil; s = s.parent {
		for name := range s.names {
			names = append(names, name)
		}
		if class := c.classIn(s); class != nil {
			names = append(names, memberNames(class)...)
		}
	}
	for _, t := range []table{c.defined, c.session.defined} {
		for name := range t.names {
			names = append(names, name)
		}
	}
	c.spend(nodeCost * len(names))
	if isLibraryFunction(n.Ident) {
		c.errorf("'%s' is not in the program, or in a library that it has loaded so far", n)
	}
	c.errorf(format+"%s", n, didYouMean(n.Ident, append(names, c.program.Suggest(n.Ident))))
}

// maxMisspelt is the length of the longest name that gets a suggestion.
const maxMisspelt = 100

// didYouMean offers the candidate nearest to a misspelt name, if one is near enough.
func didYouMean(name string, candidates []string) string {
	if len(name) > maxMisspelt {
		return ""
	}
	slices.Sort(candidates)
	best, least := "", len(name)/3+2
	for _, candidate := range candidates {
		if candidate == "" || len(candidate) >= len(name)+least {
			continue
		}
		if d := editDistance(name, candidate); 0 < d && d < least && d < len(name) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean '" + best + "'?"
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b string) int {
	rows := [3][]int{make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)}
	for i := 0; i <= len(a); i++ {
		row, above, twoAbove := rows[i%3], rows[(i+2)%3], rows[(i+1)%3]
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = above[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = 1 + min(above[j], row[j-1], above[j-1], twoAbove[j-2])
			default:
				row[j] = 1 + min(above[j], row[j-1], above[j-1])
			}
		}
	}
	return rows[len(a)%3][len(b)]
}

// memberNames lists those of a class, its anonymous members and its bases.
func memberNames(class *types.Record) (names []string) {
	for r := range reachable(class, isAnonymous) {
		for _, f := range r.Body().Fields {
			names = append(names, f.Name)
		}
		for _, m := range r.Body().Methods {
			names = append(names, m.Name)
		}
	}
	return names
}

func isAnonymous(f types.Field) bool { return f.Name == "" }
