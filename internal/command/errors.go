package command

import (
	"context"
	"errors"
	"strings"

	"github.com/dbg/dbg/internal/fault"
)

// errorRecord is an error as the user sees it.
type errorRecord struct {
	Message string `json:"message"`
	// Detail is any further lines, such as the text with a caret under the fault.
	Detail   string `json:"detail,omitempty"`
	Internal bool   `json:"internal,omitempty"`
}

func describeError(err error) *errorRecord {
	text := strings.TrimRight(err.Error(), "\n")
	if errors.Is(err, context.Canceled) {
		text = strings.Replace(text, context.Canceled.Error(), "interrupted", 1)
	}
	_, internal := errors.AsType[*fault.Error](err)
	message, detail, _ := strings.Cut(text, "\n")
	return &errorRecord{abridge(message), detail, internal}
}

// abridge drops the middle of a message that quotes a huge input.
func abridge(message string) string {
	const kept = 2000
	if len(message) <= 3*kept {
		return message
	}
	return strings.ToValidUTF8(message[:kept]+" ... "+message[len(message)-kept:], "")
}

// split undoes errors.Join, so that each error gets a line that starts with "error:".
func split(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var all []error
		for _, each := range joined.Unwrap() {
			all = append(all, split(each)...)
		}
		return all
	}
	return []error{err}
}

func (e *errorRecord) print(p *printer) {
	p.styled(styleError, "error: ")
	p.line(e.Message)
	if e.Detail != "" {
		p.line(e.Detail)
	}
}
