package command

import (
	"fmt"
	"os"
	"strings"

	"github.com/dbg/dbg/internal/textio"
)

func logCommand() *command {
	channel := func(c *completion) (int, []string) {
		return 0, [][]string{{"gdb-remote"}, {"packets"}}[min(len(c.before), 1)]
	}
	return &command{name: "log", summary: "Trace what dbg does.", subcommands: []*command{
		{name: "enable", operands: "gdb-remote [packets]", run: enableLog, complete: channel, summary: "Trace the packets that go to and from the stub.",
			options: []option{textOption('f', "file", "PATH", "Write to a file."), flag('a', "append", "Add to the file.")}},
		{name: "disable", operands: "[gdb-remote] [packets]", complete: channel, summary: "End the trace.",
			run: func(c *call) (result, error) {
				c.in.stopPacketLog()
				return nil, nil
			}},
	}}
}

// A packetTrace shows the protocol among the commands' output.
type packetTrace struct {
	in   *Interpreter
	json bool
}

func (t packetTrace) Write(b []byte) (int, error) {
	if t.json {
		t.in.writeJSON(eventRecord{"event", "packet", &textResult{string(b)}})
	} else {
		t.in.sink.Write(textio.AppendVisible(nil, string(b), true))
	}
	return len(b), nil
}

func enableLog(c *call) (result, error) {
	if c.Words[0] != "gdb-remote" || len(c.Words) > 1 && c.Words[1] != "packets" && c.Words[1] != "all" {
		return nil, fmt.Errorf("there is no log '%s'; the only one is 'gdb-remote packets'", strings.Join(c.Words, " "))
	}
	c.in.stopPacketLog()
	if !c.Has("file") {
		c.session.LogPackets(packetTrace{c.in, c.in.json})
		return nil, nil
	}
	path, mode := expandHome(c.Text("file")), os.O_TRUNC
	if c.Has("append") {
		mode = os.O_APPEND
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return nil, textio.FileError("write", path, err)
	}
	c.session.LogPackets(f)
	c.in.packetLog = f
	return nil, nil
}

func (in *Interpreter) stopPacketLog() {
	in.session.LogPackets(nil)
	if in.packetLog != nil {
		in.packetLog.Close()
		in.packetLog = nil
	}
}
