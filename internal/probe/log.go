package probe

import (
	"encoding/binary"
	"errors"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// The log is a ring that all threads append to. A record is two words and then
// its bytes: a seal, which is stored last and depends on the record's position
// so that an earlier lap's cannot pass for it, and the probe's ID with the size.
// A record that starts near the end runs on past it rather than wrapping.
const (
	logCapacity  = 4 << 20
	recordHeader = 2 * arch.WordSize
	sealMask     = 0x5ea1ed10c0ffee01

	// MaxRecord is the most that one hit can log.
	MaxRecord = 8 << 10
)

// log appends a record, or leaves it to the debugger if the ring is full.
func (w wrapper) log(record, size *ir.Value) {
	padded := w.Binary(ir.OpAnd, w.Offset(size, arch.WordSize-1), w.Int(ir.I64, -arch.WordSize))
	reserve, reserved := w.NewBlock(), w.NewBlock()
	w.Jump(reserve)
	w.SetBlock(reserve)
	head := w.fetch(w.shared(logHead))
	next := w.Binary(ir.OpAdd, w.Offset(head, recordHeader), padded)
	w.leaveIf(w.Cmp(ir.SGt, w.Binary(ir.OpSub, next, w.fetch(w.shared(logTail))), w.word(logCapacity)), Hit)
	w.Branch(w.Cmp(ir.Eq, w.CmpXchg(w.shared(logHead), head, next), head), reserved, reserve)

	w.SetBlock(reserved)
	at := w.Binary(ir.OpAdd, w.shared(logData), w.Binary(ir.OpAnd, head, w.word(logCapacity-1)))
	w.Store(w.Offset(at, arch.WordSize), w.Binary(ir.OpOr, size, w.word(uint64(w.site.ID)<<32)))
	done := w.Slot(arch.WordSize, arch.WordSize)
	w.Store(done, w.word(0))
	test, copyWord, seal := w.NewBlock(), w.NewBlock(), w.NewBlock()
	w.Jump(test)
	w.SetBlock(test)
	i := w.Load(ir.I64, done)
	w.Branch(w.Cmp(ir.ULt, i, padded), copyWord, seal)
	w.SetBlock(copyWord)
	w.Store(w.Binary(ir.OpAdd, w.Offset(at, recordHeader), i), w.Load(ir.I64, w.Binary(ir.OpAdd, record, i))).Flags |= ir.Volatile
	w.Store(done, w.Offset(i, arch.WordSize))
	w.Jump(test)
	w.SetBlock(seal)
	w.Store(at, w.Binary(ir.OpXor, head, w.word(sealMask))).Flags |= ir.Atomic
}

// Memory is the program's memory.
type Memory interface {
	ReadMemory(p []byte, addr uint64) (int, error)
	WriteMemory(p []byte, addr uint64) error
}

// A LogReader takes records out of the log.
type LogReader struct {
	// Shared is the address of the probes' shared memory.
	Shared uint64

	tail uint64
	buf  []byte
}

var errLogDamaged = errors.New("the program has overwritten the logpoints' buffer")

// Drain passes the finished records to visit, in order, and frees their room.
// It reports whether that was all: a thread may be in the middle of one. The
// program may be running.
func (r *LogReader) Drain(mem Memory, visit func(id uint32, record []byte)) (empty bool, err error) {
	var word [arch.WordSize]byte
	if _, err := mem.ReadMemory(word[:], r.Shared+logHead); err != nil {
		return false, err
	}
	head := binary.LittleEndian.Uint64(word[:])
	if head-r.tail > logCapacity {
		return false, errLogDamaged
	}
	for r.tail < head {
		const batch = 256 << 10
		offset := r.tail % logCapacity
		starts := min(head-r.tail, logCapacity-offset, batch) // records start within this many bytes
		size := min(head-r.tail, starts+recordHeader+MaxRecord)
		if uint64(cap(r.buf)) < size {
			r.buf = make([]byte, size)
		}
		// A copy is not made in address order, so a seal vouches only for the bytes of a later one.
		sealed, err := r.scan(mem, r.buf[:size], starts, func(uint32, []byte) {})
		if err != nil || sealed == 0 {
			return false, err
		}
		if _, err = r.scan(mem, r.buf[:sealed], sealed, visit); err != nil {
			return false, err
		}
		r.tail += sealed
		binary.LittleEndian.PutUint64(word[:], r.tail)
		if err := mem.WriteMemory(word[:], r.Shared+logTail); err != nil {
			return false, err
		}
	}
	return true, nil
}

// scan reads buf from the tail, and visits the sealed records that start in its first bytes. It returns their length.
func (r *LogReader) scan(mem Memory, buf []byte, first uint64, visit func(uint32, []byte)) (uint64, error) {
	if _, err := mem.ReadMemory(buf, r.Shared+logData+r.tail%logCapacity); err != nil {
		return 0, err
	}
	at := uint64(0)
	for at < first && at+recordHeader <= uint64(len(buf)) && binary.LittleEndian.Uint64(buf[at:]) == (r.tail+at)^sealMask {
		info := binary.LittleEndian.Uint64(buf[at+arch.WordSize:])
		start, size := at+recordHeader, uint64(uint32(info))
		end := start + (size+arch.WordSize-1)&^(arch.WordSize-1)
		if end > uint64(len(buf)) {
			break
		}
		visit(uint32(info>>32), buf[start:start+size])
		at = end
	}
	return at, nil
}
