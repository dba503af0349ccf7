package command

import (
	"cmp"
	"io"
	"sync"

	"yomp/internal/host"
	"yomp/internal/model"
	"yomp/internal/proc"
)

// output gathers what a command prints on either stream.
type output struct {
	mu       sync.Mutex
	log      io.Writer
	observe  func(host.Event)
	tail     *proc.Tail // without the typed lines
	activity string
	usage    model.Usage
	failure  *host.Failure // the last that was reported
}

func newOutput(log io.Writer, observe func(host.Event)) *output {
	return &output{log: cmp.Or(log, io.Discard), observe: observe, tail: proc.NewTail(2000)}
}

// stream splits its own lines, so that noise on one stream cannot break a usage
// line on the other.
type stream struct {
	*output
	lines host.Lines
	reply *prose // nil unless the stream is a conversation's reply
}

func (o *output) stream(reply *prose) *stream { return &stream{o, host.Lines{Each: o.line}, reply} }

func (s *stream) flush() {
	s.lines.Flush()
	if s.reply != nil {
		s.reply.endLine()
	}
}

// Write counts any output as a sign of life, even half a line.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.log.Write(p)
	_, _ = s.lines.Write(p)
	if s.reply != nil {
		s.reply.add(p)
	}
	event := host.Event{Activity: s.activity}
	if total := s.usage; total != (model.Usage{}) {
		event.Usage = &total
	}
	s.observe(event)
	return len(p), nil
}

func (o *output) line(line []byte) {
	if r, ok := parseReport(line); ok {
		o.take(r)
		return
	}
	_, _ = o.tail.Write(line)
	_, _ = o.tail.Write([]byte{'\n'})
	o.activity = cmp.Or(host.Activity(string(line)), o.activity)
}

func (o *output) take(r report) {
	if r.Spend != nil {
		o.usage = r.Spend.addTo(o.usage)
	}
	if r.Window != nil {
		o.observe(host.Event{Window: &host.Window{UsedPercent: *r.Window.UsedPercent, ResetAt: r.Window.ResetAt}})
	}
	if r.Call != nil {
		o.observe(host.Event{Calls: []host.Call{*r.Call}})
	}
	if r.Failure != nil {
		o.failure = r.Failure.typed()
	}
}

// spend is the body of a yomp_usage line.
type spend struct {
	Input      *int64   `json:"input_tokens"`
	CacheRead  *int64   `json:"cache_read_tokens"`
	CacheWrite *int64   `json:"cache_write_tokens"`
	Output     *int64   `json:"output_tokens"`
	USD        *float64 `json:"usd"`
}

// valid refuses negative numbers, which would refund a limit, and numbers so
// large that a total could overflow into one.
func (s spend) valid() bool {
	const largest = 1e12
	for _, count := range []*int64{s.Input, s.CacheRead, s.CacheWrite, s.Output} {
		if model.Known(count) < 0 || model.Known(count) > largest {
			return false
		}
	}
	return model.Known(s.USD) >= 0 && model.Known(s.USD) <= largest
}

// addTo leaves unknown what the line does not mention.
func (s spend) addTo(total model.Usage) model.Usage {
	if cmp.Or(s.Input, s.CacheRead, s.CacheWrite, s.Output) != nil {
		total.Tokens = new(model.Known(total.Tokens).Plus(model.Tokens{
			Input: model.Known(s.Input), CacheRead: model.Known(s.CacheRead), CacheWrite: model.Known(s.CacheWrite), Output: model.Known(s.Output),
		}))
	}
	if s.USD != nil {
		total.USD = new(model.AddUSD(model.Known(total.USD), *s.USD))
	}
	return total
}
