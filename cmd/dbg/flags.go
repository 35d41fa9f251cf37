package main

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

const usage = `dbg is a source-level debugger for native programs. It takes LLDB's commands.

Usage:
  dbg [OPTIONS] [PROGRAM]              load a program; 'run' starts it
  dbg [OPTIONS] -- PROGRAM ARGS...     the same, with the program's arguments
  dbg [OPTIONS] -p PID                 attach to a process
  dbg [OPTIONS] PROGRAM --core FILE    open a core file
%s
Options:
%s
gdb's -ex, -iex, -x FILE, -batch, -nx, -q, --args and 'PROGRAM CORE|PID' work too.
Type 'help' at the prompt for the commands.
`

// A step is a command, or a file of commands, from the command line.
type step struct {
	text   string
	isFile bool
}

// stepFlag adds to a list that two flags share, so that -o and -s run in the order given.
type stepFlag struct {
	steps  *[]step
	isFile bool
}

func (f stepFlag) String() string { return "" }
func (f stepFlag) Type() string   { return "string" }
func (f stepFlag) Set(text string) error {
	*f.steps = append(*f.steps, step{text, f.isFile})
	return nil
}

type options struct {
	before, after, onCrash []step
	program                string
	args                   []string
	core, attachName       string
	pid                    int
	waitFor, batch, json   bool
	quiet, noInit, noColor bool
	help, version          bool
}

func (o *options) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("dbg", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.SortFlags = false
	f.VarP(stepFlag{&o.after, false}, "one-line", "o", "run a `COMMAND` after loading the program")
	f.VarP(stepFlag{&o.after, true}, "source", "s", "run a `FILE` of commands after loading")
	f.VarP(stepFlag{&o.before, false}, "one-line-before-file", "O", "run a `COMMAND` before loading")
	f.VarP(stepFlag{&o.before, true}, "source-before-file", "S", "run a `FILE` of commands before loading")
	f.VarP(stepFlag{&o.onCrash, false}, "one-line-on-crash", "k", "run a `COMMAND` last, if a signal stopped the program")
	f.VarP(stepFlag{&o.onCrash, true}, "source-on-crash", "K", "the same for a `FILE` of commands")
	f.BoolVarP(&o.batch, "batch", "b", false, "exit after those commands; with 1 at the first that fails")
	f.BoolVarP(&o.quiet, "source-quietly", "Q", false, "do not echo those commands")
	f.StringVarP(&o.program, "file", "f", "", "the program's `FILE`")
	f.StringVarP(&o.core, "core", "c", "", "open a core `FILE`")
	f.IntVarP(&o.pid, "attach-pid", "p", 0, "attach to the process with this `PID`")
	f.StringVarP(&o.attachName, "attach-name", "n", "", "attach to the process with this `NAME`")
	f.BoolVarP(&o.waitFor, "wait-for", "w", false, "with -n, wait for such a process to start")
	f.BoolVar(&o.json, "json", false, "print a line of JSON for each command and event")
	f.BoolVarP(&o.noInit, "no-init", "x", false, "do not read ~/.dbginit")
	f.BoolVarP(&o.noColor, "no-use-colors", "X", false, "print no colour")
	f.BoolVarP(&o.version, "version", "v", false, "print the version")
	f.BoolVarP(&o.help, "help", "h", false, "print this help")
	return f
}

// otherSpellings maps the flags of gdb and lldb that pflag cannot express to ours. "" drops one.
var otherSpellings = map[string]string{
	"-ex": "-o", "--ex": "-o", "--eval-command": "-o",
	"-iex": "-O", "--iex": "-O", "--init-eval-command": "-O",
	"-command": "-s", "--command": "-s", "-ix": "-S",
	"-batch": "-b", "-core": "-c", "-pid": "-p", "--pid": "-p",
	"-nx": "-x", "--nx": "-x", "-nh": "-x", "--nh": "-x", "--no-lldbinit": "-x",
	"-args": "--", "--args": "--",
	"-q": "", "-quiet": "", "--quiet": "", "-silent": "", "--silent": "",
}

