package codex

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/usage"
)

// rollouts follows the logs of a thread and its subagents, which lie among all
// others in sessions/YEAR/MONTH/DAY.
type rollouts struct {
	sessions, thread string
	follower         usage.Follower
	main             ending
	firstDay         string          // the folder of the thread's own log, once found
	judged           map[string]bool // logs already known to belong or not
}

func newRollouts(sessions, thread string) *rollouts {
	return &rollouts{sessions: sessions, thread: thread, judged: map[string]bool{}}
}

// skip passes over what earlier launches of the thread left.
func (r *rollouts) skip() {
	if r.thread != "" {
		r.discover()
		r.follower.Skip()
		r.main.cause, r.main.windows = nil, nil
	}
}

func (r *rollouts) total() *model.Tokens {
	r.discover()
	return r.follower.Total()
}

// discover goes back in time only as far as the thread's first day, since no
// subagent is older.
func (r *rollouts) discover() {
	days, _ := fs.Glob(os.DirFS(r.sessions), "*/*/*")
	var others []string
	for _, day := range slices.Backward(days) {
		if day < r.firstDay {
			break
		}
		entries, _ := os.ReadDir(filepath.Join(r.sessions, day))
		for _, entry := range entries {
			switch path := filepath.Join(r.sessions, day, entry.Name()); {
			case strings.HasSuffix(path, "-"+r.thread+".jsonl"):
				r.firstDay = day
				r.follower.Follow(path, &r.main)
			case strings.HasSuffix(path, ".jsonl") && !r.judged[path]:
				others = append(others, path)
			}
		}
	}
	if r.firstDay == "" {
		return
	}
	for _, path := range others {
		root, ok := rootThread(path)
		r.judged[path] = ok
		if root == r.thread {
			r.follower.Follow(path, &usage.Rollout{})
		}
	}
}

// rootThread names the thread that a log works for. It fails while the first
// line is incomplete.
func rootThread(path string) (string, bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	var meta struct {
		Payload struct {
			Session string `json:"session_id"`
		}
	}
	err = json.NewDecoder(file).Decode(&meta)
	return meta.Payload.Session, err == nil
}
