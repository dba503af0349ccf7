package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"yomp/internal/project"
	"yomp/internal/testkit"
)

const commit = "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm start"

// Each project fetches a dependency from a folder beside it, into an empty home.
func TestToolchainsWorkConfined(t *testing.T) {
	for program, p := range map[string]struct{ dependency, files, check, cached string }{
		"go": {
			`mkdir -p example.com/dep/@v example.com/dep@v1.0.0; echo module example.com/dep | tee example.com/dep/@v/v1.0.0.mod > example.com/dep@v1.0.0/go.mod
			echo 'package dep' > example.com/dep@v1.0.0/dep.go; echo '{"Version":"v1.0.0"}' > example.com/dep/@v/v1.0.0.info
			` + commit + `; git archive -o example.com/dep/@v/v1.0.0.zip --prefix=example.com/dep@v1.0.0/ HEAD:example.com/dep@v1.0.0`,
			`printf 'module calc\nrequire example.com/dep v1.0.0\n' > go.mod
			echo 'package calc; import ("testing"; _ "example.com/dep"); func TestTemp(t *testing.T) { t.TempDir() }' > calc_test.go`,
			`export GOPROXY="file://$DEP" GONOSUMDB=example.com GOFLAGS='-mod=mod -modcacherw'; go mod download; go test -timeout 120s ./...`,
			"go/pkg/mod/example.com/dep@v1.0.0",
		},
		"npm": {
			`mkdir package; echo '{"name":"dep","version":"1.0.0"}' > package/package.json; touch package/index.js; tar czf dep.tgz package`,
			`echo '{"scripts":{"test":"node -r dep -e 0"},"dependencies":{"dep":"file:../dep/dep.tgz"}}' > package.json`,
			"export npm_config_offline=true; npm install --package-lock-only; npm ci; npm test",
			".npm/_cacache",
		},
		"cargo": {
			`mkdir src; touch src/lib.rs; printf '[package]\nname="dep"\nversion="1.0.0"\n' > Cargo.toml; ` + commit,
			`mkdir src; echo 'extern crate dep; #[test] fn passes() {}' > src/lib.rs
			printf '[package]\nname="calc"\nversion="1.0.0"\n[dependencies]\ndep={git="file://%s"}\n' "$DEP" > Cargo.toml`,
			"cargo fetch; cargo test",
			".cargo/git/db",
		},
		"pytest": {"", `echo 'def test_temp(tmp_path): (tmp_path / "a").touch()' > test_calc.py`, "pytest", "../work/.pytest_cache"},
	} {
		t.Run(program, func(t *testing.T) {
			if program != "go" {
				testkit.Slow(t)
			}
			need(t, program, "git")
			t.Parallel()
			root := t.TempDir()
			ownHome, _ := os.UserHomeDir()
			goCache, _ := exec.Command("go", "env", "GOCACHE").Output() // an empty one would take a minute to fill
			env := []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + root + "/home", "DEP=" + root + "/dep", "GOCACHE=" + strings.TrimSpace(string(goCache)),
				"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(ownHome, ".rustup")),
			}
			run := func(dir string, args ...string) {
				cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
				cmd.Dir, cmd.Env = filepath.Join(root, dir), env
				must(t, os.MkdirAll(cmd.Dir, 0o755))
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%q: %v\n%s", args, err, out)
				}
			}
			run("dep", "sh", "-ec", p.dependency)
			run("work", "sh", "-ec", p.files)
			box := Box{Writable: append(project.Caches(env), root+"/work"), Protected: []string{root}}
			run("work", box.Wrap([]string{"sh", "-ec", p.check})...)
			run("home", "ls", p.cached)
		})
	}
}
