package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkillIsSmallAndMarked(t *testing.T) {
	if len(skillText) > 2000 || !strings.Contains(skillText, mark) {
		t.Errorf("the skill has %d bytes, or no mark", len(skillText))
	}
}

// sample is a settings file in a home of its own.
func sample(t *testing.T, text string) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	path := filepath.Join(home, "settings")
	if err := replace(path, text); err != nil {
		t.Fatal(err)
	}
	return path
}

func change(t *testing.T, path string, c content, uninstall bool) string {
	t.Helper()
	e, err := plan(part{path: path, content: c}, uninstall)
	if err == nil {
		err = e.apply()
	}
	text, unreadable := os.ReadFile(path)
	if err != nil || unreadable != nil {
		t.Fatal(err, unreadable)
	}
	return string(text)
}

func TestSetupRepeatsMovesAndUndoesExactly(t *testing.T) {
	jsons := []string{
		"", "{}", "{ }\n", `{"a":1}`, `{"hooks":{},"mcpServers":{}}`, "\ufeff{\r\n\t\"a\": [1,\r\n2]\r\n}\r\n",
		"// Mine.\n{\n  \"a\": 1, // why\n}\n", "{\n  \"a\": 1 // why\n}\n", `{"hooks":{"Stop":[7,{"matcher":""}]}}`,
	}
	tomls := []string{"", "a = 1", "# Only words", "a = 1\r\n\r\n", "\ufeff[mcp_servers.other]\ncommand = 'x'\n"}
	yamls := []string{"", "[]", "# Mine.\n[]\n", "# Only words", "---\r\n- id: a\r\n  disabled: !!js true"}
	for _, kind := range []struct {
		at      func(program string) content
		samples []string
	}{
		{func(program string) content { return hooks{program, "codex"} }, jsons},
		{func(program string) content { return jsonServer{program} }, jsons},
		{func(program string) content { return tomlServer{program} }, tomls},
		{func(program string) content { return patch{program} }, yamls},
	} {
		for _, original := range kind.samples {
			path := sample(t, original)
			first := change(t, path, kind.at("/old/yomp"), false)
			if again := change(t, path, kind.at("/old/yomp"), false); again != first || !strings.Contains(first, "/old/yomp") {
				t.Errorf("%q became %q, and then %q", original, first, again)
			}
			if strings.Contains(original, "\r\n") && strings.Count(first, "\n") != strings.Count(first, "\r\n") {
				t.Errorf("mixed line endings: %q", first)
			}
			if moved := change(t, path, kind.at("/new/yomp"), false); moved != strings.ReplaceAll(first, "/old/", "/new/") {
				t.Errorf("%q moved to %q", first, moved)
			}
			if restored := change(t, path, kind.at("/any/yomp"), true); restored != original {
				t.Errorf("%q came back as %q", original, restored)
			}
		}
	}
}

func TestUninstallKeepsLaterChanges(t *testing.T) {
	path, server := sample(t, "a = 1\n"), tomlServer{"yomp"}
	later := "\n# Mine.\n[projects.x]\ntrust_level = 'trusted'\n"
	_ = replace(path, change(t, path, server, false)+"\n[mcp_servers.yomp.tools.done]\napproval_mode = 'approve'\n"+later)
	if got := change(t, path, server, true); got != "a = 1\n"+later {
		t.Errorf("got %q", got)
	}

	path = sample(t, `{"a":1,"hooks":{}}`)
	_ = replace(path, strings.Replace(change(t, path, hooks{"yomp", "claude"}, false), `"a":1`, `"a":2`, 1))
	if got := change(t, path, hooks{}, true); got != `{"a":2}` {
		t.Errorf("got %q", got)
	}
}

func TestThePersonsOwnServerIsLeftAlone(t *testing.T) {
	for own, c := range map[string]content{
		`{"mcpServers":{"yomp":{"command":"mine"}}}`: jsonServer{"yomp"},
		"[mcp_servers.yomp]\ncommand = 'mine'\n":     tomlServer{"yomp"},
	} {
		if path := sample(t, own); change(t, path, c, false) != own || change(t, path, c, true) != own {
			t.Errorf("%q was changed", own)
		}
	}
}

func TestUnfitFilesAreRefusedWithTheCause(t *testing.T) {
	for _, bad := range []struct {
		content
		text, cause string
	}{
		{hooks{}, "[]", "not a JSON object"},
		{hooks{}, `{"hooks":{"Stop":{}}}`, `"Stop" should be of the form []`},
		{jsonServer{}, "\xff\xfe{\x00}\x00", "UTF-8"},
		{tomlServer{}, "a = 1\nb =\n", "line 2"},
		{tomlServer{}, "mcp_servers = {}\n", "[mcp_servers.NAME]"},
		{skill, "My own skill.", "did not write"},
		{patch{}, "[{id: mine}]", "YAML list"},
	} {
		if _, err := plan(part{path: sample(t, bad.text), content: bad.content}, false); err == nil || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("%q: %v", bad.text, err)
		}
	}
}
