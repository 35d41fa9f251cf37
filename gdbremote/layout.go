package gdbremote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// A layout maps the registers that callers see onto the stub's own.
type layout struct {
	set      *target.RegisterSet
	views    []view         // by index in set
	raw      []stubRegister // in order of number, each with an offset
	byNumber map[int]int    // index in raw
	size     int            // of a buffer that holds them all
	guessed  bool           // the stub described none
}

// A view is a register, or part of one of the stub's: a v register of an SVE z register, say.
type view struct{ raw, offset, size int }

// describe learns the CPU and its registers. The program's CPU is given if it is known.
func (c *client) describe(program target.CPU) error {
	var d description
	err := d.parse("target.xml", func(name string) ([]byte, error) { return c.transfer("features", name) })
	if absent := len(d.files) == 1 && (refused(err) || errors.Is(err, target.ErrUnsupported)); err != nil && !absent {
		return fmt.Errorf("cannot read the target description: %w", err)
	}
	cpu, err := d.cpu()
	if err != nil {
		return err
	}
	if cpu == "" {
		cpu = program
	}
	switch {
	case cpu == "":
		return errors.New("the stub does not say what CPU it has: load the program first")
	case program != "" && cpu != program:
		return fmt.Errorf("the program is for %s, but the target's CPU is %s", program, cpu)
	}
	c.info.CPU = cpu
	c.layout, err = newLayout(cpu, d.registers)
	return err
}

func newLayout(cpu target.CPU, raw []stubRegister) (*layout, error) {
	defaults := regset.Default(cpu)
	l := &layout{byNumber: make(map[int]int, len(raw)), guessed: len(raw) == 0}
	if l.guessed {
		for i, r := range defaults {
			if r.Block != regset.TLS {
				raw = append(raw, stubRegister{name: r.Name, number: i, size: r.Size, offset: -1})
			}
		}
	}
	slices.SortStableFunc(raw, func(a, b stubRegister) int { return cmp.Compare(a.number, b.number) })
	known := regset.Set(cpu, defaults)
	var all []target.Register
	taken := map[string]bool{}
	add := func(name string, group target.Group, v view) {
		if i, ok := known.Index(name); ok {
			name, group = known.All[i].Name, known.All[i].Group
		}
		if !taken[name] {
			taken[name] = true
			all, l.views = append(all, target.Register{Name: name, Size: v.size, Group: group}), append(l.views, v)
		}
	}
	for i := range raw {
		r := &raw[i]
		if j, ok := known.Index(r.name); ok {
			if r.group = known.All[j].Group; r.group == target.General && known.All[j].Size == 8 && r.size != 8 {
				return nil, fmt.Errorf("the target description gives register %q %d bytes, not 8", r.name, r.size)
			}
		}
		// Only offsets of general registers are believed: lldb-server's others overlap.
		if r.offset < 0 || r.group != target.General {
			r.offset = l.size
		}
		l.byNumber[r.number], l.size = i, max(l.size, r.offset+r.size)
		switch family, n := splitNumber(r.name); {
		case cpu == target.AMD64 && family == "ymm" && r.size == 32:
			add(r.name+"h", target.Vector, view{i, 16, 16})
		case cpu == target.ARM64 && family == "z" && r.size >= 16:
			add("v"+n, target.Vector, view{i, 0, 16})
			add(r.name, target.System, view{i, 0, r.size})
		case cpu == target.ARM64 && r.name == "TPIDR_EL0":
			add("tpidr", target.System, view{i, 0, r.size})
		case cpu == target.RISCV64 && (r.name == "fflags" || r.name == "frm"):
			add(r.name, target.Float, view{i, 0, r.size})
		default:
			add(r.name, r.group, view{i, 0, r.size})
		}
	}
	l.raw, l.set = raw, target.NewRegisterSet(cpu, all)
	switch {
	case l.size > maxRegisterFile:
		return nil, errors.New("the target description's registers are too large")
	case l.set.PC < 0 || l.set.SP < 0 || all[l.set.PC].Size != 8:
		return nil, fmt.Errorf("the target description lacks the 64-bit program counter or stack pointer of %s", cpu)
	}
	return l, nil
}

// splitNumber splits a name such as ymm3 into ymm and 3. Other names give "".
func splitNumber(name string) (family, number string) {
	family = strings.TrimRight(name, "0123456789")
	if _, err := strconv.Atoi(name[len(family):]); err != nil {
		return "", ""
	}
	return family, name[len(family):]
}
