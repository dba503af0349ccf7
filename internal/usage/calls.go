package usage

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// verdict says whether a call reaches yomp. That of several calls is the greatest of theirs.
type verdict uint8

const (
	other      verdict = iota
	delegating         // it starts a subagent, whose own log tells the rest
	unresolved
	control
)

// judge gives verdicts.
type judge struct {
	parser *syntax.Parser
	input  struct { // reused
		Cmd     string `json:"cmd"`
		Command raw    `json:"command"`
	}
}

// tool judges a call by the name that its host gives the tool, and its arguments as JSON.
func (j *judge) tool(name string, arguments []byte) verdict {
	switch name {
	case "Bash", "bash", "PowerShell", "Monitor", "exec_command", "shell", "shell_command", "container.exec":
		return j.shellTool(arguments)
	case "write_stdin", "wait", "BashOutput", "TaskOutput", "js_repl", "REPL":
		return unresolved // the late return of a command, or input to one, with no link to the call that started it
	case "Agent", "Task":
		return delegating
	}
	if strings.HasPrefix(name, "mcp__yomp__") || strings.HasPrefix(name, "yomp_") {
		return control
	}
	return other
}

func (j *judge) shellTool(arguments []byte) verdict {
	j.input.Cmd, j.input.Command = "", nil
	if parse(arguments, &j.input) != nil {
		return unresolved
	}
	if j.input.Cmd != "" || starts(j.input.Command, `"`) && parse(j.input.Command, &j.input.Cmd) == nil {
		return j.shell(j.input.Cmd, 0)
	}
	var words []string
	if parse(j.input.Command, &words) != nil {
		return unresolved
	}
	return j.command(words, nil, 0)
}
