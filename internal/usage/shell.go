package usage

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for text that only running the script would give. It reads as such in a nested script too.
const unknown = "${_unknown}"

// shell judges a script by the programs that it names. What those programs start is their own affair.
func (j *judge) shell(script string, depth int) verdict {
	if harmless(script) {
		return other
	} else if evident(script) {
		return control
	}
	file, err := j.parser.Parse(strings.NewReader(script), "")
	if err != nil || depth > 8 {
		return unresolved
	}
	found := other
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, ok := node.(*syntax.Stmt); ok {
			if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
				words := make([]string, len(call.Args))
				for i, word := range call.Args {
					words[i] = spell(word.Parts, false)
				}
				found = max(found, j.command(words, stmt.Redirs, depth))
			}
		}
		return found != control
	})
	return found
}

// spell gives a word without its quoting.
func spell(parts []syntax.WordPart, quoted bool) (text string) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text += unescape(p.Value, quoted)
		case *syntax.SglQuoted:
			text += p.Value
		case *syntax.DblQuoted:
			text += spell(p.Parts, true)
		default:
			text += unknown
		}
	}
	return text
}

func unescape(text string, quoted bool) string {
	before, after, found := strings.Cut(text, `\`)
	if !found || after == "" {
		return text
	}
	if quoted && !strings.ContainsAny(after[:1], "\"$`\\") {
		before += `\`
	}
	return before + after[:1] + unescape(after[1:], quoted)
}

// command judges one program with its arguments, and looks through those that only start another.
func (j *judge) command(words []string, redirects []*syntax.Redirect, depth int) verdict {
	if len(words) == 0 {
		return other
	}
	program, args := strings.TrimSuffix(words[0][strings.LastIndexAny(words[0], `/\`)+1:], ".exe"), words[1:]
	switch program {
	case "yomp":
		return control
	case "eval":
		return j.shell(strings.Join(args, " "), depth+1)
	case "sh", "bash", "zsh", "dash", "ksh", "pwsh", "powershell":
		return j.interpreter(args, redirects, depth)
	case "command":
		if len(args) > 0 && strings.EqualFold(args[0], "-v") {
			return other
		}
	case "find":
		at := slices.IndexFunc(args, func(arg string) bool { return arg == "-exec" || arg == "-execdir" })
		if at < 0 {
			return other
		}
		return j.command(args[at+1:], nil, depth)
	}
	valued, operands, wraps := wrapper(program)
	if !wraps && strings.Contains(program, unknown) {
		return unresolved
	} else if !wraps {
		return other
	}
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case program == "env" && arg == "-S":
			return j.shell(strings.Join(args[1:], " "), depth+1)
		case len(arg) == 2 && arg[0] == '-' && strings.Contains(valued, arg[1:]) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(arg, "-") || strings.Contains(arg, "="):
		case operands > 0:
			operands--
		default:
			return j.command(args, redirects, depth)
		}
	}
	return other
}

// wrapper describes a program that runs its arguments: its options that take a value, and how many operands come before the command.
func wrapper(program string) (valued string, operands int, ok bool) {
	switch program {
	case "command", "builtin", "nohup", "setsid":
		return "", 0, true
	case "time":
		return "fo", 0, true
	case "env":
		return "uC", 0, true
	case "exec":
		return "a", 0, true
	case "sudo", "doas":
		return "ugCDhpRT", 0, true
	case "nice", "watch":
		return "n", 0, true
	case "stdbuf":
		return "ioe", 0, true
	case "xargs":
		return "adEILnPs", 0, true
	case "timeout":
		return "ks", 1, true
	case "flock":
		return "wE", 1, true
	}
	return "", 0, false
}

// interpreter judges a shell by the script that it is given.
func (j *judge) interpreter(args []string, redirects []*syntax.Redirect, depth int) verdict {
	inline := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"):
			if inline = inline || strings.Contains(arg, "c") || arg == "-Command"; strings.HasSuffix(arg, "o") {
				i++ // the option's name
			}
		case inline:
			return j.shell(arg, depth+1)
		default:
			return other // a file, which is a program like any other
		}
	}
	for _, r := range redirects {
		switch {
		case r.Hdoc != nil:
			return j.shell(spell(r.Hdoc.Parts, true), depth+1)
		case r.Op == syntax.WordHdoc:
			return j.shell(spell(r.Word.Parts, false), depth+1)
		case r.Op == syntax.RdrIn:
			return other
		}
	}
	if slices.Contains(args, "--version") {
		return other
	}
	return unresolved
}
