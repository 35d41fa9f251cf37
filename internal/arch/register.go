package arch

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Reg is a register's DWARF number.
type Reg int

// NoReg stands for a register that DWARF does not number.
const NoReg Reg = -1

// A Class tells how a register's bytes are read.
type Class uint8

const (
	Integer Class = iota
	Float
	Vector
)

// A Register is a machine register, or a named part of one.
type Register struct {
	Name string
	// DWARF is its number; a part has the number of its Parent.
	DWARF Reg
	Size  int // bytes
	Class Class
	// Parent is set for a part, which lies Offset bytes into it.
	Parent *Register
	Offset int
}

// Registers lists the CPU's whole registers, the general ones first.
func (c *CPU) Registers() []*Register { return c.registers().whole }

// Register finds a register or a part of one by any of its names, including
// the generic pc, sp, fp, ra, flags and arg1, arg2…. It returns nil if there is none.
func (c *CPU) Register(name string) *Register {
	name = strings.ToLower(name)
	if r := c.registers().byName[name]; r != nil {
		return r
	}
	if digits, ok := strings.CutPrefix(name, "arg"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= len(c.Args) {
			return c.ByDWARF(c.Args[n-1])
		}
	}
	return nil
}

// ByDWARF returns the whole register with a DWARF number, or nil.
func (c *CPU) ByDWARF(n Reg) *Register {
	if table := c.registers().byDWARF; n >= 0 && int(n) < len(table) {
		return table[n]
	}
	return nil
}

// IsCalleeSaved reports whether a call preserves a register.
func (c *CPU) IsCalleeSaved(n Reg) bool { return slices.Contains(c.CalleeSaved, n) }

// A registerFile indexes the registers of one CPU.
type registerFile struct {
	whole   []*Register
	byName  map[string]*Register
	byDWARF []*Register
}

// lazyRegisters defers building a table to its first use, as start-up time counts.
func lazyRegisters(fill func(*registerFile)) func() *registerFile {
	return sync.OnceValue(func() *registerFile {
		f := &registerFile{byName: map[string]*Register{}}
		fill(f)
		return f
	})
}

func (f *registerFile) add(name string, n Reg, size int, class Class, aliases ...string) *Register {
	r := &Register{Name: name, DWARF: n, Size: size, Class: class}
	f.whole = append(f.whole, r)
	f.byName[name] = r
	for _, alias := range aliases {
		f.alias(name, alias)
	}
	if n != NoReg {
		for int(n) >= len(f.byDWARF) {
			f.byDWARF = append(f.byDWARF, nil)
		}
		f.byDWARF[n] = r
	}
	return r
}

func (f *registerFile) alias(name, alias string) { f.byName[alias] = f.byName[name] }

func (f *registerFile) part(parent *Register, name string, offset, size int, class Class) {
	f.byName[name] = &Register{Name: name, DWARF: parent.DWARF, Size: size, Class: class, Parent: parent, Offset: offset}
}

func numbered(prefix string, n int) string { return prefix + strconv.Itoa(n) }

// regRange lists the registers from first to last, both included.
func regRange(first, last Reg) []Reg {
	regs := make([]Reg, 0, last-first+1)
	for r := first; r <= last; r++ {
		regs = append(regs, r)
	}
	return regs
}
