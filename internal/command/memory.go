package command

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/value"
)

func memoryCommand() *command {
	return &command{name: "memory", summary: "Read, write and search the program's memory.", subcommands: []*command{
		readMemoryCommand(),
		alias("r", "memory read"),
		{name: "write", operands: "ADDRESS [VALUE...]", run: writeMemory, complete: completeExpression,
			summary: "Store values, one after the other. As in lldb, they are single bytes in hexadecimal unless options say otherwise.",
			options: []option{
				countOption('s', "size", "The size of each value, in bytes."),
				textOption('f', "format", "FORMAT", "How the values are written: hex, decimal, unsigned, octal, binary, float, character or c-string."),
				textOption('i', "infile", "PATH", "Store a file's bytes; with --size, only that many."),
				countOption('o', "offset", "Start at this offset in the file."),
			}},
		{name: "find", operands: "START END", run: findInMemory, complete: completeExpression,
			summary: "Search a range of memory for a string or a value.",
			options: []option{
				textOption('s', "string", "TEXT", "The text to find."),
				textOption('e', "expression", "EXPRESSION", "The value whose bytes to find."),
				countOption('c', "count", "How many matches to find. Default: 1."),
			}},
		{name: "region", operands: "[ADDRESS]", run: memoryRegions, complete: completeExpression,
			summary: "Show the mapping that holds an address; with none, all mappings.",
			options: []option{flag('a', "all", "Show all mappings.")}},
	}}
}

// encodeInteger returns the little-endian bytes of a number in a base (0 for C's prefixes), or of an expression.
func (c *call) encodeInteger(text string, base, size int) ([]byte, error) {
	n, ok := new(big.Int).SetString(text, base)
	if !ok {
		n, ok = new(big.Int).SetString(text, 0)
	}
	if !ok {
		evaluated, err := c.session.Address(c.ctx, text)
		if err != nil {
			return nil, err
		}
		n = big.NewInt(int64(evaluated))
	}
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	if n.Cmp(limit) >= 0 || new(big.Int).Lsh(n, 1).Cmp(new(big.Int).Neg(limit)) < 0 {
		return nil, fmt.Errorf("%s does not fit in %s", text, plural(size, "byte"))
	}
	data := n.Mod(n, limit).FillBytes(make([]byte, size))
	slices.Reverse(data)
	return data, nil
}

// encodeFloat returns the bytes of a floating-point number of a size.
func (c *call) encodeFloat(text string, size int) ([]byte, error) {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return nil, fmt.Errorf("'%s' is not a floating-point number", text)
	case size == 4:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(f))), nil
	case size == 8:
		return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)), nil
	case size != 10 && size != 16:
		return nil, fmt.Errorf("no floating-point type has %s", plural(size, "byte"))
	}
	v, err := c.session.Value(c.ctx, "(long double)"+text)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	return data, v.ReadAt(data, 0)
}

// maxItemSize is that of the widest vector register.
const maxItemSize = 64

func (c *call) encode(text string, format formatters.Format) ([]byte, error) {
	size := c.Int("size", 1)
	if size < 1 || size > maxItemSize {
		return nil, fmt.Errorf("a value cannot have %s", plural(size, "byte"))
	}
	switch format {
	case formatters.CString:
		return append([]byte(text), 0), nil
	case formatters.Character, formatters.PrintableCharacter:
		return []byte(text), nil
	case formatters.Float:
		return c.encodeFloat(text, c.Int("size", 4))
	case formatters.Decimal, formatters.Unsigned, formatters.Boolean:
		return c.encodeInteger(text, 10, size)
	case formatters.Octal:
		return c.encodeInteger(text, 8, size)
	case formatters.Binary:
		return c.encodeInteger(text, 2, size)
	case formatters.Pointer, formatters.Address:
		return c.encodeInteger(text, 16, c.Int("size", 8))
	}
	return c.encodeInteger(text, 16, size)
}

func writeMemory(c *call) (result, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	addr, err := c.address(c.Words[0])
	if err != nil {
		return nil, err
	}
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	var data []byte
	if path := expandHome(c.Text("infile")); (path != "") == (len(c.Words) > 1) {
		return nil, errors.New("'memory write' needs either values or --infile")
	} else if path != "" {
		if data, err = textio.ReadBytes(path, value.MaxBytes); err != nil {
			return nil, err
		}
		data = data[min(c.Int("offset", 0), len(data)):]
		data = data[:min(c.Int("size", len(data)), len(data))]
	}
	// All are encoded before any is stored, so that a mistake changes nothing.
	for _, text := range c.Words[1:] {
		encoded, err := c.encode(text, opts.Format)
		if err != nil {
			return nil, err
		}
		data = append(data, encoded...)
	}
	if err := p.WriteMemory(data, addr); err != nil || !c.Has("infile") {
		return nil, err
	}
	return say(fields{"address": address(addr), "size": len(data)}, "%d bytes were written to %#x", len(data), addr), nil
}

type regionList struct {
	Regions []region `json:"regions"`
}

type region struct {
	Start       address `json:"start"`
	End         address `json:"end"`
	Permissions string  `json:"permissions"`
	Path        string  `json:"path,omitempty"`
}

func memoryRegions(c *call) (result, error) {
	p, err := c.process()
	if err != nil {
		return nil, err
	}
	regions, err := p.Target().Regions()
	if err != nil {
		return nil, fmt.Errorf("cannot list the mappings: %w", err)
	}
	if len(c.Words) > 0 {
		addr, err := c.address(c.Words[0])
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(regions, func(r target.Region) bool { return r.Start <= addr && addr < r.End })
		if at < 0 {
			return nil, fmt.Errorf("nothing is mapped at %#x", addr)
		}
		regions = regions[at : at+1]
	}
	list := &regionList{}
	for _, r := range regions {
		letters := []byte("---")
		for i, perm := range []target.Perm{target.Read, target.Write, target.Execute} {
			if r.Perm&perm != 0 {
				letters[i] = "rwx"[i]
			}
		}
		list.Regions = append(list.Regions, region{address(r.Start), address(r.End), string(letters), r.Path})
	}
	return list, nil
}

func (l *regionList) print(p *printer) {
	for _, r := range l.Regions {
		p.printf("[0x%016x-0x%016x) %s ", r.Start, r.End, r.Permissions)
		p.name(r.Path)
		p.endLine()
	}
}
