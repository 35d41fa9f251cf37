package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/testenv"
)

const source = `
#include <pthread.h>
#include <unistd.h>
long changed = 1;
const char constant[8192] = {[5000] = 'c'};
void *idle(void *p) { for (;;) pause(); }
int main(void) {
  pthread_t t;
  pthread_create(&t, 0, idle, 0);
  changed = VALUE;
  *(volatile int *)16 = 0;
}
`

func build(t *testing.T, compiler, value string) string {
	return testenv.Build(t, compiler+" -no-pie -pthread -DVALUE="+value, "crash.c", source)
}

// dump runs a shell line in the program's folder, and returns the core that it leaves.
func dump(t *testing.T, exe, line string) string {
	testenv.Run(t, filepath.Dir(exe), "sh", "-c", "ulimit -c unlimited; "+line+"; true", exe)
	cores, _ := filepath.Glob(filepath.Join(filepath.Dir(exe), "*core*"))
	if len(cores) == 0 {
		t.Fatal("no core file")
	}
	return cores[len(cores)-1]
}

const gcore = `gdb -nx -batch -ex run -ex 'gcore core' "$0"`

func open(t *testing.T, path, exe string) target.Target {
	t.Helper()
	c, err := Open(path, exe, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func symbol(t *testing.T, exe, name string) elf.Symbol {
	f, err := elf.Open(exe)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	symbols, _ := f.Symbols()
	return symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })]
}

func load(c target.Target, addr uint64) (uint64, error) {
	var b [8]byte
	_, err := c.ReadMemory(b[:], addr)
	return binary.LittleEndian.Uint64(b[:]), err
}

func TestCores(t *testing.T) {
	dumpers := map[string]struct{ compiler, line string }{"gcore": {"gcc", gcore}}
	// Where the system pipes cores to a collector, the kernel's cannot be had as a file.
	if pattern, _ := os.ReadFile("/proc/sys/kernel/core_pattern"); strings.HasPrefix(string(pattern), "core") {
		dumpers["kernel"] = struct{ compiler, line string }{"gcc", `"$0"`}
	}
	for name, d := range dumpers {
		t.Run(name, func(t *testing.T) {
			exe := build(t, d.compiler, "77")
			path := dump(t, exe, d.line)
			c := open(t, path, exe)
			stop, main := c.FirstStop(), symbol(t, exe, "main")
			info, _ := c.SignalInfo(stop.Thread)
			if stop.Signal != target.SIGSEGV || stop.PC-main.Value >= main.Size || info.Addr != 16 {
				t.Errorf("%+v with %+v", stop, info)
			}
			if threads, _ := c.Threads(); len(threads) != 2 || c.Info().Executable != exe || len(c.Info().Warnings) > 0 {
				t.Errorf("%v in %+v", threads, c.Info())
			}
			mxcsr, _ := c.Registers().Index("mxcsr")
			if value, err := c.ReadRegister(stop.Thread, mxcsr); err != nil || value[1] != 0x1f {
				t.Errorf("mxcsr = %x, %v", value, err)
			}
			if libs, _ := c.Libraries(); !slices.ContainsFunc(libs, func(l target.Library) bool { return strings.Contains(l.Path, "libc") }) {
				t.Errorf("no libc in %v", libs)
			}
			changed := symbol(t, exe, "changed").Value
			for addr, want := range map[uint64]uint64{changed: 77, symbol(t, exe, "constant").Value + 5000: 'c'} {
				if got, err := load(c, addr); got != want {
					t.Errorf("at %#x: %d, %v; want %d", addr, got, err, want)
				}
			}
			if err := c.WriteMemory([]byte{1}, changed); !errors.Is(err, target.ErrUnsupported) {
				t.Errorf("a write gives %v", err)
			}
			if w := open(t, path, build(t, d.compiler, "78")).Info().Warnings; len(w) != 1 || !strings.Contains(w[0], "another build") {
				t.Errorf("another build gives %q", w)
			}

			// However it is cut, the core gives the right value or none.
			stat, _ := os.Stat(path)
			for size, opened := stat.Size()/2, 0; size > 0; size = size * 3 / 4 {
				os.Truncate(path, size)
				cut, err := Open(path, exe, "")
				if err != nil && opened > 0 {
					continue
				} else if err != nil {
					t.Fatal(err)
				}
				got, err := load(cut, changed)
				if opened++; err == nil && got != 77 || err != nil && opened == 1 {
					t.Errorf("cut to %d bytes: %d, %v", size, got, err)
				}
				if w := cut.Info().Warnings; len(w) == 0 || !strings.Contains(w[0], "cut off") {
					t.Errorf("cut to %d bytes: warnings %q", size, w)
				}
				cut.Close()
			}
		})
	}
}

