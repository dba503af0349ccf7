package project

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

func golang(f folder) (plan, bool) {
	packages := []string{"./..."}
	if !f.has("go.mod") {
		packages = workspaceModules(f)
	}
	if len(packages) == 0 {
		return plan{}, false
	}
	p := plan{check: f.run("go test " + strings.Join(packages, " "))}
	if f.has("go.sum", "go.work") && !f.has("vendor/modules.txt") {
		// This downloads what the tests import. Unlike go mod download, it never
		// completes go.sum.
		p.setup = f.run("go list -e -deps -test " + strings.Join(packages, " ") + " >/dev/null")
	}
	return p, true
}

// workspaceModules names the modules of a go.work, at whose root ./... matches nothing.
func workspaceModules(f folder) []string {
	var modules []string
	for line := range strings.Lines(f.text("go.work")) {
		line, _, _ = strings.Cut(line, "//")
		dir := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "use"), " \t\"()")
		if dir != "" && f.has(path.Join(dir, "go.mod")) {
			modules = append(modules, quote("./"+path.Join(dir, "...")))
		}
	}
	return modules
}

func cargo(f folder) (plan, bool) {
	if !f.has("Cargo.toml") {
		return plan{}, false
	}
	p := plan{check: f.run("cargo test")}
	workspace := f
	for _, above := range f.upwards() {
		if strings.Contains(above.text("Cargo.toml"), "[workspace") {
			workspace = above
			break
		}
	}
	if strings.Contains(f.text("Cargo.toml"), "[workspace") {
		p.check += " --workspace"
	}
	p.products = []string{workspace.anchored("target/")}
	if workspace.has("Cargo.lock") {
		p.setup = f.run("cargo fetch --locked")
	} else {
		p.products = append(p.products, workspace.anchored("Cargo.lock"))
	}
	return p, true
}

func makeTarget(f folder) (plan, bool) {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if !f.has(name) {
			continue
		}
		for _, target := range []string{"test", "check", "tests"} {
			if regexp.MustCompile(`(?m)^([\w.-]+ +)*` + target + `( +[\w.-]+)* *::?([^=:]|$)`).MatchString(f.text(name)) {
				return plan{check: f.run("make " + target)}, true
			}
		}
		break
	}
	return plan{}, false
}

func bundler(f folder) (plan, bool) {
	if !f.has("Gemfile") {
		return plan{}, false
	}
	var p plan
	if f.has("Gemfile.lock") {
		p.setup = f.run("BUNDLE_FROZEN=true bundle install")
	}
	switch {
	case strings.Contains(f.text("Gemfile", "Gemfile.lock"), "rspec"):
		p.check = f.run("bundle exec rspec")
	case f.has("Rakefile") && slices.ContainsFunc(f.files(), func(file string) bool { return strings.HasPrefix(file, "test/") }):
		p.check = f.run("bundle exec rake test")
	}
	return p, true
}

// markers are the toolchains that one file gives away.
var markers = []struct{ file, check, setup, product string }{
	{"mvnw", "sh mvnw -B test", "", "target/"},
	{"pom.xml", "mvn -B test", "", "target/"},
	{"gradlew", "sh gradlew test", "", "build/"},
	{"settings.gradle", "gradle test", "", "build/"},
	{"settings.gradle.kts", "gradle test", "", "build/"},
	{"mix.lock", "mix test", "mix deps.get --check-locked", "_build/ deps/"},
	{"mix.exs", "mix test", "", "_build/"},
	{"Package.swift", "swift test", "", ".build/"},
	{"deno.json", "deno test", "", ""},
	{"build.zig", "zig build test", "", ".zig-cache/ zig-out/"},
	{"build.sbt", "sbt test", "", "target/"},
}

func byMarker(f folder) (plan, bool) {
	for _, m := range markers {
		if f.has(m.file) {
			p := plan{check: f.run(m.check), setup: f.run(m.setup)}
			for product := range strings.FieldsSeq(m.product) {
				p.products = append(p.products, f.anchored(product))
			}
			return p, true
		}
	}
	// A build file below the root is a part of the build whose settings are above it.
	if f.dir == "." && f.has("build.gradle", "build.gradle.kts") {
		return plan{check: "gradle test", products: []string{"/build/"}}, true
	}
	return plan{}, false
}
