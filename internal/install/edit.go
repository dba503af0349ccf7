package install

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"yomp/internal/config"
	"yomp/internal/model"
)

// Change is what setup did to a file.
type Change string

// The changes.
const (
	Created   Change = "created"
	Updated   Change = "updated"
	Removed   Change = "removed"
	Unchanged Change = "unchanged"
)

const byteOrderMark = "\ufeff"

// edit is a planned change to one file. A nil text is no file.
type edit struct {
	part
	before, after *string
	// Taking yomp out also takes what it leaves empty, such as "hooks": {}. If that
	// was there before, only a copy can restore the file to the byte.
	keep  string   // the path of a copy to make
	spent []string // and of those to delete, used or not: the file may hold secrets
}

func plan(p part, uninstall bool) (edit, error) {
	e := edit{part: p}
	data, err := os.ReadFile(p.path)
	if err == nil {
		e.before = new(string(data))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return e, model.Errorf(model.Failed, "Cannot read %s: %v.", p.path, err).Then("Make it a file that you can read, and run the command again.")
	}
	if uninstall {
		err = e.planRemoval(string(data))
	} else {
		err = e.planAddition(string(data))
	}
	if err != nil {
		return e, model.Errorf(model.Failed, "Cannot change %s: %v.", p.path, err).Then("No file was changed. Correct that one or move it away, and run the command again.")
	}
	return e, nil
}

func (e *edit) planAddition(text string) error {
	added, err := rewrite(text, e.add)
	if err != nil {
		return err
	}
	e.after = &added
	bare, err := rewrite(text, e.remove)
	if err != nil || e.before == nil || bare != text {
		return err // with yomp in it already, it is not the original
	}
	if bare, err = rewrite(added, e.remove); bare != text || text == "" {
		e.keep = e.copyPath(bare)
	}
	return err
}

func (e *edit) planRemoval(text string) error {
	copies, _ := os.ReadDir(filepath.Dir(e.copyPath("")))
	ofThisFile, _, _ := strings.Cut(filepath.Base(e.copyPath("")), "-")
	for _, entry := range copies {
		if strings.HasPrefix(entry.Name(), ofThisFile) {
			e.spent = append(e.spent, filepath.Join(filepath.Dir(e.copyPath("")), entry.Name()))
		}
	}
	bare, err := rewrite(text, e.remove)
	if e.after = e.before; err != nil || bare == text {
		return err
	}
	if original, err := os.ReadFile(e.copyPath(bare)); err == nil {
		e.after = new(string(original))
	} else if e.after = &bare; bare == "" && target(e.path) == e.path {
		e.after = nil
	} else if bare == "" && filepath.Ext(e.path) == ".json" {
		e.after = new("{}\n") // a link must not be left dangling
	}
	return nil
}

// copyPath depends on the rest of the file, so a copy is never used once the person has changed anything.
func (e *edit) copyPath(bare string) string {
	return filepath.Join(config.Dir(), "originals", fmt.Sprintf("%.8x-%.12x", sha256.Sum256([]byte(e.path)), sha256.Sum256([]byte(bare))))
}

// rewrite keeps a byte order mark away from the parsers.
func rewrite(text string, change func(string) (string, error)) (string, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errors.New("it is not saved as UTF-8")
	}
	body := strings.TrimPrefix(text, byteOrderMark)
	changed, err := change(body)
	return text[:len(text)-len(body)] + changed, err
}

func (e *edit) change() Change {
	switch {
	case e.before == e.after, e.before != nil && e.after != nil && *e.before == *e.after:
		return Unchanged
	case e.before == nil:
		return Created
	case e.after == nil:
		return Removed
	}
	return Updated
}

func (e *edit) apply() (err error) {
	if e.keep != "" && e.change() != Unchanged {
		err = replace(e.keep, *e.before)
	}
	switch {
	case err != nil || e.change() == Unchanged:
	case e.after == nil:
		err = discard(e.path)
	default:
		err = replace(target(e.path), *e.after)
	}
	for _, path := range e.spent {
		if err == nil {
			err = discard(path)
		}
	}
	return err
}

// target follows symbolic links, even to a file that does not exist yet.
func target(path string) string {
	for range 40 {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
			link = filepath.Join(folder, link)
		}
		path = link
	}
	return path
}

// replace writes a file in one step. It keeps its mode, and a new one is private.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".yomp-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if old, missing := os.Stat(path); missing == nil {
		err = cmp.Or(err, draft.Chmod(old.Mode().Perm()))
	}
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// discard removes a file, and the folders that setup may have made for it, if that empties them.
func discard(path string) error {
	err := os.Remove(path)
	folder := filepath.Dir(path)
	if slices.Contains([]string{"SKILL.md", "package.json"}, filepath.Base(path)) && removeEmpty(folder) {
		folder = filepath.Dir(folder)
	}
	for slices.Contains([]string{"originals", "skills", "extensions", "agent", ".claude", ".codex", ".pi", ".dsh"}, filepath.Base(folder)) && removeEmpty(folder) {
		folder = filepath.Dir(folder)
	}
	return err
}

// removeEmpty spares a link to a folder, which os.Remove would take however full that is.
func removeEmpty(folder string) bool {
	info, err := os.Lstat(folder)
	return err == nil && info.IsDir() && os.Remove(folder) == nil
}