func TestARM64Core(t *testing.T) {
	exe := build(t, "aarch64-linux-gnu-gcc -static", "77")
	c := open(t, dump(t, exe, `ulimit -c 100000; qemu-aarch64 "$0"; rm -f core core.*`), exe)
	stop, main := c.FirstStop(), symbol(t, exe, "main")
	if got, err := load(c, symbol(t, exe, "changed").Value); c.Info().CPU != target.ARM64 || stop.PC-main.Value >= main.Size || got != 77 {
		t.Errorf("%+v in %+v; changed = %d, %v", stop, c.Info(), got, err)
	}
}

// Offsets in the result of tinyCore.
const (
	tinySegmentCount = 56
	tinyDumpedSize   = 64 + 56 + 32
	tinyFileCount    = 176 + 12
	tinyLastNoteSize = 176 + 60 + 44 + 348 + 4
)

// tinyCore has a segment, a mapped file, an auxiliary vector and two threads.
func tinyCore() (data []byte) {
	header := elf.Header64{Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_X86_64), Phoff: 64, Phnum: 2}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01")
	for _, part := range []any{header, []elf.Prog64{{Type: uint32(elf.PT_NOTE), Off: 176, Filesz: 800}, {Type: uint32(elf.PT_LOAD), Filesz: 900, Memsz: 4096}},
		[]uint32{0, 48, noteFiles}, []uint64{1, 1, 0, 4096, 0, 'x'}, []uint32{0, 32, noteAuxv}, []uint64{target.AtPhdr, 64, target.AtPhnum, 2},
		[]uint32{0, 336, noteStatus}, make([]byte, 336), []uint32{0, 336, noteStatus}, bytes.Repeat([]byte{1}, 336)} {
		data, _ = binary.Append(data, binary.LittleEndian, part)
	}
	return data
}

func TestDamageIsNamed(t *testing.T) {
	for at, want := range map[int]string{
		tinySegmentCount: "cut off within its headers", tinyDumpedSize: "impossible size",
		tinyFileCount: "list of mapped files is malformed", tinyLastNoteSize: "one of its notes is malformed",
	} {
		data := tinyCore()
		copy(data[at:], "\xfe\xff")
		c, err := Open(testenv.WriteFile(t, "core", string(data)), "", "")
		if err == nil {
			err = fmt.Errorf("the warnings %q", c.Info().Warnings)
			c.Close()
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	dir := t.TempDir()
	testenv.Run(t, dir, "mkfifo", "fifo")
	if _, err := Open(filepath.Join(dir, "fifo"), "", ""); err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("a FIFO gives %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(tinyCore())
	path := filepath.Join(f.TempDir(), "core")
	f.Fuzz(func(t *testing.T, data []byte) {
		os.WriteFile(path, data, 0o600)
		c, err := Open(path, "", filepath.Dir(path))
		if err != nil {
			return
		}
		defer c.Close()
		c.Libraries()
		load(c, 4092)
		for i, r := range c.Registers().All {
			if value, err := c.ReadRegister(c.FirstStop().Thread, i); err == nil && len(value) != r.Size {
				t.Errorf("%s has %d bytes", r.Name, len(value))
			}
		}
	})
}
