package git

import (
	"io"
	"strconv"
	"strings"
)

// Edit is one file that a commit changed. The counts are nil for a binary file.
type Edit struct {
	Path    string `json:"path"`
	Added   *int64 `json:"added"`
	Removed *int64 `json:"removed"`
	Deleted bool   `json:"deleted,omitempty"`
}

// Edits lists what each of some commits changed. One that is gone has no entry.
func (r Repo) Edits(commits []string) (map[string][]Edit, error) {
	output, err := r.pipe(strings.Join(commits, "\n")+"\n", "diff-tree", "--stdin", "-r", "--raw", "--numstat", "--no-renames", "-z")
	edits, deleted, commit := map[string][]Edit{}, map[string]bool{}, ""
	count := func(text string) *int64 {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return &n
		}
		return nil
	}
	for records := strings.Split(output, "\x00"); len(records) > 1; records = records[1:] {
		switch fields := strings.SplitN(records[0], "\t", 3); {
		case strings.HasPrefix(records[0], ":"): // its path follows
			deleted[records[1]], records = strings.HasSuffix(records[0], "D"), records[1:]
		case len(fields) == 3:
			edits[commit] = append(edits[commit], Edit{fields[2], count(fields[0]), count(fields[1]), deleted[fields[2]]})
		default:
			commit = records[0]
		}
	}
	return edits, err
}

// WritePatch writes the whole difference between two trees, as git apply takes it.
func (r Repo) WritePatch(w io.Writer, before, after string) error {
	return r.stream(w, nil, "diff-tree", "-r", "--patch", "--binary", "--find-renames", before, after)
}

// WriteFile writes a file as a commit holds it.
func (r Repo) WriteFile(w io.Writer, commit, path string) error {
	return r.stream(w, nil, "cat-file", "blob", commit+":"+path)
}

// WriteArchive writes all of a commit's files as a zip archive.
func (r Repo) WriteArchive(w io.Writer, commit string) error {
	return r.stream(w, nil, "archive", "--format=zip", commit)
}

// Excerpt is the start of the difference between two trees, in whole lines, and whether there is more.
func (r Repo) Excerpt(before, after string, most int) (patch string, cut bool, err error) {
	start := &head{room: most}
	err = r.stream(start, nil, "diff-tree", "-r", "--patch", "--find-renames", before, after)
	if patch = start.text.String(); start.room < 0 {
		return patch[:strings.LastIndexByte(patch, '\n')+1], true, nil
	}
	return patch, false, err
}

// head keeps the start of an output, and hangs up on the rest.
type head struct {
	text strings.Builder
	room int
}

func (h *head) Write(p []byte) (int, error) {
	n, _ := h.text.Write(p[:min(len(p), max(h.room, 0))])
	if h.room -= len(p); h.room < 0 {
		return n, io.ErrShortWrite
	}
	return n, nil
}
