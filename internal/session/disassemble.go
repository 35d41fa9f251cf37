package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
)

// An Instruction is one disassembled instruction.
type Instruction struct {
	asm.Line
	Address uint64
	Bytes   []byte
}

// maxInstructions bounds one request.
const maxInstructions = 1 << 18

// Disassemble decodes the instructions that start in a range, or the first count of them if
// that is not 0. With r.High 0, the range has no end. If memory ends first, it returns those before.
func (s *Session) Disassemble(r program.Range, count int) ([]Instruction, error) {
	cpu := s.CPU()
	if cpu == nil {
		return nil, ErrNoProgram
	}
	tooMany := fmt.Errorf("at most %d instructions can be disassembled at once", maxInstructions)
	if count > maxInstructions {
		return nil, tooMany
	}
	size := uint64(count * cpu.MaxInstrLen)
	if r.High != 0 {
		if count == 0 {
			count = maxInstructions + 1
		}
		size = min(r.High-r.Low, uint64(count*cpu.MaxInstrLen))
	}
	code := make([]byte, size+uint64(cpu.MaxInstrLen))
	n, err := s.Memory().ReadMemory(code, r.Low)
	if n == 0 {
		return nil, err
	}
	spell := asm.Disassemble
	if s.settings.DisassemblyFlavor == "intel" {
		spell = asm.DisassembleIntel
	}
	var list []Instruction
	for at := 0; at < n && uint64(at) < size && len(list) < count; {
		addr := r.Low + uint64(at)
		line := spell(cpu, code[at:n], addr)
		end := min(at+max(line.Len, 1), n)
		list, at = append(list, Instruction{line, addr, code[at:end]}), end
	}
	if len(list) > maxInstructions {
		return nil, tooMany
	}
	return list, nil
}

// InstructionsBefore decodes at least count instructions up to addr, or as many as it can. It goes back
// function by function, as only their starts are sure to be instructions.
func (s *Session) InstructionsBefore(addr uint64, count int) (list []Instruction) {
	const maxPadding = 64
	for len(list) < count {
		start := addr
		for back := uint64(1); back <= maxPadding && start == addr; back++ {
			if code, err := s.FunctionAt(addr - back); err == nil && code.Ranges[0].Low < addr {
				start = code.Ranges[0].Low
			}
		}
		more, _ := s.Disassemble(program.Range{Low: start, High: addr}, 0)
		if len(more) == 0 {
			break
		}
		list, addr = append(more, list...), start
	}
	return list
}

// FunctionCode is where one function's code lies. The range with its entry comes first.
type FunctionCode struct {
	Module *program.Module
	Name   string
	Ranges []program.Range
}

// FunctionAt finds the function around an address, by debug information, symbols or unwind tables.
func (s *Session) FunctionAt(addr uint64) (FunctionCode, error) {
	code := FunctionCode{Module: s.program.ModuleAt(addr)}
	symbol, named := s.program.SymbolAt(addr)
	if named {
		code.Name = program.Demangle(symbol.Name, false)
	}
	if f := s.program.FunctionAt(addr); f != nil && len(f.Ranges()) > 0 {
		code.Name, code.Ranges = f.QualifiedName, slices.Clone(f.Ranges())
		entry, _ := f.Entry()
		if i := slices.IndexFunc(code.Ranges, func(r program.Range) bool { return r.Low == entry }); i > 0 {
			code.Ranges[0], code.Ranges[i] = code.Ranges[i], code.Ranges[0]
		}
	} else if named && symbol.Size != 0 {
		code.Ranges = []program.Range{{Low: symbol.Address, High: symbol.Address + symbol.Size}}
	} else if r, ok := s.program.UnwindExtent(addr); ok {
		code.Ranges = []program.Range{r}
	} else {
		return code, fmt.Errorf("no function is known at %#x; give a start address and a count", addr)
	}
	return code, nil
}

// FunctionsNamed finds the functions of a name that have code of their own, compiled ones too.
func (s *Session) FunctionsNamed(ctx context.Context, name string) ([]FunctionCode, error) {
	if s.program.Main() == nil {
		return nil, ErrNoProgram
	}
	var list []FunctionCode
	inlined := false
	for _, m := range s.program.Modules() {
		sites, err := m.FunctionSites(ctx, name, false)
		if err != nil {
			return nil, err
		}
		for _, site := range sites {
			if inlined = inlined || site.Inlined; site.Inlined {
				continue
			}
			if code, err := s.FunctionAt(site.Address); err == nil {
				list = append(list, code)
			}
		}
	}
	switch {
	case list != nil:
		return list, nil
	case inlined:
		return nil, fmt.Errorf("'%s' has no code of its own: every call to it was inlined", name)
	}
	return nil, s.NoFunction(ctx, name)
}

// NoFunction is the error for a name that no function has.
func (s *Session) NoFunction(ctx context.Context, name string) error {
	if near := s.program.Suggest(ctx, s.scope(), name, program.WantFunction); near != "" && near != name {
		return fmt.Errorf("no function is named '%s'; did you mean '%s'?", name, near)
	}
	return fmt.Errorf("no function is named '%s'", name)
}
