package stub

import (
	"strings"
	"testing"
)

func launch(t testing.TB) *Server {
	s, err := Launch(Program{Path: "/bin/true"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestReplies(t *testing.T) {
	s := launch(t)
	ask := func(packet string) string { return string(s.Handle(t.Context(), []byte(packet))) }
	// A gdb that is built without XML support takes no other size.
	if ask("qSupported:swbreak+"); len(ask("g")) != 2*560 {
		t.Errorf("g has %d digits for a client without XML", len(ask("g")))
	}
	for _, c := range [][2]string{{"vMustReplyEmpty", ""}, {"", ""}, {"mzz", "E01"}, {"m0,1", "E01"}, {"M0,2:00", "E01"}, {"pfff", "E01"},
		{"Hg7fffffff", "E01"}, {"vCont;x", "E01"}, {"Z3,1000,4", ""}, {"Z2,1000,ffffffffffffffff", "E01"}, {"_m1000", "E01"},
		{"vFile:open:2f,1,0", "F-1,1e"}, {"vFile:pread:9,1,0", "F-1,16"}, {"P0=0102030405060708", "OK"}, {"p0", "0102030405060708"},
		{"P22=00000000", "OK"}, {"p22", "55550000"}, {"P22=ffff0000", "OK"}, {"p22", "ffff0000"}, // ftag, over eight zeros
		{"c", "W00"}, {"g", "E01"}, {"qfThreadInfo", "l"}} {
		if got := ask(c[0]); got != c[1] {
			t.Errorf("%q gets %q, want %q", c[0], got, c[1])
		}
	}
}

// FuzzPackets sends packets that neither run the program nor touch files.
func FuzzPackets(f *testing.F) {
	for name := range handlers {
		f.Add(name + ":1,2")
	}
	f.Add("qXfer:features:read:target.xml:ffffffffffffffff,ffffffffffffffff")
	f.Add("x7ffff7fe0000,ffffffffffffffff")
	s := launch(f)
	f.Fuzz(func(t *testing.T, packet string) {
		if packet != "" && strings.Contains("cCsSvkD_", packet[:1]) {
			return
		}
		for _, reply := range [][]byte{s.Handle(t.Context(), []byte(packet)), s.HandleLive([]byte(packet))} {
			if len(reply) > maxPacket+2 || strings.ContainsAny(string(reply), "$#") {
				t.Errorf("the reply to %q cannot be framed", packet)
			}
		}
	})
}
