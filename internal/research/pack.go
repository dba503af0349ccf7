// Package research freezes what a run did, and has a model judge it on request. Every
// claim of that model leads back to lines of a frozen source.
package research

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
	"yomp/internal/usage"
)

// What one Pack can hold. A model must read something of every episode at once.
const (
	largestPack  = 64 << 20
	mostEpisodes = 400
)

// Pack is a frozen set of sources.
type Pack struct {
	ID        string         `json:"pack_id" db:"pack_id"`
	GoalID    string         `json:"goal_id" db:"goal_id"`
	Digest    string         `json:"sha256" db:"digest"` // of its sources' digests
	CreatedAt model.Time     `json:"created_at" db:"created_at"`
	Sources   []*Source      `json:"sources" db:"sources"`
	Episodes  []Episode      `json:"episodes" db:"episodes"`
	Spent     *model.Spend   `json:"spent,omitempty" db:"spent"` // by its Turns
	Usage     *usage.Summary `json:"usage,omitempty" db:"usage"` // in its logs
}

// Source is one Turn or one log. Citations call the first s1.
type Source struct {
	TurnID   string     `json:"turn_id,omitempty"`
	Path     string     `json:"path,omitempty"`
	SHA256   string     `json:"sha256"`
	Bytes    int64      `json:"bytes"`
	Lines    int        `json:"lines"`
	Modified model.Time `json:"modified_at,omitempty"`
	Changed  bool       `json:"changed,omitempty"` // since it was frozen
	Text     string     `json:"text,omitempty"`    // in an export
}

// Name says what the Source is.
func (s *Source) Name() string {
	if s.TurnID != "" {
		return "Turn " + s.TurnID
	}
	return s.Path
}

// Episode is a Turn, or a stretch of a log from one prompt on.
type Episode struct {
	Citation
	Title string `json:"title"`
}

var packs = store.Table[Pack]{Name: "packs"}

// read gives the frozen bytes, verified.
func (s *Source) read(tx *store.Tx) ([]byte, error) {
	digest, content, err := blob.Get(tx, s.SHA256)
	if err == nil && digest == "" {
		err = model.Errorf(model.StoreFailed, "The frozen copy of %s is missing from the store.", s.Name()).Then("Pack it again.")
	}
	return content, err
}

// check names the logs that have changed since they were frozen.
func (p *Pack) check(thorough bool) (changed []string) {
	for _, s := range p.Sources {
		if s.check(thorough); s.Changed {
			changed = append(changed, s.Path)
		}
	}
	return changed
}

// check compares a log with what was frozen. A Turn that has ended cannot change.
// Unless it is thorough, it trusts a file whose size and time are the same.
func (s *Source) check(thorough bool) {
	if s.Path == "" {
		return
	}
	info, err := os.Stat(s.Path)
	s.Changed = err != nil || info.Size() != s.Bytes
	if !s.Changed && (thorough || model.At(info.ModTime()) != s.Modified) {
		content, err := os.ReadFile(s.Path)
		s.Changed = err != nil || blob.Digest(content) != s.SHA256
	}
}

// Changed reports whether any source no longer is as it was frozen.
func (p *Pack) Changed() bool {
	return slices.ContainsFunc(p.Sources, func(s *Source) bool { return s.Changed })
}

// findPack takes no id for the Goal's latest.
func findPack(tx *store.Tx, b *kernel.Board, prefix string) (*Pack, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	found := packs.All(tx, `WHERE goal_id = $1 AND pack_id >= $2 AND pack_id < $3 ORDER BY created_at DESC, pack_id LIMIT 2`, b.Goal.ID, prefix, prefix+"~")
	switch {
	case len(found) == 1, len(found) > 1 && prefix == "":
		return found[0], nil
	case prefix == "":
		return nil, model.Errorf(model.NotFound, "The Goal has no pack.").Then("Freeze its Turns, or some logs, with research pack.")
	}
	return nil, model.Errorf(model.NotFound, "There is no one pack %q.", model.Clip(prefix, 40)).Then("See %s.", b.Goal.Command("research status"))
}

