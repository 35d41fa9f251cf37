package dap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/dbg/dbg/internal/session"
	"github.com/dbg/dbg/internal/textio"
)

// configuration holds the keys of launch and attach, which are lldb-dap's.
type configuration struct {
	Program     string      `json:"program"`
	Args        []string    `json:"args"`
	Env         environment `json:"env"`
	Cwd         string      `json:"cwd"`
	StopOnEntry bool        `json:"stopOnEntry"`
	DisableASLR *bool       `json:"disableASLR"`
	SourceMap   sourceMap   `json:"sourceMap"`

	PID        json.Number `json:"pid"`
	WaitFor    bool        `json:"waitFor"`
	CoreFile   string      `json:"coreFile"`
	Remote     string      `json:"remote"`
	RemoteHost string      `json:"gdb-remote-hostname"`
	RemotePort json.Number `json:"gdb-remote-port"`

	InitCommands   []string `json:"initCommands"`
	PreRunCommands []string `json:"preRunCommands"`
	StopCommands   []string `json:"stopCommands"`
	ExitCommands   []string `json:"exitCommands"`
}

// environment is a list of NAME=VALUE, or an object.
type environment []string

func (e *environment) UnmarshalJSON(data []byte) error {
	var byName map[string]string
	if json.Unmarshal(data, &byName) != nil {
		return json.Unmarshal(data, (*[]string)(e))
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		*e = append(*e, name+"="+byName[name])
	}
	return nil
}

// sourceMap is a list of pairs, or an object. It is kept as the setting's words.
type sourceMap []string

func (m *sourceMap) UnmarshalJSON(data []byte) error {
	var pairs [][]string
	var byPrefix map[string]string
	if json.Unmarshal(data, &byPrefix) != nil {
		err := json.Unmarshal(data, &pairs)
		*m = slices.Concat(pairs...)
		return err
	}
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(byPrefix))) {
		*m = append(*m, prefix, byPrefix[prefix])
	}
	return nil
}

// startup is how the program was reached. It runs once it is there and the client is ready.
type startup struct {
	config               configuration
	launched, configured bool
}

func (s *server) initialize(_ context.Context, arguments json.RawMessage) (any, error) {
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &s.client); err != nil {
			return nil, err
		}
	}
	return dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsRestartRequest: true, SupportsCancelRequest: true,
		SupportsTerminateRequest: true, SupportTerminateDebuggee: true,
		SupportsFunctionBreakpoints: true, SupportsDataBreakpoints: true, SupportsInstructionBreakpoints: true,
		SupportsConditionalBreakpoints: true, SupportsHitConditionalBreakpoints: true, SupportsLogPoints: true,
		SupportsEvaluateForHovers: true, SupportsSetVariable: true, SupportsValueFormattingOptions: true,
		SupportsCompletionsRequest: true, CompletionTriggerCharacters: []string{".", ">", " "},
		SupportsDelayedStackTraceLoading: true, SupportsSteppingGranularity: true,
		SupportsDisassembleRequest: true, SupportsReadMemoryRequest: true, SupportsWriteMemoryRequest: true,
		SupportsModulesRequest: true, SupportsExceptionInfoRequest: true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{
			{Filter: throwFilter, Label: "C++ throw"}, {Filter: catchFilter, Label: "C++ catch"},
		},
	}, nil
}

// prepare does what comes before there is a process.
func (s *server) prepare(ctx context.Context, config configuration) error {
	s.config = config
	if len(config.SourceMap) > 0 {
		setting, _ := session.FindSetting("target.source-map")
		if err := s.Set(setting, config.SourceMap...); err != nil {
			return err
		}
	}
	if err := s.runCommands(ctx, config.InitCommands); err != nil {
		return err
	}
	if config.Program != "" {
		if _, err := s.Load(ctx, config.Program); err != nil {
			return err
		}
	}
	return s.runCommands(ctx, config.PreRunCommands)
}

