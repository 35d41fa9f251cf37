package target

import (
	"bytes"
	"encoding/binary"
)

// ProbeReturn is the instruction after an x86-64 trampoline's call of a probe: "mov %rbx, -8(%rsp)".
// It wipes the return address, so one that is found on a stack marks a call in progress.
// Above it lies the value of rbx. Given that, the trampoline restores every register
// by itself, which lets the stub take a thread out of a probe with no unwinding.
const ProbeReturn = "\x48\x89\x5c\x24\xf8"

// A SignalFrame is the context that x86-64 Linux saved when it entered a handler.
type SignalFrame struct {
	PC   uint64
	PCAt uint64 // where PC is stored
}

// FindSignalFrames searches the stack above sp, and the stacks that its frames
// lead to. It needs no unwinding, so it may also find frames that have returned.
// The regions may be nil, at the price of a shorter search.
func FindSignalFrames(mem Memory, regions []Region, sp uint64) (frames []SignalFrame) {
	const (
		maxStacks, maxSearch, blindSearch = 8, 8 << 20, 256 << 10
		// Offsets in struct sigcontext from its segment selectors, by which it is recognized.
		savedSP, savedPC, floatState = -24, -16, 40
		selectors                    = "\x33\x00\x00\x00\x00\x00\x2b\x00"
		floatStateWithin             = 1024
	)
	stacks := []uint64{sp}
	for i := 0; i < min(len(stacks), maxStacks); i++ {
		low, size := stacks[i], uint64(blindSearch)
		if r, ok := RegionAt(regions, low); ok {
			size = min(r.End-low, maxSearch)
		}
		stack := make([]byte, size)
		n, _ := mem.ReadMemory(stack, low)
		for at := -savedSP; at < n; at += len(selectors) {
			skip := bytes.Index(stack[at:n], []byte(selectors))
			if at += skip; skip < 0 || at+floatState+8 > n {
				break
			}
			field := func(offset int) uint64 { return binary.LittleEndian.Uint64(stack[at+offset:]) }
			if field(floatState)-(low+uint64(at)) > floatStateWithin {
				continue
			}
			frames = append(frames, SignalFrame{PC: field(savedPC), PCAt: low + uint64(at+savedPC)})
			if field(savedSP)-low > size { // The handler is on an alternate stack.
				stacks = append(stacks, field(savedSP))
			}
		}
	}
	return frames
}
