package project

import (
	"encoding/json"
	"slices"
	"strings"
)

type packageJSON struct {
	Scripts              map[string]string `json:"scripts"`
	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
	Workspaces           json.RawMessage   `json:"workspaces"`
	PackageManager       string            `json:"packageManager"`
}

type packageManager struct {
	name                   string
	lockfiles              []string
	test, locked, unlocked string
}

var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm test", "pnpm install --frozen-lockfile", "pnpm install --no-lockfile"},
	{"yarn", []string{"yarn.lock"}, "yarn test", "yarn install --frozen-lockfile", "yarn install --no-lockfile"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun run test", "bun install --frozen-lockfile", "bun install --no-save"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm test", "npm ci --no-audit --no-fund", "npm install --no-package-lock --no-audit --no-fund"},
}

func node(f folder) (plan, bool) {
	if !f.has("package.json") {
		return plan{}, false
	}
	top := workspaceRoot(f)
	manager := managerOf(top)
	p := plan{products: []string{"node_modules/"}}
	if test := f.packageJSON().Scripts["test"]; test != "" && !strings.Contains(test, "no test specified") {
		p.check = f.run(manager.test)
	}
	if !top.isWorkspace() && !f.packageJSON().hasDependencies() {
		return p, true
	}
	install, noScripts := manager.unlocked, " --ignore-scripts"
	if top.has(manager.lockfiles...) {
		install = manager.locked
	}
	if manager.name == "yarn" && (top.has(".yarnrc.yml") || strings.Contains(top.text("yarn.lock"), "__metadata:")) {
		install, noScripts = "yarn install --immutable", " --mode=skip-build"
		p.products = append(p.products, ".pnp.*", "**/.yarn/install-state.gz", "**/.yarn/unplugged/", "**/.yarn/cache/")
	}
	if top.packageJSON().installsHooks() {
		install += noScripts
	}
	p.setup = top.run(install)
	return p, true
}

// packageJSON keeps what it can of a file whose fields have the wrong types.
func (f folder) packageJSON() packageJSON {
	var p packageJSON
	_ = json.Unmarshal([]byte(f.text("package.json")), &p)
	return p
}

func (p packageJSON) hasDependencies() bool {
	return len(p.Dependencies)+len(p.DevDependencies)+len(p.OptionalDependencies)+len(p.PeerDependencies) > 0
}

// installsHooks is true of install scripts that touch git's hooks or configuration
// in a way that no variable turns off.
func (p packageJSON) installsHooks() bool {
	return slices.ContainsFunc([]string{"preinstall", "install", "postinstall", "prepare"}, func(event string) bool {
		script := p.Scripts[event]
		for name, other := range p.Scripts {
			if strings.Contains(p.Scripts[event], "run "+name) {
				script += " " + other
			}
		}
		script = strings.ReplaceAll(strings.ToLower(script), "simple-git-hooks", "")
		return containsAny(script, "hook", "git config", "pre-commit")
	})
}

func (f folder) isWorkspace() bool {
	return f.packageJSON().Workspaces != nil || f.has("pnpm-workspace.yaml")
}

// workspaceRoot is where a package's dependencies are installed from.
func workspaceRoot(f folder) folder {
	if f.has(managerOf(f).lockfiles...) {
		return f
	}
	for _, above := range f.upwards() {
		if above.isWorkspace() {
			return above
		}
	}
	return f
}

func managerOf(f folder) packageManager {
	declared, _, _ := strings.Cut(f.packageJSON().PackageManager, "@")
	if declared == "" && f.has("pnpm-workspace.yaml") {
		declared = "pnpm"
	}
	for _, m := range packageManagers {
		if m.name == declared || declared == "" && f.has(m.lockfiles...) {
			return m
		}
	}
	return packageManagers[len(packageManagers)-1]
}
