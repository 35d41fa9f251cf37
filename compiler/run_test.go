package compiler

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/testenv"
)

// A platform is a target with the tools that build and run programs for it.
type platform struct {
	name string
	Target
	prefix   string // of gcc's name
	emulator []string
}

var platforms = []platform{
	{name: "x86_64", Target: Target{CPU: arch.X86_64}},
	{name: "x86_64+sse4", Target: Target{arch.X86_64, []string{"+sse4.2", "+popcnt"}}},
	{name: "x86_64+avx2", Target: Target{arch.X86_64, []string{"+avx2", "+popcnt", "+lzcnt", "+bmi", "+bmi2"}},
		emulator: []string{"qemu-x86_64", "-cpu", "max"}},
	{name: "aarch64", Target: Target{arch.AArch64, []string{"+neon"}}, prefix: "aarch64-linux-gnu-", emulator: []string{"qemu-aarch64"}},
	{name: "aarch64+nothing", Target: Target{CPU: arch.AArch64}, prefix: "aarch64-linux-gnu-", emulator: []string{"qemu-aarch64"}},
	{name: "riscv64", Target: Target{CPU: arch.RISCV64}, prefix: "riscv64-linux-gnu-", emulator: []string{"qemu-riscv64"}},
}

func onEachPlatform(t *testing.T, test func(*testing.T, platform)) {
	for _, p := range platforms {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// onEachCPU leaves out the platforms that differ only in their features.
func onEachCPU(t *testing.T, test func(*testing.T, platform)) {
	for _, p := range platforms {
		if !strings.Contains(p.name, "+") {
			t.Run(p.name, func(t *testing.T) {
				t.Parallel()
				test(t, p)
			})
		}
	}
}

// Where the driver loads things: too far from each other, and from it, for any short reference.
const (
	codeBase   = 0x10_0000_0000
	dataBase   = 0x20_0000_0000
	memoryBase = 0x30_0000_0000
)

// driverSource loads code, data and memory from its input, calls the code with
// the memory's address, and prints the memory. After SIGILL it prints the PC.
const driverSource = `
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __cplusplus
extern "C"
#endif
void __register_frame(void *);
static unsigned long size;
static unsigned long word(void) { unsigned long n; return fread(&n, 8, 1, stdin) ? n : 0; }
static char *load(unsigned long at) {
  size = word();
  char *p = (char *)mmap((void *)at, size + 1, 7, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  if (fread(p, 1, size, stdin) != size) _exit(2);
  __builtin___clear_cache(p, p + size);
  return p;
}
static void illegal(int signal, siginfo_t *info, void *context) { _exit(write(1, &info->si_addr, 8) != 8); }
int main(void) {
  static struct sigaction action;
  action.sa_sigaction = illegal, action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, 0);
  unsigned long entry = word(), frames = word();
  char *code = load(0x1000000000), *data = load(0x2000000000), *memory = load(0x3000000000);
  if (frames) __register_frame(code + frames);
  ((void (*)(char *))entry)(memory);
  return fwrite(memory, 1, size, stdout) != size;
}
`

// A driver is a program that runs compiled code, which may call its functions.
type driver struct {
	platform
	path    string
	symbols map[string]uint64
}

func (p platform) driver(t testing.TB, compiler, file, source string) driver {
	d := driver{platform: p, symbols: make(map[string]uint64)}
	d.path = testenv.Build(t, p.prefix+compiler+" -w -Wno-psabi -static", file, driverSource+source)
	exe, err := elf.Open(d.path)
	if err != nil {
		t.Fatal(err)
	}
	defer exe.Close()
	symbols, err := exe.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range symbols {
		d.symbols[s.Name] = s.Value
	}
	return d
}

// generate compiles m as it is, without the optimizer.
func (p platform) generate(t testing.TB, m *ir.Module) *Object {
	t.Helper()
	if err := ir.Verify(m); err != nil {
		t.Fatal(err)
	}
	mach, err := p.machine()
	if err != nil {
		t.Fatal(err)
	}
	o, err := generate(t.Context(), m, mach, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// run calls entry on a copy of memory, and returns the driver's output.
func (d driver) run(t testing.TB, o *Object, entry *ir.Symbol, memory []byte) []byte {
	t.Helper()
	for _, sym := range o.Imports {
		sym.Addr = d.symbols[sym.Name]
	}
	if err := o.Link(codeBase, dataBase); err != nil {
		t.Fatal(err)
	}
	input, _ := binary.Append(nil, binary.LittleEndian, []uint64{entry.Addr, uint64(o.EHFrame)})
	for _, image := range [][]byte{o.Code, o.Data, memory} {
		input = append(binary.LittleEndian.AppendUint64(input, uint64(len(image))), image...)
	}
	argv := append(append([]string{"timeout", "60"}, d.emulator...), d.path)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("the compiled code failed: %v", err)
	}
	return out
}

// memory is the interpreter's view of what the driver loads at memoryBase.
type memory []byte

func (m memory) at(addr uint64, n int) ([]byte, error) {
	if addr -= memoryBase; addr > uint64(len(m)) || n > len(m)-int(addr) {
		return nil, fmt.Errorf("no memory at %#x", addr+memoryBase)
	}
	return m[addr:][:n], nil
}

func (m memory) ReadMemory(p []byte, addr uint64) (int, error) {
	from, err := m.at(addr, len(p))
	return copy(p, from), err
}

func (m memory) WriteMemory(p []byte, addr uint64) error {
	to, err := m.at(addr, len(p))
	copy(to, p)
	return err
}

// interpret is run for the interpreter.
func interpret(t testing.TB, entry *ir.Symbol, initial []byte) []byte {
	t.Helper()
	m := memory(bytes.Clone(initial))
	in := ir.Interp{Memory: m}
	if _, err := in.Call(context.Background(), entry.Func, ir.Bits{Lo: memoryBase}); err != nil {
		t.Fatal(err)
	}
	return m
}

func signature(result ir.Type, params ...ir.Type) *ir.Signature {
	sig := &ir.Signature{Result: ir.Param{Type: result}}
	for _, t := range params {
		sig.Params = append(sig.Params, ir.Param{Type: t})
	}
	return sig
}

func parse(t testing.TB, text string) *ir.Module {
	t.Helper()
	m, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
