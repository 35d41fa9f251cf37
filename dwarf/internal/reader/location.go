package reader

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"

	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/dwarf/internal/op"
	"github.com/dbg/dbg/internal/debuginfo"
	"github.com/dbg/dbg/internal/types"
)

// A Frame is one activation of a function, as seen from one loaded file. Its
// plain integers are load addresses.
type Frame interface {
	debuginfo.Machine
	// PC is the address for lookups: in a caller, the return address less one.
	PC() Addr
	// Bias is what was added to the file's addresses when it was loaded.
	Bias() uint64
	CFA() (uint64, error)
	// TLSAddress returns the address of an offset in the thread's block for the file.
	TLSAddress(offset uint64) (uint64, error)
	// Caller returns the calling frame with the file of its code, or nils.
	Caller() (Frame, *File)
}

// Locate says where the variable is. An optimized-out variable is no error: its piece is Missing.
func (v *Variable) Locate(frame Frame) (debuginfo.Location, error) {
	if !v.escaped {
		return v.evaluation(frame).locate(v.entry)
	}
	pointer, err := v.evaluation(frame).integer(v.entry)
	if errors.Is(err, debuginfo.ErrUnavailable) {
		return debuginfo.Location{Pieces: []debuginfo.Piece{{}}}, nil
	}
	return debuginfo.Location{Pieces: []debuginfo.Piece{{Kind: debuginfo.InMemory, Address: pointer.Uint()}}}, err
}

// Formulas returns one formula for each piece of the variable at the frame's
// PC, or an error that says why there is none. Of frame it uses only PC and Bias.
func (v *Variable) Formulas(frame Frame) ([]debuginfo.Formula, error) {
	if overwritten(v.entry) {
		return nil, errOverwritten
	}
	if v.escaped {
		return nil, errors.New("it has moved to the heap")
	}
	ev := v.evaluation(frame)
	owner := v.entry.Owner(dwarf.AttrLocation)
	if !owner.Valid() {
		if data := ev.constant(v.entry); data != nil {
			return []debuginfo.Formula{{Kind: debuginfo.FormulaConstant, Bytes: data}}, nil
		}
		return []debuginfo.Formula{{}}, nil
	}
	ev.unit = owner.Unit
	expr, err := expressionAt(owner, dwarf.AttrLocation, ev.PC())
	if err != nil {
		return nil, err
	}
	base, _ := ev.frameBase() // It matters only to an expression that uses it, which then has no formula.
	formulas, err := op.Formulas(expr, base, ev)
	for i, f := range formulas {
		if f.Kind == debuginfo.FormulaTLS {
			formulas[i].Offset = int64(ev.tlsOffset(uint64(f.Offset)))
		}
	}
	return formulas, err
}

// An evaluation is the context of the expressions of one unit in one frame.
type evaluation struct {
	Frame
	file     *File
	function *Function // nil for a global
	unit     *die.Unit
	budget   *int // of nested evaluations, which damaged input could make endless
}

func (v *Variable) evaluation(frame Frame) *evaluation {
	return &evaluation{Frame: frame, file: v.file, function: v.frame, unit: v.entry.Unit, budget: new(256)}
}

var errTooDeep = fmt.Errorf("%w (it depends on too many other values)", debuginfo.ErrUnavailable)

// within returns the context for an expression of another entry.
func (ev *evaluation) within(e die.Entry) (*evaluation, error) {
	if *ev.budget--; *ev.budget < 0 {
		return nil, errTooDeep
	}
	if e.Unit == ev.unit {
		return ev, nil
	}
	inner := *ev
	inner.unit = e.Unit
	return &inner, nil
}

var (
	errBadList     = errors.New("its list of locations is damaged")
	errOverwritten = errors.New("the file that describes it was overwritten")
)

// expressionAt returns what a location attribute says at an address; nil means nowhere.
func expressionAt(e die.Entry, attr dwarf.Attr, at Addr) (found []byte, err error) {
	pc := uint64(at)
	sound := e.Attr(attr).Locations(func(r die.Range, expr []byte) bool {
		holds := r == die.Everywhere || r.Low <= pc && pc < r.High
		// A parameter that dies before the first instruction ends still has its value on entry.
		if holds || r.Low == pc && r.High == pc && e.Tag() == dwarf.TagFormalParameter {
			found = expr
		}
		return !holds
	})
	if !sound {
		return nil, errBadList
	}
	return found, nil
}

// survivingLocation returns an entry's location. clang says that a parameter is
// in its register until the return from a call that destroys it, and only then,
// if it was never changed, that it is its entry value. Go likewise names the
// stack slot that a variable was saved in only from the return on.
func (ev *evaluation) survivingLocation(e die.Entry) ([]byte, error) {
	expr, err := expressionAt(e, dwarf.AttrLocation, ev.PC())
	if languageOf(e) == types.LangGo && op.InRegisters(expr) {
		if _, err := ev.Register(0); errors.Is(err, debuginfo.ErrUnavailable) { // The frame is a caller's.
			return expressionAt(e, dwarf.AttrLocation, ev.PC()+1)
		}
	}
	if number, ok := op.RegisterOf(expr); ok && e.Tag() == dwarf.TagFormalParameter {
		if _, err := ev.Register(number); errors.Is(err, debuginfo.ErrUnavailable) {
			if after, _ := expressionAt(e, dwarf.AttrLocation, ev.PC()+1); op.NeedsCaller(after) {
				return after, nil
			}
		}
	}
	return expr, err
}

