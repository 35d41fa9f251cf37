package gdbremote

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/testenv"
)

const firmware = `
volatile long ticks;
long triple(long n) { return 3 * n; }
void landing(void) {}
void tick(void) { ticks += 2; }
void loop(void) { for (;;) tick(); }
__asm__(".globl _start\n_start: mov x0, 0x40200000; mov sp, x0; b loop");
`

func TestBareMetal(t *testing.T) {
	defer failOnPanic(t)
	p := readProgram(testenv.Build(t, "aarch64-linux-gnu-gcc -ffreestanding -nostdlib -static -no-pie -Wl,-Ttext=0x40100000", "firmware.c", firmware))
	s := &session{must(Dial(t.Context(), "| exec qemu-system-aarch64 -M virt -cpu cortex-a57 -display none -monitor none "+
		"-serial none -nic none -S -gdb stdio -kernel "+p.path, options(t))), p, t}
	defer s.Kill()
	if _, err := s.Auxv(); s.Info().Stub != qemuSystem || !errors.Is(err, target.ErrUnsupported) || len(must(s.Libraries())) != 0 {
		t.Errorf("%+v, %v", s.Info(), err)
	}
	id := s.runTo("tick")
	if got := s.call(id, "triple", 5); got != 15 {
		t.Errorf("triple(5) = %d", got)
	}
	if err := s.WriteMemory(word(1), 0x7000_0000_0000); err == nil {
		t.Error("a write to no memory succeeds")
	}
	check(s.RemoveBreakpoint(p.symbols["tick"]))
	w := target.Watchpoint{Addr: p.symbols["ticks"], Size: 8}
	check(s.InsertWatchpoint(w))
	for want := uint64(2); want <= 6; want += 2 {
		if s.expect(everyone, target.Watched); s.load(s, "ticks") != want {
			t.Errorf("ticks = %d, want %d", s.load(s, "ticks"), want)
		}
	}
	check(s.RemoveWatchpoint(w))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if stop := must(s.Resume(ctx, everyone)); stop.Reason != target.Interrupted {
		t.Errorf("%+v", stop)
	}
	if got := must(s.Monitor(t.Context(), "info status")); !strings.Contains(got, "paused") {
		t.Errorf("info status = %q", got)
	}
}
