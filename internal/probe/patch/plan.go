package patch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// The jumps of x86-64.
const (
	longJump   = 5
	shortJump  = 2
	shortReach = 128
)

// A Plan says which bytes make way for the jump from a site.
//
// The jump replaces as many whole instructions as it needs. Where too few can
// be had, a short jump leads to an island that holds the long one. The island
// is padding, or else is cleared by moving a neighbouring run of instructions
// out to the trampoline as well.
//
// Failing that, only the first byte changes, to the opcode of a long jump. The
// next four go on being the program's code and are also the displacement, so
// the island lies wherever they happen to point.
type Plan struct {
	Site uint64
	// Island is the address of the jump to the trampoline, if that is not at the site.
	Island uint64
	// Punned says that the site's jump borrows its displacement, and that the island has yet to be mapped.
	Punned bool

	own, neighbour run
}

// A run is consecutive instructions that are only ever entered at the first.
type run struct {
	program.Range
	// moved are those that can be reached. The rest of the range is padding.
	moved []instruction
}

// Ranges lists the bytes that the plan changes, borrows or makes unreachable.
func (p *Plan) Ranges() []program.Range {
	if p.Island == 0 {
		return []program.Range{p.own.Range}
	}
	return []program.Range{p.own.Range, p.neighbour.Range}
}

// IsSimple reports whether the plan replaces one instruction, so that no thread can be in its middle.
func (p *Plan) IsSimple() bool { return p.Punned || p.Island == 0 && len(p.own.moved) == 1 }

// Plan finds room for a jump at site. It leaves alone the bytes for which
// taken is true, other than the site's first. The error tells why there is none.
func (t *Text) Plan(site uint64, taken func(addr uint64) bool) (*Plan, error) {
	if t.cpu == arch.AArch64 {
		return t.planA64(site)
	}
	if t.cpu != arch.X86_64 {
		return nil, fmt.Errorf("code is not patched on %s", t.cpu)
	}
	free := func(addr uint64) bool { return addr == site || !taken(addr) }
	first, err := t.instructionAt(site)
	if err != nil {
		return nil, err
	}
	if own, ok := takeRun([]instruction{first}, longJump, nil, free); ok {
		return &Plan{Site: site, own: own}, nil
	}
	b, err := t.bodyAt(site)
	if err == nil {
		err = t.findEntries(b)
	}
	if err != nil {
		return nil, fmt.Errorf("the instruction is shorter than a jump, and %w", err)
	}
	i, ok := b.index(site)
	if !ok {
		return nil, errors.New("the address is inside an instruction")
	}
	if own, ok := takeRun(b.instructions[i:], longJump, b.entries, free); ok {
		return &Plan{Site: site, own: own}, nil
	}
	if own, ok := takeRun(b.instructions[i:], shortJump, b.entries, free); ok {
		plan := &Plan{Site: site, own: own}
		if t.findIsland(plan, b, func(addr uint64) bool { return !taken(addr) && !contains(own.Range, addr) }) {
			return plan, nil
		}
	}
	if plan := t.pun(first, free); plan != nil {
		return plan, nil
	}
	return nil, ErrNoRoom
}

// ErrNoRoom means that no kind of jump fits at a site.
var ErrNoRoom = errors.New("the instruction is shorter than a jump, and there is no room for one nearby")

// pun plans a jump whose displacement is the bytes that follow the site's first, or returns nil.
func (t *Text) pun(first instruction, free func(uint64) bool) *Plan {
	const (
		reach = 1<<31 - 1<<25 // leaves some for the jump from the island to the trampoline
		// Above a module there is room only beyond the heap's first growth, and never where the stack grows.
		heapRoom, stackArea = 64 << 20, 0x7f00 << 32
		lowestMapping       = 1 << 20
	)
	var jump [longJump]byte
	if _, err := t.memory.ReadMemory(jump[:], first.addr); err != nil {
		return nil
	}
	distance := int64(int32(binary.LittleEndian.Uint32(jump[1:])))
	island := int64(first.addr) + longJump + distance
	if max(distance, -distance) > reach || island < lowestMapping || distance >= 0 && (distance < heapRoom || island >= stackArea) {
		return nil
	}
	plan := &Plan{Site: first.addr, Island: uint64(island), Punned: true}
	plan.own = run{program.Range{Low: plan.Site, High: plan.Site + longJump}, []instruction{first}}
	plan.neighbour.Range = program.Range{Low: plan.Island, High: plan.Island + longJump}
	for i := range uint64(longJump) {
		if !free(plan.Site+i) || !free(plan.Island+i) {
			return nil
		}
	}
	return plan
}

