package opt

import (
	"slices"

	"github.com/dbg/dbg/internal/ir"
)

// mergePhis replaces phis that have one operand, or duplicate another, until none is left.
// A merge can make more such phis, so the blocks of those that used it are looked at again.
func mergePhis(f *function) (changed bool) {
	var work []*ir.Block
	var users map[*ir.Value][]*ir.Block
	for _, b := range slices.Backward(f.domTree().Order) {
		if b.Instrs[0].Op != ir.OpPhi {
			continue
		}
		if work = append(work, b); users == nil {
			users = map[*ir.Value][]*ir.Block{}
		}
		for _, phi := range b.Phis() {
			for _, a := range phi.Args {
				if a.Op == ir.OpPhi {
					users[a] = append(users[a], b)
				}
			}
		}
	}
	queued := make([]bool, f.NumBlocks())
	for _, b := range work {
		queued[b.ID] = true
	}
	byHash := map[uint64][]*ir.Value{}
	for len(work) > 0 {
		b := work[len(work)-1]
		work, queued[b.ID] = work[:len(work)-1], false
		clear(byHash)
		for phi := range livePhis(b) {
			phi.ResolveArgs()
			same := soleOperand(phi)
			if same == nil {
				same = findTwin(byHash, phi)
			}
			if same == nil {
				continue
			}
			phi.ReplaceWith(same)
			for _, u := range users[phi] {
				if !queued[u.ID] {
					work, queued[u.ID] = append(work, u), true
				}
			}
			users[same], changed = append(users[same], users[phi]...), true
		}
	}
	if changed {
		f.Sweep()
	}
	return changed
}

// soleOperand returns the only value other than itself that phi can take, or nil.
func soleOperand(phi *ir.Value) (only *ir.Value) {
	for _, a := range phi.Args {
		if a = a.Resolved(); a != phi && a != only {
			if only != nil {
				return nil
			}
			only = a
		}
	}
	return only
}

// findTwin returns a phi seen earlier that equals phi, or else records phi and returns nil.
// Twins may refer to themselves or to each other.
func findTwin(byHash map[uint64][]*ir.Value, phi *ir.Value) *ir.Value {
	hash := uint64(phi.Type)
	for _, a := range phi.Args {
		if hash *= 0x9e3779b97f4a7c15; a.Op != ir.OpPhi || a.Block != phi.Block {
			hash += uint64(a.ID) + 1
		}
	}
	for _, twin := range byHash[hash] {
		either := func(v *ir.Value) bool { return v == phi || v == twin }
		if twin.Type == phi.Type && slices.EqualFunc(twin.Args, phi.Args, func(x, y *ir.Value) bool { return x == y || either(x) && either(y) }) {
			return twin
		}
	}
	byHash[hash] = append(byHash[hash], phi)
	return nil
}
