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

// visible is the whole file system, in pieces that leave out the hidden folders.
// It climbs from them, since a folder on the way, such as /home, may not be listable.
func visible(hidden []string) (paths []string) {
	for _, dir := range hidden {
		for dir != "/" {
			dir = filepath.Dir(dir)
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				path := filepath.Join(dir, entry.Name())
				reveals := slices.ContainsFunc(hidden, func(secret string) bool { return holds(path, secret) || holds(secret, path) })
				if info, err := entry.Info(); err == nil && info.Mode().Type() != fs.ModeSymlink && !reveals {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}

// restrict leaves this thread, and any program that it becomes, only some paths
// to write, and no file to read in the hidden folders.
func restrict(writable, hidden []string) error {
	var grants []landlock.Rule
	handled := landlock.AccessFSSet(allWrites)
	if len(hidden) > 0 {
		handled |= ll.AccessFSReadFile
		for _, path := range visible(hidden) {
			grants = append(grants, landlock.PathAccess(ll.AccessFSReadFile, path).IgnoreIfMissing())
		}
	}
	for _, path := range writable {
		access := landlock.AccessFSSet(fileWrites)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			access = folderWrites
		}
		grants = append(grants, landlock.PathAccess(access, path).IgnoreIfMissing())
	}
	ruleset, flags, err := landlock.Config{HandledAccessFS: handled}.NewRulesetFD(grants...)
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
