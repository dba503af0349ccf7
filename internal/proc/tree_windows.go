package proc

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// killedCode is what a process killed on Unix would report.
const killedCode = 128 + 9

// Shell gives the arguments that run a command line: in Git's sh if that is on
// the PATH, since checks are mostly written for it, or else in cmd.
func Shell(line string) []string {
	if sh, err := exec.LookPath("sh"); err == nil {
		return []string{sh, "-c", line}
	}
	return []string{cmp.Or(os.Getenv("ComSpec"), "cmd.exe"), "/c", line}
}

// tree is a Job object, which no descendant can leave and which dies with yomp.
type tree struct{ job, leader windows.Handle }

func start(cmd *exec.Cmd, mark string) (tree, error) {
	job, err := openJob(mark)
	if err != nil {
		return tree{}, err
	}
	// Suspended, it can start nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
		CmdLine:       verbatimLine(cmd),
	}
	t := tree{job: job}
	if err := cmd.Start(); err != nil {
		t.release()
		return tree{}, err
	}
	if err := t.adopt(cmd.Process.Pid); err != nil {
		t.release()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return tree{}, err
	}
	return t, nil
}

// verbatimLine spares cmd the usual quoting, which it does not understand.
func verbatimLine(cmd *exec.Cmd) string {
	if len(cmd.Args) != 3 || cmd.Args[1] != "/c" {
		return ""
	}
	return syscall.EscapeArg(filepath.Clean(cmd.Path)) + ` /d /s /c "` + cmd.Args[2] + `"`
}

// openJob creates the job of a mark, or opens it if it exists.
func openJob(mark string) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString("yomp-" + url.QueryEscape(mark))
	if err != nil {
		return 0, err
	}
	job, err := windows.CreateJobObject(nil, name)
	if job == 0 {
		return 0, err
	}
	return job, nil
}

func (t *tree) adopt(pid int) (err error) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME | windows.SYNCHRONIZE
	if t.leader, err = windows.OpenProcess(access, false, uint32(pid)); err != nil {
		return err
	}
	if err := windows.AssignProcessToJobObject(t.job, t.leader); err != nil {
		return err
	}
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(t.leader)); status != 0 {
		return errors.New("the process could not be resumed")
	}
	return nil
}

func (t tree) awaitExit() { _, _ = windows.WaitForSingleObject(t.leader, windows.INFINITE) }

// terminate kills, since no gentler signal reaches a process on another console.
func (t tree) terminate() { t.kill() }

func (t tree) kill() { _ = windows.TerminateJobObject(t.job, killedCode) }

func (t tree) release() {
	t.kill()
	_ = windows.CloseHandle(t.job)
	if t.leader != 0 {
		_ = windows.CloseHandle(t.leader)
	}
}

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }

// EndMarked kills every process that carries the mark, whichever yomp started it.
func EndMarked(mark string) {
	if mark == "" {
		return
	}
	if job, err := openJob(mark); err == nil {
		tree{job: job}.release()
	}
}

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
