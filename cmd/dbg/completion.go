package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// runCompletion prints a shell's completion script, made from the flags themselves.
func runCompletion(args []string) int {
	switch strings.Join(args, " ") {
	case "bash":
		fmt.Print(bashCompletion())
	case "zsh":
		fmt.Print(zshCompletion())
	default:
		fmt.Fprintln(os.Stderr, "error: usage: dbg completion bash|zsh")
		return exitUsage
	}
	return 0
}

func subcommandNames() string {
	var names []string
	for _, s := range subcommands() {
		names = append(names, s.name)
	}
	return strings.Join(names, " ")
}

const bashScript = `_dbg() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
    COMPREPLY=()
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
    case $previous in
    -p | --attach-pid | --attach) COMPREPLY=($(compgen -W "$(ps -A -o pid=)" -- "$word")) ;;
    -n | --attach-name) COMPREPLY=($(compgen -W "$(ps -A -o comm=)" -- "$word")) ;;
    completion) COMPREPLY=($(compgen -W "bash zsh" -- "$word")) ;;
    *)
        if [[ $word == -* ]]; then
            COMPREPLY=($(compgen -W "%s" -- "$word"))
        elif ((COMP_CWORD == 1)); then
            mapfile -t COMPREPLY < <(compgen -W "%s" -- "$word"; compgen -f -- "$word")
        fi
        ;;
    esac
}
complete -o default -o filenames -F _dbg dbg
`

func bashCompletion() string {
	var flags []string
	new(options).flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) })
	return fmt.Sprintf(bashScript, strings.Join(flags, " "), subcommandNames())
}

const zshScript = `#compdef dbg
_dbg() {
    _arguments -s -S \
%s        '1: : _alternative "commands:command:(%s)" "files:program:_files"' \
        '*:argument:_files'
}
if [[ $funcstack[1] == _dbg ]]; then _dbg "$@"; else compdef _dbg dbg; fi
`

func zshCompletion() string {
	actions := map[string]string{"FILE": "_files", "PID": "_pids", "NAME": "_process_names", "COMMAND": " "}
	var specs strings.Builder
	new(options).flags().VisitAll(func(f *pflag.Flag) {
		value, help := pflag.UnquoteUsage(f)
		spec := "[" + strings.ReplaceAll(help, "'", `'\''`) + "]"
		if value != "" {
			spec += ":" + strings.ToLower(value) + ":" + actions[value]
		}
		fmt.Fprintf(&specs, "        '*--%s%s' \\\n", f.Name, spec)
		if f.Shorthand != "" {
			fmt.Fprintf(&specs, "        '*-%s%s' \\\n", f.Shorthand, spec)
		}
	})
	return fmt.Sprintf(zshScript, specs.String(), subcommandNames())
}
