package program

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/names"
)

// knownNames yields, with repeats, the names in a scope. A library that would have to be
// indexed gives only its symbols, as does a distribution's, whose private names would be noise.
func (p *Program) knownNames(ctx context.Context, scope string, want Want) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, m := range p.files {
			if i == 0 || m.file.SearchCost() == debuginfo.Cheap && m.DebugPath() == m.Path {
				for name := range m.file.Names(ctx, scope, want) {
					if !yield(name) {
						return
					}
				}
			}
			if scope != "" {
				continue
			}
			for s := range m.file.Symbols("") {
				kind := WantVariable
				if s.Kind == SymbolCode || s.Kind == SymbolIndirect {
					kind = WantFunction
				}
				if want&kind != 0 && (s.Global || i == 0) && !strings.HasPrefix(s.Name, "_Z") && !strings.Contains(s.Name, ".") && !yield(s.Name) {
					return
				}
			}
		}
	}
}

// Complete lists, sorted, at most limit global names that start with prefix, which may be qualified.
func (p *Program) Complete(ctx context.Context, prefix string, want Want, limit int) []string {
	scope, start := names.CutScope(prefix)
	seen := map[string]bool{}
	for name := range p.knownNames(ctx, scope, want) {
		if strings.HasPrefix(name, start) && !seen[qualify(scope, name)] {
			seen[strings.Clone(qualify(scope, name))] = true
		}
	}
	// What is in a class or namespace is reached through its name.
	if want&(WantTag|WantNamespace) == 0 && p.Main() != nil && p.Main().file.HasNamespaces(ctx) {
		for name := range p.Main().file.Names(ctx, scope, WantTag|WantNamespace) {
			if strings.HasPrefix(name, start) {
				seen[qualify(scope, name)+"::"] = true
			}
		}
	}
	list := slices.Sorted(maps.Keys(seen))
	return list[:min(len(list), max(limit, 0))]
}

// Suggest returns the known name nearest to a misspelt one, or "". It covers from's locals.
func (p *Program) Suggest(ctx context.Context, from *Scope, name string, want Want) string {
	scope, name := names.CutScope(name)
	best, limit := "", min((len(name)+1)/3, 3)
	if len(name) < 3 {
		return ""
	}
	consider := func(known string) {
		if d := distance(name, known, limit); d <= limit && d > 0 {
			best, limit = strings.Clone(qualify(scope, known)), d-1
		}
	}
	scopes := []string{scope}
	if scope == "" {
		scopes = from.enclosing()
		if from != nil && want&WantVariable != 0 {
			for _, v := range slices.Backward(from.Variables()) {
				consider(v.Name)
			}
		}
	}
	for _, s := range scopes {
		for known := range p.knownNames(ctx, s, want) {
			if limit == 0 {
				return best
			}
			consider(known)
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps that turn a into b, up to limit+1.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return min(len(a)+len(b), limit+1)
	case limit <= 0 || len(a)-len(b) > limit || len(b)-len(a) > limit:
		return limit + 1
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}
