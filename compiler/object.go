package compiler

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/dbg/dbg/compiler/internal/emit"
	"github.com/dbg/dbg/compiler/internal/helpers"
	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/ir"
)

// CodeAlign is the alignment that Object.Code needs.
const CodeAlign = emit.Align

// These describe the code of an Object, by offsets into it.
type (
	// A Func is a function or a veneer, with its unwind rules and lines.
	Func = emit.Func
	// A Failure is an error exit: an instruction that raises SIGILL.
	Failure = emit.Failure
)

// An Object is compiled code and data, which may be loaded any distance apart.
type Object struct {
	// Code is to be readable and executable; it includes constants.
	Code []byte
	// Data is to be writable, and aligned to DataAlign.
	Data      []byte
	DataAlign int
	// Imports are the symbols whose Addr must be set before Link.
	Imports  []*ir.Symbol
	Funcs    []Func
	Failures []Failure
	// EHFrame is the offset in Code to give the program's __register_frame, so
	// that C++ exceptions unwind through the functions. It is 0 if there is none.
	EHFrame int

	machine    machine
	section    *emit.Section
	veneers    []int // for each of the section's calls to an import
	variables  []variable
	dataRelocs []ir.Reloc
}

type variable struct {
	sym    *ir.Symbol
	offset int64
}

// maxDataSize bounds the static data of a module, which is held in memory.
const maxDataSize = 1 << 30

func newObject(m *ir.Module, section *emit.Section, mach machine, options Options) (*Object, error) {
	o := &Object{DataAlign: 1, Failures: section.Failures, machine: mach, section: section}
	veneers := make(map[*ir.Symbol]int)
	o.veneers = make([]int, len(section.Calls))
	for i, call := range section.Calls {
		if !isDefined(call.Sym) || call.Sym.Func == nil {
			if veneers[call.Sym] == 0 {
				veneers[call.Sym] = section.AddVeneer(mach, call.Sym)
			}
			o.veneers[i] = veneers[call.Sym]
		}
	}
	if cpu := mach.Registers().CPU; section.Catches() {
		o.EHFrame = section.AddEHFrame(cpu, m.Declare("__gxx_personality_v0"))
	} else if options.Exceptions {
		o.EHFrame = section.AddEHFrame(cpu, nil)
	}
	o.Code, o.Funcs = section.Code, section.Funcs
	if err := o.layOutData(m); err != nil {
		return nil, err
	}
	imported := make(map[*ir.Symbol]bool)
	for _, relocs := range [...][]ir.Reloc{section.Relocs, o.dataRelocs} {
		for _, r := range relocs {
			if !isDefined(r.Sym) && !imported[r.Sym] {
				imported[r.Sym], o.Imports = true, append(o.Imports, r.Sym)
			}
		}
	}
	return o, nil
}

func (o *Object) layOutData(m *ir.Module) error {
	size := int64(0)
	for _, sym := range m.Symbols {
		if d := sym.Data; d != nil && isDefined(sym) {
			align := max(d.Align, 1)
			o.DataAlign, size = max(o.DataAlign, align), size+-size&int64(align-1)
			o.variables = append(o.variables, variable{sym, size})
			if size += max(d.Size, 1); d.Size > maxDataSize || size > maxDataSize {
				return fmt.Errorf("cannot compile %s: static data is limited to %d MiB", sym.Name, maxDataSize>>20)
			}
		}
	}
	o.Data = make([]byte, size)
	for _, v := range o.variables {
		copy(o.Data[v.offset:], v.sym.Data.Bytes)
		for _, r := range v.sym.Data.Relocs {
			r.Offset += v.offset
			o.dataRelocs = append(o.dataRelocs, r)
		}
	}
	return nil
}

// Link patches Code and Data to run at the given addresses, and sets the Addr of
// every symbol that the module defines. It may be called again, with others.
func (o *Object) Link(code, data uint64) error {
	for _, sym := range o.Imports {
		if sym.Addr == 0 {
			return fmt.Errorf("undefined symbol '%s'", sym.Name)
		}
	}
	for _, f := range o.Funcs {
		f.Sym.Addr = code + uint64(f.Offset)
	}
	for _, v := range o.variables {
		v.sym.Addr = data + uint64(v.offset)
	}
	relocate(o.Code, o.section.Relocs)
	relocate(o.Data, o.dataRelocs)
	for i, call := range o.section.Calls {
		site := o.Code[call.Offset:]
		if !o.machine.PatchCall(site, int64(call.Sym.Addr-code)-int64(call.Offset)) &&
			(o.veneers[i] == 0 || !o.machine.PatchCall(site, int64(o.veneers[i]-call.Offset))) {
			return fmt.Errorf("the code is too large for a call to reach '%s'", call.Sym.Name)
		}
	}
	return nil
}

func relocate(image []byte, relocs []ir.Reloc) {
	for _, r := range relocs {
		binary.LittleEndian.PutUint64(image[r.Offset:], r.Sym.Addr+uint64(r.Addend))
	}
}

// Listing disassembles the module's own functions, as if the code were at address zero.
func (o *Object) Listing() string {
	notes := make(map[int]string)
	for _, call := range o.section.Calls {
		notes[call.Offset] = call.Sym.Name
	}
	for _, r := range o.section.Relocs {
		notes[int(r.Offset)] = r.Sym.Name
	}
	for _, f := range o.Failures {
		notes[f.Offset] = f.Message
	}
	var b strings.Builder
	for _, f := range o.Funcs {
		if isVeneer := f.Sym.Func == nil; isVeneer || strings.HasPrefix(f.Sym.Name, helpers.Prefix) {
			continue
		}
		fmt.Fprintf(&b, "%s:\n", f.Sym.Name)
		for at := f.Offset; at < f.Offset+f.Size; {
			line := asm.Disassemble(o.machine.Registers().CPU, o.Code[at:], uint64(at))
			text := fmt.Sprintf("  %#6x: %-7s %s", at, line.Mnemonic, line.Operands)
			note := ""
			if line.HasRef {
				note = notes[int(line.Ref)]
			}
			for end := at + line.Len; at < end; at++ {
				note += notes[at]
			}
			if note != "" {
				text = fmt.Sprintf("%-48s ; %s", text, note)
			}
			b.WriteString(strings.TrimRight(text, " ") + "\n")
		}
	}
	return b.String()
}
