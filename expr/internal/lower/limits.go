package lower

import "fmt"

// Limits on one unit. A small tree can exceed them: its nodes may be shared,
// and a destructor's code is emitted on every path that leaves its scope.
const (
	maxNodes = 2_000_000 // expressions and statements lowered
	maxDepth = 400_000   // of those within each other, which keeps the stack small
	maxData  = 256 << 20 // bytes of initialized static data
)

// excess is the panic that ends lowering at a limit.
type excess struct{ error }

// usage is how much of each limit a unit has taken.
type usage struct{ nodes, depth, data int64 }

func (u *usage) spend(nodes int) {
	if u.nodes += int64(nodes); u.nodes > maxNodes {
		panic(excess{fmt.Errorf("the text is too large to compile (the limit is %d operations)", maxNodes)})
	}
}

// descend enters a node, and ascend leaves it.
func (u *usage) descend() {
	if u.spend(1); u.depth >= maxDepth {
		panic(excess{fmt.Errorf("the text is nested too deeply to compile (the limit is %d operations)", maxDepth)})
	}
	u.depth++
}

func (u *usage) ascend() { u.depth-- }

func (u *usage) spendData(bytes int64) {
	if u.data += bytes; u.data > maxData {
		panic(excess{fmt.Errorf("the text's initialized data is too large (the limit is %d MiB)", maxData>>20)})
	}
}
