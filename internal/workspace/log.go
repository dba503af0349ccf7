package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// How much of hosts' raw output is kept.
const (
	logLimit  = 8 << 20
	logsLimit = 128 << 20
	mostLogs  = 200
)

// Log is a Turn's raw output. It never fails its writer: a log is not worth a Turn.
type Log struct {
	file *os.File
	room int
}

// LogPath is where a Turn's log is.
func (h Home) LogPath(turnID string) string { return filepath.Join(h.dir, "logs", turnID+".log") }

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
