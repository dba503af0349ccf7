package guard

import (
	"maps"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxStatements bounds the reading of loops and functions that multiply.
const maxStatements = 20_000

// A command is one simple command of a script, with its words expanded.
type command struct {
	args []string
	dir  string
	use
}

// use is how a script treats a command that it runs.
type use struct {
	nested        bool   // reached through a script, not named by the check itself
	observed      bool   // its output or effect is examined, rather than its success
	fed           bool   // given operands or input
	silenced      bool   // its output is thrown away
	last          bool   // nothing follows it
	stdin, stdout string // redirected files
	heredoc       string
}

// A shell lists the commands that a script may run, taking every branch.
type shell struct {
	dir, previousDir string
	vars             map[string]string
	functions        map[string]*syntax.Stmt
	commands         []command
	statements       int
}

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(cleanText(text)), "")
}

// listCommands reads a script that starts in dir. Its args begin with $0.
func listCommands(text, dir string, args ...string) []command {
	file, err := parseShell(text)
	if err != nil {
		return nil
	}
	s := shell{dir: dir, vars: map[string]string{}, functions: map[string]*syntax.Stmt{}}
	if len(args) > 0 {
		s.vars["0"], s.vars["BASH_SOURCE"] = args[0], args[0]
		s.setOperands(args[1:])
	}
	s.walk(file, use{})
	return s.commands
}

func (s *shell) setOperands(operands []string) {
	s.vars["@"] = strings.Join(operands, " ")
	for i, operand := range operands {
		s.vars[strconv.Itoa(i+1)] = operand
	}
}

func (s *shell) walk(node syntax.Node, u use) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			s.statement(n, u)
		case *syntax.CmdSubst:
			s.subshell(n.Stmts, use{observed: true})
		case *syntax.ProcSubst:
			s.subshell(n.Stmts, use{observed: true})
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				s.walk(n.Value, u)
				s.vars[n.Name.Value] = s.word(n.Value)
			}
		default:
			return true
		}
		return false
	})
}

func (s *shell) statement(stmt *syntax.Stmt, u use) {
	if s.statements++; s.statements > maxStatements {
		return
	}
	u.observed = u.observed || stmt.Negated || stmt.Background
	for _, redirect := range stmt.Redirs {
		s.walk(redirect, u)
		s.redirect(redirect, &u)
	}
	switch n := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		s.walk(n, u)
		s.call(s.fields(n.Args), u)
	case *syntax.Subshell:
		s.subshell(n.Stmts, u)
	case *syntax.FuncDecl:
		if n.Name != nil {
			s.functions[n.Name.Value] = n.Body
		}
	case *syntax.TestClause:
		s.walk(n, u)
		s.call([]string{"test"}, u)
	case *syntax.ForClause:
		s.loop(n, u)
	case *syntax.BinaryCmd:
		s.binary(n, u)
	default:
		s.walk(n, u)
	}
}

func (s *shell) redirect(r *syntax.Redirect, u *use) {
	switch r.Op {
	case syntax.RdrIn:
		u.stdin, u.fed = s.word(r.Word), true
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		u.heredoc, u.fed = s.word(r.Hdoc), true
	case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.RdrClob:
		if target := s.word(r.Word); target != "/dev/null" {
			u.stdout = target
		} else if r.N == nil || r.N.Value == "1" {
			u.silenced = true
		}
	default:
	}
}

func (s *shell) subshell(stmts []*syntax.Stmt, u use) {
	dir := s.dir
	for _, stmt := range stmts {
		s.statement(stmt, u)
	}
	s.dir = dir
}

func (s *shell) binary(n *syntax.BinaryCmd, u use) {
	left, right := u, u
	if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
		reader := s.simple(n.Y)
		left.observed = u.observed || len(reader) == 0 || !oneOf(reader[0], viewers)
		right.fed = true
		if writer := s.simple(n.X); len(writer) == 2 && writer[0] == "cat" {
			right.stdin = writer[1]
		}
	}
	s.statement(n.X, left)
	s.statement(n.Y, right)
}

func (s *shell) loop(n *syntax.ForClause, u use) {
	each, ok := n.Loop.(*syntax.WordIter)
	if !ok || len(each.Items) == 0 {
		s.walk(n, u)
		return
	}
	s.walk(each, u)
	for _, item := range s.fields(each.Items) {
		s.vars[each.Name.Value] = item
		s.subshell(n.Do, u)
	}
}

func (s *shell) call(args []string, u use) {
	if len(args) == 0 {
		return
	}
	switch name := args[0]; {
	case name == "popd", name == "cd" && args[len(args)-1] == "-":
		s.dir, s.previousDir = s.previousDir, s.dir
	case name == "cd", name == "pushd":
		s.dir, s.previousDir = resolve(s.dir, args[len(args)-1]), s.dir
	case s.functions[name] != nil:
		body, outer := s.functions[name], maps.Clone(s.vars)
		delete(s.functions, name) // no recursion
		s.setOperands(args[1:])
		s.statement(body, u)
		s.functions[name] = body
		maps.Copy(s.vars, outer)
	default:
		s.commands = append(s.commands, command{args, s.dir, u})
	}
}

func (c command) program() string { return path.Base(c.args[0]) }
