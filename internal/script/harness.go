package script

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/dbg/dbg/internal/textio"
)

// A Report is the outcome of one script, in JUnit's terms.
type Report struct {
	XMLName  xml.Name   `xml:"testsuite"`
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Seconds  string     `xml:"time,attr"`
	Cases    []testCase `xml:"testcase"`
}

// A testCase is one test function or, in a script that has none, the script itself.
type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Seconds string   `xml:"time,attr"`
	Failure *failure `xml:"failure"`
}

type failure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func since(start time.Time) string { return fmt.Sprintf("%.3f", time.Since(start).Seconds()) }

func (r *Report) add(name string, start time.Time, err error) {
	c := testCase{Name: name, Class: r.Name, Seconds: since(start)}
	if r.Tests++; err != nil {
		text := textio.Visible(err.Error())
		message, _, _ := strings.Cut(text, "\n")
		c.Failure = &failure{message, text}
		r.Failures++
	}
	r.Cases = append(r.Cases, c)
}

// WriteJUnit writes the report as CI systems read it.
func (r *Report) WriteJUnit(w io.Writer) error {
	text, err := xml.MarshalIndent(r, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

// Run runs a script, and then each of its test_ functions that selected accepts, in the
// order of the file. The sessions that a test opens end with it. The error is that of the script's top level.
func (in *Interpreter) Run(ctx context.Context, path string, selected func(name string) bool) (*Report, error) {
	out, began := in.config.Output, time.Now()
	report := &Report{Name: path}
	defer func() { report.Seconds = since(began) }()
	err := in.Import(ctx, path, out)
	tests := in.tests()
	if err != nil || len(tests) == 0 {
		report.add(path, began, err)
		return report, err
	}
	for _, test := range tests {
		if !selected(test.Name()) || ctx.Err() != nil {
			continue
		}
		start, shared := time.Now(), len(in.sessions)
		_, err := in.call(ctx, out, test)
		err = errors.Join(err, in.closeSessions(shared))
		if report.add(test.Name(), start, err); err != nil {
			fmt.Fprintf(out, "FAIL %s\n    %s\n", test.Name(), strings.ReplaceAll(err.Error(), "\n", "\n    "))
		} else {
			fmt.Fprintf(out, "ok   %s\n", test.Name())
		}
	}
	if report.Tests == 0 {
		return report, errors.New("no test was run")
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", report.Tests-report.Failures, report.Failures)
	return report, ctx.Err()
}

func (in *Interpreter) tests() []*starlark.Function {
	var tests []*starlark.Function
	for name, v := range in.globals {
		if f, ok := v.(*starlark.Function); ok && strings.HasPrefix(name, "test_") && f.Name() == name {
			tests = append(tests, f)
		}
	}
	slices.SortFunc(tests, func(a, b *starlark.Function) int {
		p, q := a.Position(), b.Position()
		return cmp.Or(strings.Compare(p.Filename(), q.Filename()), cmp.Compare(p.Line, q.Line))
	})
	return tests
}
