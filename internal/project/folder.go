package project

import (
	"path"
	"slices"
	"strings"

	"yomp/internal/model"
)

// A folder is a place in a tree where a project may be. The root's dir is ".".
type folder struct {
	tree  Tree
	paths []string
	dir   string
}

// upwards lists the folder and those above it.
func (f folder) upwards() []folder {
	folders := []folder{f}
	for f.dir != path.Dir(f.dir) {
		f.dir = path.Dir(f.dir)
		folders = append(folders, f)
	}
	return folders
}

// has reports whether the folder holds any of the files.
func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, ok := f.tree.Read(path.Join(f.dir, name))
		return ok
	})
}

// text joins those of the files that exist, without the marks of an editor.
func (f folder) text(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		if data, ok := f.tree.Read(path.Join(f.dir, name)); ok {
			all.WriteString(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n") + "\n")
		}
	}
	return all.String()
}

// files lists the project's own files below the folder, relative to it.
func (f folder) files() []string {
	var below []string
	for _, file := range f.paths {
		if name, ok := strings.CutPrefix(file, f.dir+"/"); (ok || f.dir == ".") && !foreign(name) {
			below = append(below, name)
		}
	}
	slices.Sort(below)
	return below
}

// foreign is true of sample data and of other people's code.
func foreign(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return slices.Contains([]string{"testdata", "fixtures", "vendor", "node_modules", "site-packages"}, name)
	})
}

// run makes a command for the folder into one for the root.
func (f folder) run(command string) string {
	switch {
	case f.dir == "." || command == "":
		return command
	case strings.HasPrefix(f.dir, "-"):
		return "cd " + quote("./"+f.dir) + " && " + command
	}
	return "cd " + quote(f.dir) + " && " + command
}

// anchored is the gitignore pattern for a name in this folder alone.
func (f folder) anchored(name string) string {
	if f.dir == "." {
		return "/" + name
	}
	return "/" + strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(f.dir) + "/" + name
}

func quote(word string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if strings.TrimLeft(word, safe) == "" {
		return word
	}
	return model.ShellWord(word)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