// runCommands takes lldb-dap's marks: ? shows a command only if it fails, and ! makes its failure the request's.
func (s *server) runCommands(ctx context.Context, lines []string) error {
	for _, marked := range lines {
		line := strings.TrimLeft(marked, "?!")
		marks := strings.TrimSuffix(marked, line)
		text, err := s.debugger.Capture(ctx, line)
		if err != nil {
			text += "error: " + err.Error() + "\n"
		}
		if err != nil || !strings.Contains(marks, "?") {
			s.console(s.Settings().Prompt + line + "\n" + text)
		}
		if err != nil && (strings.Contains(marks, "!") || ctx.Err() != nil) {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return nil
}

func (s *server) launch(ctx context.Context, config configuration) (any, error) {
	if config.CoreFile != "" || config.Remote != "" {
		return s.attach(ctx, config)
	}
	if config.Program == "" {
		return nil, errors.New(`the configuration needs a "program"`)
	}
	if err := s.prepare(ctx, config); err != nil {
		return nil, err
	}
	s.launched = true
	return nil, s.announce("launch", s.start(ctx))
}

func (s *server) start(ctx context.Context) error {
	return s.Launch(ctx, session.LaunchOptions{
		Args: s.config.Args, Env: s.config.Env, Dir: s.config.Cwd, DisableASLR: s.config.DisableASLR,
		Streams: session.Streams{
			Stdout: textio.Pieces(func(text string) { s.programOutput("stdout", text) }),
			Stderr: textio.Pieces(func(text string) { s.programOutput("stderr", text) }),
		},
	})
}

func (s *server) attach(ctx context.Context, config configuration) (any, error) {
	err := s.prepare(ctx, config)
	var pid int
	switch {
	case err != nil:
	case config.CoreFile != "":
		err = s.OpenCore(ctx, config.CoreFile)
	case config.Remote != "":
		err = s.Connect(ctx, config.Remote)
	case config.RemotePort != "":
		err = s.Connect(ctx, cmp.Or(config.RemoteHost, "127.0.0.1")+":"+config.RemotePort.String())
	case config.PID != "":
		if pid, err = strconv.Atoi(config.PID.String()); err == nil {
			err = s.Attach(ctx, pid)
		}
	case config.Program != "":
		if pid, err = session.FindProcess(ctx, config.Program[strings.LastIndexByte(config.Program, '/')+1:], config.WaitFor); err == nil {
			err = s.Attach(ctx, pid)
		}
	default:
		err = errors.New(`the configuration needs a "pid", a "program", a "coreFile" or a "remote"`)
	}
	return nil, s.announce("attach", err)
}

// announce tells the client of a new process, unless err says that there is none.
func (s *server) announce(method string, err error) error {
	if err != nil {
		return err
	}
	s.after(func() {
		info := s.Process().Target().Info()
		s.event("process", dap.ProcessEventBody{
			Name: textio.OneLine(cmp.Or(s.config.Program, info.Executable)), SystemProcessId: info.PID, IsLocalProcess: info.Local, StartMethod: method,
		})
		if s.configured {
			s.begin()
		} else {
			s.event("initialized", nil)
		}
	})
	return nil
}

func (s *server) configurationDone(context.Context, struct{}) (any, error) {
	if !s.configured && s.Process() != nil {
		s.after(s.begin)
	}
	s.configured = true
	return nil, nil
}

func (s *server) begin() {
	switch p := s.Process(); {
	case p.Target().Info().Core:
		s.report(p.Stop())
	case s.config.StopOnEntry:
		s.stopped(p.Stop(), dap.StoppedEventBody{Reason: "entry"})
	default:
		s.run(s.Continue)
	}
}

func (s *server) restart(ctx context.Context, _ struct{}) (any, error) {
	if !s.launched {
		return nil, errors.New("only a program that was launched can be restarted")
	}
	s.plan = nil
	s.forget()
	s.resetHitCounts()
	return nil, s.announce("launch", s.start(ctx))
}

func (s *server) terminate(context.Context, struct{}) (any, error) {
	s.plan = nil
	s.after(func() { s.event("terminated", nil) })
	if s.Process() == nil {
		return nil, nil
	}
	return nil, s.Kill()
}

func (s *server) disconnect(_ context.Context, args struct {
	Terminate *bool `json:"terminateDebuggee"`
}) (any, error) {
	s.done = true
	switch {
	case s.Process() == nil:
		return nil, nil
	case *cmp.Or(args.Terminate, new(!s.Process().Target().Info().Attached)):
		return nil, s.Kill()
	}
	return nil, s.Detach()
}
