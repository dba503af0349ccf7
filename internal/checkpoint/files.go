package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"yomp/internal/model"
	"yomp/internal/op"
)

// largestFile bounds memory, since each declared file is searched whole.
const largestFile = 256 << 20

// declared are the files of the project that the owner has named.
type declared struct {
	project *os.Root
	names   []string // from its root, with slashes
	vouched []string // those that only look as if they held a secret
}

// declare lists the files at and under some paths. The caller closes the project.
func declare(env op.Env, in captureInput) (d declared, err error) {
	if d.project, err = os.OpenRoot(env.Dir); err != nil {
		return d, err
	}
	var unmet model.Unmet
	for _, given := range in.NotSecret {
		d.vouched = append(d.vouched, path.Clean(filepath.ToSlash(given)))
	}
	for _, given := range in.File {
		unmet.Add(d.list(env, given))
	}
	slices.Sort(d.names)
	d.names = slices.Compact(d.names)
	return d, unmet.Err()
}

func (d *declared) list(env op.Env, given string) error {
	refuse := func(name, why string) error {
		return model.Errorf(model.Invalid, "Cannot declare %q: %s.", name, why).Then("Give --file plain files and folders inside %s.", env.Dir)
	}
	whole := env.Absolute(given)
	if info, err := os.Lstat(whole); err != nil || given == "" {
		return refuse(given, "there is no such file")
	} else if info.Mode()&fs.ModeSymlink != 0 {
		return refuse(given, "it is a symbolic link")
	}
	// A folder on the way may be a link.
	whole, err := filepath.EvalSymlinks(whole)
	if err != nil {
		return err
	}
	top, err := filepath.Rel(env.Dir, whole)
	if err != nil || !filepath.IsLocal(top) {
		return refuse(given, "it is outside the project")
	}
	return fs.WalkDir(d.project.FS(), filepath.ToSlash(top), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return refuse(name, err.Error())
		case internal(name) || inside(filepath.Join(env.Dir, name), env.StoreDir, env.StateDir):
			return refuse(name, "it is git's or yomp's own")
		case entry.IsDir():
		case !entry.Type().IsRegular():
			return refuse(name, "it is a symbolic link or a special file")
		case !fs.ValidPath(name):
			return refuse(name, "its name is not UTF-8")
		default:
			d.names = append(d.names, name)
		}
		return nil
	})
}

func internal(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

func inside(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(rest)
	})
}

// screen refuses a file that holds a credential. Redacting one would change the very thing that is to be frozen.
func (d declared) screen(name string, content []byte, known secrets) error {
	switch {
	case loginFile(name):
		return model.Errorf(model.Blocked, "%s is a login file, which no checkpoint holds.", name).Then("Leave it out of the declared files, and out of the Goal's work.")
	case !slices.Contains(d.vouched, name) && len(known.find(content)) > 0:
		return model.Errorf(model.Blocked, "%s holds what looks like a credential.", name).
			Then("Take that out or, if it is none, add --not-secret %s.", model.ShellWord(name))
	}
	return nil
}

func (d *draft) addDeclared(files declared) error {
	var unmet model.Unmet
	for _, name := range files.names {
		info, err := files.project.Stat(name)
		if err == nil && info.Size() > largestFile {
			err = errors.New("it is larger than 256 MiB")
		}
		var content []byte
		if err == nil {
			content, err = files.project.ReadFile(name)
		}
		if err != nil {
			unmet.Add(model.Errorf(model.Invalid, "Cannot declare %q: %v.", name, err).Then("Leave it out."))
		} else if err := files.screen(name, content, d.secrets); err != nil {
			unmet.Add(err)
		} else {
			unmet.Add(d.add(File{Path: declaredDir + name, Executable: info.Mode()&0o100 != 0}, writing(content)))
		}
	}
	return unmet.Err()
}
