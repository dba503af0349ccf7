package service

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"yomp/internal/testkit"
)

const awkward = `/Jörg's "100%h" $HOME ${x} <a&b> \n;`

var awkwardJob = job{program: awkward + "/yomp", port: 8000, env: []string{"PATH=" + awkward}}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	testkit.Need(t, "systemd-analyze")
	dir, text := t.TempDir(), systemd{}.define(awkwardJob)
	if err := os.WriteFile(filepath.Join(dir, unitName), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	verify := exec.Command("systemd-analyze", "--user", "verify", filepath.Join(dir, unitName))
	verify.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
	if said, err := verify.CombinedOutput(); err != nil || strings.Contains(string(said), unitName) {
		t.Errorf("%v\n%s", err, said)
	}
	for _, want := range []string{
		` "/Jörg's \"100%%h\" $$HOME $${x} <a&b> \\n;/yomp" "serve" "--port" "8000"`,
		`Environment="PATH=/Jörg's \"100%%h\" $HOME ${x} <a&b> \\n;"`, "StandardOutput=null",
	} {
		if !strings.Contains(text, want+"\n") {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}

func TestPlistReadsBackAsWritten(t *testing.T) {
	testkit.Need(t, "python3")
	parse := exec.Command("python3", "-c", "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))")
	parse.Stdin = strings.NewReader(launchd{awkward, awkward}.define(awkwardJob))
	output, err := parse.CombinedOutput()
	var got map[string]any
	if err != nil || json.Unmarshal(output, &got) != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	want := map[string]any{
		"Label": label, "ProgramArguments": []any{awkward + "/yomp", "serve", "--port", "8000"}, "EnvironmentVariables": map[string]any{"PATH": awkward},
		"WorkingDirectory": awkward, "StandardErrorPath": filepath.Join(awkward, "serve", "log"),
		"RunAtLoad": true, "KeepAlive": map[string]any{"SuccessfulExit": false}, "ThrottleInterval": 60.0, "ExitTimeOut": 120.0,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
