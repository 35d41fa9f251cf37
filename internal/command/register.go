package command

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/process"
)

func registerCommand() *command {
	return &command{name: "register", summary: "Read and write the selected frame's registers.", subcommands: []*command{
		{name: "read", operands: "[REGISTER...]", run: readRegisters, takesSuffix: true, complete: completeRegister,
			summary: "Show the general registers, or those named. Parts such as eax, and pc, sp, fp and arg1, work too.",
			options: []option{
				flag('a', "all", "Show the floating-point, vector and system registers too."),
				countOption('s', "set", "Show one set: 0 general, 1 floating-point, 2 vector, 3 system."),
				textOption('f', "format", "FORMAT", "Show them in a format, such as decimal or binary."),
				flag(0, "flag-names", "Name the flags that are set in rflags."),
				textOption('G', "gdb-format", "LETTERS", "The same in gdb's letters."),
			}},
		{name: "write", operands: "REGISTER VALUE", run: writeRegister, complete: completeRegister,
			summary: `Set a register to a number or an expression, or to bytes as in "{0x01 0x02}".`},
	}}
}

func completeRegister(c *completion) (int, []string) {
	f, err := c.in.session.Frame()
	if err != nil {
		return 0, nil
	}
	var names []string
	for _, r := range f.Registers() {
		names = append(names, r.Name())
	}
	return len(c.word) - len(strings.TrimPrefix(c.word, "$")), names
}

var registerSetTitles = [...]string{
	target.General: "General Purpose Registers", target.Float: "Floating Point Registers",
	target.Vector: "Vector Registers", target.System: "System Registers",
}

type registerList struct {
	Registers []registerInfo `json:"registers"`
	titled    bool
}

type registerInfo struct {
	Name string `json:"name"`
	// Value and Bytes are absent if the frame has not kept the register.
	Value  string   `json:"value,omitempty"`
	Bytes  string   `json:"bytes,omitempty"`
	Symbol *place   `json:"symbol,omitempty"`
	Flags  []string `json:"flags,omitempty"`
	set    target.Group
}

func readRegisters(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	list := &registerList{titled: len(c.Words) == 0}
	var errs []error
	for _, name := range c.Words {
		name = strings.TrimPrefix(name, "$")
		if r, err := f.Register(name); err != nil {
			errs = append(errs, err)
		} else {
			list.Registers = append(list.Registers, c.describeRegister(r, opts.Format))
		}
	}
	if list.titled {
		for _, r := range f.Registers() {
			if c.Has("all") || int(r.Group) == c.Int("set", int(target.General)) {
				list.Registers = append(list.Registers, c.describeRegister(r, opts.Format))
			}
		}
		slices.SortStableFunc(list.Registers, func(a, b registerInfo) int { return int(a.set) - int(b.set) })
	}
	return list, errors.Join(errs...)
}

func (c *call) describeRegister(r *process.Register, format formatters.Format) registerInfo {
	info := registerInfo{Name: r.Name(), set: r.Group}
	data, err := r.Read()
	if err != nil {
		return info
	}
	info.Bytes = hex.EncodeToString(data)
	switch {
	case r.Class == arch.Vector && !strings.HasSuffix(format.String(), "[]"): // Such a format has lanes of its own.
		lane := map[formatters.Format]int{formatters.Float: 4, formatters.Decimal: 4, formatters.Unsigned: 4}[format]
		if format == formatters.Default {
			format = formatters.Hex
		}
		var lanes []string
		for part := range slices.Chunk(data, max(lane, 1)) {
			lanes = append(lanes, string(format.Append(nil, part)))
		}
		info.Value = "{" + strings.Join(lanes, " ") + "}"
	case format != formatters.Default:
		info.Value = string(format.Append(nil, data))
	case r.Class == arch.Float:
		info.Value = string(formatters.Float.Append(nil, data))
	default:
		info.Value = string(formatters.Hex.Append(nil, data))
	}
	if c.Has("flag-names") && (info.Name == "rflags" || info.Name == "eflags") && len(data) >= 2 {
		for bit, name := range []string{0: "CF", 2: "PF", 4: "AF", 6: "ZF", 7: "SF", 8: "TF", 9: "IF", 10: "DF", 11: "OF"} {
			if name != "" && binary.LittleEndian.Uint16(data)>>bit&1 != 0 {
				info.Flags = append(info.Flags, name)
			}
		}
	}
	if r.Class == arch.Integer && len(data) == arch.WordSize {
		info.Symbol = symbolAt(c.session.Program(), binary.LittleEndian.Uint64(data))
	}
	return info
}

func (l *registerList) print(p *printer) {
	for i, r := range l.Registers {
		if l.titled && (i == 0 || l.Registers[i-1].set != r.set) {
			if i > 0 {
				p.endLine()
			}
			p.line(registerSetTitles[r.set] + ":")
		}
		if l.titled {
			p.text("  ")
		}
		p.name(fmt.Sprintf("%8s = ", r.Name))
		if r.Value == "" {
			p.text("<not saved>")
		}
		if p.text(r.Value); r.Symbol != nil {
			p.text("  ")
			r.Symbol.print(p)
		} else if r.Flags != nil {
			p.printf("  [ %s ]", strings.Join(r.Flags, " "))
		}
		p.endLine()
	}
}

func writeRegister(c *call) (result, error) {
	f, err := c.session.Frame()
	if err != nil {
		return nil, err
	}
	r, err := f.Register(strings.TrimPrefix(c.Words[0], "$"))
	if err != nil {
		return nil, err
	}
	var data []byte
	switch text := c.Words[1]; {
	case strings.HasPrefix(text, "{"):
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("{}, ", r) }) {
			b, err := c.encodeInteger(word, 0, 1)
			if err != nil {
				return nil, err
			}
			data = append(data, b...)
		}
		if len(data) > r.Size {
			err = fmt.Errorf("%s has only %s", r.Name(), plural(r.Size, "byte"))
		}
	case r.Class == arch.Float && !isHex(text):
		data, err = c.encodeFloat(text, r.Size)
	default:
		data, err = c.encodeInteger(text, 0, r.Size)
	}
	if err != nil {
		return nil, err
	}
	return nil, r.Write(data)
}
