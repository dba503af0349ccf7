package project

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Caches lists the build caches of the toolchains on env's PATH, for a sandboxed
// agent to write. It creates those that are missing, since a sandbox cannot open
// a folder that does not exist. No cache holds credentials or a folder of the PATH.
func Caches(env []string) []string {
	m := newMachine(env, runtime.GOOS)
	var folders []string
	for _, c := range m.caches() {
		if !slices.ContainsFunc(strings.Fields(c.programs), m.installed) {
			continue
		}
		for _, dir := range c.folders {
			if m.safe(dir) && os.MkdirAll(dir, 0o755) == nil {
				folders = append(folders, filepath.Clean(dir))
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

type machine struct {
	os                        string
	env                       map[string]string
	home, cache, config, data string
}

type cache struct {
	programs string
	folders  []string
}

func newMachine(env []string, goos string) machine {
	m := machine{os: goos, env: map[string]string{}}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		m.env[strings.ToUpper(name)] = value // npm and Windows ignore the case
	}
	m.home = cmp.Or(m.env["HOME"], m.env["USERPROFILE"])
	switch goos {
	case "darwin":
		m.cache, m.config, m.data = m.inHome("Library/Caches"), m.inHome("Library/Application Support"), m.inHome("Library")
	case "windows":
		m.cache, m.config, m.data = m.env["LOCALAPPDATA"], m.env["APPDATA"], m.env["LOCALAPPDATA"]
	default:
		m.cache = cmp.Or(m.env["XDG_CACHE_HOME"], m.inHome(".cache"))
		m.config = cmp.Or(m.env["XDG_CONFIG_HOME"], m.inHome(".config"))
		m.data = cmp.Or(m.env["XDG_DATA_HOME"], m.inHome(".local/share"))
	}
	return m
}

func (m machine) inHome(name string) string { return filepath.Join(m.home, name) }

func (m machine) caches() []cache {
	or := func(variable string, fallback ...string) string {
		return cmp.Or(m.env[variable], filepath.Join(fallback...))
	}
	in := func(dir string, names ...string) []string {
		for i, name := range names {
			names[i] = filepath.Join(dir, name)
		}
		return names
	}
	npm, uv, yarn := m.inHome(".npm"), filepath.Join(or("XDG_CACHE_HOME", m.home, ".cache"), "uv"), "yarn"
	switch m.os {
	case "darwin":
		yarn = "Yarn"
	case "windows":
		npm, uv, yarn = filepath.Join(m.cache, "npm-cache"), filepath.Join(m.cache, "uv", "cache"), "Yarn"
	}
	return []cache{
		{"go", m.goCaches()},
		{"golangci-lint", []string{or("GOLANGCI_LINT_CACHE", m.cache, "golangci-lint")}},
		{"npm", []string{or("NPM_CONFIG_CACHE", npm)}},
		{"pnpm", []string{or("NPM_CONFIG_STORE_DIR", or("PNPM_HOME", m.data, "pnpm"), "store"), filepath.Join(m.cache, "pnpm")}},
		{"yarn", []string{or("YARN_CACHE_FOLDER", m.cache, yarn), or("YARN_GLOBAL_FOLDER", m.home, ".yarn/berry")}},
		{"corepack", []string{or("COREPACK_HOME", or("XDG_CACHE_HOME", m.home, ".cache"), "node", "corepack")}},
		{"node", []string{or("NPM_CONFIG_DEVDIR", m.cache, "node-gyp")}}, // headers for native modules
		{"bun", []string{or("BUN_INSTALL_CACHE_DIR", or("BUN_INSTALL", m.home, ".bun"), "install/cache")}},
		{"pip pip3 python3", []string{or("PIP_CACHE_DIR", m.cache, "pip")}},
		{"uv", []string{or("UV_CACHE_DIR", uv), or("UV_PYTHON_INSTALL_DIR", or("XDG_DATA_HOME", m.home, ".local/share"), "uv", "python")}},
		{"poetry", []string{or("POETRY_CACHE_DIR", m.cache, "pypoetry")}},
		{"ccache", []string{or("CCACHE_DIR", m.cache, "ccache")}},
		// These homes also hold credentials, so only parts of them are caches.
		{"cargo", in(or("CARGO_HOME", m.home, ".cargo"), "registry", "git")},
		{"gradle java", in(or("GRADLE_USER_HOME", m.home, ".gradle"), "caches", "wrapper", "daemon", "native", ".tmp")},
		{"mvn java", in(m.inHome(".m2"), "repository", "wrapper")},
	}
}

// goCaches honours the file that `go env -w` writes, as well as the environment.
func (m machine) goCaches() []string {
	saved, _ := os.ReadFile(cmp.Or(m.env["GOENV"], filepath.Join(m.config, "go", "env")))
	written := newMachine(strings.FieldsFunc(string(saved), func(r rune) bool { return r == '\n' || r == '\r' }), m.os)
	setting := func(name, fallback string) string { return cmp.Or(m.env[name], written.env[name], fallback) }
	gopath, _, _ := strings.Cut(setting("GOPATH", m.inHome("go")), string(filepath.ListSeparator))
	return []string{
		setting("GOCACHE", filepath.Join(m.cache, "go-build")),
		setting("GOMODCACHE", filepath.Join(gopath, "pkg", "mod")),
		filepath.Join(gopath, "pkg", "sumdb"),
	}
}

func (m machine) installed(program string) bool {
	endings := []string{""}
	if m.os == "windows" {
		endings = []string{".exe", ".cmd", ".bat"}
	}
	for _, dir := range filepath.SplitList(m.env["PATH"]) {
		for _, ending := range endings {
			info, err := os.Stat(filepath.Join(dir, program+ending))
			if err == nil && !info.IsDir() && (ending != "" || info.Mode()&0o111 != 0) {
				return true
			}
		}
	}
	return false
}

// safe refuses a setting such as GOCACHE=off, and one that points at a folder
// with more in it than a cache.
func (m machine) safe(dir string) bool {
	precious := append(filepath.SplitList(m.env["PATH"]), m.home, m.config, m.inHome(".ssh"), m.inHome(".cargo"), m.inHome(".gradle"), m.inHome(".m2"))
	return filepath.IsAbs(dir) && !slices.ContainsFunc(precious, func(other string) bool {
		inside, err := filepath.Rel(dir, other)
		return err == nil && filepath.IsLocal(inside)
	})
}
