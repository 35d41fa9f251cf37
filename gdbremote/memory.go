package gdbremote

import (
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

const (
	pageSize     = 4096
	maxCacheSize = 16 << 20
)

// A memoryCache holds aligned lines of memory until the next resume.
type memoryCache struct {
	lineSize uint64 // 0 turns the cache off
	lines    map[uint64][]byte
	arena    []byte // backs the lines
}

func (m *memoryCache) init(can capabilities, remote bool) {
	m.lines = map[uint64][]byte{}
	switch {
	case !can.objects["auxv"]: // On bare metal, reading more than was asked may touch a device.
	case remote:
		for m.lineSize = pageSize; m.lineSize > uint64(can.maxData); {
			m.lineSize /= 2
		}
	default: // In-process the copying costs more than the packet.
		m.lineSize = 512
	}
}

func (m *memoryCache) clear() {
	if len(m.lines) > 64 {
		m.lines = map[uint64][]byte{} // Clearing takes time by the greatest size so far.
	}
	clear(m.lines)
	m.arena = m.arena[:0]
}

func (m *memoryCache) newLine() []byte {
	if len(m.lines)*int(m.lineSize) >= maxCacheSize {
		m.clear()
	}
	if cap(m.arena)-len(m.arena) < int(m.lineSize) {
		m.arena = make([]byte, 0, 64<<10)
	}
	start := len(m.arena)
	m.arena = m.arena[:start+int(m.lineSize)]
	return m.arena[start:]
}

func (c *client) ReadMemory(p []byte, addr uint64) (int, error) {
	m := &c.memory
	if m.lineSize == 0 || uint64(len(p)) > 2*m.lineSize {
		return c.readUncached(p, addr)
	}
	for done := 0; done < len(p); {
		at := addr + uint64(done)
		start := at &^ (m.lineSize - 1)
		line, ok := m.lines[start]
		if !ok {
			line = m.newLine()
			if _, err := c.readUncached(line, start); is[*target.MemoryError](err) {
				line = nil // A line lies within one page, so none of it can be read.
			} else if err != nil {
				return done, err
			}
			m.lines[start] = line
		}
		if line == nil {
			return done, &target.MemoryError{Addr: at}
		}
		done += copy(p[done:], line[at-start:])
	}
	return len(p), nil
}

func (c *client) readUncached(p []byte, addr uint64) (done int, err error) {
	for byPage := false; done < len(p); {
		at := addr + uint64(done)
		size, inPage := min(len(p)-done, c.can.maxData), int(pageSize-at%pageSize)
		if byPage {
			size = min(size, inPage)
		}
		n, err := c.readOnce(p[done:done+size], at)
		if done += n; err != nil {
			return done, err
		}
		if n == 0 && size <= inPage {
			return done, &target.MemoryError{Addr: at}
		}
		byPage = byPage || n == 0 // Most stubs refuse a read that is only partly possible.
	}
	return done, nil
}

// readOnce returns 0 if the stub refuses.
func (c *client) readOnce(p []byte, addr uint64) (int, error) {
	bare := c.can.bareRead && len(p) > 3 // Shorter data could spell OK or an error.
	request := "m"
	if c.can.binaryRead || bare {
		request = "x"
	}
	reply, err := c.ask(rsp.AppendRange(c.begin(request), addr, len(p)))
	var data []byte
	switch {
	case err != nil || len(reply) == 0:
		return 0, err
	case bare:
		if len(reply) == 3 && reply[0] == 'E' {
			return 0, nil
		}
		data = rsp.AppendUnescaped(p[:0:len(p)], reply)
	case c.can.binaryRead && reply[0] == 'b':
		data = rsp.AppendUnescaped(p[:0:len(p)], reply[1:])
	case replyError(reply) != nil:
		return 0, nil
	default:
		if data, err = hex.AppendDecode(p[:0:len(p)], reply); err != nil {
			return 0, unexpected(reply)
		}
	}
	if len(data) > len(p) {
		return 0, errors.New("the stub sent more memory than was asked for")
	}
	return len(data), nil
}

func (c *client) WriteMemory(p []byte, addr uint64) error {
	if m := &c.memory; m.lineSize != 0 && len(m.lines) > 0 {
		for offset := uint64(0); offset < uint64(len(p))+addr%m.lineSize; offset += m.lineSize {
			delete(m.lines, addr&^(m.lineSize-1)+offset)
		}
	}
	if !c.can.extensions && c.info.Stub != gdbserver { // A write erases others' breakpoints, or is hidden by them.
		for at, kind := range c.breakpoints {
			if at+3-addr < uint64(len(p))+3 {
				c.post(c.breakpointPacket('z', kind, at))
				defer func() { c.post(c.breakpointPacket('Z', kind, at)) }()
			}
		}
	}
	for len(p) > 0 {
		part := p[:min(len(p), c.can.maxData)]
		var err error
		if !c.can.noBinaryWrite {
			err = c.command(rsp.AppendEscaped(append(rsp.AppendRange(c.begin("X"), addr, len(part)), ':'), part))
			c.can.noBinaryWrite = errors.Is(err, target.ErrUnsupported)
		}
		if c.can.noBinaryWrite {
			err = c.command(hex.AppendEncode(append(rsp.AppendRange(c.begin("M"), addr, len(part)), ':'), part))
		}
		if err == nil && c.info.Stub == qemuSystem { // It accepts a write where there is no memory.
			_, err = c.readUncached(make([]byte, 1), addr+uint64(len(part))-1)
		}
		if refused(err) || is[*target.MemoryError](err) {
			return &target.MemoryError{Addr: addr, Write: true}
		} else if err != nil {
			return err
		}
		p, addr = p[len(part):], addr+uint64(len(part))
	}
	return nil
}

func (c *client) Allocate(hint, size uint64, perm target.Perm) (uint64, error) {
	// lldb-server single-steps an mmap, and swallows a pending signal in its place.
	if c.info.Stub == lldbServer || hint != 0 && !c.can.extensions {
		return 0, target.ErrUnsupported
	}
	c.memory.clear()
	packet := fmt.Appendf(c.begin("_M"), "%x,%s", size, perm.Letters())
	if hint != 0 {
		packet = rsp.AppendHex(append(packet, ','), hint)
	}
	return parseAddressReply(c.query(packet))
}

func (c *client) Free(addr uint64) error {
	c.memory.clear()
	if c.info.Stub == lldbServer {
		return target.ErrUnsupported
	}
	return c.command(rsp.AppendHex(c.begin("_m"), addr))
}

func (c *client) Live() target.Memory {
	if !c.can.extensions {
		return nil
	}
	return liveMemory{c.link, c.can.maxData}
}

// liveMemory shares only the link with its client.
type liveMemory struct {
	link    link
	maxData int
}

func (m liveMemory) ReadMemory(p []byte, addr uint64) (done int, err error) {
	for done < len(p) {
		reply, err := m.link.live(rsp.AppendRange([]byte{rsp.Live, 'x'}, addr+uint64(done), min(len(p)-done, m.maxData)))
		if err != nil {
			return done, err
		}
		if len(reply) < 3 || reply[1] != 'b' {
			return done, &target.MemoryError{Addr: addr + uint64(done)}
		}
		done += copy(p[done:], rsp.AppendUnescaped(p[done:done:len(p)], reply[2:]))
	}
	return done, nil
}

func (m liveMemory) WriteMemory(p []byte, addr uint64) error {
	for len(p) > 0 {
		part := p[:min(len(p), m.maxData)]
		reply, err := m.link.live(rsp.AppendEscaped(append(rsp.AppendRange([]byte{rsp.Live, 'X'}, addr, len(part)), ':'), part))
		if err != nil {
			return err
		}
		if string(reply[1:]) != "OK" {
			return &target.MemoryError{Addr: addr, Write: true}
		}
		p, addr = p[len(part):], addr+uint64(len(part))
	}
	return nil
}