// maxConstant bounds the bytes made for a value whose type claims an absurd size.
const maxConstant = 1 << 20

func (ev *evaluation) sizeOf(e die.Entry) int {
	size, _ := types.Sizeof(ev.file.types.of(e))
	return int(min(size, maxConstant))
}

func (ev *evaluation) constant(e die.Entry) []byte {
	if v := e.Inherited(dwarf.AttrConstValue); v.Valid() {
		return v.Constant(ev.sizeOf(e))
	}
	return nil
}

func (ev *evaluation) locate(e die.Entry) (debuginfo.Location, error) {
	if overwritten(e) {
		return debuginfo.Location{}, errOverwritten
	}
	owner := e.Owner(dwarf.AttrLocation)
	if !owner.Valid() {
		if data := ev.constant(e); data != nil {
			return debuginfo.Location{Pieces: []debuginfo.Piece{{Kind: debuginfo.Computed, Bytes: data}}}, nil
		}
		return debuginfo.Location{Pieces: []debuginfo.Piece{{}}}, nil
	}
	ev, err := ev.within(owner)
	if err != nil {
		return debuginfo.Location{}, err
	}
	expr, err := ev.survivingLocation(owner)
	if err != nil {
		return debuginfo.Location{}, err
	}
	parts, err := op.Locate(expr, ev)
	if len(parts) == 1 && parts[0].Kind == debuginfo.InMemory && parts[0].Address == 0 && op.IsStatic(expr) && ev.file.ReadInitial(make([]byte, 1), 0, 0) == 0 {
		return debuginfo.Location{Pieces: []debuginfo.Piece{{}}}, nil // The linker discarded the object.
	}
	pieces, room := make([]debuginfo.Piece, len(parts)), maxConstant
	for i, p := range parts {
		pieces[i] = p.Piece
		switch p.Kind {
		case debuginfo.Computed:
			size := int(min((p.BitOffset+p.BitSize+7)/8, maxConstant))
			if size == 0 {
				size = ev.sizeOf(e)
			}
			padding := min(max(size-len(p.Bytes), 0), room)
			pieces[i].Bytes, room = append(p.Bytes, make([]byte, padding)...), room-padding
		case debuginfo.ImplicitPointer:
			pieces[i].Target = func() (debuginfo.Location, error) {
				fresh := *ev
				fresh.budget = new(256)
				return fresh.locate(ev.instance(ev.entryOf(p.Variable)))
			}
		}
	}
	return debuginfo.Location{Pieces: pieces}, err
}

// instance returns the entry that gives an abstract variable its location in this frame, or else e.
func (ev *evaluation) instance(e die.Entry) die.Entry {
	if isDefined(e) || ev.function == nil {
		return e
	}
	for b := ev.file.unit(ev.function.entry.Unit).blockAt(ev.PC()); b != nil; b = b.parent {
		for _, v := range b.variables {
			if v.entry.Origin() == e {
				return v.entry
			}
		}
	}
	return e
}

func (ev *evaluation) entryOf(ref op.Ref) die.Entry {
	if ref.Section {
		return ev.unit.SectionEntry(ref.Offset)
	}
	return ev.unit.EntryAt(ref.Offset)
}

// integer returns the value of a variable that is in one piece.
func (ev *evaluation) integer(e die.Entry) (op.Value, error) {
	e = ev.instance(e)
	loc, err := ev.locate(e)
	if err != nil || len(loc.Pieces) != 1 {
		return op.Value{}, cmp.Or(err, debuginfo.ErrUnavailable)
	}
	t := op.Type{Size: 8}
	if b := types.IntegerOf(ev.file.types.of(e)); b != nil {
		t = op.Type{Size: uint8(min(b.Size, 8)), Signed: b.Signed}
	}
	p := loc.Pieces[0]
	switch p.Kind {
	case debuginfo.InMemory:
		p.Bytes = make([]byte, t.Size)
		_, err = ev.ReadMemory(p.Bytes, p.Address)
	case debuginfo.InRegister:
		p.Bytes, err = ev.Register(p.Register)
	case debuginfo.Missing, debuginfo.ImplicitPointer:
		err = debuginfo.ErrUnavailable
	}
	return op.Generic(op.FromBytes(t, p.Bytes).Uint()), err
}

// length evaluates the bound of a variable-length array.
func (ev *evaluation) length(subrange die.Entry) (int64, error) {
	bound, extra := subrange.Attr(dwarf.AttrCount), int64(0)
	if !bound.Valid() {
		bound, extra = subrange.Attr(dwarf.AttrUpperBound), 1
	}
	var v op.Value
	var err error
	if expr, ok := bound.Block(); ok {
		v, err = ev.eval(subrange, expr)
	} else {
		v, err = ev.integer(bound.Entry())
	}
	return int64(v.Uint()) + extra, err
}

func (ev *evaluation) eval(owner die.Entry, expr []byte) (op.Value, error) {
	inner, err := ev.within(owner)
	if err != nil || len(expr) == 0 {
		return op.Value{}, cmp.Or(err, debuginfo.ErrUnavailable)
	}
	return op.Eval(expr, inner)
}

func (ev *evaluation) frameBase() ([]byte, error) {
	if ev.function == nil {
		return nil, errors.New("a global's location refers to a frame")
	}
	return expressionAt(ev.function.entry, dwarf.AttrFrameBase, ev.PC())
}

// overwritten reports whether an entry is left over from a file that was given up.
func overwritten(e die.Entry) bool { return e.Valid() && e.Unit.File.Object.Abandoned() }
