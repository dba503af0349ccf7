package guard

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// files reads a Tree as text, and remembers what is costly to get.
type files struct {
	tree      Tree
	paths     func() []string
	makefiles map[makeCall]*makefile
}

func open(tree Tree) *files {
	return &files{tree: tree, paths: sync.OnceValue(tree.Paths), makefiles: map[makeCall]*makefile{}}
}

func (f *files) text(path string) (string, bool) {
	data, ok := f.tree.Read(path)
	return cleanText(string(data)), ok
}

func (f *files) has(path string) bool {
	_, ok := f.tree.Read(path)
	return ok
}

// whole is the content of a pin that covers an entire file.
func (f *files) whole(path string) content {
	if text, ok := f.text(path); ok {
		return content{path: text}
	}
	return nil
}

// glob lists the files that a shell pattern matches.
func (f *files) glob(pattern string) []string {
	var matches []string
	for _, file := range f.paths() {
		if ok, _ := path.Match(pattern, file); ok {
			matches = append(matches, file)
		}
	}
	slices.Sort(matches)
	return matches
}

// cleanText removes the marks of an editor from text, and leaves binary data alone.
func cleanText(text string) string {
	if strings.Contains(text, "\x00") {
		return text
	}
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// content is the text that a pin covers, by file. It is empty for a missing thing.
type content map[string]string

func (c content) digest() string {
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(hash, "%q %d\n%s", path, len(c[path]), c[path])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// A diff is a Change without the files whose text stayed the same.
type diff struct {
	before, after *files
	edits         []edit
	checks        []string
}

type edit struct {
	path            string
	old, text       string
	existed, exists bool
}

func (d diff) edit(path string) edit {
	e := edit{path: path}
	e.old, e.existed = d.before.text(path)
	e.text, e.exists = d.after.text(path)
	return e
}

// differingFile picks the edited file that best shows how a pin changed, if it did.
func (d diff) differingFile(old, now content) string {
	if maps.Equal(old, now) {
		return ""
	}
	for _, e := range d.edits {
		was, existed := old[e.path]
		if is, exists := now[e.path]; was != is || existed != exists {
			return e.path
		}
	}
	return slices.Min(slices.Collect(maps.Keys(old)))
}

// A pattern is a regular expression that is compiled on first use, which keeps
// it off the start-up of every command.
type pattern string

var compiled sync.Map

func (p pattern) regexp() *regexp.Regexp {
	re, ok := compiled.Load(p)
	if !ok {
		re, _ = compiled.LoadOrStore(p, regexp.MustCompile(string(p)))
	}
	return re.(*regexp.Regexp)
}

func (p pattern) in(text string) bool { return p != "" && p.regexp().MatchString(text) }

// group is the first group of the first match, or "".
func (p pattern) group(text string) string {
	if match := p.regexp().FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// oneOf reports whether a word is in a list that spaces separate.
func oneOf(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return word != ""
		}
	}
	return false
}
