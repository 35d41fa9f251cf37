package command

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/textio"
)

func logCommand() *command {
	channel := func(c *completion) (int, []string) {
		return 0, [][]string{{"gdb-remote", "output"}, {"packets"}}[min(len(c.before), 1)]
	}
	return &command{name: "log", summary: "Trace what dbg does.", subcommands: []*command{
		{name: "enable", operands: "gdb-remote|output [packets]", run: enableLog, complete: channel,
			summary: "Trace the packets that go to and from the stub, or copy all that dbg prints to a file.",
			options: []option{
				textOption('f', "file", "PATH", "Write to a file."),
				flag('a', "append", "Add to the file."),
				flag(0, "redirect", "Show only errors, and send the rest of the output to the file alone."),
			}},
		{name: "disable", operands: "[gdb-remote|output] [packets]", complete: channel, summary: "End the trace.",
			run: func(c *call) (result, error) {
				if slices.Contains(c.Words, "output") {
					c.in.sink.logTo(nil, false)
				} else {
					c.in.stopPacketLog()
				}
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
	channel := strings.Join(c.Words, " ")
	switch {
	case !slices.Contains([]string{"gdb-remote", "gdb-remote packets", "gdb-remote all", "output"}, channel):
		return nil, fmt.Errorf("there is no log '%s'; there are 'gdb-remote packets' and 'output'", channel)
	case channel == "output" && !c.Has("file"):
		return nil, errors.New("the log of the output needs --file")
	case !c.Has("file"):
		c.in.stopPacketLog()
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
	if channel == "output" {
		c.in.out.commit()
		c.in.sink.logTo(f, c.Has("redirect") && !c.in.json)
		return nil, nil
	}
	c.in.stopPacketLog()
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
