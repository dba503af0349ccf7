package cli

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"yomp/internal/model"
	"yomp/internal/op"
)

const (
	// frame is how often live lines are drawn, so that a chatty host costs no more than a quiet one.
	frame = 200 * time.Millisecond
	// plainInterval spaces out what would be a live line, when output goes to a file or a pipe.
	plainInterval = 15 * time.Second
)

// display implements runner.Display. On a terminal it ends with a live line for each busy worker.
type display struct {
	mu       sync.Mutex
	out      io.Writer
	terminal *os.File
	live     map[int]*liveLine
	drawn    bool
	tick     *time.Timer // nil while nothing is live
}

type liveLine struct {
	text, shown    string
	since, printed time.Time
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out, live: map[int]*liveLine{}}
	if isTerminal(out) && os.Getenv("TERM") != "dumb" {
		d.terminal = out.(*os.File)
	}
	return d
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (d *display) Line(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.erase()
	fmt.Fprintln(d.out, op.Escape(text))
}

func (d *display) Live(worker int, text string, since time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text == "" {
		delete(d.live, worker)
		d.erase()
		return
	}
	if d.live[worker] == nil {
		d.live[worker] = &liveLine{printed: time.Now()}
	}
	d.live[worker].text, d.live[worker].since = op.Escape(model.Clip(text, 200)), since
	if d.tick == nil {
		d.tick = time.AfterFunc(frame, d.draw)
	}
}

func (d *display) draw() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.live) == 0 {
		d.tick = nil
		return
	}
	d.tick.Reset(frame)
	var lines []string
	for _, worker := range slices.Sorted(maps.Keys(d.live)) {
		l := d.live[worker]
		line := fmt.Sprintf("  %s · %s", time.Since(l.since).Truncate(time.Second), l.text)
		if d.terminal != nil {
			lines = append(lines, line)
		} else if time.Since(l.printed) >= plainInterval && l.text != l.shown {
			fmt.Fprintln(d.out, line)
			l.printed, l.shown = time.Now(), l.text
		}
	}
	if d.terminal == nil {
		return
	}
	columns, rows, err := term.GetSize(int(d.terminal.Fd()))
	if err != nil || columns == 0 {
		columns, rows = 80, 24
	}
	lines = lines[:min(len(lines), max(rows-2, 1))]
	for i, line := range lines {
		lines[i] = fit(line, columns-1) + "\x1b[K\n"
	}
	// The cursor goes back to the first live line, so whatever is written next draws over them.
	fmt.Fprintf(d.out, "\r%s\x1b[J\x1b[%dA", strings.Join(lines, ""), len(lines))
	d.drawn = true
}

func (d *display) erase() {
	if d.drawn {
		fmt.Fprint(d.out, "\r\x1b[J")
		d.drawn = false
	}
}

// fit cuts a line to some columns, since one that wraps cannot be drawn over.
func fit(line string, room int) string {
	for i, r := range line {
		if room--; width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
			room--
		}
		if room < 0 {
			return line[:i]
		}
	}
	return line
}
