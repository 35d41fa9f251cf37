package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dbg/dbg/internal/textio"
)

// A result is what a command or an event produced. Its exported fields are its JSON form,
// which is a promise to scripts: docs/json.md describes it.
type result interface {
	print(p *printer)
}

// A notice is a result that reads as one sentence, and has a few fields for scripts.
type notice struct {
	fields   fields
	sentence string
}

type fields map[string]any

func say(f fields, format string, args ...any) result {
	return &notice{f, fmt.Sprintf(format, args...)}
}

func (n *notice) print(p *printer)             { p.line(n.sentence) }
func (n *notice) MarshalJSON() ([]byte, error) { return marshal(n.fields) }

type commandRecord struct {
	Type    string       `json:"type"`
	Input   string       `json:"input"`
	Command string       `json:"command,omitempty"`
	Depth   int          `json:"depth,omitempty"`
	OK      bool         `json:"ok"`
	Result  result       `json:"result,omitempty"`
	Error   *errorRecord `json:"error,omitempty"`
}

type eventRecord struct {
	Type  string `json:"type"`
	Event string `json:"event"`
	Data  result `json:"data"`
}

// report shows a command's outcome. A command that fails part of the way has both a result and an error.
func (in *Interpreter) report(input, command string, r result, err error) {
	if in.json {
		record := commandRecord{Type: "command", Input: input, Command: command, Depth: in.depth, OK: err == nil, Result: r}
		if err != nil {
			record.Error = describeError(err)
		}
		in.writeJSON(record)
		return
	}
	if r != nil {
		r.print(in.out)
	}
	in.out.commit()
	if err != nil && err != errReported {
		for _, each := range split(err) {
			e := describeError(each)
			if where := in.script.whereabouts(); where != "" {
				e.Detail = strings.TrimPrefix(e.Detail+"\n"+where, "\n")
			}
			in.complain(e)
		}
	}
}

// announce shows an event. Only the goroutine that runs commands may call it.
func (in *Interpreter) announce(event string, r result) {
	if in.json {
		in.writeJSON(eventRecord{"event", event, r})
		return
	}
	r.print(in.out)
	in.out.commit()
}

// complain prints an error or a warning.
func (in *Interpreter) complain(r result) {
	if in.out.sink == nil {
		r.print(in.out)
		return
	}
	p := printer{color: in.out.color}
	r.print(&p)
	in.out.commit()
	in.sink.writeError(p.buf)
}

// writeJSON is safe for concurrent use, since the sink gets a whole line at once.
func (in *Interpreter) writeJSON(record any) {
	line, err := marshal(record)
	if err != nil {
		panic(err)
	}
	in.sink.Write(textio.EscapeJSON(line))
}

// marshal returns a line of JSON in which "<" and "&", so common in C++, stay as they are.
func marshal(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return line.Bytes(), err
}

type warning struct {
	Message string `json:"message"`
}

func (w warning) print(p *printer) {
	p.styled(styleWarning, "warning: ")
	p.line(w.Message)
}

// warnOnce gives a warning unless it has been given since the program was last started.
func (in *Interpreter) warnOnce(message string) {
	if !in.warned[message] {
		in.warned[message] = true
		in.warn("%s", message)
	}
}

func (in *Interpreter) warn(format string, args ...any) {
	if w := (warning{fmt.Sprintf(format, args...)}); in.json {
		in.announce("warning", w)
	} else {
		in.complain(w)
	}
}

// orNil keeps a nil pointer from becoming a result that is not nil.
func orNil[R interface {
	result
	comparable
}](r R, err error) (result, error) {
	var none R
	if r == none {
		return nil, err
	}
	return r, err
}

// A textResult is output that has no structure that dbg knows of.
type textResult struct {
	Text string `json:"text"`
}

func (r *textResult) print(p *printer) {
	if r.Text != "" {
		p.line(strings.TrimSuffix(r.Text, "\n"))
	}
}
