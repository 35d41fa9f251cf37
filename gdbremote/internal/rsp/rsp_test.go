package rsp

import (
	"bytes"
	"testing"

	"github.com/dbg/dbg/internal/target"
)

func TestExpandRuns(t *testing.T) {
	for in, want := range map[string]string{"abc": "abc", "0* 1": "00001", "0*}": string(bytes.Repeat([]byte("0"), 97)), "a* * ": "aaaaaaa",
		"*a": "", "a*": "", "a*\x01": ""} {
		if got, err := ExpandRuns([]byte(in)); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("ExpandRuns(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestSignalNumbers(t *testing.T) {
	for linux, gdb := range map[target.Signal]byte{7: 10, 10: 30, 11: 11, 17: 20, 19: 17, 31: 12, 32: 77, 34: 46, 63: 75, 64: 78} {
		if got := ToGDB(linux); got != gdb {
			t.Errorf("ToGDB(%d) = %d, want %d", linux, got, gdb)
		}
	}
	for s := range target.Signal(65) {
		if got := FromGDB(ToGDB(s)); got != s {
			t.Errorf("signal %d comes back as %d", s, got)
		}
	}
}

// FuzzFrames checks that any data survives a frame, and that any bytes can be read.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("+$a}]*!#00-\x03$p1.-1#"))
	f.Fuzz(func(t *testing.T, data []byte) {
		kind, payload, err := NewReader(bytes.NewReader(AppendFrame(nil, AppendEscaped(nil, data))), MaxPacket).Next()
		if err == nil {
			payload, err = ExpandRuns(payload)
		}
		if got := AppendUnescaped(nil, payload); kind != Packet || err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%q comes back as %q, %v", data, got, err)
		}
		for r := NewReader(bytes.NewReader(data), MaxPacket); err == nil; {
			_, payload, err = r.Next()
			ExpandRuns(payload)
			ParseThread(payload)
		}
	})
}
