// Package rsp is the wire format of the GDB remote protocol, shared by the
// client and the stub: frames, escapes, numbers and signals.
//
// Input is untrusted: sizes are bounded, and nothing panics on any bytes.
// A Reader belongs to one goroutine; everything else is stateless.
package rsp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// Limits on what a peer may send.
const (
	MaxPacket = 16 << 20 // after run lengths are expanded
	maxNoise  = 64 << 10 // bytes between packets that mean nothing
)

// Kind is what a Reader found.
type Kind uint8

// The things that a peer sends.
const (
	Packet    Kind = iota
	Corrupt        // a packet with a wrong checksum
	Nak            // a request to send again
	Interrupt      // Ctrl-C
)

// InterruptByte asks a stub to stop the program.
const InterruptByte = 0x03

// AppendFrame appends $payload#checksum.
func AppendFrame(dst, payload []byte) []byte {
	dst = append(append(append(dst, '$'), payload...), '#')
	return AppendByte(dst, checksum(payload))
}

func checksum(b []byte) (sum byte) {
	for _, c := range b {
		sum += c
	}
	return sum
}

// A Reader splits a byte stream into packets.
type Reader struct {
	in    *bufio.Reader
	limit int
}

// NewReader reads packets of up to limit bytes from r.
func NewReader(r io.Reader, limit int) *Reader { return &Reader{bufio.NewReaderSize(r, 64<<10), limit} }

// Next returns the next thing sent, skipping acknowledgements. A packet's
// payload is the caller's to keep, and is still escaped and run-length encoded.
func (r *Reader) Next() (Kind, []byte, error) {
	for range maxNoise {
		c, err := r.in.ReadByte()
		if err != nil {
			return 0, nil, err
		}
		switch c {
		case '$':
			return r.packet()
		case '-':
			return Nak, nil, nil
		case InterruptByte:
			return Interrupt, nil, nil
		}
	}
	return 0, nil, errors.New("the peer does not speak the GDB remote protocol")
}

func (r *Reader) packet() (Kind, []byte, error) {
	var payload []byte
	for {
		part, err := r.in.ReadSlice('#')
		if payload = append(payload, part...); len(payload) > r.limit {
			return 0, nil, tooLong(r.limit)
		}
		if err == nil {
			break
		}
		if err != bufio.ErrBufferFull {
			return 0, nil, fmt.Errorf("in the middle of a packet: %w", err)
		}
	}
	payload = payload[:len(payload)-1]
	var digits [2]byte
	if _, err := io.ReadFull(r.in, digits[:]); err != nil {
		return 0, nil, fmt.Errorf("in the middle of a packet: %w", err)
	}
	if sum, ok := ParseHex(digits[:]); !ok || byte(sum) != checksum(payload) {
		return Corrupt, payload, nil
	}
	return Packet, payload, nil
}

func tooLong(limit int) error { return fmt.Errorf("a packet is longer than %d MiB", limit>>20) }
