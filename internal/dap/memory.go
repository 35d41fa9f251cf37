package dap

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

const maxRead, maxInstructions = 16 << 20, 1 << 16

func reference(addr uint64) string { return fmt.Sprintf("%#x", addr) }

func parseReference(text string, offset int) (uint64, error) {
	addr, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		return 0, fmt.Errorf("'%s' is not an address", text)
	}
	return addr + uint64(offset), nil
}

func (s *server) readMemory(_ context.Context, args dap.ReadMemoryArguments) (any, error) {
	addr, err := parseReference(args.MemoryReference, args.Offset)
	if err != nil {
		return nil, err
	}
	data := make([]byte, min(max(args.Count, 0), maxRead))
	n, _ := s.Memory().ReadMemory(data, addr) // The protocol has a count for what is unreadable.
	return dap.ReadMemoryResponseBody{
		Address: reference(addr), Data: base64.StdEncoding.EncodeToString(data[:n]), UnreadableBytes: len(data) - n,
	}, nil
}

func (s *server) writeMemory(_ context.Context, args dap.WriteMemoryArguments) (any, error) {
	addr, err := parseReference(args.MemoryReference, args.Offset)
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(args.Data)
	if err == nil {
		err = s.Memory().WriteMemory(data, addr)
	}
	return dap.WriteMemoryResponseBody{BytesWritten: len(data)}, err
}

// disassemble returns exactly the number of instructions asked for, with fillers where there is no code.
func (s *server) disassemble(_ context.Context, args dap.DisassembleArguments) (any, error) {
	addr, err := parseReference(args.MemoryReference, args.Offset)
	first, end := args.InstructionOffset, args.InstructionOffset+args.InstructionCount
	switch {
	case err != nil:
		return nil, err
	case s.CPU() == nil:
		return nil, session.ErrNoProgram
	case first < -maxInstructions || first > maxInstructions || args.InstructionCount < 0 || end < first || end > maxInstructions:
		return nil, fmt.Errorf("the limit is %d instructions either way", maxInstructions)
	}
	before := s.InstructionsBefore(addr, -first)
	after, _ := s.Disassemble(program.Range{Low: addr}, max(end, 0))
	all := slices.Concat(before, after)
	low, high := addr, addr
	if len(all) > 0 {
		low, high = all[0].Address, all[len(all)-1].Address+uint64(len(all[len(all)-1].Bytes))
	}
	rows := []dap.DisassembledInstruction{}
	for i := first + len(before); i < end+len(before); i++ {
		switch {
		case i < 0:
			rows = append(rows, dap.DisassembledInstruction{Address: reference(low + uint64(i)), Instruction: "??"})
		case i >= len(all):
			rows = append(rows, dap.DisassembledInstruction{Address: reference(high + uint64(i-len(all))), Instruction: "??"})
		default:
			rows = append(rows, s.describeInstruction(all[i]))
		}
	}
	return dap.DisassembleResponseBody{Instructions: rows}, nil
}

func (s *server) describeInstruction(in session.Instruction) dap.DisassembledInstruction {
	row := dap.DisassembledInstruction{
		Address: reference(in.Address), InstructionBytes: fmt.Sprintf("% x", in.Bytes),
		Instruction: strings.TrimSpace(in.Mnemonic + " " + in.Operands),
	}
	if symbol, ok := s.Program().SymbolAt(in.Address); ok && symbol.Address == in.Address {
		row.Symbol = textio.OneLine(program.Demangle(symbol.Name, false))
	}
	if symbol, ok := s.Program().SymbolAt(in.Target); ok && symbol.Address == in.Target {
		row.Instruction += " ; " + textio.OneLine(program.Demangle(symbol.Name, false))
	}
	if line, ok := s.Program().LineAt(in.Address); ok && line.Line != 0 {
		row.Location, row.Line = s.source(line.File, s.Program().ModuleAt(in.Address)), s.clientLine(line.Line)
	}
	return row
}
