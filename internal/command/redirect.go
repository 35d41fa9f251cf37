package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/command/internal/cmdline"
	"github.com/dbg/dbg/internal/session"
)

// redirect fills in the files of a launch. As in gdb, those among the arguments last as long as the arguments do.
func (c *call) redirect(opts *session.LaunchOptions) (err error) {
	if len(c.Words) > 0 {
		var given session.Redirections
		if c.Has("redirect") {
			opts.Args, given, err = cutRedirections(c.Words, c.Spelled)
		}
		if err != nil {
			return err
		}
		c.in.redirections = given
	}
	opts.Redirections = c.in.redirections
	for option, file := range map[string]*session.Redirection{"stdin": &opts.Input, "stdout": &opts.Output, "stderr": &opts.Error} {
		if c.Has(option) {
			*file = session.Redirection{Path: expandHome(c.Text(option))}
		}
	}
	return nil
}

// redirectionOperators is in the order in which they are tried.
var redirectionOperators = []string{"2>&1", "&>>", "1>>", "2>>", "&>", ">>", "0<", "1>", "2>", "<", ">"}

// cutRedirections parts a program's arguments from its redirections. spelled gives a word as it was typed.
func cutRedirections(words []string, spelled func(i int) string) (args []string, r session.Redirections, err error) {
	args = []string{}
	for i := 0; i < len(words); i++ {
		at := slices.IndexFunc(redirectionOperators, func(operator string) bool { return strings.HasPrefix(spelled(i), operator) })
		if at < 0 {
			args = append(args, words[i])
			continue
		}
		operator := redirectionOperators[at]
		if words[i] == "2>&1" {
			r.Error, r.ErrorToOutput = r.Output, r.Output.Path == ""
			continue
		}
		word, path := words[i], words[i][len(operator):]
		if path == "" && i+1 < len(words) {
			i, path = i+1, words[i+1]
		}
		if path == "" || strings.ContainsAny(path[:1], "<>&") || operator == "2>&1" {
			return nil, r, fmt.Errorf("'%s' needs a file after it; put it in quotes to pass it to the program", word)
		}
		file := session.Redirection{Path: expandHome(path), Append: strings.HasSuffix(operator, ">>")}
		switch operator[0] {
		case '<', '0':
			r.Input = file
		case '>', '1':
			r.Output = file
		case '2':
			r.Error, r.ErrorToOutput = file, false
		case '&':
			r.Output, r.Error, r.ErrorToOutput = file, file, false
		}
	}
	return args, r, nil
}

// setArguments is gdb's "set args".
func setArguments(c *call, text string) (result, error) {
	words, err := cmdline.Split(text)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	args, redirections, err := cutRedirections(texts, func(i int) string { return words[i].Spelled })
	if err != nil {
		return nil, err
	}
	c.in.redirections = redirections
	return c.forward("settings set -- target.run-args " + cmdline.Join(args...))
}
