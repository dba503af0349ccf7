package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// oldestABI, that of Linux 6.2, is the first that can refuse to truncate a file.
const oldestABI = 3

const (
	fileWrites   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	folderWrites = fileWrites | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	allWrites = folderWrites | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// keptPowers are those of root that a build may need. Others could undo a mount
// or go round the file system.
const keptPowers = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID | 1<<unix.CAP_KILL |
	1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"}

func mechanism() string {
	if abi, err := ll.LandlockGetABIVersion(); err != nil || abi < oldestABI {
		return ""
	}
	return "Landlock"
}

// granted is what Landlock must open once mounts guard the protected paths.
func (rs rules) granted() (paths []string) {
	for _, r := range rs {
		if r.writable {
			paths = append(paths, r.path)
		}
	}
	return paths
}

// pieces is what it can open without mounts: in place of a folder that holds a
// protected path, the folder's other entries.
func (rs rules) pieces() (paths []string) {
	for _, top := range rs.granted() {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type() == fs.ModeSymlink { // granting a link would grant its target
				return nil //nolint:nilerr // what cannot be read stays closed
			}
			if rs.allow(path) {
				if slices.ContainsFunc(rs, func(r rule) bool { return !r.writable && holds(path, r.path) }) {
					return nil
				}
				paths = append(paths, path)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return paths
}

// restrict leaves this thread, and any program that it becomes, only the paths to write.
func restrict(paths []string) error {
	var grants []landlock.Rule
	for _, path := range paths {
		access := landlock.AccessFSSet(fileWrites)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			access = folderWrites
		}
		grants = append(grants, landlock.PathAccess(access, path).IgnoreIfMissing())
	}
	ruleset, flags, err := landlock.Config{HandledAccessFS: allWrites}.NewRulesetFD(grants...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := dropPowers(); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	if err := ll.LandlockRestrictSelf(ruleset, flags); err != nil {
		return fmt.Errorf("applying Landlock's rules: %w", err)
	}
	return nil
}

// dropPowers is for good: no later program regains them, not even as root.
func dropPowers() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	kept := [2]unix.CapUserData{{Effective: held[0].Effective & keptPowers, Permitted: held[0].Permitted & keptPowers}}
	if err := unix.Capset(&header, &kept[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
