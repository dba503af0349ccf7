package git

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/confine"
)

// Snapshot is a worktree's files, stored.
type Snapshot struct {
	Tree string
	// Edited lists the submodules with changes of their own, which Tree cannot hold.
	Edited []string
	// Whole is set if a submodule was edited or moved: it is Tree with those as plain files.
	Whole string
}

// Snapshot stores the worktree's files through an index of its own. New files
// that git ignores, or that skip matches, are left out. A repository made inside
// the worktree is stored as plain files, where git would store nothing of it.
// What a submodule's configuration makes git run cannot read the hidden folders.
func (r Repo) Snapshot(skip, hidden []string) (s Snapshot, err error) {
	index, submodules, err := r.copyIndex()
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(filepath.Dir(index))
	if submodules {
		// git looks into them, and there obeys configuration that an agent can write.
		r.box = &confine.Box{
			Writable:  []string{filepath.Dir(index), filepath.Join(r.CommonDir, "objects"), filepath.Join(r.CommonDir, "lfs")},
			Protected: []string{r.Root, r.CommonDir, filepath.Dir(r.CommonDir)},
			Hidden:    hidden,
		}
	}
	staged := r.with("GIT_INDEX_FILE=" + index)

	// Listing new files does not depend on updating old ones, and each takes a process.
	updated := make(chan error, 1)
	go func() {
		_, err := staged.run("add", "--update")
		updated <- err
	}()
	entries, err := r.list(append([]string{"ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"}, excluding(skip)...)...)
	if err = cmp.Or(<-updated, err); err != nil {
		return s, err
	}
	var added, touched []string
	for _, entry := range entries {
		if path, untracked := strings.CutPrefix(entry, "? "); untracked {
			added = append(added, path)
		} else if link, ok := strings.CutPrefix(entry[len("H "):], "160000 "); ok {
			about, path, _ := strings.Cut(link, "\t")
			switch edited, moved := r.submodule(path, strings.Fields(about)[0]); {
			case !exists(filepath.Join(r.Root, path, ".git")):
			case !r.declares(path):
				added = append(added, path+"/")
			case edited:
				s.Edited, touched = append(s.Edited, path), append(touched, path+"/")
			case moved:
				touched = append(touched, path+"/")
			}
		}
	}
	if exists(filepath.Join(r.Root, ".gitattributes")) {
		if err := staged.unstageUntouched(); err != nil {
			return s, err
		}
	}
	if s.Tree, err = staged.write(added, skip); err == nil && len(touched) > 0 {
		s.Whole, err = staged.write(touched, skip)
	}
	return s, err
}

// unstageUntouched takes back the files that git would rewrite though nobody has:
// those committed with line endings that their attributes now forbid.
func (r Repo) unstageUntouched() error {
	fields, _ := r.list("diff-index", "--cached", "-z", "--diff-filter=M", "HEAD") // with no commit yet, there are none
	var paths, entries []string
	for i := 0; i+1 < len(fields); i += 2 {
		about, path := strings.Fields(fields[i]), fields[i+1] // :MODE MODE OLD NEW M
		if mode := about[1]; strings.HasPrefix(mode, "100") && about[0] == ":"+mode && !strings.ContainsAny(path, "\"\r\n") {
			paths, entries = append(paths, path), append(entries, mode+" "+about[2]+"\t"+path+"\x00")
		}
	}
	if len(paths) == 0 {
		return nil
	}
	ids, err := r.pipe(strings.Join(paths, "\n"), "hash-object", "--no-filters", "--stdin-paths")
	var untouched strings.Builder
	for i, id := range strings.Fields(ids) {
		if strings.Contains(entries[i], " "+id+"\t") {
			untouched.WriteString(entries[i])
		}
	}
	if err == nil && untouched.Len() > 0 {
		_, err = r.pipe(untouched.String(), "update-index", "-z", "--index-info")
	}
	return err
}

// Staged stores the index, with some files as they now stand in the worktree.
func (r Repo) Staged(paths []string) (string, error) { return r.write(paths, nil) }

// write adds paths to the index and stores it. A path that ends in a slash is a repository.
func (r Repo) write(paths, skip []string) (string, error) {
	isRepository := func(path string) bool { return strings.HasSuffix(path, "/") }
	var decoys, opened []string
	for slices.ContainsFunc(paths, isRepository) {
		// git walks into a repository only if the index has a file in it.
		empty, err := r.run("hash-object", "--stdin")
		for _, dir := range paths {
			if isRepository(dir) && err == nil {
				if slices.Contains(opened, dir) {
					return "", errors.New("git cannot read the repository in " + filepath.Join(r.Root, dir))
				}
				opened, decoys = append(opened, dir), append(decoys, dir+".yomp-decoy")
				_, err = r.run("update-index", "--add", "--replace", "--cacheinfo", "100644", empty, dir+".yomp-decoy")
			}
		}
		if err == nil {
			paths, err = r.Untracked(skip)
		}
		if err != nil {
			return "", err
		}
	}
	if paths = append(paths, decoys...); len(paths) > 0 {
		if _, err := r.pipe(strings.Join(paths, "\x00"), "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return "", err
		}
	}
	return r.run("write-tree")
}

// submodule reports whether the repository at path has edits, and whether it has left a commit.
func (r Repo) submodule(path, commit string) (edited, moved bool) {
	inner, found := Locate(filepath.Join(r.Root, path))
	if !found || inner.Root == r.Root {
		return false, false
	}
	inner.box = r.box
	status, _ := inner.run("status", "--porcelain")
	head, _ := inner.Resolve("HEAD")
	return status != "", head.ID != commit
}

func (r Repo) declares(submodule string) bool {
	paths, _ := r.list("config", "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`)
	return slices.ContainsFunc(paths, func(entry string) bool { return strings.HasSuffix(entry, "\n"+submodule) })
}

// copyIndex starts from the real index, whose file times spare git from reading
// every file. It also reports whether that may list a submodule.
func (r Repo) copyIndex() (index string, submodules bool, err error) {
	const submoduleMode = "\x00\x00\xe0\x00"
	dir, err := os.MkdirTemp("", "yomp-index-")
	if err != nil {
		return "", false, err
	}
	original, index := filepath.Join(r.GitDir, "index"), filepath.Join(dir, "index")
	info, err := os.Stat(original)
	if errors.Is(err, fs.ErrNotExist) {
		return index, false, nil
	}
	content, err := os.ReadFile(original)
	if err == nil {
		err = os.WriteFile(index, content, 0o600)
	}
	if err == nil {
		// git trusts only entries that are older than the index itself.
		err = os.Chtimes(index, info.ModTime(), info.ModTime())
	}
	return index, bytes.Contains(content, []byte(submoduleMode)), err
}
