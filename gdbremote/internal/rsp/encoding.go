package rsp

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
)

// ExpandRuns undoes run-length encoding. It comes before Unescape, because a
// count can look like an escape.
func ExpandRuns(payload []byte) ([]byte, error) {
	var out []byte
	for {
		i := bytes.IndexByte(payload, '*')
		if i < 0 && out == nil {
			return payload, nil
		}
		if i < 0 {
			return append(out, payload...), nil
		}
		out = append(out, payload[:i]...)
		if len(out) == 0 || i+1 == len(payload) || payload[i+1] < 29 {
			return nil, errors.New("a packet has a malformed run length")
		}
		for last, n := out[len(out)-1], payload[i+1]-29; n > 0; n-- {
			out = append(out, last)
		}
		if len(out) > MaxPacket {
			return nil, tooLong(MaxPacket)
		}
		payload = payload[i+2:]
	}
}

var special = [256]bool{'#': true, '$': true, '}': true, '*': true}

// AppendEscaped appends binary data, protecting the bytes that frame packets.
func AppendEscaped(dst, data []byte) []byte {
	start := 0
	for i, c := range data {
		if special[c] {
			dst = append(append(dst, data[start:i]...), '}', c^0x20)
			start = i + 1
		}
	}
	return append(dst, data[start:]...)
}

// AppendUnescaped appends the binary data that escaped stands for.
func AppendUnescaped(dst, escaped []byte) []byte {
	for {
		i := bytes.IndexByte(escaped, '}')
		if i < 0 || i+1 == len(escaped) {
			return append(dst, escaped...)
		}
		dst = append(append(dst, escaped[:i]...), escaped[i+1]^0x20)
		escaped = escaped[i+2:]
	}
}

// AppendHex appends a number in hexadecimal.
func AppendHex[T ~int | ~uint64](dst []byte, n T) []byte {
	return strconv.AppendUint(dst, uint64(n), 16)
}

// AppendByte appends exactly two hexadecimal digits.
func AppendByte(dst []byte, b byte) []byte {
	const digits = "0123456789abcdef"
	return append(dst, digits[b>>4], digits[b&15])
}

// AppendRange appends "ADDR,LENGTH".
func AppendRange(dst []byte, addr uint64, length int) []byte {
	return AppendHex(append(AppendHex(dst, addr), ','), length)
}

// ParseHex decodes a hexadecimal number.
func ParseHex(b []byte) (n uint64, ok bool) {
	for _, c := range b {
		switch {
		case n>>60 != 0:
			return 0, false
		case c-'0' < 10:
			n = n<<4 | uint64(c-'0')
		case (c|0x20)-'a' < 6:
			n = n<<4 | uint64((c|0x20)-'a'+10)
		default:
			return 0, false
		}
	}
	return n, len(b) > 0
}

// ParsePair decodes two hexadecimal numbers with a comma between them.
func ParsePair(b []byte) (first, second uint64, ok bool) {
	a, b := Cut(b, ',')
	first, ok1 := ParseHex(a)
	second, ok2 := ParseHex(b)
	return first, second, ok1 && ok2
}

// Text decodes hex-encoded text, as far as it is well formed.
func Text(b []byte) string {
	text, _ := hex.AppendDecode(nil, b)
	return string(text)
}

// Cut splits b at the first sep. With none, after is empty.
func Cut(b []byte, sep byte) (before, after []byte) {
	if i := bytes.IndexByte(b, sep); i >= 0 {
		return b[:i], b[i+1:]
	}
	return b, nil
}

// A ThreadRef names a thread or a set of them. Each part may be All or Any.
type ThreadRef struct{ PID, TID int }

// Wildcards in a ThreadRef.
const (
	All = -1
	Any = 0
)

// ParseThread decodes TID, pPID or pPID.TID.
func ParseThread(b []byte) (ref ThreadRef, ok bool) {
	part := func(b []byte) (int, bool) {
		if string(b) == "-1" {
			return All, true
		}
		n, ok := ParseHex(b)
		return int(n), ok
	}
	if len(b) > 0 && b[0] == 'p' {
		pid, tid := Cut(b[1:], '.')
		if ref.PID, ok = part(pid); !ok || len(tid) == 0 {
			return ThreadRef{ref.PID, All}, ok
		}
		b = tid
	}
	ref.TID, ok = part(b)
	return ref, ok
}

// Append appends the reference, in the multiprocess form if it has a PID.
func (r ThreadRef) Append(dst []byte) []byte {
	if r.PID != Any {
		dst = append(strconv.AppendInt(append(dst, 'p'), int64(r.PID), 16), '.')
	}
	return strconv.AppendInt(dst, int64(r.TID), 16)
}
