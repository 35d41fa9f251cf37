package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/dbg/dbg/formatters"
	"github.com/dbg/dbg/internal/command/internal/cmdline"
)

const maxMatches = 1 << 16

type memoryMatches struct {
	Matches []address `json:"matches"`
	dumps   []*memoryDump
}

func findInMemory(c *call) (result, error) {
	pattern, err := c.searchPattern()
	if err != nil {
		return nil, err
	}
	return c.search(pattern, c.Words[0], c.Words[1], c.Int("count", 1))
}

// search finds up to count matches in a range.
func (c *call) search(pattern []byte, startText, endText string, count int) (result, error) {
	if len(pattern) == 0 {
		return nil, errors.New("there is nothing to search for")
	}
	start, err := c.address(startText)
	if err != nil {
		return nil, err
	}
	end, err := c.endAddress(endText, start)
	if err != nil {
		return nil, err
	}
	r, chunk := &memoryMatches{Matches: []address{}}, make([]byte, 1<<20+len(pattern))
	for at := start; end-at >= uint64(len(pattern)); {
		n, err := c.session.Memory().ReadMemory(chunk[:min(uint64(len(chunk)), end-at)], at)
		for from := 0; len(r.Matches) < count; from++ {
			i := bytes.Index(chunk[from:n], pattern)
			if i < 0 {
				break
			} else if len(r.Matches) == maxMatches {
				return r, fmt.Errorf("there are more than %d matches", maxMatches)
			}
			from += i
			dump, _ := c.dumpMemory(&memoryRequest{address: at + uint64(from), format: formatters.BytesWithASCII, size: 1, count: 32, perLine: 16})
			r.Matches, r.dumps = append(r.Matches, dump.Address), append(r.dumps, dump)
			c.session.SetLastAddress(uint64(dump.Address))
		}
		if len(r.Matches) == count {
			break
		} else if err = cmp.Or(err, c.ctx.Err()); err != nil {
			return r, err
		}
		at += uint64(n - len(pattern) + 1)
	}
	return r, nil
}

func (c *call) searchPattern() ([]byte, error) {
	by, err := c.exactlyOne("string", "expression")
	if by == "expression" {
		return c.bytesOf(c.Text(by))
	}
	return []byte(c.Text(by)), err
}

func (c *call) bytesOf(expression string) ([]byte, error) {
	v, err := c.session.Value(c.ctx, expression)
	if err != nil {
		return nil, err
	}
	return v.Bytes()
}

func (r *memoryMatches) print(p *printer) {
	if len(r.Matches) == 0 {
		p.line("data not found within the range.")
	}
	for i, addr := range r.Matches {
		p.linef("data found at location: %#x", addr)
		r.dumps[i].print(p)
	}
}

func gdbFind(c *call) (result, error) {
	letters, rest := c.suffix, c.operand
	for strings.HasPrefix(rest, "/") {
		var word string
		word, rest = cmdline.Cut(rest)
		letters += word[1:]
	}
	sizeLetter := strings.Trim(letters, "0123456789")
	f, err := parseGDBFormat(strings.Replace(letters, sizeLetter, "", 1) + sizeLetter)
	args := splitCode(rest, ',')
	if err != nil || len(args) < 3 {
		return nil, c.command.usageError()
	}
	var pattern []byte
	for _, text := range args[2:] {
		var data []byte
		if text = strings.TrimSpace(text); f.size != 0 && !strings.HasPrefix(text, `"`) {
			data, err = c.encodeInteger(text, 0, f.size)
		} else if data, err = c.bytesOf(text); err == nil && strings.HasPrefix(text, "'") {
			data = data[:1] // In C it is an int.
		}
		if pattern = append(pattern, data...); err != nil {
			return nil, err
		}
	}
	end := strings.TrimSpace(args[1])
	if !strings.HasPrefix(end, "+") {
		end = "(unsigned long)(" + end + ") + 1" // gdb's end is the last byte
	}
	return c.search(pattern, args[0], end, cmp.Or(f.count, math.MaxInt))
}
