package command

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/asm"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
)

// defaultInstructions is how many are shown from an address that has no end.
const defaultInstructions = 8

func disassembleCommand() *command {
	return &command{name: "disassemble", operands: "[/mrs] [FUNCTION|ADDRESS|START,END]", takesSuffix: true, run: disassemble, complete: completeFunction,
		summary: "Show machine code: by default, of the selected frame's function. Breakpoints and probes are hidden.",
		options: []option{
			textOption('n', "name", "FUNCTION", "Of the functions with this name."),
			textOption('a', "address", "ADDRESS", "Of the function that holds this address."),
			textOption('s', "start-address", "ADDRESS", "From this address."),
			textOption('e', "end-address", "ADDRESS", "Up to this address."),
			flag('f', "frame", "Of the selected frame's function."),
			flag('p', "pc", "From the selected frame's program counter."),
			flag('l', "line", "Of the selected frame's line."),
			countOption('c', "count", "Only this many instructions."),
			flag('b', "bytes", "Show each instruction's bytes."),
			flag('m', "mixed", "Show the source lines between the instructions."),
			choiceOption('F', "flavor", "The syntax on x86. Default: target.x86-disassembly-flavor.", "att", "intel", "default"),
			flag(0, "force", "Accepted for lldb's sake: no function is too long."),
		}}
}

type disassembly struct {
	Instructions []instruction `json:"instructions"`
	pc           address
	bytes        bool
}

type instruction struct {
	Address  address `json:"address"`
	Bytes    string  `json:"bytes"`
	Mnemonic string  `json:"mnemonic"`
	Operands string  `json:"operands,omitempty"`
	Comment  string  `json:"comment,omitempty"`
	place
	source string // the line that begins here, for --mixed
}

// disassemble decodes a range or, if that has no end, count instructions.
func (in *Interpreter) disassemble(r program.Range, count int) (*disassembly, error) {
	decoded, err := in.session.Disassemble(r, count)
	if len(decoded) == 0 {
		return nil, err
	}
	d, prog := &disassembly{}, in.session.Program()
	if f, err := in.session.Frame(); err == nil {
		d.pc = address(f.PC)
	}
	for _, inst := range decoded {
		here := outerPlace(prog, inst.Address)
		d.Instructions = append(d.Instructions, instruction{Address: address(inst.Address), Bytes: hex.EncodeToString(inst.Bytes),
			Mnemonic: inst.Mnemonic, Operands: inst.Operands, Comment: commentOn(prog, inst, here), place: here})
	}
	return d, nil
}

// outerPlace is placeOf, but names the function that holds the code rather than one inlined there.
func outerPlace(prog *program.Program, addr uint64) place {
	pl := placeOf(prog, addr)
	if pl.InlinedIn != "" {
		pl.Function, pl.InlinedIn = pl.InlinedIn, ""
	}
	return pl
}

// commentOn names the address that an instruction goes to or refers to.
func commentOn(prog *program.Program, inst session.Instruction, here place) string {
	addr := inst.Ref
	if goes := inst.Flow == asm.Jump || inst.Flow == asm.Branch || inst.Flow == asm.Call; goes && !inst.Indirect {
		addr = inst.Target
	} else if !inst.HasRef || inst.Mnemonic == "adrp" || inst.Mnemonic == "auipc" { // these give only a part of an address
		return ""
	}
	there := outerPlace(prog, addr)
	var p printer
	switch {
	case there.Function == "":
		return ""
	case there.Function == here.Function:
		p.printf("<%+d>", there.Offset)
	case there.Offset != 0:
		p.printf("%s + %d", there.Function, there.Offset)
	default:
		p.text(there.Function)
	}
	there.position.print(&p)
	return string(p.buf)
}

func disassemble(c *call) (result, error) {
	// gdb's modifiers are /m or /s for the source, and /r for the bytes.
	if len(c.Words) > 0 && strings.HasPrefix(c.Words[0], "/") {
		c.suffix, c.Words = c.suffix+c.Words[0][1:], c.Words[1:]
	}
	if strings.Trim(c.suffix, "mrs") != "" || len(c.Words) > 1 && !strings.HasSuffix(c.Words[0], ",") {
		return nil, c.command.usageError()
	}
	if c.Has("flavor") {
		restore, err := c.override("target.x86-disassembly-flavor", c.Text("flavor"))
		if err != nil {
			return nil, err
		}
		defer restore()
	}
	ranges, count, err := c.codeRanges()
	if err != nil {
		return nil, err
	}
	all := &disassembly{bytes: c.Has("bytes") || strings.Contains(c.suffix, "r")}
	for _, r := range ranges {
		d, err := c.in.disassemble(r, count)
		if err != nil {
			return nil, err
		}
		if d != nil {
			all.Instructions, all.pc = append(all.Instructions, d.Instructions...), d.pc
		}
	}
	if c.Has("mixed") || strings.ContainsAny(c.suffix, "ms") {
		c.addSource(all.Instructions)
	}
	return all, nil
}