// respell rewrites other debuggers' flags, but neither a flag's value nor the program's arguments.
func respell(args []string, flags *pflag.FlagSet) []string {
	var out []string
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		if args[i] == "-x" && i+1 < len(args) && isCommandFile(args[i+1]) {
			name = "-s" // gdb's -x FILE. After lldb's -x, a file could only be the program.
		}
		if ours, ok := otherSpellings[name]; ok && ours == "" {
			continue
		} else if ok {
			name = ours
		}
		if name == "--" {
			return append(append(out, name), args[i+1:]...)
		}
		flag := flags.Lookup(strings.TrimPrefix(name, "--"))
		if len(name) == 2 && name[0] == '-' {
			flag = flags.ShorthandLookup(name[1:])
		}
		if hasValue {
			out = append(out, name+"="+value)
			continue
		}
		out = append(out, name)
		if name != "" && name[0] == '-' && flag != nil && flag.NoOptDefVal == "" && i+1 < len(args) {
			i++
			out = append(out, args[i])
		}
	}
	return out
}

func parseOptions(args []string) (*options, error) {
	o := &options{}
	flags := o.flags()
	if err := flags.Parse(respell(args, flags)); err != nil {
		return nil, err
	}
	o.args = flags.Args()
	if o.program == "" && len(o.args) > 0 {
		o.program, o.args = o.args[0], o.args[1:]
	}
	if len(o.args) == 1 && flags.ArgsLenAtDash() < 0 && o.core == "" && o.pid == 0 && o.attachName == "" {
		o.takeCoreOrPID()
	}
	switch attaching := flags.Changed("attach-pid") || o.attachName != ""; {
	case flags.Changed("attach-pid") && o.pid <= 0:
		return nil, fmt.Errorf("%d is not a process ID", o.pid)
	case o.pid != 0 && o.attachName != "":
		return nil, errors.New("-p and -n cannot be used together")
	case attaching && o.core != "":
		return nil, errors.New("cannot both attach and open a core file")
	case o.waitFor && o.attachName == "":
		return nil, errors.New("--wait-for needs -n NAME")
	}
	return o, nil
}

// takeCoreOrPID reads "dbg PROGRAM CORE" and "dbg PROGRAM PID" as gdb does, if the word is such a file, or a process that runs the program.
func (o *options) takeCoreOrPID() {
	word := o.args[0]
	pid, _ := strconv.Atoi(word)
	running, err1 := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	program, err2 := os.Stat(o.program)
	if elfType(word) == elf.ET_CORE {
		o.core, o.args = word, nil
	} else if err1 == nil && err2 == nil && os.SameFile(running, program) {
		o.pid, o.args = pid, nil
	}
}

// elfType returns ET_NONE for anything but an ELF file.
func elfType(path string) elf.Type {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return elf.ET_NONE
	}
	var header elf.Header64
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		binary.Read(f, binary.LittleEndian, &header)
	}
	if string(header.Ident[:len(elf.ELFMAG)]) != elf.ELFMAG {
		return elf.ET_NONE
	}
	return elf.Type(header.Type)
}

// isCommandFile takes nothing that is executable for one, so that a shell script meant as the program is not run as commands.
func isCommandFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 == 0 && elfType(path) == elf.ET_NONE
}

func printUsage(w io.Writer) {
	var forms strings.Builder
	for _, s := range subcommands() {
		fmt.Fprintf(&forms, "  %-36s %s\n", strings.TrimSpace("dbg "+s.name+" "+s.operands), s.summary)
	}
	fmt.Fprintf(w, usage, forms.String(), flagUsages(new(options).flags()))
}

// flagUsages lists flags without the value that pflag offers for each switch.
func flagUsages(flags *pflag.FlagSet) string {
	const offered = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsages(), offered, strings.Repeat(" ", len(offered)))
}
