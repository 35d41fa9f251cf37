package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/dbg/dbg/internal/command"
	"github.com/dbg/dbg/internal/script"
	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// newScripting returns the Starlark interpreter of the prompt or, with a nil prompt, of "dbg script".
func newScripting(prompt *command.Interpreter, args ...string) *script.Interpreter {
	config := script.Config{Output: textio.VisibleWriter(os.Stdout), Args: args}
	if prompt != nil {
		config.Prompt, config.Output = prompt, prompt.Writer()
	}
	config.NewDebugger = func(notify func(session.Event)) script.Debugger {
		return command.New(command.Options{
			Stdout: config.Output, Stderr: os.Stderr, Session: session.Config{Server: serverCommand(), Notify: notify},
		})
	}
	return script.New(config)
}

func runScript(args []string) int {
	flags := pflag.NewFlagSet("dbg script", pflag.ContinueOnError)
	junit := flags.String("junit", "", "write the results to `FILE` as JUnit XML")
	only := flags.String("run", "", "run only the test_ functions whose names match `REGEX`")
	flags.Usage = func() {
		fmt.Printf("Usage: dbg script [FLAGS] FILE.star [--] [ARGS...]\n\nRuns a Starlark script, then its test_ functions.\n\n%s", flagUsages(flags))
	}
	err := flags.Parse(separateScriptArgs(flags, args))
	var selected *regexp.Regexp
	if err == nil {
		selected, err = regexp.Compile(*only)
	}
	if err == nil && flags.NArg() == 0 {
		err = errors.New("name a script")
	}
	if errors.Is(err, pflag.ErrHelp) {
		return 0
	} else if err != nil {
		complain(os.Stderr, err)
		fmt.Fprintln(os.Stderr, "Try 'dbg script --help'.")
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	report, err := runHarness(ctx, flags.Arg(0), flags.Args()[1:], selected)
	if *junit != "" && report != nil {
		err = errors.Join(err, textio.WriteFile(*junit, 0o666, func(f *os.File) error { return report.WriteJUnit(f) }))
	}
	if err != nil {
		complain(os.Stderr, err)
	}
	if err != nil || report.Failures > 0 {
		return exitFailed
	}
	return 0
}

// separateScriptArgs moves the file and its arguments behind "--". A flag after the file that is not dbg's is the script's.
func separateScriptArgs(flags *pflag.FlagSet, args []string) []string {
	var own, rest []string
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(args[i], "--"), "=")
		switch isFlag := strings.HasPrefix(args[i], "-"); {
		case args[i] == "--":
			rest, i = append(rest, args[i+1:]...), len(args)
		case isFlag && flags.Lookup(name) != nil && !hasValue:
			own, i = append(own, args[i:min(i+2, len(args))]...), i+1
		case isFlag && (flags.Lookup(name) != nil || rest == nil):
			own = append(own, args[i])
		default:
			rest = append(rest, args[i])
		}
	}
	return append(append(own, "--"), rest...)
}

func runHarness(ctx context.Context, path string, args []string, selected *regexp.Regexp) (*script.Report, error) {
	in := newScripting(nil, args...)
	report, err := in.Run(ctx, path, selected.MatchString)
	return report, errors.Join(err, in.Close())
}
