package confine

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"yomp/internal/testkit"
)

// rig is a temporary folder of files, and a user who owns them.
type rig struct {
	*testing.T
	root       string
	user       *syscall.Credential
	namespaces bool
}

func need(t testing.TB, programs ...string) {
	if Mechanism() == "" {
		testkit.Missing(t, "this kernel has no Landlock")
	}
	testkit.Need(t, programs...)
}

func eachWay(t *testing.T, test func(rig)) {
	need(t)
	users := map[string]*syscall.Credential{"self": nil}
	if os.Geteuid() == 0 {
		users["another user"] = &syscall.Credential{Uid: 54321, Gid: 54321}
	}
	for name, user := range users {
		t.Run(name, func(t *testing.T) { test(newRig(t, user, true)) })
		t.Run(name+" without namespaces", func(t *testing.T) { test(newRig(t, user, false)) })
	}
}

func newRig(t *testing.T, user *syscall.Credential, namespaces bool) rig {
	root, err := os.MkdirTemp("", "box é=")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	self, err := os.Executable()
	must(t, err)
	// Another user cannot reach the test's own executable.
	must(t, exec.Command("cp", self, filepath.Join(root, ".yomp")).Run())
	if user != nil {
		must(t, os.Chown(root, int(user.Uid), int(user.Gid)))
	}
	r := rig{t, root, user, namespaces}
	if namespaces && r.command("unshare", "-Urm", "true").Run() != nil {
		testkit.Missing(t, "there are no user namespaces here")
	}
	if !namespaces {
		r.forbidNamespaces()
	}
	return r
}

// forbidNamespaces does to this test's thread and its children what many containers do.
func (r rig) forbidNamespaces() {
	runtime.LockOSThread() // the thread ends with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_UNSHARE, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	must(r, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		r.Fatal(errno)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.root, []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Credential: r.user}
	return cmd
}

