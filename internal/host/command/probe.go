package command

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// builtins are the commands that a shell runs without looking at the PATH.
const builtins = `. : [ alias bg break builtin cd command continue echo eval exec exit export false fc fg getopts hash
	jobs kill local printf pwd read readonly return set shift source test times trap true type ulimit umask unalias unset wait`

// Probe implements host.Host. It reads the line and runs none of it.
func (h Host) Probe(_ context.Context, env []string) (host.Info, error) {
	info := host.Info{
		Program: "the command `" + host.Activity(h.Line) + "`",
		Billing: "whatever the command uses; yomp counts the yomp_usage lines that it prints",
		Sandbox: "none: the command runs with your rights",
		Priced:  true,
		Windows: true,
	}
	if strings.TrimSpace(h.Line) != "" && proc.Shell(h.Line)[1] != "-c" {
		return info, nil // cmd has a syntax of its own
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(h.Line), "")
	if err != nil {
		return host.Info{}, model.Errorf(model.Invalid, "The agent command is not valid shell: %v.", err).
			Then("Correct the line given to --agent-cmd.")
	}
	if len(script.Stmts) == 0 {
		return host.Info{}, model.Errorf(model.Invalid, "The agent command is empty.").
			Then("Give the line that starts your agent with --agent-cmd.")
	}
	if program := firstProgram(script.Stmts[0]); program != "" {
		if _, err := proc.LookPath(program, env); err != nil {
			return host.Info{}, model.Errorf(model.Unavailable, "The agent command's program %q was not found, or is not executable.", program).
				Then("Install it, put it on the PATH, or correct the line given to --agent-cmd.")
		}
	}
	return info, nil
}

// firstProgram names the program that a statement cannot do without, or nothing
// if only running it in the worktree would tell.
func firstProgram(statement *syntax.Stmt) string {
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op != syntax.OrStmt {
			return firstProgram(command.X)
		}
	case *syntax.CallExpr:
		setsPath := slices.ContainsFunc(command.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" })
		if setsPath || len(command.Args) == 0 {
			return ""
		}
		program := command.Args[0].Lit()
		relative := strings.Contains(program, "/") && !filepath.IsAbs(program)
		if !relative && !strings.ContainsAny(program, `~*?[{\`) && !slices.Contains(strings.Fields(builtins), program) {
			return program
		}
	}
	return ""
}
