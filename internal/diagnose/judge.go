package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"yomp/internal/model"
	"yomp/internal/pulse"
)

const (
	// A cycle of up to longestCycle calls is a repetition once it has come round leastRounds times.
	leastRounds  = 3
	longestCycle = 4
	// runnerGone is how long after its last record a runner counts as gone.
	runnerGone = 4 * pulse.WatchEvery
)

// terms are what the caller asks of the evidence.
type terms struct {
	asOf               model.Time
	maxAge, stallAfter model.Duration
	expected           Binding
}

// evidence is a Turn's records up to a time, summed up.
type evidence struct {
	managed, over bool
	started       bool
	latest        pulse.Record
	sign          pulse.Record // the host's own latest
	calls         []pulse.Record
	thread        string
	mixed         bool // of several threads
}

func gather(turn *model.Turn, records []pulse.Record, asOf model.Time) evidence {
	e := evidence{managed: turn.Managed(), over: turn.EndedAt != 0 && turn.EndedAt <= asOf}
	for _, r := range records {
		if r.At > asOf {
			break
		}
		if e.latest = r; r.Kind != pulse.Watch && r.Kind != pulse.End {
			e.sign = r
		}
		if r.Kind == pulse.Call {
			e.calls = append(e.calls, r)
		}
		e.started = e.started || r.Kind == pulse.Start
		e.thread = cmp.Or(e.thread, r.Thread)
		e.mixed = e.mixed || r.Thread != "" && r.Thread != e.thread
	}
	return e
}

// judge is an ordered list of cases: first whether the evidence counts, and then what it shows.
func (t terms) judge(e evidence, of Binding, receipt pulse.Receipt) (State, string) {
	age, silence := t.asOf.Sub(e.latest.At), t.asOf.Sub(e.sign.At)
	resting := e.latest.Kind == pulse.End
	cycle, rounds := repetition(e.calls)
	switch other := mismatch(t.expected, of); {
	case !receipt.Intact:
		return Unavailable, "The records are not as they were written. " + receipt.Problems[0]
	case e.sign.At == 0:
		return Unavailable, "No record of the host from that time or before is kept."
	case e.managed && !e.started && receipt.Trimmed == 0:
		return Unavailable, "The records from the launch onwards are gone, and only later ones are here."
	case other != "":
		return Unavailable, other
	case e.mixed:
		return Unavailable, "The records are from more than one thread."
	case age > t.maxAge:
		return Unavailable, fmt.Sprintf("The latest record is %s old, and the maximum age is %s.", age.Round(), t.maxAge)
	case e.managed && !resting && (e.over || age > runnerGone):
		return Unavailable, fmt.Sprintf("The runner stopped recording %s ago, before the host had ended.", age.Round())
	case e.sign.Kind == pulse.Error:
		return Error, fmt.Sprintf("The host's last report, %s ago, was an error: %s.", silence.Round(), e.sign.Class)
	case rounds >= leastRounds && len(cycle) == 1:
		return Repeating, fmt.Sprintf("The last %d calls were all of %s, with the same arguments.", rounds, cycle[0])
	case rounds >= leastRounds:
		return Repeating, fmt.Sprintf("The last calls were the same %d (%s), with the same arguments, %d times over.", len(cycle), model.List(cycle, longestCycle), rounds)
	case !e.managed && !e.over && resting && silence >= t.stallAfter:
		return Stalled, fmt.Sprintf("The thread rests with its Turn open, and has done nothing for %s.", silence.Round())
	case !e.managed && len(e.calls) == 0:
		return Unavailable, "No tool call is on record. If the agent has made one, its host lacks yomp's PreToolUse hook: run yomp setup."
	case !e.over && !resting && silence >= t.stallAfter:
		return Stalled, fmt.Sprintf("The host has given no sign of life for %s.", silence.Round())
	case resting || e.over:
		return Healthy, fmt.Sprintf("The host worked until %s ago, and ended with no error or repetition on record.", silence.Round())
	}
	return Healthy, fmt.Sprintf("The host gave a sign of life %s ago, with no error or repetition on record.", silence.Round())
}

// mismatch says how evidence differs from what was expected, if it does.
func mismatch(expected, got Binding) string {
	for _, field := range [][3]string{
		{"goal_id", expected.GoalID, got.GoalID}, {"agent_id", expected.AgentID, got.AgentID}, {"turn_id", expected.TurnID, got.TurnID},
		{"host", expected.Host, got.Host}, {"thread_id", expected.ThreadID, got.ThreadID},
	} {
		if name, want, is := field[0], field[1], field[2]; want != "" && want != is {
			return fmt.Sprintf("The evidence is not the expected one: its %s is %s, not %s.", name, cmp.Or(is, "unknown"), want)
		}
	}
	return ""
}

// repetition finds the shortest cycle that the calls end in: its tools, and how often it has come round.
func repetition(calls []pulse.Record) (tools []string, rounds int) {
	same := func(a, b pulse.Record) bool { return a.Digest != "" && a.Digest == b.Digest && a.Tool == b.Tool }
	for length := 1; length <= longestCycle && length*leastRounds <= len(calls); length++ {
		cycle := calls[len(calls)-length:]
		rounds = 0
		for end := len(calls); end >= length && slices.EqualFunc(calls[end-length:end], cycle, same); end -= length {
			rounds++
		}
		if rounds >= leastRounds {
			for _, call := range cycle {
				tools = append(tools, call.Tool)
			}
			return tools, rounds
		}
	}
	return nil, 0
}
