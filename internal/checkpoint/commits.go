package checkpoint

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"yomp/internal/git"
	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/project"
	confined "yomp/internal/verify"
)

// standing is the commit at which a Goal stands: its branch's tip, or else its last landing, or else the
// checkout's. Attached Turns commit nothing, so after those the checkout's uncommitted files count too.
func standing(env op.Env, repo git.Repo, goal *model.Goal, worked bool) (tip git.Commit, base, note string, err error) {
	for _, name := range []string{"refs/heads/" + goal.Branch, goal.Landed} {
		if name == "" {
			continue
		}
		if tip, err = repo.Resolve(name); err != nil || tip.ID != "" {
			return tip, cmp.Or(goal.Base, tip.ID), "", err
		}
	}
	head, err := repo.Resolve("HEAD")
	if err != nil || head.ID == "" || !worked {
		return head, head.ID, "", err
	}
	files, err := repo.Snapshot(project.Litter(), confined.Hidden(env.StateDir))
	if err != nil || files.Tree == head.Tree {
		return head, head.ID, "", err
	}
	tip, err = repo.Identified().Record(files.Tree, "Uncommitted work on Goal "+goal.ID, head.ID)
	return tip, head.ID, "The Goal has no branch, so the commit is your checkout's, with its uncommitted changes.", err
}

// findWork lists the commits that a fork needs: the tip, what unfinished Todos have kept or
// were judged against, and what was measured.
func (m *Manifest) findWork(repo git.Repo, p point) error {
	for _, r := range p.records {
		if r.Measured && isHex(r.Commit, 40, 64) && !slices.Contains(m.Attempts, r.Commit) && repo.HasAll([]string{r.Commit}) {
			m.Attempts = append(m.Attempts, r.Commit)
		}
	}
	kept, err := repo.Refs(model.WorkRef(m.GoalID, ""))
	m.Work, m.Commits = map[string]string{}, []string{m.Commit, p.plan.Goal.Base}
	for _, todo := range p.plan.Todos {
		if todo.Finished() {
			continue
		}
		attempt := todo.Attempt
		for _, id := range []string{todo.ID, attempt.Predecessor} {
			if commit := kept[model.WorkRef(m.GoalID, id)]; commit != "" {
				m.Work[id] = commit
			}
		}
		m.Commits = append(m.Commits, model.Known(attempt.Submission).Commit, model.Known(attempt.Base).Commit)
	}
	m.Commits = slices.DeleteFunc(slices.AppendSeq(m.Commits, maps.Values(m.Work)), func(id string) bool { return id == "" })
	return err
}

// addCommits packs the commits, unless one since the Goal's base has added a credential. A rejected
// attempt can no longer be mended, so one of those is left out instead.
func (d *draft) addCommits(repo git.Repo, base string, files declared) (notes []string, err error) {
	if err := d.screenHistory(repo, files, d.Commits, base); err != nil {
		return nil, err
	}
	var clean []string
	for _, attempt := range d.Attempts {
		if err := d.screenHistory(repo, files, []string{attempt}, base, d.Commit); model.Is(err, model.Blocked) {
			notes = append(notes, fmt.Sprintf("The attempt in commit %.12s is left out, since it holds a login file or what looks like a credential.", attempt))
		} else if err != nil {
			return nil, err
		} else {
			clean = append(clean, attempt)
		}
	}
	d.Attempts, d.Commits = clean, slices.Compact(slices.Sorted(slices.Values(append(d.Commits, clean...))))
	return notes, d.add(File{Path: packName}, func(w io.Writer) error { return repo.WritePack(w, d.Commits) })
}

// screenHistory looks for credentials in all that some commits add to others. A message goes by its commit's short id.
func (d *draft) screenHistory(repo git.Repo, files declared, commits []string, others ...string) error {
	var name string
	var added []byte
	inMessage := false
	refusals := map[string]error{}
	begin := func(next string, message bool) {
		if len(added) > 0 && refusals[name] == nil {
			refusals[name] = files.screen(name, added, d.secrets)
		}
		name, inMessage, added = next, message, added[:0]
	}
	history := &host.Lines{Each: func(line []byte) {
		if id, is := bytes.CutPrefix(line, []byte("commit ")); is {
			begin(fmt.Sprintf("%.12s", id), true)
		} else if bytes.HasPrefix(line, []byte("diff --")) {
			begin("", false)
		} else if path, is := bytes.CutPrefix(line, []byte("+++ ")); is && name == "" {
			name = strings.TrimPrefix(strings.Trim(string(path), "\"\t"), "b/")
		} else if inMessage || bytes.HasPrefix(line, []byte("+")) {
			added = append(append(added, bytes.TrimLeft(line, "+")...), '\n')
		}
	}}
	if err := repo.WriteHistory(history, commits, others); err != nil {
		return err
	}
	begin("", false)
	var unmet model.Unmet
	for _, name := range slices.Sorted(maps.Keys(refusals)) {
		if refusals[name] != nil {
			refusal := model.AsError(refusals[name])
			unmet.Add(model.Errorf(refusal.Code, "In the Goal's work or its history, %s", refusal.Message).Then("%s", refusal.Next))
		}
	}
	return unmet.Err()
}

// restoreCommits brings the commits into a repository, and gives the one that the fork starts from.
func (c *checkpoint) restoreCommits(repo git.Repo) (start git.Commit, err error) {
	if !repo.HasAll(c.Commits) {
		pack, err := c.folder.Open(packName)
		if err != nil {
			return start, err
		}
		defer pack.Close()
		if err := repo.Unpack(pack); err != nil {
			return start, err
		}
		if !repo.HasAll(c.Commits) {
			return start, model.Errorf(model.Blocked, "The checkpoint is from a shallow clone, and this repository lacks the history before it.").
				Then("Fetch the project's whole history here, and fork again.")
		}
	}
	var entries []git.Entry
	for _, file := range c.Files {
		if name, is := strings.CutPrefix(file.Path, declaredDir); is {
			entries = append(entries, git.Entry{Path: name, Executable: file.Executable, Read: func() ([]byte, error) { return c.read(file.Path) }})
		}
	}
	if start, err = repo.Resolve(c.Commit); err != nil || entries == nil {
		return start, err
	}
	tree, err := repo.With(start.Tree, entries)
	if err != nil || tree == start.Tree {
		return start, err
	}
	return repo.Identified().Record(tree, "Add the files of a checkpoint\n\nYomp-Checkpoint: "+c.digest, start.ID)
}
