package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"yomp/internal/proc"
	"yomp/internal/testkit"
)

const (
	sshd = "/usr/sbin/sshd"
	// Neither side reads the user's own keys or settings, and a session gets the project's home.
	serverConfig = `HostKey %[1]s/key
AuthorizedKeysFile %[1]s/key.pub
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
SetEnv HOME=%[1]s TMUX_TMPDIR=%[2]s
`
	clientConfig = `Host build
HostName 127.0.0.1
Port %[2]d
IdentityFile %[1]s/key
IdentitiesOnly yes
BatchMode yes
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
`
)

// serveSSH is a private server on loopback, called build. Closed gets a value as each connection ends.
func (p *project) serveSSH(home string) (closed <-chan struct{}) {
	testkit.Need(p.t, sshd, "ssh", "ssh-keygen", "tmux")
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		p.t.Fatal(err)
	}
	sockets := testkit.ShortTempDir(p.t)
	p.env = append(p.env, "PATH="+proc.Getenv(p.env, "PATH")+":/usr/bin", "TERM=xterm", "TMUX_TMPDIR="+sockets,
		"SERVER="+fmt.Sprintf(serverConfig, home, sockets), "CLIENT="+fmt.Sprintf(clientConfig, home, listener.Addr().(*net.TCPAddr).Port))
	p.t.Cleanup(func() {
		_ = listener.Close()
		_ = p.command("tmux", "-S", fmt.Sprintf("%s/tmux-%d/default", sockets, os.Getuid()), "kill-server").Run()
	})
	p.sh(`cd; ssh-keygen -q -t ed25519 -N '' -f key && echo "$SERVER" >sshd_config && echo "$CLIENT" >ssh_config`)
	config := filepath.Join(home, "sshd_config")
	if output, err := p.command(sshd, "-t", "-f", config).CombinedOutput(); err != nil {
		testkit.Missing(p.t, "sshd cannot run here: %s", output)
	}

	ends := make(chan struct{}, 10)
	go func() {
		for connection, err := listener.AcceptTCP(); err == nil; connection, err = listener.AcceptTCP() {
			socket, _ := connection.File()
			server := p.command(sshd, "-i", "-f", config)
			server.Stdin, server.Stdout = socket, socket
			_ = server.Run()
			_, _ = socket.Close(), connection.Close()
			ends <- struct{}{}
		}
	}()
	return ends
}

// connect runs a line that starts with ssh. A second -t stands in for the user's terminal.
func (p *project) connect(line string) *exec.Cmd {
	cmd := p.command("sh", "-c", "exec ssh -t -F ~/ssh_config"+strings.TrimPrefix(line, "ssh"))
	_, err := cmd.StdinPipe() // which stays open
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	return cmd
}

// dropMidTurn starts a run over SSH, and returns once the server has seen the connection go.
func dropMidTurn(t *testing.T, line string) (p *project, out func(string) string) {
	t.Parallel()
	p, home, out := newShop(t)
	p.yomp("todo", "add", "Make a", "--check", "test -f a")
	closed := p.serveSSH(home)
	client := p.connect(line)
	until(t, "the launch", func() bool { return out("launches") != "" })
	_ = client.Process.Kill()
	<-closed
	return p, out
}

func TestRunInTmuxOutlivesItsConnection(t *testing.T) {
	p, out := dropMidTurn(t, recipe(t, "ssh"))
	until(t, "tmux to lose its client", func() bool { return p.sh("tmux list-clients") == "" })
	again := p.connect(recipe(t, "ssh"))
	until(t, "the same line to attach", func() bool { return p.sh("tmux list-clients") != "" })
	p.sh("touch $OUT/go")
	if err := again.Wait(); err != nil || out("launches") != "runner\n" {
		t.Fatalf("%v after the launches %q", err, out("launches"))
	}
	p.expect(p.yomp("status"), "goal.status=done", "spent.turns=1")
}

func TestRunWithoutTmuxKeepsItsWorkAtAHangUp(t *testing.T) {
	p, _ := dropMidTurn(t, strings.Replace(recipe(t, "ssh"), "tmux new-session -A -s yomp ", "", 1))
	until(t, "the Turn to end", func() bool { return p.yomp("status").get("todos.running") == "0" })
	if kept := p.sh("git ls-tree --name-only $(git for-each-ref --format='%(refname)' refs/yomp)"); kept != "a" {
		t.Fatalf("kept %q", kept)
	}
	p.expect(p.yomp("run", "--agent-cmd", "true"), "goal.status=done")
}
