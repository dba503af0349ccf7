package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"yomp/internal/proc"
)

// stage is the first argument of a process on its way into a box. Most boxes
// need only the first.
type stage string

const (
	first stage = "--confine"
	// inNamespace is a child in a user namespace, where it may be allowed to mount.
	inNamespace stage = "--confine-in-namespace"
	// piecemeal is a child that does without mounts.
	piecemeal stage = "--confine-piecemeal"
)

// The exit statuses of a shell that cannot run, or cannot find, a program.
const cannotRun, notFound = 126, 127

// Go runs init on the main thread alone, which is the one that is confined and
// then becomes the program.
func init() {
	if len(os.Args) < 2 || !slices.Contains([]stage{first, inNamespace, piecemeal}, stage(os.Args[1])) {
		return
	}
	status := cannotRun
	box, args, err := parse(os.Args[2:])
	if err == nil {
		status, err = box.enter(stage(os.Args[1]), args)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "yomp: the command did not run, because it could not be started in confinement: %v\n", err)
	}
	os.Exit(status)
}

func (b Box) wrap(args []string) []string {
	self, _ := os.Executable()
	return append([]string{cmp.Or(self, ownExecutable)}, b.arguments(first, args)...)
}

func (b Box) arguments(s stage, args []string) []string {
	line := []string{string(s)}
	for _, path := range b.Writable {
		line = append(line, "--write="+path)
	}
	for _, path := range b.Protected {
		line = append(line, "--protect="+path)
	}
	for _, path := range b.Hidden {
		line = append(line, "--hide="+path)
	}
	return slices.Concat(line, []string{"--"}, args)
}

func parse(line []string) (b Box, args []string, err error) {
	for i, word := range line {
		switch option, path, _ := strings.Cut(word, "="); {
		case option == "--write":
			b.Writable = append(b.Writable, path)
		case option == "--protect":
			b.Protected = append(b.Protected, path)
		case option == "--hide":
			b.Hidden = append(b.Hidden, path)
		case word == "--" && i+1 < len(line):
			return b, line[i+1:], nil
		default:
			return b, nil, fmt.Errorf("unexpected argument %q", word)
		}
	}
	return b, nil, errors.New("no program is named")
}

// enter returns only if it fails, or if a child has run the program in its place.
func (b Box) enter(s stage, args []string) (status int, err error) {
	rs, hidden := b.rules(slices.Concat(temporaryFolders(), devices)...), resolved(b.Hidden)
	if s == piecemeal {
		return become(rs.pieces(), hidden, args)
	}
	if !slices.ContainsFunc(resolved([]string{os.TempDir()}), rs.allow) {
		_ = os.Unsetenv("TMPDIR") // it is missing or protected
	}
	if rs.mount(hidden) == nil {
		return become(rs.granted(), nil, args)
	}
	if s == first {
		if status, err := delegate(b.arguments(inNamespace, args), userNamespace()); err == nil {
			return status, nil
		}
	}
	// Nothing new can be made at the top of a folder that is granted in pieces.
	private, err := os.MkdirTemp("", "yomp")
	if err != nil {
		return cannotRun, err
	}
	defer os.RemoveAll(private)
	_ = os.Setenv("TMPDIR", private)
	return delegate(b.arguments(piecemeal, args), syscall.SysProcAttr{})
}

// become replaces this process with the program, under Landlock's rules.
func become(writable, hidden, args []string) (status int, err error) {
	program, err := proc.LookPath(args[0], nil)
	if errors.Is(err, os.ErrPermission) {
		return cannotRun, err
	} else if err != nil {
		return notFound, err
	}
	if err := restrict(writable, hidden); err != nil {
		return cannotRun, err
	}
	return cannotRun, fmt.Errorf("%s: %w", program, unix.Exec(program, args, os.Environ()))
}
