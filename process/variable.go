package process

import (
	"errors"
	"fmt"
	"math"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/target"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

// Value returns a local, global or thread-local variable as the frame sees it.
// Nothing is read until the value is, and what cannot be known fails then.
func (f *Frame) Value(v *program.Variable) value.Value {
	b := binder{mem: f.Thread.p, act: f.act}
	return b.bind(v, v.TypeIn(f.act), f.act)
}

// StaticValue returns a global or static variable with no frame at hand. The
// memory may be a process, or the contents of the program's files.
func StaticValue(mem value.Memory, v *program.Variable) value.Value {
	return binder{mem: mem}.bind(v, v.Type(), nil)
}

// A binder turns locations into values.
type binder struct {
	mem value.Memory
	act *activation
}

func (b binder) bind(v *program.Variable, t types.Type, frame program.Frame) value.Value {
	location, err := v.Locate(frame)
	if err == nil && len(location.Pieces) == 1 && location.Pieces[0].Kind == program.Missing {
		err = program.ErrUnavailable
	}
	switch {
	case errors.Is(err, program.ErrUnavailable) && b.act != nil:
		return value.Unavailable(t, b.act.explainAbsence(v)).Named(v.Name)
	case err != nil:
		return value.Unavailable(t, translate(err)).Named(v.Name)
	}
	return b.valueAt(location, t).Named(v.Name)
}

func (b binder) valueAt(location program.Location, t types.Type) value.Value {
	if p := location.Pieces; len(p) == 1 && p[0].Kind == program.InMemory && p[0].BitSize == 0 {
		return value.InMemory(b.mem, t, p[0].Address)
	}
	pieces := make([]value.Piece, len(location.Pieces))
	for i, p := range location.Pieces {
		piece := value.Piece{Bits: p.BitSize, Offset: p.BitOffset}
		if p.BitSize == 0 {
			piece.Bits = math.MaxInt32
		}
		switch p.Kind {
		case program.InMemory:
			piece.Kind, piece.Addr = value.Stored, p.Address
		case program.InRegister:
			b.inRegister(&piece, arch.Reg(p.Register))
		case program.Computed:
			piece.Kind, piece.Bytes = value.Computed, p.Bytes
		case program.ImplicitPointer:
			piece.Kind, piece.TargetOffset = value.ImplicitPointer, p.Offset
			piece.Target = func() value.Value { return b.pointee(p, t) }
		}
		pieces[i] = piece
	}
	return value.FromPieces(b.mem, t, pieces...)
}

func (b binder) inRegister(piece *value.Piece, n arch.Reg) {
	if b.act == nil || b.act.locate(n).where == lost {
		return
	}
	desc := b.act.thread.p.cpu.ByDWARF(n)
	if desc == nil {
		piece.Err = fmt.Errorf("it is in a register with the unknown DWARF number %d", n)
		return
	}
	piece.Kind, piece.Register = value.InRegister, variableRegister{b.act, desc}
}

// pointee returns the storage that an implicit pointer of type t leads into.
func (b binder) pointee(p program.Piece, t types.Type) value.Value {
	var elem types.Type = types.Void
	if pointer := types.As[*types.Pointer](t); pointer != nil {
		elem = pointer.Elem
	}
	location, err := p.Target()
	if err != nil {
		return value.Unavailable(elem, translate(err))
	}
	return b.valueAt(location, elem)
}

// A variableRegister is the register that holds a variable, or a piece of one.
type variableRegister struct {
	act  *activation
	desc *arch.Register
}

func (r variableRegister) Name() string { return r.desc.Name }

func (r variableRegister) Read() ([]byte, error) {
	data, err := r.act.Register(int(r.desc.DWARF))
	if err != nil {
		return nil, translate(err)
	}
	switch set := r.act.thread.p.target.Registers(); {
	case r.desc.Size == 10:
		data = append(data, make([]byte, 6)...) // an x87 value is padded to 16 bytes
	case r.desc.Class == arch.Vector && r.act.live:
		// DWARF has one number for xmm0 and for the wider ymm0.
		if halves := vectorHalves(set, "y"+r.desc.Name[1:]); halves != nil {
			if high, err := r.act.thread.readIndex(halves[1]); err == nil {
				data = append(data, high...)
			}
		}
	}
	return data, nil
}

func (r variableRegister) Write(data []byte) error {
	t := r.act.thread
	if err := t.checkLive(); err != nil {
		return err
	}
	if r.desc.Class == arch.Vector && len(data) > r.desc.Size {
		if halves := vectorHalves(t.p.target.Registers(), "y"+r.desc.Name[1:]); halves != nil {
			if err := t.writeIndex(halves[1], data[r.desc.Size:]); err != nil {
				return err
			}
		}
	}
	return r.act.setRegister(r.desc.DWARF, data)
}

// explainAbsence says that v is optimized out, and where nearby it is not.
func (a *activation) explainAbsence(v *program.Variable) error {
	pc := a.PC()
	var nearest uint64
	distance := uint64(math.MaxUint64)
	for _, r := range v.Available() {
		switch {
		case r.Low <= pc && pc < r.High:
			return value.ErrOptimizedOut // it has a location here, in a register that is lost
		case r.Low > pc && r.Low-pc < distance:
			nearest, distance = r.Low, r.Low-pc
		case r.High <= pc && pc-r.High < distance:
			nearest, distance = r.High-1, pc-r.High
		}
	}
	if nearest == 0 {
		return value.ErrOptimizedOut
	}
	when := "from"
	if nearest < pc {
		when = "until"
	}
	if line, ok := a.thread.p.program.LineAt(nearest); ok && line.Line != 0 {
		return fmt.Errorf("%w (available %s %#x, line %d)", value.ErrOptimizedOut, when, nearest, line.Line)
	}
	return fmt.Errorf("%w (available %s %#x)", value.ErrOptimizedOut, when, nearest)
}

// translate gives the errors of lower layers for a lost value the form that users of values test for.
func translate(err error) error {
	if errors.Is(err, program.ErrUnavailable) || errors.Is(err, target.ErrUnavailable) {
		return value.ErrOptimizedOut
	}
	return err
}
