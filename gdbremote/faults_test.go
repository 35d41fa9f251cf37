package gdbremote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// A fakeStub is the least of stubs: it acknowledges, and knows no XML, threads
// or vCont. Its script may answer first, with raw bytes.
type fakeStub func(conn net.Conn, packet string) (handled bool)

func frame(payload string) []byte { return rsp.AppendFrame(nil, []byte(payload)) }

func (script fakeStub) connect(t testing.TB, cpu target.CPU) (target.Target, error) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for in, last := rsp.NewReader(conn, rsp.MaxPacket), ""; ; {
			kind, packet, err := in.Next()
			if err != nil {
				return
			}
			if kind == rsp.Packet {
				last = string(packet)
			}
			if kind == rsp.Interrupt || script(conn, last) {
				continue
			}
			conn.Write(append([]byte("+"), frame(map[string]string{"?": "S05", "g": "1*" + strings.Repeat("~0*", 5) + "~"}[last])...))
		}
	}()
	tg, err := Dial(t.Context(), listener.Addr().String(), Options{CPU: cpu})
	if err == nil {
		t.Cleanup(func() { tg.Close() })
	}
	return tg, err
}

// replies answers the packets that start with each key.
func replies(table map[string]string) fakeStub {
	return func(conn net.Conn, packet string) bool {
		for prefix, reply := range table {
			if strings.HasPrefix(packet, prefix) {
				conn.Write(frame(reply))
				return true
			}
		}
		return false
	}
}

func describedAs(xml string) fakeStub {
	return replies(map[string]string{"qSupported": "qXfer:features:read+", "qXfer:features": xml})
}

func shortenTimeout(t testing.TB) {
	old := replyTimeout
	replyTimeout = time.Second
	t.Cleanup(func() { replyTimeout = old })
}

func TestStubWithoutXML(t *testing.T) {
	defer failOnPanic(t)
	for cpu, pcOffset := range map[target.CPU]int{target.AMD64: 128, target.ARM64: 256, target.RISCV64: 256} {
		tg := must(replies(map[string]string{"g": strings.Repeat("00", pcOffset) + "3412000000000000"}).connect(t, cpu))
		if pc := tg.FirstStop().PC; pc != 0x1234 {
			t.Errorf("%s: pc = %#x", cpu, pc)
		}
		if _, err := tg.ReadRegister(1, len(tg.Registers().All)-1); !errors.Is(err, target.ErrUnavailable) {
			t.Errorf("%s: a register beyond g gives %v", cpu, err)
		}
	}
}

func TestRegisterNumbersRunOnAcrossIncludes(t *testing.T) {
	defer failOnPanic(t)
	tg := must(replies(map[string]string{"qSupported": "qXfer:features:read+",
		"qXfer:features:read:target.xml": `l<target><architecture>riscv:rv64</architecture><xi:include href="a"/><xi:include href="b"/></target>`,
		"qXfer:features:read:a":          `l<feature><reg name="x2" bitsize="64"/><!-- <reg name="no" bitsize="8"/> --><reg name="pc" bitsize="64" regnum="32"/></feature>`,
		"qXfer:features:read:b":          `l<feature><reg name="f10" bitsize="64"/><reg name="cycle" bitsize="64" regnum="3138"/></feature>`,
		"g":                              "0100000000000000" + "0200000000000000", "p21": "0300000000000000", "pc42": "0400000000000000",
	}).connect(t, ""))
	s := &session{Target: tg, t: t}
	for i, name := range []string{"sp", "pc", "fa0", "cycle"} {
		if got := s.get(1, name); got != uint64(i+1) {
			t.Errorf("%s = %d, want %d", name, got, i+1)
		}
	}
}

func TestCorruptPacketIsAskedForAgain(t *testing.T) {
	spoiled := false
	tg, err := fakeStub(func(conn net.Conn, packet string) bool {
		if packet != "g" || spoiled {
			return false
		}
		spoiled = true
		conn.Write([]byte("+$ffff#00"))
		return true
	}).connect(t, target.AMD64)
	if err != nil || tg.FirstStop().PC != 0 {
		t.Fatal(err)
	}
}

