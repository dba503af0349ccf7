package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// jsonServer is yomp's MCP server in Claude Code's settings. One that the person added themselves is left as it is.
type jsonServer struct{ program string }

type serverEntry struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     struct {
		Mark string `json:"YOMP_SETUP"` // Claude Code drops keys that it does not know
	} `json:"env"`
}

func ownServer(servers *hujson.Object) (entry serverEntry, ours bool) {
	object, ok := child[*hujson.Object](servers, "yomp")
	ours = ok && decode(object, &entry) && entry.Env.Mark == mark
	return entry, ours
}

func (s jsonServer) add(text string) (string, error) {
	return editJSON(text, func(d document) error {
		servers, err := ensure(d, d.root, 1, "mcpServers", &hujson.Object{})
		if err != nil {
			return err
		}
		want := serverEntry{Command: s.program, Args: []string{"mcp"}}
		want.Env.Mark = mark
		if i := find(servers, "yomp"); i < 0 {
			d.put(servers, 2, "yomp", d.encode(want, 2))
		} else if old, ours := ownServer(servers); ours && old.Command != s.program {
			object := servers.Members[i].Value.Value.(*hujson.Object)
			if j := find(object, "command"); j >= 0 {
				object.Members[j].Value.Value = hujson.String(s.program)
			}
		}
		return nil
	})
}

func (jsonServer) remove(text string) (string, error) {
	return editJSON(text, func(d document) error {
		servers, ok := child[*hujson.Object](d.root, "mcpServers")
		if !ok {
			return nil
		}
		if _, ours := ownServer(servers); ours {
			if dropKey(servers, "yomp"); len(servers.Members) == 0 {
				dropKey(d.root, "mcpServers")
			}
		}
		return nil
	})
}

// tomlServer is the same in Codex's. Only the table's header is marked, since Codex
// would add its own tables before a closing comment.
type tomlServer struct{ program string }

const (
	tomlHeader = "[mcp_servers.yomp] # " + mark
	tomlTable  = tomlHeader + `
command = %s
args = ["mcp"]
env_vars = ["YOMP_DIR", "YOMP_DATABASE_URL", "PGPASSWORD", "PGPASSFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME"]
tool_timeout_sec = 3600 # done runs the check
`
)

// codexConfig is what setup reads of config.toml.
type codexConfig struct {
	Servers struct {
		Yomp *struct{ Command string }
	} `toml:"mcp_servers"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Hash    string `toml:"trusted_hash"`
			Enabled *bool
		}
	}
}

func parseTOML(text string) (c codexConfig, err error) {
	if err = toml.Unmarshal([]byte(text), &c); err == nil {
		return c, nil
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		cause = fmt.Sprintf("line %d: %s", line, cause)
	}
	return c, fmt.Errorf("it is not valid TOML for Codex (%s)", cause)
}

func (s tomlServer) add(text string) (string, error) {
	config, err := parseTOML(text)
	if old := config.Servers.Yomp; err != nil || old != nil && (old.Command == s.program || !strings.Contains(text, tomlHeader)) {
		return text, err
	}
	program, _ := json.Marshal(s.program) // a JSON string is also TOML's
	lines := slices.Collect(strings.Lines(text))
	if start, end := ownTable(lines); start >= 0 {
		if i := slices.IndexFunc(lines[start:end], func(line string) bool { return strings.HasPrefix(line, "command") }); i >= 0 {
			lines[start+i] = "command = " + string(program) + newlineOf(text)
		}
	} else {
		table := fmt.Sprintf(tomlTable, program)
		if text != "" {
			table = "\n" + table
		}
		lines = append(lines, strings.ReplaceAll(table, "\n", newlineOf(text)))
	}
	text = strings.Join(lines, "")
	if _, err := parseTOML(text); err != nil {
		return "", errors.New("its mcp_servers cannot take another table; write each server as [mcp_servers.NAME]")
	}
	return text, nil
}

func (tomlServer) remove(text string) (string, error) {
	if _, err := parseTOML(text); err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	for start, end := ownTable(lines); start >= 0; {
		if start > 0 && strings.TrimSpace(lines[start-1]) == "" {
			start--
		}
		lines = slices.Delete(lines, start, end)
		// Codex saves the person's choices about a server's tools in tables below it.
		start, end = tableAt(lines, "[mcp_servers.yomp.")
	}
	text = strings.Join(lines, "")
	_, err := parseTOML(text)
	return text, err
}

func ownTable(lines []string) (start, end int) { return tableAt(lines, tomlHeader) }

// tableAt finds the lines of a table, up to its last value. start is -1 if there is none.
func tableAt(lines []string, header string) (start, end int) {
	start = slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), header) })
	end = start + 1
	for i := end; start >= 0 && i < len(lines); i++ {
		if line := strings.TrimSpace(lines[i]); strings.HasPrefix(line, "[") {
			break
		} else if line != "" && line[0] != '#' {
			end = i + 1
		}
	}
	return start, end
}