func (c *call) addSource(instructions []instruction) {
	var last position
	for i := range instructions {
		inst := &instructions[i]
		if inst.Line == 0 || inst.Line == last.Line && inst.File == last.File {
			continue
		}
		last, inst.source = inst.position, fmt.Sprintf("** %-4d", inst.Line)
		if source, err := c.session.Source(inst.File, c.session.Program().ModuleAt(uint64(inst.Address))); err == nil && inst.Line <= source.Len() {
			inst.source += "\t" + source.Line(inst.Line)
		}
	}
}

// codeRanges returns what the options and the operand ask for. A count limits each range.
func (c *call) codeRanges() (ranges []program.Range, count int, err error) {
	by, err := c.atMostOne("name", "address", "start-address", "frame", "pc", "line")
	if err != nil {
		return nil, 0, err
	}
	count, operand, end := c.Int("count", 0), c.Text(by), c.Text("end-address")
	if len(c.Words) > 0 {
		by, operand = "address", strings.Join(c.Words, "")
		if first, last, isRange := strings.Cut(operand, ","); isRange && !strings.Contains(first, "(") && !strings.Contains(first, "<") {
			by, operand, end = "start-address", first, last
		} else if operand != "" && isNameByte(operand[0]) && !isDigits(operand[:1]) && !strings.ContainsAny(operand, "+-") {
			by = "name"
		}
	}
	if by == "name" {
		functions, err := c.session.FunctionsNamed(c.ctx, operand)
		for _, f := range functions {
			ranges = append(ranges, f.Ranges...)
		}
		return ranges, count, err
	}
	var addr uint64
	if operand != "" {
		addr, err = c.address(operand)
	} else if f, noFrame := c.session.Frame(); noFrame != nil {
		err = errors.New("with no process there is no current function; give one with --name")
	} else if addr = f.Scope.PC; by == "pc" {
		addr = f.PC
	}
	if err != nil {
		return nil, 0, err
	}
	return c.rangeAt(addr, by, end, count)
}

func (c *call) rangeAt(addr uint64, by, end string, count int) ([]program.Range, int, error) {
	switch row, hasLine := c.session.Program().LineAt(addr); {
	case end != "":
		high, err := c.endAddress(end, addr)
		return []program.Range{{Low: addr, High: high}}, count, err
	case by == "line" && hasLine:
		return []program.Range{row.Range}, count, nil
	case by != "start-address" && by != "pc":
		if function, err := c.session.FunctionAt(addr); err == nil {
			return function.Ranges, count, nil
		}
	}
	if count == 0 {
		count = defaultInstructions
	}
	return []program.Range{{Low: addr}}, count, nil
}

func (d *disassembly) print(p *printer) {
	labels, labelWidth, bytesWidth := make([]string, len(d.Instructions)), 0, 0
	for i, inst := range d.Instructions {
		if labels[i] = fmt.Sprintf("%#x:", inst.Address); inst.Function != "" {
			labels[i] = fmt.Sprintf("%#x <%+d>:", inst.Address, inst.Offset)
		}
		labelWidth, bytesWidth = max(labelWidth, len(labels[i])), max(bytesWidth, len(inst.Bytes)/2*3)
	}
	for i, inst := range d.Instructions {
		if inst.Function != "" && (i == 0 || inst.Offset == 0 || d.Instructions[i-1].Function != inst.Function) {
			if i > 0 {
				p.endLine()
			}
			inst.printName(p, false)
			p.line(":")
		}
		if inst.source != "" {
			p.line("\n" + inst.source + "\n")
		}
		if inst.Address == d.pc {
			p.styled(styleMarker, "->  ")
		} else {
			p.text("    ")
		}
		p.printf("%-*s ", labelWidth, labels[i])
		if d.bytes {
			raw, _ := hex.DecodeString(inst.Bytes)
			p.printf("%-*s ", bytesWidth, fmt.Sprintf("% x", raw))
		}
		if inst.Comment == "" {
			p.line(strings.TrimSpace(fmt.Sprintf("%-6s %s", inst.Mnemonic, inst.Operands)))
			continue
		}
		p.printf("%-6s %-25s ", inst.Mnemonic, inst.Operands)
		p.styled(styleComment, "; "+inst.Comment)
		p.endLine()
	}
}
