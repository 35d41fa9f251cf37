package dap

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/textio"
)

type request struct {
	Seq       int             `json:"seq"`
	Command   string          `json:"command"`
	Arguments json.RawMessage `json:"arguments"`

	// malformed says why the message could not be decoded.
	malformed error
}

const maxHeaders, maxMessage = 64 << 10, 32 << 20

// readRequests ends at a fault in the framing, after which no message can be found.
func readRequests(in io.Reader, requests chan<- request, quit <-chan struct{}) error {
	limited := &io.LimitedReader{R: in}
	r := bufio.NewReader(limited)
	for {
		limited.N = maxHeaders
		headers, err := textproto.NewReader(r).ReadMIMEHeader()
		if err == io.EOF && len(headers) == 0 && limited.N > 0 {
			return nil
		}
		var message []byte
		if limited.N = maxMessage; err == nil {
			message, err = readBody(r, headers.Get("Content-Length"))
		}
		if err != nil {
			return fmt.Errorf("the input is not the Debug Adapter Protocol: %.200s", err)
		}
		var next request
		next.malformed = json.Unmarshal(message, &next)
		select {
		case requests <- next:
		case <-quit:
			return nil
		}
	}
}

func readBody(r io.Reader, contentLength string) ([]byte, error) {
	length, err := strconv.ParseUint(contentLength, 10, 64)
	if err != nil {
		return nil, errors.New("a message has no valid Content-Length")
	} else if length > maxMessage {
		return nil, fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)
	}
	message := make([]byte, length)
	if _, err := io.ReadFull(r, message); err != nil {
		return nil, fmt.Errorf("a message is cut off: %w", err)
	}
	return message, nil
}

type object = map[string]any

func (s *server) respond(r request, body any, err error) {
	response := object{"type": "response", "request_seq": r.Seq, "command": r.Command, "success": err == nil}
	if err != nil {
		text := textio.Visible(err.Error())
		response["message"] = text
		body = dap.ErrorResponseBody{Error: &dap.ErrorMessage{Id: 1, Format: "{text}", Variables: map[string]string{"text": text}}}
	}
	if r.Seq != 0 {
		s.send(response, body)
	} else if r.malformed != nil {
		s.console("error: " + err.Error() + "\n")
	}
}

func (s *server) event(name string, body any) { s.send(object{"type": "event", "event": name}, body) }

// send may be called from any goroutine. If the client has gone, its input ends too.
func (s *server) send(message object, body any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.seq++; body != nil {
		message["body"] = body
	}
	message["seq"] = s.seq
	text, err := json.Marshal(message)
	if err != nil {
		panic(err)
	}
	text = textio.EscapeJSON(text)
	s.out.Write(append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(text)), text...))
}
