package git

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Reader reads the files of trees through one git process, started on first use.
// Its first error sticks, and Close returns it.
type Reader struct {
	repo Repo
	cmd  *exec.Cmd
	ask  io.WriteCloser
	hear *bufio.Reader
	err  error
}

// Reader opens the repository's objects.
func (r Repo) Reader() *Reader { return &Reader{repo: r} }

// Close ends the process, and reports whether everything read was read truly.
func (r *Reader) Close() error {
	if r.cmd != nil && r.cmd.Process != nil {
		_ = r.ask.Close()
		r.err = cmp.Or(r.err, r.cmd.Wait())
		r.cmd = nil
	}
	return r.err
}

func (r *Reader) start() (err error) {
	r.cmd = r.repo.command("cat-file", "--batch")
	if r.ask, err = r.cmd.StdinPipe(); err != nil {
		return err
	}
	output, err := r.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	r.hear = bufio.NewReader(output)
	return r.cmd.Start()
}

func (r *Reader) blob(id string) ([]byte, error) {
	if r.cmd == nil {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	if _, err := fmt.Fprintln(r.ask, id); err != nil {
		return nil, err
	}
	header, err := r.hear.ReadString('\n')
	var size int
	if _, bad := fmt.Sscanf(header, id+" blob %d", &size); err != nil || bad != nil {
		return nil, fmt.Errorf("git cannot read object %s: %q", id, header)
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(r.hear, content)
	return content[:size], err
}

// Tree is the files of one git tree.
type Tree struct {
	reader *Reader
	*listing
}

type listing struct {
	id         string
	paths      []string
	blobs      map[string]string
	Submodules []string // each as its commit and path
}

// listed holds the latest listings. A Turn asks for the same two or three many
// times over, and an id never changes its meaning.
var listed struct {
	sync.Mutex
	latest []*listing
}

// Forget frees those listings, for a process that is about to wait.
func Forget() {
	listed.Lock()
	defer listed.Unlock()
	listed.latest = nil
}

// Tree lists a tree by its id.
func (r *Reader) Tree(id string) *Tree {
	listed.Lock()
	defer listed.Unlock()
	if i := slices.IndexFunc(listed.latest, func(l *listing) bool { return l.id == id }); i >= 0 {
		return &Tree{r, listed.latest[i]}
	}
	entries, err := r.repo.list("ls-tree", "-r", "-z", "--full-tree", id)
	l := &listing{id: id, blobs: make(map[string]string, len(entries))}
	for _, entry := range entries {
		about, path, _ := strings.Cut(entry, "\t")
		if _, blob, isFile := strings.Cut(about, " blob "); isFile {
			l.paths, l.blobs[path] = append(l.paths, path), blob
		} else {
			l.Submodules = append(l.Submodules, entry)
		}
	}
	if r.err = cmp.Or(r.err, err); err == nil {
		listed.latest = append([]*listing{l}, listed.latest[:min(len(listed.latest), 3)]...)
	}
	return &Tree{r, l}
}

// Paths lists every file.
func (t *Tree) Paths() []string { return slices.Clone(t.paths) }

// ID identifies a file's content, and is empty for a missing file.
func (t *Tree) ID(path string) string { return t.blobs[path] }

// Read is false for a missing file.
func (t *Tree) Read(path string) (content []byte, found bool) {
	if t.blobs[path] == "" || t.reader.err != nil {
		return nil, false
	}
	content, t.reader.err = t.reader.blob(t.blobs[path])
	return content, t.reader.err == nil
}