// OnePack is the result of `research pack`.
type OnePack struct {
	Pack   *Pack `json:"pack"`
	Reused bool  `json:"reused,omitempty"` // the Goal had these very sources already
}

type packInput struct {
	Paths  []string `json:"paths" arg:"PATH..." help:"hosts' logs, as files or folders (default: the Goal's Turns)"`
	Limit  *int64   `json:"limit" help:"how many of the latest Turns (default 200)"`
	Before string   `json:"before" help:"only the Turns before this one"`
}

// draft is a Pack that is being gathered, with each source's bytes.
type draft struct {
	Pack
	contents [][]byte
	size     int64
}

func (d *draft) add(s *Source, content []byte) {
	s.SHA256, s.Bytes, s.Lines = blob.Digest(content), int64(len(content)), len(lines(content))
	if slices.ContainsFunc(d.Sources, func(other *Source) bool { return other.SHA256 == s.SHA256 }) {
		return
	}
	d.Sources, d.contents, d.size = append(d.Sources, s), append(d.contents, content), d.size+s.Bytes
	d.Episodes = append(d.Episodes, episodes(len(d.Sources), s.entries(content))...)
}

func pack(call *op.Call, in packInput) (OnePack, error) {
	var d draft
	var err error
	switch {
	case len(in.Paths) == 0:
		err = d.addTurns(call, in)
	case in.Limit != nil || in.Before != "":
		err = model.Errorf(model.Invalid, "--limit and --before choose Turns, and a pack of logs has none.").Then("Leave them out.")
	default:
		err = d.addLogs(call, in.Paths)
	}
	switch {
	case err != nil:
		return OnePack{}, err
	case len(d.Episodes) == 0:
		return OnePack{}, model.Errorf(model.NotFound, "There is nothing to pack.").Then("Run the Goal first, or name logs of Codex or Claude Code in which something was said.")
	case len(d.Episodes) > mostEpisodes:
		return OnePack{}, model.Errorf(model.Invalid, "That makes %d episodes, and a pack holds %d.", len(d.Episodes), mostEpisodes).Then("Make several packs, with fewer logs or a lower --limit.")
	}
	return op.Commit(call, func(tx *store.Tx) (OnePack, error) {
		b, err := kernel.Open(tx, call.By)
		if err != nil {
			return OnePack{}, err
		}
		return d.freeze(tx, b), nil
	})
}

func (d *draft) freeze(tx *store.Tx, b *kernel.Board) OnePack {
	var manifest []byte
	for _, s := range d.Sources {
		manifest = fmt.Appendf(manifest, "%s  %s\n", s.SHA256, s.Name())
	}
	d.ID, d.GoalID, d.Digest, d.CreatedAt = model.NewID(), b.Goal.ID, blob.Digest(manifest), tx.Now
	earlier := packs.All(tx, `WHERE goal_id = $1`, b.Goal.ID)
	searchable := map[string]bool{}
	for _, p := range earlier {
		for _, s := range p.Sources {
			searchable[s.SHA256] = true
		}
	}
	for i, s := range d.Sources {
		if blob.Put(tx, d.contents[i]); searchable[s.SHA256] {
			continue
		}
		for _, e := range s.entries(d.contents[i]) {
			b.Shelves(originals).Add(d.ID+"/"+Citation{i + 1, e.line, e.line}.String(), e.text)
		}
	}
	if i := slices.IndexFunc(earlier, func(p *Pack) bool { return p.Digest == d.Digest }); i >= 0 {
		return OnePack{earlier[i], true}
	}
	packs.Insert(tx, &d.Pack)
	b.Tell("research.packed", d.ID, model.Plural(len(d.Episodes), "episode"))
	return OnePack{Pack: &d.Pack}
}
