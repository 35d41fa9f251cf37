package stub

import (
	"encoding/hex"
	"slices"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/gdbremote/internal/tracer"
	"github.com/dbg/dbg/internal/target"
)

// read serves "ADDR,LENGTH" into buffer. It fails only if it can read nothing.
func read(mem target.Memory, args, buffer []byte) ([]byte, error) {
	addr, length, ok := rsp.ParsePair(args)
	if !ok {
		return nil, errMalformed
	}
	length = min(length, maxPacket/2)
	buffer = slices.Grow(buffer[:0], int(length))[:length]
	n, err := mem.ReadMemory(buffer, addr)
	if n > 0 {
		err = nil
	}
	return buffer[:n], err
}

// write serves "ADDR,LENGTH:" once the data after it is decoded.
func write(mem target.Memory, where, data []byte) error {
	addr, length, ok := rsp.ParsePair(where)
	if !ok || length != uint64(len(data)) {
		return errMalformed
	}
	return mem.WriteMemory(data, addr)
}

func (s *Server) readHex(args []byte) (err error) {
	s.scratch, err = read(s.current.Process, args, s.scratch)
	s.putHex(s.scratch)
	return err
}

func (s *Server) readBinary(args []byte) (err error) {
	s.scratch, err = read(s.current.Process, args, s.scratch)
	s.reply = rsp.AppendEscaped(append(s.reply, 'b'), s.scratch)
	return err
}

func (s *Server) writeHex(args []byte) (err error) {
	where, data := rsp.Cut(args, ':')
	if s.scratch, err = hex.AppendDecode(s.scratch[:0], data); err != nil {
		return errMalformed
	}
	return write(s.current.Process, where, s.scratch)
}

func (s *Server) writeBinary(args []byte) error {
	where, data := rsp.Cut(args, ':')
	s.scratch = rsp.AppendUnescaped(s.scratch[:0], data)
	return write(s.current.Process, where, s.scratch)
}

// HandleLive answers an x or X packet behind the live prefix. Any goroutine
// may call it at any time, also while Handle runs the program.
func (s *Server) HandleLive(packet []byte) []byte {
	mem := s.live.Load().Live()
	switch where, data := rsp.Cut(packet[min(2, len(packet)):], ':'); {
	case len(packet) < 2:
	case packet[1] == 'x':
		if data, err := read(mem, where, nil); err == nil {
			return rsp.AppendEscaped(append(make([]byte, 0, len(data)+64), rsp.Live, 'b'), data)
		}
	case packet[1] == 'X':
		if write(mem, where, rsp.AppendUnescaped(nil, data)) == nil {
			return []byte{rsp.Live, 'O', 'K'}
		}
	}
	return []byte{rsp.Live, 'E', '0', '1'}
}

// allocate serves "SIZE,PERMISSIONS", to which dbg may add ",HINT".
func (s *Server) allocate(args []byte) error {
	length, args := rsp.Cut(args, ',')
	letters, args := rsp.Cut(args, ',')
	hint, _ := rsp.ParseHex(args)
	size, ok := rsp.ParseHex(length)
	if !ok {
		return errMalformed
	}
	addr, err := s.current.Allocate(hint, size, target.ParsePerm(string(letters)))
	s.reply = rsp.AppendHex(s.reply, addr)
	return err
}

func (s *Server) free(args []byte) error {
	addr, _ := rsp.ParseHex(args)
	return s.current.Free(addr)
}

// regionInfo describes the mapping that holds an address, or else the gap.
func (s *Server) regionInfo(args []byte) error {
	addr, ok := rsp.ParseHex(args)
	if !ok {
		return nil // lldb asks with no address whether the packet is known
	}
	end := ^uint64(0)
	for _, r := range s.current.Process.Regions() {
		if addr < r.Start {
			end = r.Start
			break
		}
		if addr < r.End {
			s.putf("start:%x;size:%x;permissions:%s;", r.Start, r.End-r.Start, r.Perm.Letters())
			if r.Path != "" {
				s.putf("name:%x;", r.Path)
			}
			return nil
		}
	}
	s.putf("start:%x;size:%x;", addr, end-addr)
	return nil
}

// triggers has the debug register trigger for each type of Z packet that uses
// one. Type 3, for reads alone, is beyond x86.
var triggers = map[string]tracer.Trigger{"1": tracer.OnExecute, "2": tracer.OnWrite, "4": tracer.OnAccess}

func (s *Server) insertPoint(args []byte) error { return s.changePoint(args, true) }
func (s *Server) removePoint(args []byte) error { return s.changePoint(args, false) }

func (s *Server) changePoint(args []byte, insert bool) error {
	kind, args := rsp.Cut(args, ',')
	args, _ = rsp.Cut(args, ';')
	addr, length, ok := rsp.ParsePair(args)
	p := s.current.Process
	if !ok {
		return errMalformed
	}
	if string(kind) == "0" {
		if insert {
			return p.InsertBreakpoint(addr)
		}
		p.RemoveBreakpoint(addr)
		return nil
	}
	trigger, ok := triggers[string(kind)]
	if string(kind) == "3" && s.client.listThreads { // lldb, unlike gdb, does not fall back by itself
		trigger, ok = tracer.OnAccess, true
	}
	switch {
	case !ok:
		return errUnsupported
	case trigger == tracer.OnExecute:
		length = 1
	}
	if insert {
		return p.Watch(addr, int(length), trigger)
	}
	p.Unwatch(addr, int(length), trigger)
	return nil
}
