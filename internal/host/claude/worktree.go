package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// standAlone keeps Claude Code from tracing a linked worktree to the user's
// checkout, where its sandbox would leave a .claude folder and a dozen entries in
// .git. It follows only a pointer that leads straight into .git/worktrees, so this
// one goes through a link, which makes no difference to git.
func standAlone(worktree string) (restore func()) {
	const prefix, alias = "gitdir: ", "/yomp-self"
	pointer := filepath.Join(worktree, ".git")
	text, _ := os.ReadFile(pointer)
	direct, linked := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !linked {
		return func() {}
	}
	direct = strings.TrimSuffix(direct, alias) // a runner that was killed restored nothing
	link := direct + alias
	if !filepath.IsAbs(link) {
		link = filepath.Join(worktree, link)
	}
	point := func(to string) error {
		root, err := os.OpenRoot(worktree) // by now the pointer may be a link to a file outside
		if err != nil {
			return err
		}
		defer root.Close()
		return root.WriteFile(".git", []byte(prefix+to+"\n"), 0o644)
	}
	if err := os.Symlink(".", link); err == nil || os.IsExist(err) {
		_ = point(direct + alias)
	}
	return func() {
		if point(direct) == nil {
			_ = os.Remove(link)
		}
	}
}

// localRefusals are the rules that the user keeps for this checkout alone, which
// Claude Code cannot find from a worktree that stands alone. With nobody to ask,
// a question is a refusal too.
func localRefusals(checkout string) []string {
	var local struct{ Permissions struct{ Deny, Ask []string } }
	text, _ := os.ReadFile(filepath.Join(checkout, ".claude", "settings.local.json"))
	_ = json.Unmarshal(text, &local)
	return append(local.Permissions.Deny, local.Permissions.Ask...)
}
