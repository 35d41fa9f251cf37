package cmdline

import (
	"slices"
	"strings"
)

// Matches returns the names that an abbreviation may stand for. A full name stands only for itself.
func Matches(abbreviation string, names []string) []string {
	if slices.Contains(names, abbreviation) {
		return []string{abbreviation}
	}
	var matches []string
	for _, name := range names {
		if strings.HasPrefix(name, abbreviation) {
			matches = append(matches, name)
		}
	}
	return matches
}

// Or lists names for a message: "'a', 'b' or 'c'".
func Or(names []string) string {
	if len(names) < 2 {
		return "'" + strings.Join(names, "") + "'"
	}
	last := len(names) - 1
	return "'" + strings.Join(names[:last], "', '") + "' or '" + names[last] + "'"
}

// DidYouMean returns "; did you mean 'NAME'?" for the name nearest to a mistyped one,
// or "" if none is near.
func DidYouMean(typed string, names []string) string {
	best, least := "", max(1, len(strings.TrimLeft(typed, "-"))/3)+1
	for _, name := range names {
		if gap := len(name) - len(typed); gap >= least || -gap >= least {
			continue
		}
		if d := distance(typed, name); d < least && d < len(name) {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean '" + best + "'?"
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := previous[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
