package session

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
	"github.com/dbg/dbg/process"
)

// SetLastAddress makes addr the value of $_.
func (s *Session) SetLastAddress(addr uint64) { s.lastAddress = &addr }

// convenience gives the variables that gdb keeps by itself. As there, one that has no value yet is void.
func (s *Session) convenience(name string, frame *process.Frame) (v value.Value, ok bool) {
	t, n := types.Type(types.Int), 0
	ended := func(reason process.Reason) bool {
		return s.process == nil && s.ending != nil && s.ending.Reason == reason
	}
	switch {
	case name == "$_" && s.lastAddress != nil:
		t, n = types.PointerTo(types.Void), int(*s.lastAddress)
	case name == "$_exitcode" && ended(process.Exited):
		n = s.ending.Status
	case name == "$_exitsignal" && ended(process.Killed):
		n = int(s.ending.Signal.Signal)
	case name == "$bpnum" && s.lastBreakpoint != 0:
		n = s.lastBreakpoint
	case name == "$_thread" || name == "$_gthread":
		if frame != nil {
			n = frame.Thread.Index
		}
	case name == "$_siginfo":
		return s.signalInfo(frame), true
	case name == "$_" || name == "$_exitcode" || name == "$_exitsignal" || name == "$bpnum":
		return value.FromBytes(s.Memory(), types.Void, nil), true
	default:
		return v, false
	}
	size, _ := types.Sizeof(t)
	return value.FromPieces(s.Memory(), t, piece(size, n, true)), true
}

// piece is an integer that cannot be assigned to, or a hole of its size.
func piece(size int64, n int, known bool) value.Piece {
	if !known {
		return value.Piece{Kind: value.Missing, Bits: 8 * size, Err: errors.New("not known at this stop")}
	}
	return value.Piece{Kind: value.Computed, Bits: 8 * size, Bytes: binary.LittleEndian.AppendUint64(nil, uint64(n))[:size]}
}

// signalInfoType has the members of siginfo_t that stubs tell of, under the same names.
var signalInfoType = sync.OnceValue(func() types.Type {
	record := func(size int64, fields ...types.Field) *types.Record {
		r := &types.Record{Tag: types.Struct}
		r.Define(&types.Body{Size: size, Fields: fields})
		return r
	}
	sender := record(8, types.Field{Name: "si_pid", Type: types.Int}, types.Field{Name: "si_uid", Type: types.UInt, Offset: 4})
	fault := record(8, types.Field{Name: "si_addr", Type: types.PointerTo(types.Void)})
	details := record(16, types.Field{Name: "_kill", Type: sender}, types.Field{Name: "_sigfault", Type: fault, Offset: 8})
	return record(24, types.Field{Name: "si_signo", Type: types.Int}, types.Field{Name: "si_code", Type: types.Int, Offset: 4},
		types.Field{Name: "_sifields", Type: details, Offset: 8})
})

func (s *Session) signalInfo(frame *process.Frame) value.Value {
	stop := &process.Stop{}
	if frame != nil && frame.Thread.Stop() != nil && frame.Thread.Stop().Reason == process.Signaled {
		stop = frame.Thread.Stop()
	}
	info := stop.Signal
	faulted, sent := info.Code > 0 && info.Signal.IsFault(), info.PID != 0
	return value.FromPieces(s.Memory(), signalInfoType(), piece(4, int(info.Signal), info.Signal != 0), piece(4, info.Code, faulted || sent),
		piece(4, info.PID, sent), piece(4, info.UID, sent), piece(8, int(info.Addr), faulted))
}
