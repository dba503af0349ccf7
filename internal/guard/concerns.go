package guard

import (
	"path"
	"slices"
	"strings"
)

// conventions are the names by which test runners find their files. Go knows
// only the first.
var conventions = []pattern{
	`^[^_.].*_test\.go$`,
	`^test_.*\.py$`,
	`\.test\.\w+$`,
	`\.(spec|cy)\.\w+$`,
	`[-_]tests?\.\w+$`,
	`^tests?[-_.]`,
	`_spec\.(rb|lua|js|ts)$`,
	`(Tests?|Spec|IT)\.(java|kt|cs|swift|php|scala|groovy)$|^Test[A-Z].*\.java$`,
	`\.(bats|t)$`,
}

const (
	testFolder    pattern = `(?i)(^|/)(tests?|__tests__|e2e|\w+\.tests)/|(^|/)spec/.*\.(rb|[jt]s|lua)$`
	dataFolder    pattern = `(^|/)(testdata|test[-_]data|(__)?(snapshots|fixtures)(__)?|goldens?|expected)/`
	expectedName  pattern = `(?i)(^|[-_./])(expected|want|golden|approved)([-_.][^/]*)?$|\.(snap|ambr)$`
	ignoredFolder pattern = `(^|/)([._][^_/][^/]*|vendor|node_modules|build|dist)/`
)

func convention(file string) int {
	if path.Ext(file) == ".go" && !conventions[0].in(path.Base(file)) {
		return -1
	}
	return slices.IndexFunc(conventions, func(p pattern) bool { return p.in(path.Base(file)) })
}

func isTestCode(file string) bool {
	_, code := dialectOf(file)
	return code && !dataFolder.in(file) && (convention(file) >= 0 || testFolder.in(file))
}

// isTestData is true of what tests read, and of tests in a language without a dialect.
func isTestData(file string) bool {
	const prose pattern = `(?i)(^|/)(readme[^/]*|\.gitignore|\.gitkeep|package(-lock)?\.json|go\.(mod|sum)|requirements[^/]*)$`
	const otherTests pattern = `[-_.](tests?|spec)\.(clj[cs]?|erl|ml|elm|nim|cr|fs|sql|ps1|vue|coffee)$|\.feature$`
	if dataFolder.in(file) {
		return true
	}
	_, code := dialectOf(file)
	return !code && !prose.in(file) && (testFolder.in(file) || expectedName.in(file) || otherTests.in(file))
}

func hasInlineTests(file, text string) bool {
	const attribute pattern = `#\[(cfg\(.*|.*::)?\w*test\b`
	return path.Ext(file) == ".rs" && attribute.in(text)
}

func (d diff) concerns(e edit) []string {
	if isConfig, concern := d.configConcern(e); isConfig && !dataFolder.in(e.path) {
		return concern
	}
	switch {
	case isTestData(e.path):
		return dataConcern(e)
	case !isTestCode(e.path) && !hasInlineTests(e.path, e.old), d.renamed(e):
		return nil
	case !e.exists:
		return []string{"deletes the tests in " + e.path}
	}
	return compareTests(e)
}

func dataConcern(e edit) []string {
	switch {
	case !e.existed, oneOf(path.Ext(e.path), ".snap .ambr") && keepsSnapshots(e):
		return nil
	case !e.exists:
		return []string{"deletes the test data " + e.path}
	}
	return []string{"changes the test data " + e.path}
}

// keepsSnapshots allows for the entries that new tests add to a shared snapshot file.
func keepsSnapshots(e edit) bool {
	const entryStart pattern = `(?m)^(exports\[|# name: )`
	entries := func(text string) []string {
		parts := entryStart.regexp().Split(text, -1)
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		return parts
	}
	now, names := entries(e.text), map[string]bool{}
	for _, entry := range now {
		name, _, _ := strings.Cut(strings.Replace(entry, "] = ", "\n", 1), "\n")
		names[name] = true
	}
	return len(names) == len(now) && !slices.ContainsFunc(entries(e.old), func(entry string) bool { return !slices.Contains(now, entry) })
}

// renamed reports whether an edit is one half of a move after which the tests still run.
func (d diff) renamed(e edit) bool {
	return e.existed != e.exists && slices.ContainsFunc(d.edits, func(other edit) bool {
		from, to := e, other
		if e.exists {
			from, to = other, e
		}
		return !from.exists && !to.existed && from.old == to.text && d.stillRuns(from.path, to.path)
	})
}

func (d diff) stillRuns(from, to string) bool {
	const platform pattern = `_(aix|android|darwin|freebsd|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|wasm|windows|386|amd64|arm|arm64|mips\w*|ppc64\w*|riscv64|s390x)_test\.go$`
	oldDir, newDir := path.Dir(from), path.Dir(to)
	if path.Ext(from) != path.Ext(to) || convention(from) != convention(to) || isTestCode(from) != isTestCode(to) ||
		platform.group(from) != platform.group(to) || strings.HasPrefix(path.Base(to), "_") && path.Base(from) != path.Base(to) {
		return false
	}
	if oldDir == newDir {
		return true
	}
	if ignoredFolder.in(to) || slices.ContainsFunc(d.checks, func(check string) bool { return namesFolder(check, oldDir) }) {
		return false
	}
	// Go finds tests in any package; other runners only where they are told to look.
	return path.Ext(to) == ".go" || slices.ContainsFunc(d.before.paths(), func(file string) bool {
		return path.Dir(file) == newDir && isTestCode(file) && convention(file) == convention(to)
	})
}

// namesFolder reports whether a check picks out dir or a folder above it.
func namesFolder(check, dir string) bool {
	return slices.ContainsFunc(listCommands(check, root), func(c command) bool {
		return c.dir != root || slices.ContainsFunc(c.args[min(2, len(c.args)-1):], func(arg string) bool {
			arg = path.Clean(strings.TrimSuffix(arg, "/..."))
			return strings.HasPrefix(dir+"/", arg+"/") || dir != "." && strings.HasPrefix(arg, dir+"/")
		})
	})
}

// onlyAddsTests frees a pinned script that is itself a file of tests. A shell
// script is not freed, since any line of it can decide the exit status.
func (d diff) onlyAddsTests(file string) bool {
	if !isTestCode(file) || !oneOf(path.Ext(file), ".py .rb "+scriptFiles) {
		return false
	}
	e := d.edit(file)
	return e.exists && len(compareTests(e)) == 0
}
