package command

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

func readMemoryCommand() *command {
	return &command{name: "read", operands: "[ADDRESS] [END]", run: readMemory, takesSuffix: true, complete: completeExpression,
		summary: "Show memory; with no address, what follows the last shown.",
		options: []option{
			textOption('f', "format", "FORMAT", "How to show it: hex (x), decimal (d), c-string (s), instruction (i), address (A) and others. "+
				"Default: bytes with their characters."),
			textOption('G', "gdb-format", "LETTERS", "A count, a size and a format in gdb's letters, such as 4gx."),
			countOption('s', "size", "The size of an item, in bytes."),
			countOption('c', "count", "How many items."),
			countOption('l', "num-per-line", "How many items go on a line."),
			textOption('t', "type", "TYPE", "Show objects of this type."),
			textOption('o', "outfile", "PATH", "Write to a file."),
			flag('b', "binary", "With --outfile, write the bytes themselves."),
			flag('r', "force", "Read more than target.max-memory-read-size."),
		}}
}

const maxShownBytes = 16 << 20

type memoryRequest struct {
	address              uint64
	format               formatters.Format
	size, count, perLine int
}

// withDefaults fills in what the user left open, as lldb does for each format.
func (r memoryRequest) withDefaults() memoryRequest {
	size, count, perLine := 4, 8, 1
	switch r.format {
	case formatters.Default:
		r.format = formatters.BytesWithASCII
		return r.withDefaults()
	case formatters.Bytes, formatters.BytesWithASCII:
		size, count, perLine = 1, 32, max(1, 16/max(r.size, 1))
	case formatters.Character, formatters.PrintableCharacter:
		size, count, perLine = 1, 64, 32
	case formatters.Hex, formatters.UpperHex:
		perLine = min(8, max(1, 16/cmp.Or(r.size, size)))
	case formatters.Pointer:
		size, perLine = 8, 2
	case formatters.Address:
		size = 8
	case formatters.CString:
		size, count = 1, 1
	}
	r.size, r.count, r.perLine = cmp.Or(r.size, size), cmp.Or(r.count, count), cmp.Or(r.perLine, perLine)
	return r
}

// inherit fills in the letters that f lacks from the last ones, as gdb and lldb do, and remembers the result.
func (last *gdbFormat) inherit(f gdbFormat) gdbFormat {
	switch f.format = cmp.Or(f.format, last.format, formatters.Hex); f.format {
	case formatters.Hex, formatters.Decimal, formatters.Unsigned, formatters.Octal, formatters.Binary:
		f.size = cmp.Or(f.size, last.size)
		last.size = f.size
	case formatters.Float:
		if f.size == 0 && last.size >= 4 {
			f.size = last.size
		}
		last.size = f.size
	}
	last.format = f.format
	return f
}

func (c *call) memoryRequest() (r memoryRequest, err error) {
	letters := c.suffix + c.Text("gdb-format")
	switch last := c.in.lastMemory; {
	case len(c.Words) > 0:
		r.address, err = c.address(c.Words[0])
	case last == nil:
		err = errors.New("'memory read' needs an address to start from")
	case letters == "" && !c.HasOptions():
		return *last, nil
	default:
		r.address = last.address
	}
	if err != nil {
		return r, err
	}
	r.size, r.count, r.perLine = c.Int("size", 0), c.Int("count", 0), c.Int("num-per-line", 0)
	if letters != "" {
		var f gdbFormat
		f, err = parseGDBFormat(letters)
		f = c.in.lastLetters.inherit(f)
		r.format, r.size, r.count = f.format, cmp.Or(r.size, f.size), cmp.Or(r.count, f.count, 1)
	} else if c.Has("format") {
		r.format, err = formatters.ParseFormat(c.Text("format"))
	}
	if r = r.withDefaults(); err != nil {
		return r, err
	}
	switch {
	case r.count >= 0:
	case r.format == formatters.CString:
		return r, errors.New("strings cannot be read backwards")
	case r.format == formatters.Instruction:
		before := c.session.InstructionsBefore(r.address, -r.count)
		if r.count = min(-r.count, len(before)); r.count == 0 {
			return r, fmt.Errorf("no function is known before %#x, so neither is where its instructions start", r.address)
		}
		r.address = before[len(before)-r.count].Address
	default:
		r.count, r.address = -r.count, r.address+uint64(r.count*r.size)
	}
	if len(c.Words) > 1 {
		end, err := c.endAddress(c.Words[1], r.address)
		if err != nil {
			return r, err
		}
		r.count = int(min(end-r.address, value.MaxBytes+maxItemSize)+uint64(r.size)-1) / r.size
	}
	switch limit := c.session.Settings().MaxMemoryRead; {
	case r.size > maxItemSize:
		err = fmt.Errorf("an item cannot have more than %d bytes; use --count", maxItemSize)
	case r.count > value.MaxBytes/r.size:
		err = fmt.Errorf("at most %d bytes can be read at once", value.MaxBytes)
	case (r.count > maxItems || r.count*r.size > maxShownBytes) && !(c.Has("binary") && c.Has("outfile")):
		err = fmt.Errorf("at most %d items, of %d MiB in all, can be shown at once; --outfile with --binary takes more", maxItems, maxShownBytes>>20)
	case r.count*r.size > limit && letters == "" && !c.Has("force") && !c.Has("outfile"):
		err = fmt.Errorf("that is more than %d bytes; add --force, or raise target.max-memory-read-size", limit)
	}
	return r, err
}

