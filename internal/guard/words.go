package guard

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Words are expanded as far as the tree tells. Control characters stand for
// what no real path could be mistaken for.
const (
	root    = "/\x01" // the absolute path of the repository
	unknown = "\x02"  // text that only running the script would give
)

func resolve(dir, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, unknown) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// inTree gives the path in the tree of a name that is used in dir.
func inTree(dir, name string) (string, bool) {
	file, ok := strings.CutPrefix(resolve(dir, name), root+"/")
	return file, ok && !strings.Contains(file, unknown)
}

// simple gives the words of a statement that is one simple command.
func (s *shell) simple(stmt *syntax.Stmt) []string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return s.fields(call.Args)
	}
	return nil
}

func (s *shell) fields(words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		text := s.word(word)
		_, unquoted := word.Parts[0].(*syntax.ParamExp)
		if unquoted || text == s.vars["@"] {
			fields = append(fields, strings.Fields(text)...)
		} else {
			fields = append(fields, text)
		}
	}
	return fields
}

func (s *shell) word(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return s.parts(word.Parts)
}

func (s *shell) parts(parts []syntax.WordPart) string {
	const escape pattern = `\\([ "$\\])`
	const maxLength = 1 << 16
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(escape.regexp().ReplaceAllString(p.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(s.parts(p.Parts))
		case *syntax.ParamExp:
			text.WriteString(s.parameter(p))
		case *syntax.CmdSubst:
			text.WriteString(s.printed(p))
		default:
			text.WriteString(unknown)
		}
	}
	if text.Len() > maxLength {
		return unknown
	}
	return text.String()
}

func (s *shell) parameter(p *syntax.ParamExp) string {
	if p.Param == nil {
		return unknown
	}
	value, set := s.vars[p.Param.Value]
	if p.Param.Value == "PWD" {
		value, set = s.dir, true
	}
	if p.Exp != nil {
		switch p.Exp.Op {
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
			if !set {
				return s.word(p.Exp.Word)
			}
		default:
			set = set && p.Exp.Op == syntax.RemSmallSuffix && s.word(p.Exp.Word) == "/*"
			value = path.Dir(value)
		}
	}
	if !set {
		return unknown
	}
	return value
}

// printed knows the substitutions with which scripts find their own folder.
func (s *shell) printed(subst *syntax.CmdSubst) string {
	dir, output := s.dir, unknown
	syntax.Walk(subst, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		args := s.fields(call.Args)
		if len(args) == 0 {
			return false
		}
		switch name, operand := args[0], args[len(args)-1]; {
		case name == "cd":
			dir = resolve(dir, operand)
		case name == "pwd":
			output = dir
		case name == "dirname":
			output = path.Dir(operand)
		case name == "realpath", name == "readlink":
			output = resolve(dir, operand)
		case name == "git" && slices.Contains(args, "--show-toplevel"):
			output = root
		}
		return false
	})
	return output
}

// options are the flags of a command, each with its last value.
type options map[string]string

// parseOptions splits off the leading flags. Those in valued take a value.
func parseOptions(args []string, valued string) (options, []string) {
	found := options{}
	return found, found.take(args, valued)
}

func (o options) take(args []string, valued string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, value, joined := strings.Cut(args[0], "=")
		args = args[1:]
		switch {
		case flag == "--":
			return args
		case !joined && oneOf(flag, valued) && len(args) > 0:
			value, args = args[0], args[1:]
		case len(flag) > 2 && oneOf(flag[:2], valued):
			flag, value = flag[:2], flag[2:]
		}
		o[flag] = value
	}
	return args
}

// parseMixedOptions is for programs that take flags anywhere before "--".
func parseMixedOptions(args []string, valued string) (options, []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	found := options{}
	var operands []string
	for args = found.take(args, valued); len(args) > 0; args = found.take(args[1:], valued) {
		operands = append(operands, args[0])
	}
	return found, operands
}

// get finds a flag under any of its spellings.
func (o options) get(spellings string) (string, bool) {
	for flag := range strings.FieldsSeq(spellings) {
		if value, ok := o[flag]; ok {
			return value, true
		}
	}
	return "", false
}
