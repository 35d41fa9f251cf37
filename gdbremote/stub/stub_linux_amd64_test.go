package stub

import (
	"bytes"
	"context"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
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

// TestBadClients checks that the server gives up on each, says why, and takes the program with it.
func TestBadClients(t *testing.T) {
	defer func(old time.Duration) { patience = old }(patience)
	patience = 200 * time.Millisecond
	frame := func(payload string) string { return string(rsp.AppendFrame(nil, []byte(payload))) }
	for name, c := range map[string]struct {
		first, forever string
		deaf           bool
		want           string
	}{
		"garbage":           {forever: "GET / HTTP/1.1\r\n", want: "does not speak"},
		"endless packet":    {first: "$", forever: strings.Repeat("m", 4096), want: "longer than"},
		"wrong checksum":    {first: frame("QStartNoAckMode"), forever: "$g#00", want: "checksum"},
		"floods a resume":   {first: frame("c"), forever: frame("g"), want: "faster than"},
		"never reads":       {forever: frame("g"), deaf: true, want: "does not read|faster than"},
		"asks for the last": {forever: "-", deaf: true, first: frame("g"), want: "does not read"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Launch(Program{Path: "/bin/sleep", Args: []string{"1000"}})
			if err != nil {
				t.Fatal(err)
			}
			client, server := net.Pipe()
			defer client.Close()
			go func() {
				for _, err := io.WriteString(client, c.first); err == nil; {
					_, err = io.WriteString(client, c.forever)
				}
			}()
			if !c.deaf {
				go io.Copy(io.Discard, client)
			}
			if err := s.Serve(t.Context(), server); err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) || !s.finished() {
				t.Errorf("got %v, want %q and no program", err, c.want)
			}
		})
	}
}

// FuzzSession sends a sequence of packets, which may run the program, and then cleans up.
func FuzzSession(f *testing.F) {
	f.Add("qSupported:dbg-extensions+;multiprocess+\nQDbgSave:1\nvCont;s\nQDbgRestore:1\n_M1000,rx\nZ2,1000,8\nvCont;C0a\n?")
	f.Add("Hg0\nQSaveRegisterState\nQDbgSignal:1e\ns\nS05\nqThreadStopInfo1\nQRestoreRegisterState:1\nvKill;1\n?\nk\nqC")
	f.Fuzz(func(t *testing.T, script string) {
		s := launch(t)
		for packet := range strings.SplitSeq(script, "\n") {
			// Nothing may choose what the program does, open a file or let the program go.
			if packet == "" || strings.Contains("MXGPDL", packet[:1]) || strings.HasPrefix(packet, "vFile") {
				continue
			}
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			if reply := s.Handle(ctx, []byte(packet)); bytes.ContainsAny(reply, "$#") {
				t.Errorf("the reply to %q cannot be framed", packet)
			}
			cancel()
		}
	})
}
