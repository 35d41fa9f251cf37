package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// WatchSpec says what to watch.
type WatchSpec struct {
	// Expression names the object or, if IsAddress, gives its address.
	Expression string
	IsAddress  bool
	// Size is in bytes; 0 means that of the object.
	Size int
	Kind process.WatchKind
}

// WatchKinds names each process.WatchKind.
var WatchKinds = []string{process.WatchModify: "modify", process.WatchWrite: "write", process.WatchRead: "read", process.WatchAccess: "read_write"}

// A Watchpoint is the user's request to stop when memory is accessed. One on a
// global outlives the run.
type Watchpoint struct {
	ID   int
	Spec WatchSpec
	// Type is that of the watched bytes, or bit-field.
	Type types.Type

	reaction
	point process.Watchpoint
	armed bool
	// bits is where a watched bit-field lies in the bytes; otherwise it is zero.
	bits struct{ start, width int64 }
	// fileAddress is where a watched global of the executable lies in its file, or 0.
	fileAddress uint64
}

// Range returns the watched memory.
func (w *Watchpoint) Range() AddressRange { return AddressRange{w.point.Addr, uint64(w.point.Size)} }

// Slow reports whether the program is single-stepped for want of hardware.
func (w *Watchpoint) Slow() bool { return w.point.Slow }

// WatchpointOf returns the watchpoint that a stop's stands for.
func WatchpointOf(w *process.Watchpoint) *Watchpoint {
	owner, _ := w.Owner.(*Watchpoint)
	return owner
}

// WatchedValue gives a type to a stop's Old or New bytes.
func (s *Session) WatchedValue(w *Watchpoint, data []byte) value.Value {
	return w.within(value.FromBytes(s.Memory(), w.Type, data))
}

// CurrentValue returns what a watchpoint's memory holds now.
func (s *Session) CurrentValue(w *Watchpoint) value.Value {
	return w.within(value.InMemory(s.Memory(), w.Type, w.point.Addr))
}

func (w *Watchpoint) within(bytes value.Value) value.Value {
	if w.bits.width == 0 {
		return bytes
	}
	return bytes.Bits(w.bits.start, w.bits.width, w.Type)
}

// mask marks a watched bit-field's bits, as the hardware watches whole bytes.
func (w *Watchpoint) mask(size int64) []byte {
	if w.bits.width == 0 {
		return nil
	}
	mask := make([]byte, size)
	for bit := w.bits.start; bit < w.bits.start+w.bits.width; bit++ {
		mask[bit/8] |= 1 << (bit % 8)
	}
	return mask
}

// Watchpoints lists the watchpoints by ID. The caller must not change the result.
func (s *Session) Watchpoints() []*Watchpoint { return s.watchpoints }

// Watchpoint finds a watchpoint by its ID.
func (s *Session) Watchpoint(id int) (*Watchpoint, error) {
	if i := slices.IndexFunc(s.watchpoints, func(w *Watchpoint) bool { return w.ID == id }); i >= 0 {
		return s.watchpoints[i], nil
	}
	return nil, fmt.Errorf("there is no watchpoint %d", id)
}

// SetWatchpoint adds a watchpoint. Its condition's names are those of the selected frame.
func (s *Session) SetWatchpoint(ctx context.Context, spec WatchSpec, opts StopOptions) (*Watchpoint, error) {
	if s.process == nil {
		return nil, ErrNoProcess
	}
	object, err := s.watchedObject(ctx, spec)
	if err != nil {
		return nil, err
	}
	addr, size, err := watchedRange(object, spec)
	if err != nil {
		return nil, err
	}
	frame, err := s.Frame()
	if err != nil {
		return nil, err
	}
	w := &Watchpoint{ID: s.lastWatchpoint + 1, Spec: spec, Type: object.Type}
	if own, _ := types.Sizeof(object.Type); object.BitSize() != 0 && spec.Size == 0 {
		w.bits.start, w.bits.width = object.Pieces()[0].Offset, object.BitSize()
	} else if own != size || object.BitSize() != 0 {
		if w.Type = types.ArrayOf(types.UChar, size); types.IntegerOfSize(size, false) != nil {
			w.Type = numberOfSize(size)
		}
	}
	if err := s.setOptions(&w.reaction, opts); err != nil {
		return nil, err
	}
	w.trigger.OnHit = func(ctx context.Context, stop *process.Stop) bool {
		return s.onHit(ctx, stop, &w.reaction, nil, func() error { return s.DeleteWatchpoint(w) })
	}
	w.point = process.Watchpoint{Addr: addr, Size: int(size), Kind: spec.Kind, Mask: w.mask(size), Trigger: &w.trigger, Frame: frame, Owner: w}
	w.point.OnEnd = func(why string) {
		w.armed = false
		s.forgetWatchpoint(w)
		s.notify(Event{Text: fmt.Sprintf("Watchpoint %d deleted: %s.", w.ID, why)})
	}
	if m := s.program.ModuleAt(addr); m != nil && m == s.program.Main() {
		w.fileAddress = addr - m.Bias()
	} else if !spec.IsAddress {
		w.point.Local = isLocal(frame, addr)
	}
	if err := s.armWatchpoint(w); err != nil {
		return nil, err
	}
	s.lastWatchpoint++
	s.watchpoints = append(slices.Clip(s.watchpoints), w)
	return w, nil
}

