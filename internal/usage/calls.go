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
	cursor cursor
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
	found, c := unresolved, j.cursor.on(arguments)
	for key := range c.object() {
		switch {
		case string(key) != "cmd" && string(key) != "command":
		case c.peek() == '[':
			var words []string
			for range c.array() {
				words = append(words, string(c.text()))
			}
			found = j.command(words, nil, 0)
		default:
			found = j.shell(string(c.text()), 0)
		}
	}
	if c.end() != "" {
		return unresolved
	}
	return found
}