func (r rig) sh(line string) string {
	r.Helper()
	out, err := r.command("sh", "-ec", line).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// boxed takes lists of paths within the rig.
func (r rig) boxed(writable, protected string, args ...string) *exec.Cmd {
	return r.hiding(writable, protected, "", args...)
}

func (r rig) hiding(writable, protected, hidden string, args ...string) *exec.Cmd {
	paths := func(list string) (all []string) {
		for name := range strings.FieldsSeq(list) {
			all = append(all, filepath.Join(r.root, name))
		}
		return all
	}
	args = Box{paths(writable), paths(protected), paths(hidden)}.Wrap(args)
	args[0] = filepath.Join(r.root, ".yomp")
	return r.command(args...)
}

// expect runs each line in the box, and holds it to its verdict.
func (r rig) expect(writable, protected string, allowed bool, lines ...string) {
	r.Helper()
	for _, line := range lines {
		out, err := r.boxed(writable, protected, "sh", "-ec", line).CombinedOutput()
		refused := strings.Contains(string(out), "ermission denied") || strings.Contains(string(out), "ead-only") ||
			strings.Contains(string(out), "busy") || strings.Contains(string(out), "cross-device")
		if (err == nil) != allowed || !allowed && !refused || strings.Contains(string(out), "yomp:") {
			r.Errorf("%s: %v\n%s", line, err, out)
		}
	}
}

func TestWritesStayInTheBox(t *testing.T) {
	eachWay(t, func(r rig) {
		r.sh("mkdir work cache home home/empty; echo old > home/file; echo old > single; ln -s ../home work/link; ln -s cache alias")
		const writable, protected = "work alias single missing", ". absent"
		r.expect(writable, protected, true,
			"cat home/file", "echo new > single", "mkdir -p work/a/b; touch work/a/b/c; mkfifo work/fifo; rm -r work/a",
			"echo > /dev/null; echo a > /dev/stdout | grep a; exec 3<> /dev/ptmx", `rm "$(mktemp)"; rm "$(mktemp -p /dev/shm)"`)
		r.expect(writable, "home", true, "touch work/moved; ln work/moved cache/linked; mv work/moved cache/")
		r.expect(writable, protected, false,
			"touch home/new", "echo new >> home/file", "truncate -s 0 home/file", "rm home/file", "rmdir home/empty", "mkdir missing",
			"mv home/file work/", "ln home/file work/hard", "touch work/link/new", "ln -s x home/link")
		if got := r.sh("cat home/file single; ls home"); got != "old new empty file" {
			r.Errorf("left %q", got)
		}
	})
}

func TestProtectedPathsInsideWritableOnes(t *testing.T) {
	eachWay(t, func(r rig) {
		r.sh("mkdir -p repo/src repo/.git/refs repo/.git/work/.git repo/.git/work/src repo/.gitlab; touch repo/kept repo/.git/HEAD; ln -s .git repo/link")
		const writable, protected = "repo repo/.git/work repo/kept", "repo/.git repo/kept repo/.git/work/.git"
		r.expect(writable, protected, true, "touch repo/src/a repo/.gitlab/a repo/.git/work/src/a", `rm "$(mktemp)"`)
		r.expect(writable, protected, r.namespaces, "touch repo/new", "touch new", "touch repo/.git/work/new")
		r.expect(writable, protected, false, "touch repo/.git/refs/a", "echo > repo/.git/HEAD", "touch repo/link/a",
			"mv repo/.git repo/src/", "echo > repo/kept", "rm repo/kept", "touch repo/.git/work/.git/a")

		inside := r.boxed(writable, protected, "touch", "a")
		inside.Dir = filepath.Join(r.root, "repo/.git/refs")
		if inside.Run() == nil {
			r.Error("a protected working folder was written")
		}
		r.sh("touch repo/.git/refs/b") // no mount is left outside
	})
}

func TestHiddenFoldersCannotBeRead(t *testing.T) {
	eachWay(t, func(r rig) {
		r.sh("mkdir -p state/serve state/work; echo secret > state/serve/old; echo open > state/beside; ln -s state/serve link")
		// A second file is made once the box is up. The shell that starts it stays outside, with a view of both.
		cmd := r.hiding("state", "", "link", "sh", "-c", `echo; read -r _; exec 2>/dev/null
			ln state/serve/old state/work/hard; mv state/serve state/work/moved; umount state/serve; echo planted > state/serve/old
			cat state/serve/old state/serve/new link/old state/work/hard state/work/moved/old "/proc/$OUTSIDE/root$PWD/link/old"
			echo made > state/work/a; mv state/work/a "${TMPDIR:-state}"; cat state/beside "${TMPDIR:-state}/a"`)
		cmd = r.command(append([]string{"sh", "-c", `OUTSIDE=$$ "$@"; true`, "sh"}, cmd.Args...)...)
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		must(r, cmd.Start())
		output := bufio.NewReader(stdout)
		_, _ = output.ReadString('\n')
		r.sh("echo later > state/serve/new")
		must(r, stdin.Close())
		read, _ := output.ReadString(0)
		must(r, cmd.Wait())
		if left := r.sh("cat state/serve/*"); read != "open\nmade\n" || left != "later secret" {
			r.Errorf("read %q and left %q", read, left)
		}

		r.sh("chmod 311 .") // as /home often is
		defer r.sh("chmod 700 .")
		if read, _ := r.hiding("", "", "link", "cat", "link/old", "state/beside").Output(); string(read) != "open\n" {
			r.Errorf("read %q below a folder that cannot be listed", read)
		}
	})
}

func TestOtherFoldersAreClosed(t *testing.T) {
	need(t)
	home, err := os.UserHomeDir()
	must(t, err)
	outside, err := os.MkdirTemp(home, ".yomp-test")
	if err != nil || (Box{}).rules(temporaryFolders()...).allow(outside) {
		testkit.Missing(t, "no folder outside the temporary ones: %v", err)
	}
	defer os.RemoveAll(outside)
	for want, box := range map[bool]Box{false: {Writable: []string{""}}, true: {Writable: []string{outside}}} {
		args := box.Wrap([]string{"sh", "-c", "echo > file"})
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = outside
		if out, err := cmd.CombinedOutput(); (err == nil) != want {
			t.Errorf("%+v: %v\n%s", box, err, out)
		}
	}
}

func TestProgramKeepsItsIdentityStreamsAndStatus(t *testing.T) {
	eachWay(t, func(r rig) {
		cmd := r.boxed("", ".", "sh", "-c", `echo $(cat) "$1" $(id -u) $(id -g); exit 7`, "sh", "--write=/")
		cmd.Stdin = strings.NewReader("input")
		out, _ := cmd.CombinedOutput()
		if want := r.sh("echo input --write=/ $(id -u) $(id -g)") + "\n"; string(out) != want || cmd.ProcessState.ExitCode() != 7 {
			r.Errorf("%q with %v, want %q", out, cmd.ProcessState, want)
		}

		cmd = r.boxed("", ".", "sh", "-c", `trap 'exit 9' TERM; echo "$TMPDIR"; for i in $(seq 500); do sleep 0.02; done`)
		stdout, _ := cmd.StdoutPipe()
		must(r, cmd.Start())
		private, _ := bufio.NewReader(stdout).ReadString('\n')
		must(r, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
		if _, err := os.Stat(strings.TrimSpace(private)); cmd.ProcessState.ExitCode() != 9 || err == nil || (private == "\n") != r.namespaces {
			r.Errorf("%v, with the temporary folder %q: %v", cmd.ProcessState, private, err)
		}

		for program, want := range map[string]int{"no-such-program": notFound, "/dev/null": cannotRun} {
			cmd = r.boxed("", ".", program)
			if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want || !strings.Contains(string(out), program) {
				r.Errorf("%s: %v\n%s", program, cmd.ProcessState, out)
			}
		}

		powers, err := r.boxed("", ".", "grep", "CapPrm", "/proc/self/status").Output()
		if err != nil || !strings.Contains(string(powers), "\t000000000000") { // mounting is bit 21
			r.Errorf("%s, %v", powers, err)
		}
	})
}

func TestFailsClosed(t *testing.T) {
	need(t)
	args := []string{"echo", "it ran"}
	for range 17 { // the kernel stacks at most 16 sets of rules
		args = Box{}.Wrap(args)
	}
	cmd := exec.Command(args[0], args[1:]...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != cannotRun || !strings.HasPrefix(string(out), "yomp: the command did not run") {
		t.Errorf("%v\n%s", cmd.ProcessState, out)
	}
}

func BenchmarkStart(b *testing.B) {
	need(b)
	program := []string{"true"}
	for name, args := range map[string][]string{
		"unconfined": program, "confined": Box{}.Wrap(program), "with a mount": Box{Protected: []string{b.TempDir()}}.Wrap(program),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, exec.Command(args[0], args[1:]...).Run())
			}
		})
	}
}
