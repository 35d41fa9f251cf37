package stub

import (
	"bytes"
	"encoding/hex"
	"strconv"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/gdbremote/internal/tracer"
	"github.com/dbg/dbg/internal/regset"
)

// expedited is how many registers a stop reply carries: rax to eflags.
const expedited = 18

func (s *Server) putRegister(th *tracer.Thread, r *regset.Register) (err error) {
	s.scratch, err = th.AppendRegister(s.scratch[:0], r)
	s.putHex(s.scratch)
	return err
}

func (s *Server) putExpedited(th *tracer.Thread) {
	for i := range expedited {
		start := len(s.reply)
		s.reply = append(rsp.AppendByte(s.reply, byte(i)), ':')
		if s.putRegister(th, &s.registers[i]) != nil {
			s.reply = s.reply[:start]
			return
		}
		s.reply = append(s.reply, ';')
	}
}

func (s *Server) allRegisters([]byte) error {
	threads := []*tracer.Thread{s.suffix}
	if s.suffix == nil {
		s.current.Process.FetchRegisters()
		threads = s.current.Process.Threads()
	}
	for _, th := range threads {
		s.put("thread:")
		s.reply = append(rsp.AppendHex(s.reply, th.ID), ';')
		s.putExpedited(th)
	}
	return nil
}

func (s *Server) readRegisters([]byte) error {
	for i := range s.registers {
		if err := s.putRegister(s.thread(), &s.registers[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) writeRegisters(args []byte) error {
	values, err := hex.AppendDecode(nil, args)
	if err != nil {
		return errMalformed
	}
	th := s.thread()
	for i := 0; i < len(s.registers) && len(values) >= s.registers[i].Size; i++ {
		r := &s.registers[i]
		if s.scratch, err = th.AppendRegister(s.scratch[:0], r); err == nil && !bytes.Equal(s.scratch, values[:r.Size]) {
			err = th.SetRegister(r, values[:r.Size])
		}
		if err != nil {
			return err
		}
		values = values[r.Size:]
	}
	return nil
}

func (s *Server) register(number []byte) *regset.Register {
	if n, ok := rsp.ParseHex(number); ok && n < uint64(len(s.registers)) {
		return &s.registers[n]
	}
	return nil
}

func (s *Server) readRegister(args []byte) error {
	r := s.register(args)
	if r == nil {
		return errMalformed
	}
	return s.putRegister(s.thread(), r)
}

func (s *Server) writeRegister(args []byte) (err error) {
	number, value := rsp.Cut(args, '=')
	r := s.register(number)
	if s.scratch, err = hex.AppendDecode(s.scratch[:0], value); err != nil || r == nil || len(s.scratch) != r.Size {
		return errMalformed
	}
	return s.thread().SetRegister(r, s.scratch)
}

// saveNumbered is lldb's form of save, in which the stub picks a decimal id.
func (s *Server) saveNumbered([]byte) error {
	s.checkpoints++
	s.putf("%d", s.checkpoints)
	return s.thread().Save(s.checkpoints)
}

func (s *Server) restoreNumbered(args []byte) error {
	id, _ := strconv.ParseUint(string(args), 10, 64)
	return s.thread().Release(id, true)
}

func (s *Server) save(args []byte) error {
	id, _ := rsp.ParseHex(args)
	return s.thread().Save(id)
}

func (s *Server) restore(args []byte) error {
	id, _ := rsp.ParseHex(args)
	return s.thread().Release(id, true)
}

func (s *Server) discard(args []byte) error {
	id, _ := rsp.ParseHex(args)
	return s.thread().Release(id, false)
}
