package hook

import (
	"io/fs"
	"path/filepath"
	"strings"

	"yomp/internal/brief"
	"yomp/internal/capture"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/usage"
)

// thread binds a host's thread to a Goal.
type thread struct {
	ID        string                    `db:"thread_id"`
	GoalID    string                    `db:"goal_id"`
	Paused    bool                      `db:"paused"`
	TurnID    string                    `db:"turn_id"`   // the Turn that was open when it last stopped
	Reminders int64                     `db:"reminders"` // how often it has been sent back to that Turn
	Latest    string                    `db:"latest"`    // its latest Turn and how that stood, when it was last charged
	Delivered capture.Ref               `db:"delivered"` // its latest brief, while it is sure to remember that
	Logs      map[string]usage.Bookmark `db:"logs"`
}

var threads = store.Table[thread]{Name: "threads"}

// thread is nil unless the caller is bound.
func (c call) thread(tx *store.Tx) *thread {
	tx.Lock("thread " + c.Thread)
	return threads.First(tx, `WHERE thread_id = $1`, c.Thread)
}

func (c call) bound() (t *thread, err error) {
	err = c.DB.Read(c.ctx, func(tx *store.Tx) error {
		t = c.thread(tx)
		return nil
	})
	return t, err
}

func (c call) actor(goalID string) model.Actor { return model.Actor{GoalID: goalID, AgentID: c.agent} }

// remember is the attached.Thread of a bound caller.
func (c call) remember(tx *store.Tx, written brief.Brief) brief.Brief {
	delivered := store.Value[capture.Ref](tx, `SELECT delivered FROM threads WHERE thread_id = $1`, c.Thread)
	earlier, _ := brief.Recall(tx, delivered) // without it, the brief goes whole
	tx.Exec(`UPDATE threads SET delivered = $2 WHERE thread_id = $1`, c.Thread, written.Ref)
	return earlier
}

// update charges a bound thread's new tokens and makes a change, if one is given, in one transaction.
func (c call) update(change func(*kernel.Board, *thread)) error {
	return c.DB.Write(c.ctx, func(tx *store.Tx) error {
		t := c.thread(tx)
		b, err := c.meter(tx, t)
		if err != nil {
			return err
		}
		if change != nil {
			change(b, t)
		}
		threads.Update(tx, t)
		return nil
	})
}

// meter opens a thread's Goal, and charges it with what the thread has used on it.
func (c call) meter(tx *store.Tx, t *thread) (*kernel.Board, error) {
	b, err := kernel.Attend(tx, c.actor(t.GoalID))
	if err != nil {
		return nil, err
	}
	// A paused thread's talk is the person's own, unless it took or ended a Turn meanwhile.
	turn := model.Known(b.LatestTurn())
	latest := turn.ID + " " + string(turn.Outcome)
	if used := c.readLogs(t); used.Total() > 0 && (!t.Paused || latest != t.Latest && turn.Outcome != model.Expired) {
		b.AddTokens(used)
	}
	if t.Latest = latest; turn.Context != string(t.Delivered) {
		t.Delivered = "" // it has had another brief, from a tool
	}
	return b, nil
}

// readLogs moves a thread's bookmarks to the ends of its logs.
func (c call) readLogs(t *thread) (used model.Tokens) {
	if c.Transcript == "" {
		return c.Usage
	}
	if t.Logs == nil {
		t.Logs = map[string]usage.Bookmark{}
	}
	read := func(path string, parser usage.Parser) {
		mark := t.Logs[filepath.Base(path)]
		used = used.Plus(mark.Advance(path, parser))
		// The hook that reports a compaction may be missing, or not trusted.
		if t.Logs[filepath.Base(path)] = mark; path == c.Transcript && parser.Compacted() {
			t.Delivered = ""
		}
	}
	if c.host == "codex" {
		read(c.Transcript, &usage.Rollout{})
		return used
	}
	read(c.Transcript, &usage.Transcript{})
	// Subagents and compactions have logs of their own.
	_ = filepath.WalkDir(filepath.Join(strings.TrimSuffix(c.Transcript, ".jsonl"), "subagents"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".jsonl") || strings.HasSuffix(path, ".jsonl.record") {
			read(path, &usage.Transcript{})
		}
		return nil
	})
	return used
}
