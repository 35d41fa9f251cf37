package expr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/dbg/dbg/expr/internal/plugin"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
	"github.com/dbg/dbg/internal/probe"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// maxLoggedText is the longest string that a probe copies. A longer one leaves the hit to the debugger.
const maxLoggedText = 512

// A logRecord is the layout of what a logpoint copies at each hit: first the
// bytes of each field, and then each string that those point to, as its
// address, its length and its bytes.
type logRecord struct {
	capture *ir.Symbol
	fields  []logField
	// fixed is where the strings start, and size the most that they may fill.
	fixed, size int64

	// The record that was last decoded.
	values []value.Value
	held   []byte
	texts  loggedTexts
}

type logField struct {
	typ          types.Type
	offset, size int64
}

// A logText is a pointer to characters, at an offset in the record.
type logText struct {
	offset int64
	// counted says that the length follows the pointer, as in libstdc++'s string.
	counted bool
}

// capture returns a function that copies the values of the fields.
func (pb *probeBuilder) capture(p Probe) (record *logRecord, err error) {
	f := pb.newPart("$capture", probe.CaptureSignature)
	b := ir.NewBuilder(f)
	defer b.Finish()
	block, buffer := f.Params[0], f.Params[1]
	record = &logRecord{capture: f.Sym}
	var texts []logText
	for _, text := range p.Fields {
		run, result, err := pb.add(text, plugin.Expression)
		if err != nil {
			return nil, err
		}
		size, ok := types.Sizeof(result.Type)
		if !ok || size > probe.MaxRecord || result.Pinned || result.Counted || p.NeedsProgram != nil && p.NeedsProgram(result.Type) ||
			!findTexts(result.Type, record.fixed, 0, &texts) {
			return nil, fmt.Errorf("only the debugger can show a value of type '%s'", result.Type)
		}
		to := b.Offset(buffer, record.fixed)
		if result.Indirect {
			addr := b.Slot(arch.WordSize, arch.WordSize)
			b.Call(textSignature, b.Addr(run), addr, block)
			b.Memcpy(to, b.Load(ir.Ptr, addr), b.Int(ir.I64, size))
		} else {
			b.Call(textSignature, b.Addr(run), to, block)
		}
		record.fields = append(record.fields, logField{result.Type, record.fixed, size})
		record.fixed += (size + 15) &^ 15
	}
	if record.size = record.fixed + int64(len(texts))*(2*arch.WordSize+maxLoggedText); record.size > probe.MaxRecord {
		return nil, errors.New("its values are too large to copy")
	}
	end := b.Offset(buffer, record.fixed)
	for _, text := range texts {
		end = copyText(b, b.Offset(buffer, text.offset), text.counted, end)
	}
	b.Return(b.Binary(ir.OpSub, end, buffer))
	return record, nil
}

// findTexts lists the strings in a value, and reports whether they and its own bytes are all that it is shown from.
func findTexts(t types.Type, offset int64, depth int, texts *[]logText) bool {
	switch u := types.Underlying(t).(type) {
	case *types.Basic, *types.Enum, *types.Complex:
		return true
	case *types.Pointer:
		if elem := types.As[*types.Basic](u.Elem); elem != nil && elem.IsCharacter() {
			*texts = append(*texts, logText{offset: offset})
			return elem.Size == 1
		}
		return types.As[*types.Func](u.Elem) == nil
	case *types.Array:
		size, _ := types.Sizeof(u.Elem)
		for i := range u.Len {
			if size == 0 || !findTexts(u.Elem, offset+i*size, depth+1, texts) {
				return false
			}
		}
		return true
	case *types.Record:
		name, body := u.QualifiedName(), u.Body()
		if strings.HasPrefix(name, "std::__cxx11::basic_string<char,") {
			*texts = append(*texts, logText{offset, true})
			return true
		}
		if body == nil || depth > types.MaxDepth || u.Scope != "" || len(body.Bases) > 0 || body.NonTrivial {
			return false // it may have a formatter that follows pointers
		}
		before := len(*texts)
		for _, field := range body.Fields {
			if !findTexts(field.Type, offset+field.Offset, depth+1, texts) {
				return false
			}
		}
		return u.Tag != types.Union || len(*texts) == before
	}
	return false
}

// copyText appends the string that the word at pointer leads to, and returns the record's new end.
func copyText(b *ir.Builder, pointer *ir.Value, counted bool, end *ir.Value) *ir.Value {
	word := func(n int64) *ir.Value { return b.Int(ir.I64, n) }
	from, to := b.Load(ir.Ptr, pointer), b.Offset(end, 2*arch.WordSize)
	length := b.Slot(arch.WordSize, arch.WordSize)
	b.Store(length, word(0))
	check, tooLong, next, done := b.NewBlock(), b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Branch(b.Cmp(ir.Eq, from, word(0)), done, check)

	b.SetBlock(check)
	i := b.Load(ir.I64, length)
	b.Branch(b.Cmp(ir.Eq, i, word(maxLoggedText)), tooLong, next)
	b.SetBlock(tooLong)
	b.Return(word(-1))

	b.SetBlock(next)
	c := b.Load(ir.I8, b.Binary(ir.OpAdd, from, i))
	b.Store(b.Binary(ir.OpAdd, to, i), c)
	b.Store(length, b.Offset(i, 1))
	if counted {
		b.Branch(b.Cmp(ir.Eq, i, b.Load(ir.I64, b.Offset(pointer, arch.WordSize))), done, check)
	} else {
		b.Branch(b.Cmp(ir.Eq, c, b.Int(ir.I8, 0)), done, check)
	}

	b.SetBlock(done)
	copied := b.Load(ir.I64, length)
	b.Store(end, from)
	b.Store(b.Offset(end, arch.WordSize), copied)
	return b.Binary(ir.OpAdd, to, copied)
}

// decode returns the values in a record. They are good until the next one is decoded.
func (r *logRecord) decode(data []byte) []value.Value {
	if r.values == nil {
		r.held = make([]byte, r.fixed)
		for _, f := range r.fields {
			r.values = append(r.values, value.FromBytes(&r.texts, f.typ, r.held[f.offset:f.offset+f.size]))
		}
	}
	r.texts = data[copy(r.held, data):]
	return r.values
}

var errNotLogged = errors.New("it was not copied at the hit")

// loggedTexts is the memory that a record's strings stand for.
type loggedTexts []byte

func (t loggedTexts) ReadMemory(p []byte, addr uint64) (int, error) {
	for len(t) >= 2*arch.WordSize {
		start, length := binary.LittleEndian.Uint64(t), binary.LittleEndian.Uint64(t[arch.WordSize:])
		t = t[2*arch.WordSize:]
		length = min(length, uint64(len(t)))
		if addr-start < length {
			clear(p[copy(p, t[addr-start:length]):]) // strings are read in chunks, past their ends
			return len(p), nil
		}
		t = t[length:]
	}
	return 0, errNotLogged
}

func (loggedTexts) WriteMemory([]byte, uint64) error { return errNotLogged }
