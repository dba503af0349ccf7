package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	manifestName = "package.json"
	folderFlags  = "--prefix -C --dir --cwd"
	filterFlags  = "--workspace --filter -F"
)

type manifest struct {
	Name    string            `json:"name"`
	Scripts map[string]string `json:"scripts"`
}

// manifest keeps what it can of a file whose fields have the wrong types.
func (f *files) manifest(file string) manifest {
	var m manifest
	text, _ := f.text(file)
	_ = json.Unmarshal([]byte(text), &m)
	return m
}

// steps gives a script between its pre and post scripts, or nil if it is missing.
func (m manifest) steps(name string) []string {
	script, ok := m.Scripts[name]
	if !ok {
		return nil
	}
	return []string{m.Scripts["pre"+name], script, m.Scripts["post"+name]}
}

func (t *tracer) packageManager(c command) {
	manager, filters := c.program(), filterFlags
	if manager == "npm" {
		filters += " -w"
	}
	flags, operands := parseMixedOptions(c.args[1:], folderFlags+" "+filters+" --loglevel")
	if dir, ok := flags.get(folderFlags); ok {
		c.dir = resolve(c.dir, dir)
	}
	filter, inWorkspaces := flags.get(filters + " --workspaces -ws -r --recursive")
	if len(operands) > 2 && oneOf(operands[0], "workspace workspaces") {
		filter, inWorkspaces = operands[1], true
		operands = operands[2:]
	}
	if len(operands) == 0 {
		operands = []string{""}
	}
	name := operands[0]
	switch {
	case oneOf(name, "exec x dlx"):
		_, rest := parseOptions(c.args[slices.Index(c.args, name)+1:], "-p --package")
		t.run(c, rest)
		return
	case oneOf(name, "run run-script") && len(operands) > 1:
		operands = operands[1:]
		name = operands[0]
	case oneOf(name, "t tst it cit install-test"):
		name = "test"
	case manager == "npm" && !oneOf(name, "test start"), manager == "bun" && name == "test", oneOf(name, "install i ci"):
		return
	}
	manifests := t.nearestManifest(c.dir)
	if inWorkspaces {
		manifests = t.workspaces(filter)
	}
	for _, file := range manifests {
		t.packageScript(c, file, name, inWorkspaces)
	}
	if manager != "npm" && name != "" && (len(manifests) == 0 || t.files.manifest(manifests[0]).steps(name) == nil) {
		t.run(c, operands) // these managers also run programs and files
	}
}

func (t *tracer) nearestManifest(dir string) []string {
	for ; strings.HasPrefix(dir, root); dir = path.Dir(dir) {
		if file, ok := inTree(dir, manifestName); ok && t.files.has(file) {
			return []string{file}
		}
	}
	return nil
}

// workspaces gives the packages that a filter names or, failing that, all of them.
func (t *tracer) workspaces(filter string) []string {
	var all, named []string
	for _, file := range t.files.paths() {
		if !strings.HasSuffix(file, "/"+manifestName) || dataFolder.in(file) || strings.Contains(file, "node_modules/") {
			continue
		}
		all = append(all, file)
		if filter != "" && (path.Clean(filter) == path.Dir(file) || filter == t.files.manifest(file).Name) {
			named = append(named, file)
		}
	}
	if named != nil {
		return named
	}
	return all
}

// runAll follows npm-run-all, whose operands are patterns for script names.
func (t *tracer) runAll(c command) {
	_, wanted := parseMixedOptions(c.args[1:], "")
	for _, file := range t.nearestManifest(c.dir) {
		for _, name := range slices.Sorted(maps.Keys(t.files.manifest(file).Scripts)) {
			for _, want := range wanted {
				if ok, _ := path.Match(want, name); ok {
					t.packageScript(c, file, name, want != name)
				}
			}
		}
	}
}

func (t *tracer) packageScript(c command, file, name string, oneOfMany bool) {
	read := func(f *files) content {
		if steps := f.manifest(file).steps(name); steps != nil {
			return content{file: fmt.Sprintf("%q", steps)}
		}
		return nil
	}
	c.dir = path.Join(root, path.Dir(file))
	if t.add(pin{file + "#" + name, read, oneOfMany}, c) {
		var commands []command
		for _, step := range t.files.manifest(file).steps(name) {
			commands = append(commands, listCommands(step, c.dir)...)
		}
		t.follow(commands, c.inside())
	}
}
