package pulse

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"yomp/internal/model"
)

const (
	fileLimit = 256 << 10
	// Files lie in folders by their first letter, so that making room never lists many.
	filesPerFolder = 16
	headSize       = 128
	keySize        = 32
)

// span is a file's first line, rewritten in place. It says which records must follow, so a lost end shows.
type span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// Log is one Turn's records. It is not for several goroutines, but several processes may write one.
type Log struct {
	dir, turnID string
	lost        int
}

// Of touches nothing.
func Of(storeDir, turnID string) *Log {
	return &Log{dir: filepath.Join(storeDir, "pulse"), turnID: turnID}
}

// Path is where the records are.
func (l *Log) Path() string { return filepath.Join(l.dir, l.turnID[:1], l.turnID+".jsonl") }

// Add never fails its caller, since a record is not worth a Turn. The next one tells of the loss.
func (l *Log) Add(r Record) {
	if r.Lost, l.lost = l.lost, 0; l.add(r) != nil {
		l.lost = r.Lost + 1
	}
}

func (l *Log) add(r Record) error {
	if err := os.MkdirAll(filepath.Dir(l.Path()), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(l.dir, "lock"))
	if err := wait(lock.TryLockContext); err != nil {
		return err
	}
	defer lock.Close()
	k, err := l.key()
	if errors.Is(err, fs.ErrNotExist) {
		k = make(key, keySize)
		_, _ = rand.Read(k) // it cannot fail
		err = os.WriteFile(filepath.Join(l.dir, "key"), k, 0o600)
	}
	if err != nil {
		return err
	}
	if r.At == 0 {
		r.At = model.At(time.Now())
	}
	if r.Thread, r.Tool, r.Class = identifier(r.Thread), identifier(r.Tool), identifier(r.Class); len(r.Arguments) > 0 {
		r.Digest = k.sign("arguments", canonical(r.Arguments))
	}
	file, err := os.OpenFile(l.Path(), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = l.create(k)
	}
	if err != nil {
		return err
	}
	return errors.Join(l.append(file, k, r), file.Close())
}

// wait gives up on a lock that is held for far longer than any write takes.
func wait(try func(context.Context, time.Duration) (bool, error)) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, err := try(ctx, time.Millisecond)
	return err
}

// key takes a file that a crash left short for none.
func (l *Log) key() (key, error) {
	k, err := os.ReadFile(filepath.Join(l.dir, "key"))
	if err == nil && len(k) != keySize {
		err = fs.ErrNotExist
	}
	return k, err
}

func (l *Log) create(k key) (*os.File, error) {
	l.makeRoom()
	if err := os.WriteFile(l.Path(), k.seal(l.turnID, span{First: 1}), 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(l.Path(), os.O_RDWR, 0)
}

func (l *Log) append(file *os.File, k key, r Record) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	s, head := span{}, make([]byte, headSize)
	if _, err := file.ReadAt(head, 0); err != nil || !k.unseal(l.turnID, head, &s) {
		return errors.New("a new first line would hide the damage")
	}
	if size > fileLimit {
		if size, err = l.halve(file, k, &s, size); err != nil {
			return err
		}
	}
	s.Last++
	r.Seq = s.Last
	if _, err := file.WriteAt(k.seal(l.turnID, r), size); err != nil {
		return err
	}
	_, err = file.WriteAt(k.seal(l.turnID, s), 0)
	return err
}

// halve drops the older records, and gives the new size.
func (l *Log) halve(file *os.File, k key, s *span, size int64) (int64, error) {
	kept := make([]byte, fileLimit/2)
	if _, err := file.ReadAt(kept, size-int64(len(kept))); err != nil {
		return 0, err
	}
	_, kept, _ = bytes.Cut(kept, []byte("\n"))
	if first := new(Record); k.unseal(l.turnID, kept[:bytes.IndexByte(kept, '\n')+1], first) {
		s.First = first.Seq
	}
	_, err := file.WriteAt(kept, headSize)
	size = headSize + int64(len(kept))
	return size, errors.Join(err, file.Truncate(size))
}

// makeRoom deletes the files of the folder that have been quiet for longest.
func (l *Log) makeRoom() {
	folder := filepath.Dir(l.Path())
	entries, _ := os.ReadDir(folder)
	if len(entries) < filesPerFolder {
		return
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(len(files), filesPerFolder-1):] {
		_ = os.Remove(filepath.Join(folder, old.Name()))
	}
}
