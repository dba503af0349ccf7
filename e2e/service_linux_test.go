package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"yomp/internal/proc"
)

func TestServiceIsInstalledReplacedAndRemoved(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", nil)
	home := proc.Getenv(p.env, "HOME")
	file := home + "/.config/systemd/user/yomp.service"
	refused := func(code, text string, args ...string) {
		t.Helper()
		r := p.try(append([]string{"service"}, args...)...)
		if p.expect(r, "error.code="+code); !strings.Contains(r.stdout, text) {
			t.Errorf("no %q in %s", text, r.stdout)
		}
	}
	listen := func() (net.Listener, string) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		return listener, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	_, taken := listen()
	refused("owner_only", "owner", "install", "--agent-id", "ada")
	refused("owner_only", "owner", "uninstall", "--agent-id", "ada")
	refused("invalid", "1 to 65535", "install", "--port", "0")
	refused("unavailable", "supervisor", "install", "--port", taken)

	// This manager notes its calls, and waits for the test to play the service, which then cannot outlive it.
	p.write("bin/systemctl", "#!/bin/sh\necho $2 >> ~/calls\ncase $2 in start|stop) until test -e ~/$2; do sleep 0.02; done; rm ~/$2; esac\n")
	p.env = append(p.env, "PATH="+p.dir+"/bin:"+proc.Getenv(p.env, "PATH"), "CODEX_HOME=/codex", "CODEX_API_KEY=secret", "YOMP_DATABASE_URL=postgres:///secret")
	refused("unavailable", "another --port", "install", "--port", taken)

	served, port := listen()
	_ = served.Close()
	manage := func(command ...string) reply {
		t.Helper()
		p.sh(": > ~/calls")
		_, wait := p.start(append([]string{"service"}, command...)...)
		ended := make(chan reply, 1)
		go func() { ended <- wait() }()
		answered := map[string]bool{}
		until(t, "the command", func() bool {
			for call := range strings.FieldsSeq(p.sh("cat ~/calls")) {
				if answered[call] || call != "start" && call != "stop" {
					continue
				}
				if _ = served.Close(); call == "start" {
					served, _ = net.Listen("tcp", "127.0.0.1:"+port)
				}
				answered[call] = true
				p.sh("touch ~/" + call)
			}
			return len(ended) > 0
		})
		return <-ended
	}
	calls := func(want string) {
		t.Helper()
		if got := p.sh("echo $(cat ~/calls)"); got != want {
			t.Errorf("systemctl was told %q, want %q", got, want)
		}
	}
	r := manage("install", "--port", port)
	p.expect(r, "change=created", "file="+file, "notes.len=3")
	calls("show enable start")
	unit := p.sh("cat " + file)
	if !strings.Contains(unit, "CODEX_HOME=/codex") || !strings.Contains(r.stdout, "CODEX_API_KEY") || strings.Contains(unit+r.stdout, "secret") {
		t.Errorf("%s\n%s", unit, r.stdout)
	}
	p.expect(manage("install", "--port", port), "change=unchanged")
	calls("show stop reset-failed enable start")
	p.expect(manage("install", "--port", taken), "error.code=unavailable")
	calls("show")
	p.expect(manage("uninstall"), "change=removed")
	calls("show stop reset-failed disable daemon-reload")
	p.expect(manage("uninstall"), "change=absent")

	p.sh("echo mine > " + file)
	refused("conflict", file, "install", "--port", port)
	refused("conflict", file, "uninstall")
	if left := p.sh("cat " + file); left != "mine" {
		t.Errorf("the user's file holds %q", left)
	}
}
