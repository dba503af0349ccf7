package checkpoint

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/model"
)

// format rises when an older yomp would misread a checkpoint.
const format = 1

// The names in a checkpoint.
const (
	manifestName = "manifest.json"
	digestName   = "manifest.sha256"
	planName     = "goal.json"
	exploreName  = "explore.json"
	packName     = "commits.pack"
	declaredDir  = "files/"
	threadsDir   = "threads/"
)

// Manifest lists all that a checkpoint holds. Its digest names the checkpoint.
type Manifest struct {
	Format     int               `json:"format"`
	GoalID     string            `json:"goal_id"`
	CapturedAt model.Time        `json:"captured_at"`
	Commit     string            `json:"commit,omitempty"`  // empty outside git
	Commits    []string          `json:"commits,omitempty"` // all that the pack must hold
	Work       map[string]string `json:"kept_work,omitempty"`
	Attempts   []string          `json:"attempts,omitempty"` // the commits of measured findings
	Threads    []Thread          `json:"threads,omitempty"`
	Files      []File            `json:"files"`
}

// File is one file of a checkpoint.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
	Redacted   int    `json:"redacted,omitempty"` // how many secrets were taken out
}

// Summary is a checkpoint, as `checkpoint capture` and `checkpoint verify` give it.
type Summary struct {
	Root       string     `json:"root"`
	SHA256     string     `json:"sha256"`
	GoalID     string     `json:"goal_id"`
	CapturedAt model.Time `json:"captured_at"`
	Commit     string     `json:"commit,omitempty"`
	Threads    []Thread   `json:"threads"`
	Files      int        `json:"files"`
	Bytes      int64      `json:"bytes"`
	Redacted   int        `json:"redacted"`
	Notes      []string   `json:"notes,omitempty"`
}

func (m *Manifest) summary(root, digest string) Summary {
	s := Summary{Root: root, SHA256: digest, GoalID: m.GoalID, CapturedAt: m.CapturedAt, Commit: m.Commit, Threads: append([]Thread{}, m.Threads...), Files: len(m.Files)}
	for _, file := range m.Files {
		if s.Bytes, s.Redacted = s.Bytes+file.Size, s.Redacted+file.Redacted; file.Redacted > 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("In %s, %s stands for what looked like %s.", file.Path, mark, model.Plural(file.Redacted, "secret")))
		}
	}
	return s
}

// digestLine is what sha256sum would print for the manifest.
func digestLine(digest string) string { return digest + "  " + manifestName + "\n" }

// draft is a checkpoint that is being written, beside the place that it will take.
type draft struct {
	Manifest
	dir     string
	secrets secrets
}

// add lists a file that write fills.
func (d *draft) add(file File, write func(io.Writer) error) (err error) {
	sum := sha256.New()
	file.Size, err = create(filepath.Join(d.dir, filepath.FromSlash(file.Path)), func(w io.Writer) error { return write(io.MultiWriter(w, sum)) })
	file.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
	d.Files = append(d.Files, file)
	return err
}

// addText lists a file of JSON, less its secrets.
func (d *draft) addText(path string, text []byte) error {
	text, redacted := d.secrets.redact(text)
	return d.add(File{Path: path, Redacted: redacted}, writing(text))
}

// seal writes the manifest, and gives its digest.
func (d *draft) seal() (string, error) {
	slices.SortFunc(d.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	text := encode(d.Manifest)
	_, err := create(filepath.Join(d.dir, manifestName), writing(text))
	if err == nil {
		_, err = create(filepath.Join(d.dir, digestName), writing([]byte(digestLine(blob.Digest(text)))))
	}
	return blob.Digest(text), err
}

// create writes a private new file through to the disk.
func create(path string, write func(io.Writer) error) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	if err = write(file); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	return size, errors.Join(err, file.Sync(), file.Close())
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// encode leaves & and < as they are, so that a secret that holds one is still found.
func encode(value any) []byte {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(value) // all that comes here has been JSON in the store
	return []byte(text.String())
}
