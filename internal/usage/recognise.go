package usage

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// logFile is a file that may be a log.
type logFile struct {
	path   string
	named  bool   // by the caller, not found in a folder
	host   string // empty if it is no log
	size   int64
	began  string // its first timestamp
	marked bool   // it starts with a byte order mark
}

// The hosts whose logs are known.
const (
	codex  = "codex"
	claude = "claude"
	pi     = "pi"
)

// open saves four system calls with a flag that means nothing to a plain file. Logs come by the thousand.
func (f *logFile) open() (*os.File, error) {
	return os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (f *logFile) decoder() decoder {
	switch f.host {
	case codex:
		return new(rolloutDecoder)
	case claude:
		return new(transcriptDecoder)
	}
	return new(piDecoder)
}

func recogniseAll(files []*logFile) error {
	failures := make([]error, min(runtime.GOMAXPROCS(0), len(files)))
	var workers sync.WaitGroup
	for w := range failures {
		workers.Go(func() {
			lines := lineReader{Reader: bufio.NewReaderSize(nil, 4<<10)}
			for i := w; i < len(files) && failures[w] == nil; i += len(failures) {
				if err := files[i].recognise(&lines); !errors.Is(err, fs.ErrNotExist) { // hosts clear old logs away
					failures[w] = err
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(failures...)
}

// recognise tells a log by its first lines. What a host prints has the same counts under other keys, and must not pass.
func (f *logFile) recognise(lines *lineReader) error {
	file, err := f.open()
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	f.size = info.Size()
	lines.Reset(io.LimitReader(file, 1<<20))
	head, _ := lines.Peek(lines.Size())
	if f.marked = starts(head, "\xef\xbb\xbf") || starts(head, "\xff\xfe") || starts(head, "\xfe\xff"); f.marked {
		lines.Reset(unmarked(io.NewSectionReader(file, 0, 1<<20)))
		head, _ = lines.Peek(lines.Size())
	}
	if f.host = hostOf(head); f.host != "" { // which spares reading a long first line
		f.began = string(valueOf(head, `"timestamp"`))
	}
	for n := 0; n < 16 && err == nil && (f.host == "" || f.began == ""); n++ {
		var line []byte
		line, err = lines.next(nil)
		if f.host == "" {
			f.host = hostOf(line)
		}
		f.began = cmp.Or(f.began, string(valueOf(line, `"timestamp"`)))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func unmarked(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

func hostOf(line []byte) string {
	kind, rest := peek(first(line, 256), `"type"`)
	switch {
	case starts(line, `{"timestamp":`) && string(kind) == "session_meta" && starts(rest, `,"payload":`):
		return codex
	case starts(line, `{"parentUuid":`):
		return claude
	}
	var own string
	keys, c := map[string]bool{}, cursor{data: line}
	for key := range c.object() {
		if keys[string(key)] = true; string(key) == "type" {
			own = string(c.text())
		}
	}
	switch {
	case c.end() != "" || own == "":
	case keys["payload"] && slices.Contains([]string{"session_meta", "turn_context", "event_msg", "response_item", "token_usage_record"}, own):
		return codex
	case keys["parentId"] && slices.Contains([]string{"message", "model_change", "thinking_level_change"}, own):
		return pi
	case keys["sessionId"]:
		return claude
	}
	return ""
}