// instructionAt decodes an instruction that can be moved.
func (t *Text) instructionAt(addr uint64) (instruction, error) {
	code := make([]byte, t.cpu.MaxInstrLen)
	n, _ := t.memory.ReadMemory(code, addr)
	inst, err := asm.Decode(t.cpu, code[:n], addr)
	if err == nil {
		_, err = asm.Move(t.cpu, code[:n], addr, addr)
	}
	return instruction{inst, addr, code[:inst.Len]}, err
}

func (t *Text) planA64(site uint64) (*Plan, error) {
	const longestExclusive = 8 // instructions
	in, err := t.instructionAt(site)
	if err != nil {
		return nil, err
	}
	for back := uint64(1); back <= longestExclusive; back++ {
		earlier, _ := t.instructionAt(site - 4*back)
		if earlier.LoadReserved {
			return nil, errors.New("it is inside an atomic sequence")
		}
		if earlier.StoreConditional {
			break
		}
	}
	return &Plan{Site: site, own: run{program.Range{Low: site, High: in.end()}, []instruction{in}}}, nil
}

// UsesSVE reports whether the function at addr may keep values in AArch64's
// scalable vectors, which any write to a NEON register cuts short.
func (t *Text) UsesSVE(addr uint64) bool {
	if t.cpu != arch.AArch64 {
		return false
	}
	b, err := t.bodyAt(addr)
	return err != nil || slices.ContainsFunc(b.instructions, func(in instruction) bool { return in.code[3]&0x1e == 0x04 })
}

// takeRun takes at least size bytes from the start of code.
func takeRun(code []instruction, size uint64, entries map[uint64]bool, free func(uint64) bool) (run, bool) {
	r := run{Range: program.Range{Low: code[0].addr, High: code[0].addr}}
	dead := false
	for i, in := range code {
		if i > 0 && entries[in.addr] || dead && !in.isPadding() || !isFree(in, free) {
			break
		}
		if !dead {
			if _, err := asm.Move(arch.X86_64, in.code, in.addr, in.addr); err != nil {
				break
			}
			r.moved, dead = code[:i+1], in.endsFlow()
		}
		if r.High = in.end(); r.High-r.Low >= size {
			return r, true
		}
	}
	return r, false
}

func isFree(in instruction, free func(uint64) bool) bool {
	for addr := in.addr; addr < in.end(); addr++ {
		if !free(addr) {
			return false
		}
	}
	return true
}

// findIsland looks within a short jump of the site: for padding, and then for a run to move away.
func (t *Text) findIsland(plan *Plan, home *body, free func(uint64) bool) bool {
	reach := program.Range{Low: plan.Site + shortJump - shortReach, High: plan.Site + shortJump + shortReach}
	bodies := []*body{home}
	for addr := reach.Low; addr < reach.High; addr++ {
		if b, err := t.bodyAt(addr); err == nil {
			if addr = max(addr, b.High-1); b != home && t.findEntries(b) == nil {
				bodies = append(bodies, b)
			}
		}
	}
	for _, clear := range []func(*body, int, func(uint64) bool) (run, uint64, bool){islandInPadding, islandByEviction} {
		for _, b := range bodies {
			i, _ := b.index(reach.Low - longJump)
			for ; i < len(b.instructions) && b.instructions[i].addr < reach.High; i++ {
				if r, island, ok := clear(b, i, free); ok && contains(reach, island) {
					plan.neighbour, plan.Island = r, island
					return true
				}
			}
		}
	}
	return false
}

func islandInPadding(b *body, i int, free func(uint64) bool) (run, uint64, bool) {
	start := b.instructions[i].addr
	if i == 0 || !b.instructions[i-1].endsFlow() || b.instructions[i-1].Flow == asm.Trap {
		return run{}, 0, false
	}
	for _, in := range b.instructions[i:] {
		if !in.isPadding() || b.entries[in.addr] || !isFree(in, free) {
			break
		}
		if in.end()-start >= longJump {
			return run{Range: program.Range{Low: start, High: in.end()}}, start, true
		}
	}
	return run{}, 0, false
}

func islandByEviction(b *body, i int, free func(uint64) bool) (run, uint64, bool) {
	r, ok := takeRun(b.instructions[i:], 2*longJump, b.entries, free)
	return r, r.Low + longJump, ok
}
