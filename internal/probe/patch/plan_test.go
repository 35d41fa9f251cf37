package patch

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/testenv"
)

func open(t *testing.T, path string) (*program.Program, *Text) {
	t.Helper()
	prog := program.New(program.Options{})
	t.Cleanup(func() { prog.Close() })
	if _, err := prog.Add(path, 0); err != nil {
		t.Fatal(err)
	}
	return prog, NewText(arch.X86_64, prog, prog)
}

func nothingTaken(uint64) bool { return false }

// TestShareOfLines measures how many of the addresses in real line tables can be patched.
func TestShareOfLines(t *testing.T) {
	for _, path := range []string{"/usr/bin/python3.11d", "/lib/x86_64-linux-gnu/libc.so.6"} {
		prog, text := open(t, path)
		var sites, short, refused int
		reasons := map[string]int{}
		for _, section := range prog.Main().Sections() {
			if section.Flags&elf.SHF_EXECINSTR == 0 {
				continue
			}
			for addr, rows := section.Low, 0; addr < section.High; addr++ {
				line, ok := prog.LineAt(addr)
				if !ok {
					continue
				}
				if addr, rows = line.High-1, rows+1; rows%29 != 0 {
					continue
				}
				sites++
				plan, err := text.Plan(line.Low, nothingTaken)
				if err == nil {
					_, err = Build(arch.X86_64, plan, Needs{Functions: []uint64{1}}, line.Low+1<<28)
				}
				if err == nil && plan.Punned && prog.ModuleAt(plan.Island) != nil {
					err = ErrNoRoom
				}
				if err != nil {
					refused++
					reasons[err.Error()]++
				} else if plan.Island != 0 {
					short++
				}
			}
		}
		share := 100 * float64(sites-refused) / float64(sites)
		t.Logf("%s: %.1f%% of %d addresses, %d through islands; refused: %v", path, share, sites, short, reasons)
		if sites < 3000 || share < 95 {
			t.Errorf("%s: %.1f%% of %d addresses can be patched, want 95%% of 3,000 or more", path, share, sites)
		}
	}
}

// Each site is two bytes long, and falls through to a label that control can reach in a way of its own.
const entriesSource = `
.macro function name
  .globl \name
  .type \name, @function
\name: .cfi_startproc
.endm
.macro end
  .rept 12; inc %eax; .endr
  ret
  .cfi_endproc
.endm
.text
function main
site_branch: xor %eax, %eax
1: dec %edi
  jg 1b
end
function offsets
  lea table(%rip), %rdx
  movslq (%rdx,%rdi,4), %rax
  add %rdx, %rax
  jmp *%rax
2: inc %eax
site_table: inc %eax
3: inc %eax
end
function pointers
site_pointer: inc %eax
4: inc %eax
site_label: inc %eax
5: lea 5b(%rip), %rcx
site_return: call *%rax
  inc %eax
site_near: inc %eax
6: inc %eax
site_far: inc %eax
7: inc %eax
end
function near
  jmp 6b
  .skip 300, 0x90
  jmp 7b
end
.section .rodata
table: .long 2b - table, 3b - table
.data
  .balign 8
  .quad 4b
.section .note.GNU-stack
`

func TestPlansCoverNoEntry(t *testing.T) {
	for _, compiler := range []string{"gcc -pie", "gcc -no-pie"} {
		prog, text := open(t, testenv.Build(t, compiler, "entries.s", entriesSource))
		var sites []uint64
		for line := range strings.Lines(entriesSource) {
			if name, _, _ := strings.Cut(line, ":"); strings.HasPrefix(name, "site_") {
				sym, ok := prog.Symbol(name)
				if !ok {
					t.Fatalf("no symbol %s", name)
				}
				sites = append(sites, sym.Address)
			}
		}
		for _, site := range sites {
			plan, err := text.Plan(site, nothingTaken)
			if err != nil {
				t.Fatalf("%s: %#x: %v", compiler, site, err)
			}
			for _, r := range plan.Ranges() {
				for _, other := range sites {
					if entry := other + 2; r.Low < entry && entry < r.High {
						t.Errorf("%s: the plan for %#x covers %#x", compiler, site, entry)
					}
				}
			}
		}
	}
}
