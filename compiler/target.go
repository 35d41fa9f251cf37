package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/compiler/internal/a64"
	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/isel"
	"github.com/dbg/dbg/compiler/internal/rv64"
	"github.com/dbg/dbg/compiler/internal/x86"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// A Target is a CPU and the optional instructions that code for it may use.
type Target struct {
	CPU *arch.CPU
	// Features adds to and takes from the CPU's baseline, in order, as in
	// "+avx2" and "-bmi2". Adding a feature adds those that it builds on, and
	// removing one removes those that build on it.
	Features []string
}

// Check reports an entry of the list that is malformed or names no feature of the CPU.
func (t Target) Check() error {
	_, err := t.machine()
	return err
}

// A machine is a back end.
type machine interface {
	isel.Machine
	emit.Machine
	// Native and CopyType are as in lower.Target.
	Native(*ir.Value) bool
	CopyType() ir.Type
	// VectorBytes is the size of the widest vector, or 0 if there are none.
	VectorBytes() int
	// Vectorizes reports whether op can make vectors of type t out of those of type from.
	Vectorizes(op ir.Op, t, from ir.Type) bool
}

type feature struct{ name, buildsOn string }

// The features of each CPU, including some that the back end makes no use of.
// Each comes after the one that it builds on.
var (
	x86Features = []feature{
		{"sse2", ""}, {"sse3", "sse2"}, {"ssse3", "sse3"}, {"sse4.1", "ssse3"}, {"sse4.2", "sse4.1"},
		{"avx", "sse4.2"}, {"avx2", "avx"}, {"avx512f", "avx2"}, {"fma", "avx"}, {"f16c", "avx"},
		{"popcnt", ""}, {"lzcnt", ""}, {"bmi", ""}, {"bmi2", ""}, {"xsave", ""},
	}
	a64Features  = []feature{{"neon", ""}, {"lse", ""}, {"sve", "neon"}}
	rv64Features = []feature{{"m", ""}, {"a", ""}, {"f", ""}, {"d", "f"}, {"c", ""}, {"v", "d"}}
)

func (t Target) machine() (machine, error) {
	switch t.CPU {
	case arch.X86_64:
		has, err := t.resolve(x86Features)
		return &x86.Machine{
			SSE41: has("sse4.1"), SSE42: has("sse4.2"), AVX: has("avx"), AVX2: has("avx2"),
			Popcnt: has("popcnt"), Lzcnt: has("lzcnt"), BMI1: has("bmi"), BMI2: has("bmi2"),
		}, err
	case arch.AArch64:
		has, err := t.resolve(a64Features)
		return &a64.Machine{NEON: has("neon")}, err
	case arch.RISCV64:
		_, err := t.resolve(rv64Features)
		return &rv64.Machine{}, err
	}
	return nil, fmt.Errorf("cannot compile for %v", t.CPU)
}

// resolve applies the list to the baseline, and returns a test for each known feature.
func (t Target) resolve(known []feature) (has func(name string) bool, err error) {
	index := func(name string) int { return slices.IndexFunc(known, func(f feature) bool { return f.name == name }) }
	var set uint64
	has = func(name string) bool { return set>>index(name)&1 != 0 }
	for _, entry := range t.Features {
		if !strings.HasPrefix(entry, "+") && !strings.HasPrefix(entry, "-") {
			return has, fmt.Errorf("feature '%s' needs a sign: write +%[1]s or -%[1]s", entry)
		}
		i := index(entry[1:])
		switch {
		case i < 0:
			var names []string
			for _, f := range known {
				names = append(names, f.name)
			}
			return has, fmt.Errorf("unknown feature '%s' for %v; there are %s", entry[1:], t.CPU, strings.Join(names, ", "))
		case entry[0] == '+':
			for ; i >= 0; i = index(known[i].buildsOn) {
				set |= 1 << i
			}
		default:
			set &^= 1 << i
			for j, f := range known {
				if f.buildsOn != "" && !has(f.buildsOn) {
					set &^= 1 << j
				}
			}
		}
	}
	return has, nil
}
