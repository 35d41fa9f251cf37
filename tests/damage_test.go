package tests

import (
	"bytes"
	"context"
	"debug/elf"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dbg/dbg/internal/testenv"
)

var (
	mutants     = flag.Int("mutants", 12, "how many damaged files TestDamage makes of each kind")
	firstMutant = flag.Uint64("first-mutant", 0, "the seed of the first of those")
)

// inspection is what is asked of a program that has stopped at its crash, or of its core.
const inspection = `thread backtrace all
frame variable -P 2
target variable
p ship
p ship.cargo[1] + tolls["ferry"] + BERTHS(crew) + port::Ship::launched
type lookup port::Ship
image lookup -v -a $pc
image lookup -r -s dock
source list
disassemble
register read
memory region $sp
image list
up
frame variable -T -L
b weigh
b harbor.cpp:33
breakpoint set -r ^port::
p misspelt
`

const stepping = "b dock\nrun\nnext\nstep\nfinish\np ship.draft()\nbreakpoint delete 1\ncontinue\n"

// TestDamage runs whole sessions on files with seeded damage. Each must end soon, in little memory,
// with no internal error and no control character, and must still answer its last command.
func TestDamage(t *testing.T) {
	source, err := filepath.Abs("testdata/damage/harbor.cpp")
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		name, compiler, then string
		victims              []string
	}{
		{"gcc", "g++ -g3", "cp harbor twin && dwz -m common harbor twin", []string{"harbor", "common", "core"}},
		{"clang", "clang++-19 -g -fdebug-macro -gpubnames -O1", "true", []string{"harbor"}},
		{"split", "g++ -gdwarf-4 -gsplit-dwarf -fdebug-types-section -O2 -gz", "llvm-dwp-19 harbor.dwo -o harbor.dwp", []string{"harbor", "harbor.dwp"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			testenv.Run(t, dir, "sh", "-c", tc.compiler+` -std=c++17 -pthread "$0" -o harbor && `+tc.then, source)
			testenv.Run(t, dir, "sh", "-c", "ulimit -c unlimited; ulimit -s 256; ./harbor; mv core* dumped && mv dumped core")
			if out := survive(t, dir, "sound", inspection, "--core", "core"); strings.Contains(out, "damaged") || !strings.Contains(out, `"barge"`) {
				t.Fatalf("the sound files give:\n%s", out)
			}
			for _, victim := range tc.victims {
				damageEach(t, dir, victim)
			}
		})
	}
}

func damageEach(t *testing.T, dir, victim string) {
	path := filepath.Join(dir, victim)
	sound, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(data []byte) {
		if err := os.WriteFile(path, data, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	defer replace(sound)
	regions := regionsOf(t, sound)
	for n := range uint64(*mutants) {
		seed := *firstMutant + n
		random := rand.New(rand.NewPCG(seed, uint64(len(victim))))
		r := regions[random.IntN(len(regions))]
		replace(mutate(random, sound, r))
		what := fmt.Sprintf("mutant %d of %s, in %s", seed, victim, r.name)
		if victim == "core" || seed%2 == 0 {
			survive(t, dir, what, inspection, "--core", "core")
		} else {
			survive(t, dir, what, stepping+inspection)
		}
	}
}

type region struct {
	name         string
	offset, size uint64
}

// regionsOf lists the parts of an ELF file that a debugger reads, with repeats for the richest.
func regionsOf(t *testing.T, image []byte) []region {
	f, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		t.Fatal(err)
	}
	regions := []region{{"the headers", 0, 64 + 56*uint64(len(f.Progs))}}
	if f.Type == elf.ET_CORE {
		for _, p := range f.Progs {
			if p.Type == elf.PT_NOTE {
				regions = append(regions, region{"the notes", p.Off, p.Filesz}, region{"the first notes", p.Off, 2048}, regions[0])
			} else if p.Flags&elf.PF_W != 0 && p.Filesz > 0 {
				// Stacks grow down from the end, and data starts at the front.
				size := min(p.Filesz, 8192)
				regions = append(regions, region{"memory", p.Off, size}, region{"memory", p.Off + p.Filesz - size, size})
			}
		}
		return regions
	}
	table := 64 * uint64(len(f.Sections))
	regions = append(regions, region{"the section headers", uint64(len(image)) - table, table})
	read := regexp.MustCompile(`debug|sym|str|eh_frame|except|note`)
	for _, s := range f.Sections {
		if r := (region{s.Name, s.Offset, s.FileSize}); strings.HasPrefix(s.Name, ".debug_info") && s.FileSize > 1000 {
			regions = append(regions, r, r, r, r, r, r)
		} else if read.MatchString(s.Name) && s.FileSize > 0 && len(regions) < 60 {
			regions = append(regions, r)
		}
	}
	return regions
}

// mutate cuts a copy off within a region, fills a run of the region, or changes scattered bytes of it.
func mutate(random *rand.Rand, sound []byte, r region) []byte {
	data := bytes.Clone(sound)
	part := data[r.offset:][:r.size]
	start := random.IntN(len(part))
	switch random.IntN(10) {
	case 0:
		return data[:int(r.offset)+start]
	case 1, 2:
		fill := []byte{0, 1, 0x1b, 0x80, 0xff}[random.IntN(5)]
		copy(part[start:], bytes.Repeat([]byte{fill}, 1<<random.IntN(16)))
	default:
		for range 1 << random.IntN(9) {
			at := random.IntN(len(part))
			part[at] = []byte{0, 0xff, part[at] + 1, part[at] ^ 1<<random.IntN(8), byte(random.Uint32())}[random.IntN(5)]
		}
	}
	return data
}

var ourFault = regexp.MustCompile(`internal error|runtime error|fatal error|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{80}-\x{9f}]`)

// survive runs commands on the program in dir, and returns their output.
func survive(t *testing.T, dir, what, commands string, args ...string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "commands"), []byte(commands+"version\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, dbgPath(t), append([]string{"-x", "-b", "-o", "command source -e false -c false commands", "harbor"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "DEBUGINFOD_URLS=")
	raw, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	out, state := string(raw), cmd.ProcessState
	refused := !strings.Contains(out, prompt+"thread backtrace") && state.ExitCode() == 1 && strings.Contains(out, "error: ")
	const maxKilobytes, maxTime = 2 << 20, 20 * time.Second
	switch at := ourFault.FindStringIndex(out); {
	case at != nil:
		t.Errorf("%s: %q", what, out[max(at[0]-200, 0):min(at[0]+2000, len(out))])
	case !refused && !strings.Contains(out, prompt+"version\ndbg "):
		t.Errorf("%s: dbg ended with %v, after:\n%s", what, err, tail(out))
	case state.SysUsage().(*syscall.Rusage).Maxrss > maxKilobytes || state.UserTime()+state.SystemTime() > maxTime:
		t.Errorf("%s: dbg used %+v", what, state.SysUsage())
	}
	return out
}
