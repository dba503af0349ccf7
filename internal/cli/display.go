package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"yomp/internal/model"
	"yomp/internal/op"
)

// plainInterval spaces out what would be a live line, when output goes to a file or a pipe.
const plainInterval = 15 * time.Second

// display implements runner.Display. On a terminal its last line is live.
type display struct {
	mu       sync.Mutex
	out      io.Writer
	terminal *os.File
	live     string
	since    time.Time
	printed  time.Time
	tick     *time.Timer
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out, printed: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.terminal = file
	}
	return d
}

func (d *display) Line(text string) {
	d.end()
	d.mu.Lock()
	defer d.mu.Unlock()
	fmt.Fprintln(d.out, op.Escape(text))
	d.printed = time.Now()
}

func (d *display) Live(text string, since time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live, d.since = op.Escape(model.Clip(text, 200)), since
	if d.tick == nil {
		d.schedule(200 * time.Millisecond)
	}
}

// schedule draws later, so that a chatty host costs no more than a quiet one.
func (d *display) schedule(after time.Duration) {
	var shown string
	d.tick = time.AfterFunc(after, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.live == "" {
			return
		}
		line := fmt.Sprintf("  %s · %s", time.Since(d.since).Truncate(time.Second), d.live)
		if d.terminal != nil {
			fmt.Fprint(d.out, "\r"+d.fit(line))
		} else if time.Since(d.printed) >= plainInterval && d.live != shown {
			fmt.Fprintln(d.out, line)
			d.printed, shown = time.Now(), d.live
		}
		d.tick.Reset(after)
	})
}

// fit cuts or pads a line to the terminal, since one that wraps cannot be drawn over.
func (d *display) fit(line string) string {
	room, _, err := term.GetSize(int(d.terminal.Fd()))
	if err != nil || room == 0 {
		room = 80
	}
	room--
	for i, r := range line {
		columns := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns = 2
		}
		if columns > room {
			return line[:i]
		}
		room -= columns
	}
	return line + strings.Repeat(" ", room)
}

// end removes the live line.
func (d *display) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tick == nil {
		return
	}
	d.tick.Stop()
	if d.terminal != nil {
		fmt.Fprint(d.out, "\r\x1b[J")
	}
	d.live, d.tick = "", nil
}
