package pulse

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"yomp/internal/model"
)

// Receipt says what was read, and whether it is all that was written.
type Receipt struct {
	Path     string   `json:"path"`
	SHA256   string   `json:"sha256"`
	Records  int      `json:"records"`
	Trimmed  int64    `json:"trimmed"` // the oldest, dropped to bound the file
	Intact   bool     `json:"intact"`
	Problems []string `json:"problems,omitempty"`
}

// Read gives the records whose signatures hold. It writes nothing.
func (l *Log) Read() (records []Record, receipt Receipt, err error) {
	lock := flock.New(filepath.Join(l.dir, "lock"), flock.SetFlag(os.O_RDONLY))
	_ = wait(lock.TryRLockContext) // without it, a write under way reads as damage, which is the safe side
	text, err := os.ReadFile(l.Path())
	if _ = lock.Close(); err != nil {
		return nil, receipt, err
	}
	receipt = Receipt{Path: l.Path(), SHA256: fmt.Sprintf("%x", sha256.Sum256(text))}
	note := func(format string, args ...any) {
		if len(receipt.Problems) < 10 {
			receipt.Problems = append(receipt.Problems, fmt.Sprintf(format, args...))
		}
	}
	k, err := l.key()
	if err != nil {
		note("The key that signed the records cannot be read.")
		return nil, receipt, nil //nolint:nilerr // that is a finding
	}
	var s span
	head, rest := text[:min(len(text), headSize)], text[min(len(text), headSize):]
	if !k.unseal(l.turnID, head, &s) || s.First == 0 {
		note("The first line, which says how many records there are, is changed or missing.")
		return nil, receipt, nil
	}
	next, number := s.First, 1
	for line := range bytes.Lines(rest) {
		var r Record
		switch number++; {
		case !k.unseal(l.turnID, line, &r):
			note("Line %d is changed, cut short or from elsewhere.", number)
			next++
			continue
		case r.Seq > next:
			note("There is a gap of %s before line %d.", model.Plural(r.Seq-next, "record"), number)
		case r.Seq < next || r.Seq > s.Last:
			note("Line %d is repeated or out of order.", number)
		case r.Lost > 0:
			note("%s before line %d could not be written.", model.Plural(r.Lost, "record"), number)
		}
		records, next = append(records, r), max(next, r.Seq+1)
	}
	if next <= s.Last {
		note("The end is cut off, with %s.", model.Plural(s.Last-next+1, "record"))
	}
	receipt.Records, receipt.Trimmed, receipt.Intact = len(records), s.First-1, receipt.Problems == nil
	return records, receipt, nil
}