// numberOfSize returns an unsigned type that is shown as a number, even if it is one byte.
func numberOfSize(size int64) types.Type {
	t := *types.IntegerOfSize(size, false)
	t.Name = fmt.Sprintf("uint%d_t", 8*size)
	return &t
}

func (s *Session) watchedObject(ctx context.Context, spec WatchSpec) (value.Value, error) {
	if spec.IsAddress {
		v, err := s.Value(ctx, spec.Expression)
		if err != nil {
			return v, err
		}
		addr, err := AddressIn(v)
		var t types.Type = types.ULong
		if p := types.As[*types.Pointer](v.Type); p != nil {
			if _, sized := types.Sizeof(p.Elem); sized {
				t = p.Elem
			}
		}
		return value.InMemory(s.process, t, addr), err
	}
	v, err := s.Variable(ctx, spec.Expression)
	if err != nil {
		v, err = s.Value(ctx, spec.Expression)
	}
	return v.Referent(), err
}

func watchedRange(object value.Value, spec WatchSpec) (addr uint64, size int64, err error) {
	addr, ok := object.Home()
	size, _ = types.Sizeof(object.Type)
	if pieces := object.Pieces(); object.BitSize() != 0 && len(pieces) == 1 && pieces[0].Kind == value.Stored {
		addr, size, ok = pieces[0].Addr, (pieces[0].Offset+pieces[0].Bits+7)/8, true
	}
	if spec.Size != 0 {
		size = int64(spec.Size)
	}
	if !ok {
		return 0, 0, fmt.Errorf("cannot watch '%s': it is not in memory", spec.Expression)
	}
	return addr, size, nil
}

// isLocal reports whether addr is within one of a frame's own variables.
func isLocal(frame *process.Frame, addr uint64) bool {
	for _, v := range frame.Scope.Variables() {
		local := frame.Value(v)
		start, inMemory := local.Address()
		if size, _ := types.Sizeof(local.Type); !v.Static && inMemory && addr-start < uint64(size) {
			return true
		}
	}
	return false
}

func (s *Session) armWatchpoint(w *Watchpoint) error {
	if w.point.Condition = nil; w.condition.compiled != nil {
		w.point.Condition = guardedCondition{w.condition.compiled}
	}
	if s.process == nil || w.options.Disabled || w.armed {
		return nil
	}
	err := s.process.AddWatchpoint(&w.point)
	if w.armed = err == nil; w.armed && w.point.Slow {
		s.warn("the hardware cannot watch these %d bytes, so the program will be single-stepped, which is far slower", w.point.Size)
	}
	return err
}

func (s *Session) disarmWatchpoint(w *Watchpoint) error {
	if !w.armed {
		return nil
	}
	w.armed = false
	return s.process.RemoveWatchpoint(&w.point)
}

// ModifyWatchpoint replaces a watchpoint's options; start from its Options.
func (s *Session) ModifyWatchpoint(w *Watchpoint, opts StopOptions) error {
	if err := s.setOptions(&w.reaction, opts); err != nil {
		return err
	}
	err := s.armWatchpoint(w)
	if opts.Disabled {
		err = errors.Join(err, s.disarmWatchpoint(w))
	}
	w.options.Disabled = opts.Disabled || err != nil
	return err
}

// DeleteWatchpoint removes a watchpoint.
func (s *Session) DeleteWatchpoint(w *Watchpoint) error {
	s.forgetWatchpoint(w)
	defer w.condition.release()
	return s.disarmWatchpoint(w)
}

func (s *Session) forgetWatchpoint(w *Watchpoint) {
	s.watchpoints = slices.DeleteFunc(slices.Clone(s.watchpoints), func(other *Watchpoint) bool { return other == w })
}

// dropLocalWatchpoints keeps only those whose address means something in another run.
func (s *Session) dropLocalWatchpoints() {
	for _, w := range s.watchpoints {
		if w.armed, w.point.Frame = false, nil; w.fileAddress == 0 {
			s.forgetWatchpoint(w)
		}
	}
}

func (s *Session) rearmWatchpoints() {
	for _, w := range s.watchpoints {
		w.trigger.Hits, w.point.Addr = 0, w.fileAddress+s.program.Main().Bias()
		if err := s.armWatchpoint(w); err != nil {
			s.warn("watchpoint %d: %v", w.ID, err)
		}
	}
}
