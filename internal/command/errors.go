package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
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
	_, internal := errors.AsType[*internalError](err)
	message, detail, _ := strings.Cut(text, "\n")
	return &errorRecord{message, detail, internal}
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

// An internalError is a panic, caught at the end of the command that caused it.
type internalError struct {
	problem any
	stack   string
}

// newInternalError must be called from the deferred function that recovered, while the stack is still there.
func newInternalError(problem any) error {
	// A null pointer is ours. Any other faulting address is in a mapped file.
	if fault, ok := problem.(interface{ Addr() uintptr }); ok && fault.Addr() >= uintptr(os.Getpagesize()) {
		return errors.New("a file of the program's was cut short or rewritten while dbg had it open; load it again with 'target create'")
	}
	stack := string(debug.Stack())
	if _, below, ok := strings.Cut(stack, "\npanic("); ok {
		stack = "panic(" + below
	}
	lines := strings.Split(strings.TrimSpace(stack), "\n")
	const panicLines, mostLines = 2, 40
	return &internalError{problem, strings.Join(lines[min(panicLines, len(lines)):min(mostLines, len(lines))], "\n    ")}
}

func (e *internalError) Error() string {
	return fmt.Sprintf("internal error: %v\nThis is a bug in dbg %s, and the session goes on. Please report it, with the command, "+
		"how the program was built, and these lines:\n    %s", e.problem, Version(), e.stack)
}
