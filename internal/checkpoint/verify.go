package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"yomp/internal/blob"
	"yomp/internal/model"
	"yomp/internal/op"
)

// Ref names a checkpoint.
type Ref struct {
	Root     string  `json:"root" required:"true" help:"the checkpoint's folder"`
	Expected *string `json:"expected_sha256" help:"the manifest's digest, as capture gave it"`
}

// Verified is the result of `checkpoint verify`.
type Verified struct {
	Summary
	Pinned bool `json:"pinned"` // its digest was compared with an expected one
}

func verify(call *op.Call, in Ref) (Verified, error) {
	c, err := open(call.Env, in)
	if err != nil {
		return Verified{}, err
	}
	defer c.folder.Close()
	return Verified{c.summary(c.folder.Name(), c.digest), in.Expected != nil}, nil
}

// checkpoint is one that has been verified. No path can lead out of its folder.
type checkpoint struct {
	Manifest
	folder *os.Root
	digest string
	listed map[string]File
}

func open(env op.Env, in Ref) (*checkpoint, error) {
	expected := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(model.Known(in.Expected))), "sha256:")
	if in.Expected != nil && !isHex(expected, 64) {
		return nil, model.Errorf(model.Invalid, "%q is not a SHA-256 digest.", model.Clip(*in.Expected, 80)).Then("Give all 64 hexadecimal digits that checkpoint capture printed.")
	}
	folder, err := os.OpenRoot(env.Absolute(in.Root))
	if err != nil {
		return nil, model.Errorf(model.NotFound, "There is no checkpoint there: %v.", err).Then("Give --root the folder that checkpoint capture made.")
	}
	c := &checkpoint{folder: folder, listed: map[string]File{}}
	problems := c.readManifest(expected)
	if problems == nil {
		problems = c.compare()
	}
	if problems != nil {
		_ = c.folder.Close()
		return nil, c.damaged(problems...)
	}
	return c, nil
}

func (c *checkpoint) damaged(problems ...string) error {
	if more := len(problems) - 20; more > 0 {
		problems = append(problems[:20], fmt.Sprintf("and %d more", more))
	}
	return model.Errorf(model.CheckFailed, "%s fails verification:\n  %s", c.folder.Name(), strings.Join(problems, "\n  ")).
		Then("Use an untouched copy of the checkpoint with its own digest, or capture a new one.")
}

func isHex(text string, lengths ...int) bool {
	_, err := hex.DecodeString(text)
	return err == nil && slices.Contains(lengths, len(text))
}

// plain reads a file that is no link, and no pipe that would never end.
func (c *checkpoint) plain(name string) ([]byte, error) {
	if info, err := c.folder.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return c.folder.ReadFile(name)
}

func (c *checkpoint) readManifest(expected string) (problems []string) {
	text, err := c.plain(manifestName)
	line, _ := c.plain(digestName)
	switch c.digest = blob.Digest(text); {
	case err != nil:
		return []string{fmt.Sprintf("%s cannot be read: %v", manifestName, err)}
	case expected != "" && expected != c.digest:
		return []string{fmt.Sprintf("the digest of %s is %s, not the expected %s", manifestName, c.digest, expected)}
	case string(line) != digestLine(c.digest):
		return []string{fmt.Sprintf("%s does not match %s", manifestName, digestName)}
	case json.Unmarshal(text, &c.Manifest) != nil || c.Format != format:
		return []string{fmt.Sprintf("%s is not in format %d, the one that this version of yomp reads", manifestName, format)}
	}
	for _, file := range c.Files {
		if _, twice := c.listed[file.Path]; twice || !fs.ValidPath(file.Path) || internal(file.Path) {
			problems = append(problems, fmt.Sprintf("the manifest lists %q, which no checkpoint can hold", file.Path))
		}
		c.listed[file.Path] = file
	}
	for _, t := range c.Threads {
		if archivist(t.Host) == nil || c.listed[t.path()].Path == "" {
			problems = append(problems, fmt.Sprintf("the manifest names the thread %q, which it does not hold", t.ID))
		}
	}
	for _, commit := range slices.Concat(c.Commits, c.Attempts, slices.Collect(maps.Values(c.Work)), strings.Fields(c.Commit)) {
		if !isHex(commit, 40, 64) || !slices.Contains(c.Commits, commit) {
			problems = append(problems, fmt.Sprintf("the manifest names %q as a commit", commit))
		}
	}
	return problems
}

// compare finds every difference between the folder and the manifest.
func (c *checkpoint) compare() (problems []string) {
	unseen, folders := maps.Clone(c.listed), map[string]bool{".": true}
	for name := range c.listed {
		for above := path.Dir(name); !folders[above]; above = path.Dir(above) {
			folders[above] = true
		}
	}
	_ = fs.WalkDir(c.folder.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		file, listed := c.listed[name]
		switch delete(unseen, name); {
		case err != nil:
			problems = append(problems, fmt.Sprintf("%q cannot be read: %v", name, err))
		case name == manifestName || name == digestName || entry.IsDir() && folders[name]:
		case !listed:
			problems = append(problems, fmt.Sprintf("%q is extra", name))
		case !entry.Type().IsRegular():
			problems = append(problems, fmt.Sprintf("%q is no longer a plain file", name))
		default:
			if same, err := c.matches(file); err != nil {
				problems = append(problems, fmt.Sprintf("%q cannot be read: %v", name, err))
			} else if !same {
				problems = append(problems, fmt.Sprintf("%q is changed", name))
			}
		}
		return nil
	})
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		problems = append(problems, fmt.Sprintf("%q is missing", name))
	}
	return problems
}

func (c *checkpoint) matches(listed File) (bool, error) {
	file, err := c.folder.Open(listed.Path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	return size == listed.Size && hex.EncodeToString(sum.Sum(nil)) == listed.SHA256, err
}

// read verifies again, so that what is used is what was listed.
func (c *checkpoint) read(name string) ([]byte, error) {
	content, err := c.plain(name)
	if err != nil || blob.Digest(content) != c.listed[name].SHA256 {
		return nil, c.damaged(fmt.Sprintf("%q is changed or missing", name))
	}
	return content, nil
}