func readMemory(c *call) (result, error) {
	request, err := c.memoryRequest()
	if err != nil {
		return nil, err
	}
	var r result
	switch {
	case c.Has("type"):
		r, err = c.readObjects(request.address)
	case request.format == formatters.Instruction:
		var code *disassembly
		if code, err = c.in.disassemble(program.Range{Low: request.address}, request.count); code != nil {
			last := code.Instructions[len(code.Instructions)-1]
			r, request.address = code, uint64(last.Address)+uint64(len(last.Bytes)/2)
			c.session.SetLastAddress(uint64(last.Address))
		}
	default:
		var dump *memoryDump
		if dump, err = c.dumpMemory(&request); len(dump.data) > 0 {
			if r = dump; len(dump.offsets) > 0 {
				c.session.SetLastAddress(uint64(dump.Address) + uint64(dump.offsets[len(dump.offsets)-1]))
			}
			if err != nil {
				defer c.in.warn("%v", err)
				err = nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	c.in.lastMemory, c.in.repeat = &request, "memory read"
	if c.Has("outfile") {
		return c.saveMemory(r)
	}
	return r, nil
}

func (c *call) saveMemory(r result) (result, error) {
	var p printer
	if dump, ok := r.(*memoryDump); ok && c.Has("binary") {
		p.buf = dump.data
	} else {
		r.print(&p)
	}
	path := expandHome(c.Text("outfile"))
	if err := textio.WriteBytes(path, p.buf); err != nil {
		return nil, err
	}
	return say(fields{"path": path, "size": len(p.buf)}, "%d bytes written to '%s'", len(p.buf), path), nil
}

func (c *call) readObjects(addr uint64) (result, error) {
	t, err := c.findType(c.Text("type"))
	if err != nil {
		return nil, err
	}
	opts, err := c.displayOptions()
	if err != nil {
		return nil, err
	}
	size, _ := types.Sizeof(t)
	list := c.newVariableList()
	count := c.Int("count", 1)
	if count > maxItems || count > 1 && size > int64(maxShownBytes/count) {
		return nil, fmt.Errorf("at most %d objects, of %d MiB in all, can be shown at once", maxItems, maxShownBytes>>20)
	}
	for range count {
		v := value.InMemory(c.session.Memory(), t, addr)
		if err := session.CheckReadable(v); err != nil {
			return list, err
		}
		list.add(c.in.show(v.Named(fmt.Sprintf("%#x", addr)), opts), nil)
		addr += uint64(size)
	}
	return list, nil
}

type memoryDump struct {
	Address address `json:"address"`
	Bytes   string  `json:"bytes"`
	// Items are the bytes, cut up and shown in the format that was asked for.
	Items   []string `json:"items"`
	data    []byte
	offsets []int // of each item
	request memoryRequest
}

// dumpMemory returns as much as can be read, and moves the request's address past it.
func (c *call) dumpMemory(r *memoryRequest) (*memoryDump, error) {
	d := &memoryDump{Address: address(r.address), request: *r}
	var err error
	if r.format == formatters.CString {
		err = c.readStrings(d)
	} else {
		err = c.readItems(d)
	}
	if c.in.json {
		d.Bytes = hex.EncodeToString(d.data)
	}
	r.address += uint64(len(d.data))
	return d, err
}

func (c *call) readItems(d *memoryDump) error {
	r := d.request
	d.data = make([]byte, r.size*r.count)
	n, err := c.session.Memory().ReadMemory(d.data, r.address)
	if d.data = d.data[:n-n%r.size]; c.Has("binary") {
		return err
	}
	for item := range slices.Chunk(d.data, r.size) {
		var p printer
		switch r.format {
		case formatters.Bytes, formatters.BytesWithASCII:
			p.printf("% x", item)
		case formatters.Character, formatters.PrintableCharacter:
			p.text(strings.TrimSuffix(strings.TrimPrefix(string(r.format.Append(nil, item)), "'"), "'"))
		default:
			p.buf = r.format.Append(nil, item)
		}
		if r.format == formatters.Address && r.size == 8 {
			if symbol := symbolAt(c.session.Program(), binary.LittleEndian.Uint64(item)); symbol != nil {
				p.text(" ")
				symbol.print(&p)
			}
		}
		d.Items, d.offsets = append(d.Items, string(p.buf)), append(d.offsets, len(d.Items)*r.size)
	}
	return err
}

func (c *call) readStrings(d *memoryDump) error {
	buf := make([]byte, min(c.session.Settings().MaxString, 1<<20))
	for range d.request.count {
		if err := c.ctx.Err(); err != nil {
			return err
		} else if len(d.data) > maxShownBytes {
			return fmt.Errorf("at most %d MiB can be shown at once", maxShownBytes>>20)
		}
		n, err := c.session.Memory().ReadMemory(buf, uint64(d.Address)+uint64(len(d.data)))
		if n == 0 {
			return err
		}
		text, _, ended := bytes.Cut(buf[:n], []byte{0})
		item, length := strconv.Quote(string(text)), len(text)+1
		if !ended {
			item, length = item+"...", len(text)
		}
		d.Items, d.offsets, d.data = append(d.Items, item), append(d.offsets, len(d.data)), append(d.data, buf[:length]...)
	}
	return nil
}

func (d *memoryDump) print(p *printer) {
	r, separator := d.request, " "
	if r.format == formatters.Character || r.format == formatters.PrintableCharacter {
		separator = ""
	}
	for i := 0; i < len(d.Items); i += r.perLine {
		items, start := d.Items[i:i+min(r.perLine, len(d.Items)-i)], d.offsets[i]
		p.printf("0x%08x: %s", d.Address+address(start), strings.Join(items, separator))
		if r.format == formatters.BytesWithASCII {
			p.printf("%*s", 2+3*r.size*(min(r.perLine, len(d.Items))-len(items)), "")
			for _, b := range d.data[start : start+len(items)*r.size] {
				if b < ' ' || b > '~' {
					b = '.'
				}
				p.buf = append(p.buf, b)
			}
		}
		p.endLine()
	}
}
