package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

// mount does what Landlock cannot, which is to refuse a path inside one that it
// grants, and covers each hidden folder with an empty one. The mounts are seen by
// this thread and its children alone.
func (rs rules) mount(hidden []string) error {
	exceptions := slices.DeleteFunc(slices.Clone(rs), func(r rule) bool {
		return !slices.ContainsFunc(rs, func(outer rule) bool { return !outer.writable && holds(outer.path, r.path) })
	})
	if len(exceptions)+len(hidden) == 0 {
		return nil
	}
	working, err := unix.Getwd()
	if err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	// All copies come first, since a copy of a read-only mount is read-only.
	copies := make([]int, len(exceptions))
	for i, r := range exceptions {
		if copies[i], err = r.copyTree(); err != nil {
			return err
		}
	}
	for i, r := range exceptions {
		if err := unix.MoveMount(copies[i], "", unix.AT_FDCWD, r.path, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return err
		}
	}
	for _, path := range hidden {
		if err := unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=0"); err != nil {
			return err
		}
	}
	return unix.Chdir(working) // or else it stays on the mount beneath
}

// copyTree gives a mount that is not yet attached anywhere.
func (r rule) copyTree() (fd int, err error) {
	fd, err = unix.OpenTree(unix.AT_FDCWD, r.path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil || r.writable {
		return fd, err
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}
