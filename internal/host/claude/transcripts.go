package claude

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"yomp/internal/model"
	"yomp/internal/usage"
)

// transcripts follows the logs of a thread: projects/FOLDER/THREAD.jsonl, and
// those of its subagents and side calls under projects/FOLDER/THREAD/subagents.
// A thread that has moved between worktrees can have several such folders.
type transcripts struct {
	projects, thread string
	follower         usage.Follower
	main             usage.Transcript
	earlierUSD       *float64
}

// skip passes over what earlier launches of the thread left.
func (t *transcripts) skip() {
	if t.thread != "" {
		t.discover()
		t.follower.Skip()
		t.earlierUSD = t.main.USD
	}
}

// usage has dollars only once Claude Code has written them, as it exits.
func (t *transcripts) usage() model.Usage {
	t.discover()
	spent := model.Usage{Tokens: t.follower.Total()}
	switch now, earlier := t.main.USD, t.earlierUSD; {
	case now == nil || now == earlier:
	case earlier == nil:
		spent.USD = new(model.AddUSD(*now, 0))
	case *now >= *earlier:
		spent.USD = new(model.AddUSD(*now, -*earlier))
	}
	return spent
}

func (t *transcripts) discover() {
	folders, _ := os.ReadDir(t.projects)
	for _, folder := range folders {
		base := filepath.Join(t.projects, folder.Name(), t.thread)
		if _, err := os.Stat(base + ".jsonl"); err == nil {
			t.follower.Follow(base+".jsonl", &t.main)
		}
		_ = filepath.WalkDir(filepath.Join(base, "subagents"), func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".jsonl") || strings.HasSuffix(path, ".jsonl.record") {
				t.follower.Follow(path, &usage.Transcript{})
			}
			return nil
		})
	}
}
