// Package usage reads what model requests cost from the logs that hosts keep.
package usage

import (
	"bufio"
	"errors"
	"io"
	"time"

	"yomp/internal/model"
)

// Record is one model response. A log can repeat a response, and so can a fork
// of that log; Tally counts it once.
type Record struct {
	ID     string
	Time   time.Time
	Thread string // the main thread, even for a subagent's response
	Model  string // empty if the log does not say
	Tokens model.Tokens
}

// Parser finds the Records in the lines of one file, given in order. It passes
// over lines that it does not know, most of them without decoding.
type Parser interface {
	Parse(line []byte) (Record, bool)
	// Compacted reports whether any of those lines marked a compaction.
	Compacted() bool
}

// Read hands over the Records of a log. It leaves a last line with no ending,
// which the host may still be writing, and returns the bytes before that line.
func Read(log io.Reader, parser Parser, each func(Record)) (consumed int64, err error) {
	lines := lineReader{Reader: bufio.NewReaderSize(log, 64<<10)}
	for {
		line, err := lines.next(nil)
		if errors.Is(err, io.EOF) {
			return consumed, nil
		} else if err != nil {
			return consumed, err
		}
		consumed = lines.offset
		if record, ok := parser.Parse(line); ok {
			each(record)
		}
	}
}

// Tally adds up Records. Its zero value is ready for use.
type Tally struct {
	Total model.Tokens
	seen  map[string]model.Tokens
}

// Add returns what the Record added to the total. A repeat adds only what grew,
// since an early copy of a response can lack most of its output.
func (t *Tally) Add(r Record) model.Tokens {
	if t.seen == nil {
		t.seen = map[string]model.Tokens{}
	}
	old := t.seen[r.ID]
	added := beyond(r.Tokens, old)
	t.seen[r.ID] = old.Plus(added)
	t.Total = t.Total.Plus(added)
	return added
}

// beyond is how far each kind in a exceeds that in b.
func beyond(a, b model.Tokens) model.Tokens {
	return model.Tokens{
		Input:      max(a.Input-b.Input, 0),
		CacheRead:  max(a.CacheRead-b.CacheRead, 0),
		CacheWrite: max(a.CacheWrite-b.CacheWrite, 0),
		Output:     max(a.Output-b.Output, 0),
	}
}
