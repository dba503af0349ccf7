package git

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// WritePack writes some commits with their whole history, as Unpack takes them.
func (r Repo) WritePack(w io.Writer, commits []string) error {
	return r.stream(w, strings.NewReader(strings.Join(commits, "\n")+"\n"), "pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet")
}

// Unpack stores the objects of a pack. It moves no ref.
func (r Repo) Unpack(pack io.Reader) error {
	return r.stream(io.Discard, pack, "index-pack", "--stdin")
}

// HasAll reports whether some commits are here, with all their history and files.
func (r Repo) HasAll(commits []string) bool {
	_, err := r.pipe(strings.Join(commits, "\n")+"\n", "rev-list", "--quiet", "--objects", "--stdin", "--not", "--all")
	return err == nil
}

// WriteHistory writes the message and the patch of each commit that some commits have and others lack. Binary files come as text.
func (r Repo) WriteHistory(w io.Writer, commits, others []string) error {
	ids, err := r.pipe(strings.Join(commits, "\n")+"\n^"+strings.Join(others, "\n^")+"\n", "rev-list", "--stdin")
	if err != nil || ids == "" {
		return err
	}
	return r.stream(w, strings.NewReader(ids+"\n"), "diff-tree", "--stdin", "-r", "--root", "--cc", "--patch", "--unified=0", "--no-renames", "--text", "--always", "--pretty=medium", "--no-abbrev-commit")
}

// CreateRefs makes all of some refs or, if one exists, none.
func (r Repo) CreateRefs(commits map[string]string) error { return r.updateRefs("create", commits) }

// DeleteRefs takes back what CreateRefs made, unless it has moved.
func (r Repo) DeleteRefs(commits map[string]string) error { return r.updateRefs("delete", commits) }

func (r Repo) updateRefs(verb string, commits map[string]string) error {
	var orders strings.Builder
	for ref, commit := range commits {
		orders.WriteString(verb + " " + ref + "\x00" + commit + "\x00")
	}
	_, err := r.pipe(orders.String(), "update-ref", "--no-deref", "-m", "yomp", "-z", "--stdin")
	return err
}

// Entry is a file for a tree.
type Entry struct {
	Path       string
	Executable bool
	Read       func() ([]byte, error)
}

// With stores a tree that is another with some files added or replaced.
func (r Repo) With(tree string, files []Entry) (string, error) {
	folder, err := os.MkdirTemp("", "yomp-index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	var listing strings.Builder
	for _, file := range files {
		content, err := file.Read()
		if err != nil {
			return "", err
		}
		id, err := r.pipe(string(content), "hash-object", "-w", "--stdin", "--path", file.Path)
		if err != nil {
			return "", err
		}
		mode := "100644 "
		if file.Executable {
			mode = "100755 "
		}
		listing.WriteString(mode + id + "\t" + file.Path + "\x00")
	}
	staged := r.with("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	if _, err := staged.run("read-tree", tree); err != nil {
		return "", err
	}
	if _, err := staged.pipe(listing.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return staged.run("write-tree")
}

// Refs gives the commit of each ref in a folder of refs.
func (r Repo) Refs(folder string) (map[string]string, error) {
	output, err := r.run("for-each-ref", "--format=%(refname) %(objectname)", folder)
	commits := map[string]string{}
	for line := range strings.Lines(output) {
		ref, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits[ref] = commit
	}
	return commits, err
}
