package proc

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// Tail is a writer that keeps the end of what it is given, where programs put
// their verdict. It is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	limit int
	kept  []byte
	given int
}

// NewTail keeps the last limit bytes.
func NewTail(limit int) *Tail { return &Tail{limit: max(limit, 0)} }

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.given += len(p)
	t.kept = append(t.kept, p[max(0, len(p)-t.limit):]...)
	t.kept = t.kept[max(0, len(t.kept)-t.limit):]
	return len(p), nil
}

// Cut reports whether the start is lost.
func (t *Tail) Cut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.given > t.limit
}

// String is valid UTF-8 with no NUL, which any database takes.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.kept
	for cut := 1; cut < utf8.UTFMax && len(kept) > 0 && !utf8.RuneStart(kept[0]); cut++ {
		kept = kept[1:]
	}
	return strings.ReplaceAll(strings.ToValidUTF8(string(kept), "\uFFFD"), "\x00", "")
}
