package process

import (
	"context"
	"encoding/binary"
	"testing"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/testenv"
)

const wreckStack = 0x7000_0000

// A wreck is a program's code with any bytes for a stack. Its registers point into one or the other.
type wreck struct {
	target.Target
	code  *program.Program
	set   *target.RegisterSet
	stack []byte
	pc    uint64
}

func (w *wreck) Info() target.Info                 { return target.Info{CPU: target.AMD64, Core: true} }
func (w *wreck) FirstStop() target.Stop            { return target.Stop{Thread: 1} }
func (w *wreck) Threads() ([]target.Thread, error) { return []target.Thread{{ID: 1}}, nil }
func (w *wreck) Registers() *target.RegisterSet    { return w.set }
func (w *wreck) Auxv() (target.Auxv, error)        { return nil, target.ErrUnsupported }
func (w *wreck) Regions() ([]target.Region, error) { return nil, target.ErrUnsupported }
func (w *wreck) PrefetchRegisters()                {}

func (w *wreck) ReadRegister(_ target.ThreadID, index int) ([]byte, error) {
	if index == w.set.PC {
		return bytesOf(w.pc), nil
	}
	return bytesOf(wreckStack), nil
}

func (w *wreck) ReadMemory(p []byte, addr uint64) (int, error) {
	if addr-wreckStack >= uint64(len(w.stack)) {
		return w.code.ReadMemory(p, addr)
	}
	n := copy(p, w.stack[addr-wreckStack:])
	if n < len(p) {
		return n, &target.MemoryError{Addr: addr + uint64(n)}
	}
	return n, nil
}

// FuzzUnwind walks stacks whose words lead anywhere in themselves or in a static program, signal frames included.
func FuzzUnwind(f *testing.F) {
	code := program.New(program.Options{})
	m, err := code.Add(testenv.Build(f, "gcc -g -static", "demo.c", "#include <signal.h>\nint main(void) { signal(2, 0); }"), 0)
	if err != nil {
		f.Fatal(err)
	}
	main, _ := m.Symbol("main")
	restorer, _ := m.Symbol("__restore_rt")
	set := regset.Set(target.AMD64, regset.Default(target.AMD64))
	f.Add([]byte("\x08\x00\x01\x00\x00\x00\x08\x00\x01\x00\x00"))
	f.Add([]byte("\x00\x00\x01\x00\x00\x02\x00\x00\x03\x10\x10"))
	f.Fuzz(func(t *testing.T, data []byte) {
		w := &wreck{code: code, set: set, pc: main.Address + 4}
		for ; len(data) >= 3; data = data[3:] {
			n := uint64(binary.LittleEndian.Uint16(data))
			w.stack = append(w.stack, bytesOf([]uint64{wreckStack + n, main.Address + n, restorer.Address, m.Entry() + 7*n}[data[2]%4])...)
		}
		p, err := New(context.Background(), w, code, Config{})
		if err != nil {
			t.Fatal(err)
		}
		// Between two switches of stacks, the frames take up room.
		if frames, _ := p.Stop().Thread.Frames(0); len(frames) == 0 || len(frames) > maxStackSwitches*(len(w.stack)+2) {
			t.Errorf("%d frames in %d bytes", len(frames), len(w.stack))
		}
		p.eachActivation(func(*activation) {})
	})
}