func TestBadStubs(t *testing.T) {
	shortenTimeout(t)
	forever := func(data []byte) fakeStub {
		return func(conn net.Conn, _ string) bool {
			for {
				if _, err := conn.Write(data); err != nil {
					return true
				}
			}
		}
	}
	endless := 0
	for name, c := range map[string]struct {
		stub fakeStub
		want string
	}{
		"stalls":          {func(net.Conn, string) bool { return true }, "no reply"},
		"hangs up":        {func(c net.Conn, _ string) bool { c.Close(); return true }, "hung up"},
		"half a packet":   {func(c net.Conn, _ string) bool { c.Write([]byte("$abc")); c.Close(); return true }, "middle of a packet"},
		"garbage":         {forever([]byte("HTTP/1.1 400 Bad Request\r\n")), "does not speak"},
		"bad checksums":   {forever([]byte("$a#00")), "garbage"},
		"endless packet":  {forever(bytes.Repeat([]byte("$a"), 1<<15)), "longer than"},
		"run-length bomb": {forever(frame("a" + strings.Repeat("*~", 200_000))), "longer than"},
		"flood":           {forever(frame("junk")), "unexpected reply|floods"},
		"no program":      {replies(map[string]string{"?": "W00"}), "no program"},
		"self-inclusion":  {describedAs(`l<xi:include href="target.xml"/>`), "includes itself"},
		"endless XML":     {describedAs("m" + strings.Repeat(" ", 1<<20)), "no end"},
		"endless includes": {func(c net.Conn, packet string) bool {
			endless++
			return describedAs(fmt.Sprintf(`l<xi:include href="%d"/>`, endless))(c, packet)
		}, "more than 64 files"},
		"huge description": {func(c net.Conn, packet string) bool {
			endless++
			return describedAs(fmt.Sprintf(`l<xi:include href="%d"/>%s`, endless, strings.Repeat(" *~", 20_000)))(c, packet)
		}, "larger than 8 MiB"},
		"trickling XML": {func(c net.Conn, packet string) bool {
			time.Sleep(20 * time.Millisecond)
			return describedAs("m ")(c, packet)
		}, "trickles"},
		"many tags":      {describedAs("l" + strings.Repeat("<a>", maxTags+1)), "more than 1048576 tags"},
		"long tag":       {describedAs("l<a " + strings.Repeat("b ", 40_000) + ">"), "tag of more than 64 KiB"},
		"entity bomb":    {describedAs(`l<!DOCTYPE t [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><architecture>&b;</architecture>`), `CPU is "&b;"`},
		"short register": {describedAs(`l<architecture>i386:x86-64</architecture><reg name="rax" bitsize="8"/>`), "1 bytes, not 8"},
		"huge register":  {describedAs(`l<reg name="r" bitsize="2000000000"/>`), "impossible size"},
		"unknown CPU":    {describedAs("l<architecture>mips</architecture>"), `CPU is "mips"`},
		"other CPU":      {describedAs("l<architecture>aarch64</architecture>"), "program is for x86_64, but the target's CPU is aarch64"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := c.stub.connect(t, target.AMD64); err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestEndlessAnswers(t *testing.T) {
	defer failOnPanic(t)
	flood := func(after, reply string) fakeStub {
		return func(conn net.Conn, packet string) bool {
			for err := error(nil); err == nil && strings.HasPrefix(packet, after); {
				_, err = conn.Write(frame(reply))
			}
			return false
		}
	}
	threads := func(tg target.Target) error { _, err := tg.Threads(); return err }
	for name, c := range map[string]struct {
		stub fakeStub
		ask  func(target.Target) error
		want string
	}{
		"threads": {replies(map[string]string{"qfThreadInfo": "m1", "qsThreadInfo": "m2"}), threads, "no end"},
		"libraries": {replies(map[string]string{"qSupported": "qXfer:libraries-svr4:read+", "qXfer": "l" + strings.Repeat(`<library name="a"/>`, 20_000)}),
			func(tg target.Target) error { _, err := tg.Libraries(); return err }, "more than 16384 libraries"},
		"file by the byte": {replies(map[string]string{"vFile:open": "F1", "vFile:pread": "F1;x"}),
			func(tg target.Target) error { _, err := tg.(*client).readFile("/a"); return err }, "file only trickles"},
		"blank output": {flood("c", "O"), func(tg target.Target) error { _, err := tg.Resume(t.Context(), everyone); return err }, "floods"},
		"monitor output": {flood("qRcmd", "O6"+strings.Repeat("*~", 10_000)),
			func(tg target.Target) error { _, err := tg.Monitor(t.Context(), "x"); return err }, "floods"},
	} {
		if err := c.ask(must(c.stub.connect(t, target.AMD64))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestStubThatIgnoresAnInterrupt(t *testing.T) {
	shortenTimeout(t)
	tg := must(fakeStub(func(_ net.Conn, packet string) bool { return packet == "c" }).connect(t, target.AMD64))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := tg.Resume(ctx, everyone); !errors.Is(err, target.ErrLost) {
		t.Errorf("Resume = %v", err)
	}
	if _, err := tg.ReadMemory(make([]byte, 1), 0); !errors.Is(err, target.ErrLost) {
		t.Errorf("a later read = %v", err)
	}
}

func TestFetchedFileStaysInTheCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	tg := must(fakeStub(func(conn net.Conn, packet string) bool {
		data := "F0;"
		if strings.HasSuffix(packet, ",0") {
			data = "F4;\x7fELF"
		}
		return replies(map[string]string{"vFile:open": "F1", "vFile:pread": data})(conn, packet)
	}).connect(t, target.AMD64))
	for _, name := range []string{"../../../../escape", "/a/../..", "..", "/"} {
		if path, err := tg.LocalFile(t.Context(), name); err == nil && !strings.HasPrefix(path, cache+"/dbg/remote/") {
			t.Errorf("%q went to %s", name, path)
		}
	}
}

func TestParseAddress(t *testing.T) {
	for address, want := range map[string]string{"1234": "tcp 127.0.0.1:1234", ":1": "tcp 127.0.0.1:1", "[::1]:2": "tcp [::1]:2",
		"connect://h:3": "tcp h:3", "unix:/a:b": "unix /a:b", "unix-connect:///s": "unix /s", "host": " ", "h:99999": " "} {
		if network, rest, _ := parseAddress(address); network+" "+rest != want {
			t.Errorf("%q is %s %s, want %s", address, network, rest, want)
		}
	}
}

// scriptedLink answers with the lines of a script, and then hangs up.
type scriptedLink struct{ lines [][]byte }

func (l *scriptedLink) exchange([]byte) (reply []byte, _ error) {
	if len(l.lines) == 0 {
		return nil, errClosed
	}
	reply, l.lines = l.lines[0], l.lines[1:]
	return reply, nil
}

func (l *scriptedLink) await(context.Context, []byte, io.Writer) ([]byte, error) {
	return l.exchange(nil)
}
func (l *scriptedLink) live([]byte) ([]byte, error) { return l.exchange(nil) }
func (l *scriptedLink) post([]byte)                 {}
func (l *scriptedLink) postedOK() bool              { return true }
func (l *scriptedLink) close()                      { l.lines = nil }

// FuzzReplies checks that no sequence of replies makes the client panic or spin.
func FuzzReplies(f *testing.F) {
	const xml = `l<architecture>aarch64</architecture><reg name="sp" bitsize="64"/><reg name="pc" bitsize="64" offset="8"/><reg name="z0" bitsize="256"/>`
	const stop = "T05thread:p1.1;01:0100000000000000;"
	f.Add("dbg-extensions+;qXfer:features:read+;qXfer:auxv:read+;qXfer:libraries-svr4:read+;multiprocess+\n" + stop + "\n" + xml +
		"\n1\nl\nOK\n" + stop + "fork:p2.2;\nOK\nOK\nOK\n" + stop + "watch:8;\n" + stop + "\n1:61;\nbab}]\nl<library name=\"a\" lm=\"0x1\"/>\nW00")
	f.Add("QThreadSuffixSupported+;qXfer:features:read+\nOK\nOK\n" + stop + "\n" + xml + "\nname:61;\nOK\n" + stop + "jstopinfo:5b7b22746964223a327d5d;\n[{\"tid\":1}]\n6162\n1\n00\nOK")
	f.Add("PacketSize=40\n\nvCont;c;s;r\nS05\nQC1\n" + strings.Repeat("00", 200) + "\n0\nOK\nT05exec:61;\nm1,2\nl\nE01\nX9")
	f.Fuzz(func(t *testing.T, script string) {
		cpu := []target.CPU{"", target.AMD64}[len(script)%2]
		tg, err := connect(t.Context(), &scriptedLink{bytes.Split([]byte(script), []byte("\n"))}, Options{CPU: cpu}, false)
		if err != nil {
			return
		}
		defer tg.Close()
		id := tg.FirstStop().Thread
		tg.InsertBreakpoint(1)
		for range 3 {
			if stop, err := tg.Resume(t.Context(), with(target.Action{Thread: id, Step: true})); err == nil && !stop.Ended() && stop.Thread == 0 {
				t.Errorf("%+v has no thread", stop)
			}
			tg.Threads()
			if n, err := tg.ReadMemory(make([]byte, 3), 1); (err == nil) != (n == 3) {
				t.Errorf("ReadMemory = %d, %v", n, err)
			}
			tg.Libraries()
			if saved, err := tg.SaveRegisters(id); err == nil {
				tg.WriteRegister(id, len(tg.Registers().All)-1, []byte{1})
				saved.Restore()
			}
		}
	})
}

// FuzzDescription checks that every register of a description that is accepted lies within the layout.
func FuzzDescription(f *testing.F) {
	f.Add(`<architecture>aarch64</architecture><reg name="sp" bitsize="64"/><xi:include href="a"/>`, `<reg name="pc" bitsize="64" offset="8"/><reg name="z0" bitsize="256"/>`)
	f.Add(`<?xml encoding="latin1"?><architecture>x86_64</architecture><reg name="rsp" bitsize="64" regnum="7"/><xi:include href="a"/>`, `<reg name="rip" bitsize="64"/><reg name="ymm0" bitsize="256"/>`)
	f.Fuzz(func(t *testing.T, main, included string) {
		var d description
		err := d.parse("", func(name string) ([]byte, error) {
			return []byte(map[bool]string{true: main, false: included}[name == ""]), nil
		})
		cpu, _ := d.cpu()
		if err != nil || cpu == "" {
			return
		}
		l, err := newLayout(cpu, d.registers)
		if err != nil {
			return
		}
		for _, v := range l.views {
			if r := l.raw[v.raw]; v.offset+v.size > r.size || r.offset < 0 || r.offset+r.size > l.size {
				t.Errorf("%+v of %+v is outside %d bytes", v, r, l.size)
			}
		}
	})
}
