package stub

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// moduleIDSymbol is three 32-bit words, the last of which is the offset of a
// module's TLS id in its link map entry. The stub reads no symbols, so it asks the client.
const moduleIDSymbol = "_thread_db_link_map_l_tls_modid"

// exchangeSymbols serves ":", an offer to look symbols up, and "ADDRESS:NAME", an answer.
func (s *Server) exchangeSymbols(args []byte) error {
	addr, name := rsp.Cut(args, ':')
	if len(name) == 0 {
		s.putf("qSymbol:%x", moduleIDSymbol)
	} else {
		s.moduleIDField, _ = rsp.ParseHex(addr)
	}
	return nil
}

// tlsAddress serves "THREAD,OFFSET,LINKMAP" from the thread's dynamic thread vector.
func (s *Server) tlsAddress(args []byte) error {
	id, rest, _ := bytes.Cut(args, []byte(","))
	th := s.findThread(id)
	offset, linkMap, ok := rsp.ParsePair(rest)
	if !ok {
		return errMalformed
	} else if th == nil {
		return errNoThread
	}
	const word, entry = 8, 16
	pointer, err := th.ThreadPointer()
	r := wordReader{th.Process, err}
	module := uint64(1) // The executable has no entry in the list of libraries.
	if linkMap != 0 {
		module = r.read(linkMap+r.read(s.moduleIDField+8, 4), word)
	}
	vector := r.read(pointer+word, word)
	length, block := r.read(vector-entry, word), r.read(vector+module*entry, word)
	if r.err != nil || module == 0 || module > length || block == 0 || block == ^uint64(0) {
		return errors.New("the thread has no storage for that module")
	}
	s.reply = rsp.AppendHex(s.reply, block+offset)
	return nil
}

// A wordReader keeps the first error of a chain of reads.
type wordReader struct {
	mem target.Memory
	err error
}

func (r *wordReader) read(addr uint64, size int) uint64 {
	var word [8]byte
	if r.err == nil {
		_, r.err = r.mem.ReadMemory(word[:size], addr)
	}
	return binary.LittleEndian.Uint64(word[:])
}
