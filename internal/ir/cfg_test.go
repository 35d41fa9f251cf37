package ir

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// reachable returns the blocks that a walk from start reaches without entering avoid.
func reachable(start, avoid *Block) map[*Block]bool {
	seen := map[*Block]bool{}
	for work := []*Block{start}; len(work) > 0; work = work[1:] {
		if b := work[0]; !seen[b] && b != avoid {
			seen[b], work = true, append(work, b.Succs...)
		}
	}
	return seen
}

// Dominators and loops must agree with their definitions on any graph, irreducible ones too.
func TestDominatorsAndLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		f := new(Module).NewFunc("f", Exported, &Signature{})
		for range 1 + r.IntN(10) {
			f.NewBlock()
		}
		for _, b := range f.Blocks {
			for range 1 + r.IntN(2) {
				b.AddEdge(f.Blocks[1+r.IntN(len(f.Blocks)-1)])
			}
		}
		dom := NewDomTree(f)
		loops := FindLoops(dom)
		for _, a := range dom.Order {
			for _, b := range dom.Order {
				if dom.Dominates(a, b) == reachable(f.Entry(), a)[b] {
					t.Fatalf("Dominates(%d, %d) is wrong", a.ID, b.ID)
				}
			}
		}
		for _, b := range dom.Order {
			depth := 0
			for _, l := range loops.All {
				want := b == l.Header || slices.ContainsFunc(l.Header.Preds, func(p *Block) bool {
					return dom.Dominates(l.Header, p) && reachable(b, l.Header)[p]
				})
				if loops.Contains(l, b) != want || slices.Contains(l.Blocks, b) != want {
					t.Fatalf("the loop at %d is wrong about block %d", l.Header.ID, b.ID)
				}
				if want {
					depth++
				}
			}
			if loops.Depth(b) != depth {
				t.Fatalf("block %d has depth %d, want %d", b.ID, loops.Depth(b), depth)
			}
		}
	}
}

func TestLink(t *testing.T) {
	earlier := mustParse(t, "private data @count size 4 align 4 at 0x5000\n"+script("i32", "a: %x = load i32 @count|return i32 %x"))
	def := earlier.Lookup("f")
	def.Inlinable = def.Func
	link := func() *Module {
		m := mustParse(t, "extern @f\nextern @count at 0x9000")
		m.Link(func(name string) *Symbol { return map[string]*Symbol{"f": def}[name] })
		if err := Verify(m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	if text := link().String(); !strings.Contains(text, "load i32 @count.2\n") || !strings.Contains(text, "extern @count.2 at 0x5000") {
		t.Errorf("the body must use its own count, not the later one:\n%s", text)
	}
	earlier.Lookup("count").Addr = 0
	if m := link(); m.Lookup("f").Linkage != External {
		t.Errorf("a body was linked without an address for its data:\n%s", m)
	}
}
