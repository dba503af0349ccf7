package install

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
)

// missingTrust says what the person has yet to allow. Codex skips an untrusted hook without a word.
func missingTrust(configPath, project, hooksPath string, ours hooks) (notes []string) {
	config, _ := parseTOML(readText(configPath)) // what cannot be read grants nothing
	if project != "" && config.Projects[project].Trust != "trusted" {
		notes = append(notes, "Codex reads this project's settings only once you trust the project. Start codex in "+project+", and say yes when it asks.")
	}
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(hooksPath))
	var untrusted []string
	_, _ = editJSON(readText(hooksPath), func(d document) error {
		all, ok := child[*hujson.Object](d.root, "hooks")
		for _, event := range ours.events() {
			trusted := false
			if ok {
				groups, _ := child[*hujson.Array](all, event.name)
				e, _ := findEntry(groups)
				for _, path := range []string{hooksPath, filepath.Join(resolved, filepath.Base(hooksPath))} {
					state := config.Hooks.State[fmt.Sprintf("%s:%s:%d:%d", path, event.codexName, e.group, e.index)]
					trusted = trusted || state.Hash == fingerprint(event.codexName, ours.handler(event.timeout)) && (state.Enabled == nil || *state.Enabled)
				}
			}
			if !trusted {
				untrusted = append(untrusted, event.name)
			}
		}
		return nil
	})
	if untrusted != nil {
		notes = append(notes, "Codex will silently skip yomp's hooks until you trust them: "+strings.Join(untrusted, ", ")+
			". Start codex, type /hooks, and review and trust each. Then `yomp setup` no longer says this.")
	}
	return notes
}

func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimPrefix(string(text), byteOrderMark)
}

// fingerprint is Codex's digest of a hook. Trust in an earlier command does not carry over.
func fingerprint(event string, h handler) string {
	var command strings.Builder
	encoder := json.NewEncoder(&command)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(h.Command)
	canonical := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%s,"statusMessage":%q,"timeout":%d,"type":%q}]}`,
		event, strings.TrimSpace(command.String()), h.Status, h.Timeout, h.Type)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(canonical)))
}
