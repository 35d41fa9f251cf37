package stub

import (
	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/gdbremote/internal/tracer"
)

// thread returns the thread that the packet is about.
func (s *Server) thread() *tracer.Thread {
	if s.suffix != nil {
		return s.suffix
	}
	return s.current
}

func (s *Server) findThread(id []byte) *tracer.Thread {
	ref, _ := rsp.ParseThread(id)
	return s.tracer.Thread(ref.TID)
}

func (s *Server) selectThread(th *tracer.Thread) {
	s.current = th
	s.live.Store(th.Process)
}

func (s *Server) selectAnyThread(pid int) bool {
	for _, p := range s.tracer.Processes() {
		if threads := p.Threads(); len(threads) > 0 && (pid <= 0 || pid == p.PID) {
			s.selectThread(threads[0])
			return true
		}
	}
	return false
}

func (s *Server) appendThreadID(dst []byte, th *tracer.Thread) []byte {
	ref := rsp.ThreadRef{TID: th.ID}
	if s.client.multiprocess {
		ref.PID = th.Process.PID
	}
	return ref.Append(dst)
}

func (s *Server) setThread(args []byte) error {
	if len(args) == 0 {
		return errMalformed
	}
	ref, ok := rsp.ParseThread(args[1:])
	th := s.tracer.Thread(ref.TID)
	switch {
	case !ok:
		return errMalformed
	case ref.TID > 0 && th == nil:
		return errNoThread
	case args[0] == 'c':
		s.resumed = ref
	case th != nil:
		s.selectThread(th)
	case ref.PID > 0 && ref.PID != s.current.Process.PID && !s.selectAnyThread(ref.PID):
		return errNoThread
	}
	return nil
}

func (s *Server) threadAlive(args []byte) error {
	if s.findThread(args) == nil {
		return errNoThread
	}
	return nil
}

func (s *Server) currentThread([]byte) error {
	s.reply = s.appendThreadID(append(s.reply, "QC"...), s.current)
	return nil
}

// listedThreads are those of the processes that the client has heard of.
func (s *Server) listedThreads(yield func(*tracer.Thread) bool) {
	for _, p := range s.tracer.Processes() {
		for _, th := range p.Threads() {
			if !p.Unreported && !yield(th) {
				return
			}
		}
	}
}

func (s *Server) firstThreads([]byte) error {
	separator := byte('m')
	for th := range s.listedThreads {
		s.reply, separator = s.appendThreadID(append(s.reply, separator), th), ','
	}
	if separator == 'm' {
		s.put("l")
	}
	return nil
}

func (s *Server) moreThreads([]byte) error {
	s.put("l")
	return nil
}

func (s *Server) namedThreads([]byte) error {
	for _, th := range s.current.Process.Threads() {
		s.scratch = th.AppendName(s.scratch[:0])
		s.reply = append(rsp.AppendHex(s.reply, th.ID), ':')
		s.putHex(s.scratch)
		s.put(";")
	}
	return nil
}
