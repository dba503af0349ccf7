package host

import (
	"strings"
	"testing"
	"time"

	"yomp/internal/model"
	"yomp/internal/proc"
)

// script is a host whose line `1` begins a thread and whose line `2` ends it.
type script struct {
	args     []string
	finished bool
}

func (s *script) Args() []string                    { return s.args }
func (s *script) Usage() model.Usage                { return model.Usage{} }
func (s *script) Window() *Window                   { return nil }
func (s *script) Outcome() (string, *Failure, bool) { return "", nil, s.finished }

func (s *script) Decode(line []byte) Event {
	s.finished = string(line) == "2"
	if string(line) == "1" {
		return Event{Thread: "new"}
	}
	return Event{}
}

func TestDriveJudgesHowAProgramEnded(t *testing.T) {
	defer func(limit time.Duration) { startLimit = limit }(startLimit)
	startLimit = time.Second
	for _, c := range []struct {
		args            []string
		class           Class
		message, thread string
		runs            int
	}{
		{[]string{"no-such-host"}, NotStarted, "could not start", "old", 1},
		{proc.Shell("echo Update now?; sleep 600"), NotStarted, "within 1s.\nUpdate now?", "old", 1},
		{proc.Shell("echo bad settings >&2; exit 2"), NotStarted, "status 2 before it began.\nbad settings", "old", 2},
		{proc.Shell("echo 1"), Crashed, "status 0", "new", 1},
		{proc.Shell("echo 1; echo 2; echo panic >&2; exit 3"), Crashed, "status 3.\npanic", "new", 1},
		{proc.Shell("echo 1; sleep 1.2; printf 2"), "", "", "new", 1},
	} {
		runs := 0
		result := Drive(t.Context(), "Host", Launch{Thread: "old"}, func(Event) {}, func(Launch) Dialect {
			runs++
			return &script{args: c.args}
		})
		var failure Failure
		if result.Failure != nil {
			failure = *result.Failure
		}
		if failure.Class != c.class || !strings.Contains(failure.Message, c.message) || result.Thread != c.thread || runs != c.runs {
			t.Errorf("%q: %+v in thread %q after %d runs", c.args, failure, result.Thread, runs)
		}
	}
}
