package courier

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"yomp/internal/model"
	"yomp/internal/op"
)

// resolvePath is absolute, and ends in a separator if it is a folder.
func resolvePath(env op.Env, typed string) (string, error) {
	if typed == "" {
		return "", model.Errorf(model.Invalid, "The file has no path.").Then("Write it like file:reports/ for a folder, or file:reports.md.")
	}
	path := typed
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") { // no shell expands it after a colon
		path = filepath.Join(home, path[2:])
	}
	path = env.Absolute(path)
	info, _ := os.Stat(path)
	switch folder := os.IsPathSeparator(typed[len(typed)-1]); {
	case info == nil && folder, info != nil && info.IsDir():
		path = strings.TrimSuffix(path, string(os.PathSeparator)) + string(os.PathSeparator)
	case info != nil && (folder || !info.Mode().IsRegular()):
		return "", model.Errorf(model.Invalid, "Reports cannot be written to %s.", typed).Then("Name a folder or an ordinary file.")
	}
	return path, nil
}

// file adds a Letter to the end of a file that lacks it, so nothing is overwritten and nothing written twice.
type file struct {
	path string
	err  error
}

func (f *file) send(ctx context.Context, p part) {
	if f.err = os.MkdirAll(filepath.Dir(f.path), 0o750); f.err != nil {
		return
	}
	lock := flock.New(f.path)
	if _, f.err = lock.TryLockContext(ctx, 10*time.Millisecond); f.err == nil {
		f.err = errors.Join(appendOnce(f.path, p.text), lock.Unlock())
	}
}

func appendOnce(path, text string) error {
	before, err := os.ReadFile(path)
	if err != nil || bytes.Contains(before, []byte(text)) {
		return err
	}
	if len(before) > 0 {
		text = "\n" + text
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err = out.WriteString(text); err != nil {
		_ = out.Truncate(int64(len(before))) // or each try on a full disk would leave a piece
	}
	return errors.Join(err, out.Sync(), out.Close())
}

func (f *file) readBack(_ context.Context, p part) finding {
	switch content, err := os.ReadFile(f.path); {
	case bytes.Contains(content, []byte(p.text)):
		return whole
	case err != nil && !errors.Is(err, fs.ErrNotExist) && f.err == nil:
		return finding{cause: err.Error()}
	}
	return unsent(f.err)
}
