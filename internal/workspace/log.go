package workspace

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// How much of hosts' raw output is kept.
const (
	logLimit  = 8 << 20
	logsLimit = 128 << 20
	mostLogs  = 400
)

// Log is a Turn's raw output. It never fails its writer: a log is not worth a Turn.
type Log struct {
	file *os.File
	room int
}

// LogPath is where a Turn's log is.
func (h Home) LogPath(turnID string) string { return filepath.Join(h.dir, "logs", turnID+".log") }

// Trail names the second log of a Turn whose host speaks JSON: what the agent did, for people to read.
func Trail(turnID string) string { return turnID + ".trail" }

// ReadLog gives the end of a log, from the start of a line, and the size of it all.
func (h Home) ReadLog(name string, most int64) (end []byte, size int64, err error) {
	file, err := os.Open(h.LogPath(name))
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if size, err = file.Seek(0, io.SeekEnd); err != nil {
		return nil, 0, err
	}
	end = make([]byte, min(size, most))
	_, err = file.ReadAt(end, size-int64(len(end)))
	if _, whole, found := bytes.Cut(end, []byte("\n")); size > most && found && len(whole) > 0 {
		end = whole
	}
	return end, size, err
}

// NewLog starts a Turn's log, and deletes the oldest to make room.
func (h Home) NewLog(turnID string) (*Log, error) {
	dir := filepath.Dir(h.LogPath(turnID))
	entries, _ := os.ReadDir(dir)
	var logs []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			logs = append(logs, info)
		}
	}
	slices.SortFunc(logs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	size := int64(logLimit)
	for i, log := range logs {
		if size += log.Size(); size > logsLimit || i+1 >= mostLogs {
			_ = os.Remove(filepath.Join(dir, log.Name()))
		}
	}
	file, err := os.OpenFile(h.LogPath(turnID), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	return &Log{file, logLimit}, err
}

func (l *Log) Write(p []byte) (int, error) {
	written, _ := l.file.Write(p[:min(len(p), l.room)])
	l.room -= written
	return len(p), nil
}

// Close ends the log.
func (l *Log) Close() error { return l.file.Close() }
