package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// language words the pages. English is what the source says, and the others are catalogues keyed by that.
type language struct {
	Tag string

	Pages     map[string]string `json:"pages"`
	Sentences [][2]string       `json:"sentences"` // the kernel's, with %s for what varies, and their translations with ${1}
	patterns  []*regexp.Regexp
}

var (
	english = &language{Tag: "en"}
	chinese = sync.OnceValue(func() *language { return load("zh-Hans") })
)

func languageFor(wish string) *language {
	if strings.HasPrefix(strings.ToLower(wish), "zh") {
		return chinese()
	}
	return english
}

// load leaves a catalogue that does not parse empty, for its test to find.
func load(tag string) *language {
	l := &language{Tag: tag}
	text, _ := files.ReadFile("pages/" + tag + ".json")
	_ = json.Unmarshal(text, l)
	for _, pair := range l.Sentences {
		l.patterns = append(l.patterns, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(pair[0]), "%s", "(.*?)")+"$"))
	}
	return l
}

func (l *language) t(format string, args ...any) string {
	return fmt.Sprintf(cmp.Or(l.Pages[format], format), args...)
}

// count words a number of things. A catalogue is keyed by the plural.
func (l *language) count(n int64, one, many string) string {
	if n == 1 && l.Pages[many] == "" {
		many = one
	}
	return l.t(many, number(n))
}

// say translates the lines of yomp's own that the catalogue has. What people wrote within them stays as it is.
func (l *language) say(text string) string {
	lines := strings.Split(text, "\n")
	for n, line := range lines {
		if i := slices.IndexFunc(l.patterns, func(p *regexp.Regexp) bool { return p.MatchString(line) }); i >= 0 {
			lines[n] = l.patterns[i].ReplaceAllString(line, l.Sentences[i][1])
		}
	}
	return strings.Join(lines, "\n")
}

// label names a value, such as a status, or a setting.
func (l *language) label(value any) string {
	key := fmt.Sprint(value)
	if name, known := labels[key]; known {
		return l.t(name)
	}
	return key
}

var labels = map[string]string{
	"needs_you": "Needs you", "running": "Running", "queued": "Queued", "watching": "Watching", "scheduled": "Scheduled", "idle": "Idle", "stopped": "Stopped",
	"open": "Open", "waiting": "Waiting", "done": "Done", "superseded": "Superseded", "orphaned": "No runner",
	"work": "Work", "replan": "Replan", "review": "Review", "monitor": "Monitor",
	"checked": "Checked", "measured": "Measured", "reviewed": "Reviewed", "claimed": "Claimed",
	"complete": "Complete", "progress": "Progress", "blocked": "Blocked", "submitted": "Submitted", "failed": "Failed",
	"expired": "Expired", "interrupted": "Interrupted", "replaced": "Replaced", "cancelled": "Cancelled",
	"approved": "Approved", "rejected": "Rejected", "withdrawn": "Withdrawn", "accept": "Accepted", "reject": "Rejected",
	"turns": "Turns", "tokens": "Tokens", "usd": "Cost", "time": "Time",
	"request": "Request", "pending": "Pending", "sending": "Pending", "delivered": "Delivered", "not_delivered": "Not delivered", "unknown": "Unknown whether delivered",
	"adopted": "Adopted", "deferred": "Deferred", "returned": "Being checked", "accepted": "Accepted", "dropped": "Dropped",
	"proposed": "Proposed", "confirmed": "Confirmed", "dismissed": "Dismissed", "steward": "Steward",
	"not_started": "Did not start", "crashed": "Crashed", "context_full": "Context full", "halted": "Interrupted", "usage_limit": "Usage limit",
	"overloaded": "Overloaded", "no_login": "Not logged in", "limited": "At a limit",
	"goal create": "New Goal", "todo add": "New Todo", "goal configure": "Change a setting", "config set": "Change a setting",
	"title": "Title", "body": "Details", "priority": "Priority", "key": "Setting", "value": "Value",
	"report": "Report", "generated": "Generated", "unsent": "Not sent", "held": "Held", "sent": "Sent", "retired": "Retired", "paused": "Paused",
	"1d": "Day", "7d": "Week", "30d": "Month", "daily": "Daily", "weekly": "Weekly", "cron": "Cron expression",
	"mon": "Monday", "tue": "Tuesday", "wed": "Wednesday", "thu": "Thursday", "fri": "Friday", "sat": "Saturday", "sun": "Sunday",
	"schedule report": "Send a report", "schedule todo": "Add a Todo", "schedule repeat": "Repeat a Todo",
	"schedule triage": "Triage new commits", "schedule changelog": "Draft the changelog", "schedule pull-requests": "Watch pull requests",
	"question": "Question", "hypothesis": "Hypothesis", "experiment": "Experiment", "finding": "Finding", "baseline": "Baseline", "landed": "Landed",
	"answered": "Answered", "planned": "Planned", "tentative": "Tentative", "refuted": "Refuted", "refused": "Refused", "historical": "Historical", "changed": "Changed since",
	"supports": "It supports", "refutes": "It refutes", "answers": "It answers", "depends_on": "It depends on",
	"supports it": "Supports it", "refutes it": "Refutes it", "answers it": "Answers it", "depends_on it": "Depends on it",
	"on_goal": "On goal", "informative": "Informative", "evidence_used": "Evidence used", "redundant": "Redundant", "yes": "Yes", "no": "No", "from": "From", "to": "To",
	"default": "Default", "machine": "Machine", "goal": "Goal", "owner": "you",

	"objective": "Objective", "check": "Check", "check_timeout": "Check timeout", "protect": "Protected paths", "reviews": "Reviews", "review_every": "Plan review",
	"max_turns": "Total Turns", "max_tokens": "Total tokens", "max_usd": "Total dollars", "max_time": "Total time",
	"daily_turns": "Turns a day", "daily_tokens": "Tokens a day", "daily_usd": "Dollars a day", "daily_time": "Time a day",
	"host": "Host", "agent_cmd": "Agent command", "model": "Model", "workers": "Workers", "setup": "Set-up", "network": "Network",
	"allow_write": "Writable folders", "turn_timeout": "Turn timeout", "silence_timeout": "Silence timeout", "reserve": "Reserve",
	"notify": "Notices", "explore": "Explore", "keep_awake": "Keep awake", "context_delivery": "Context delivery",
}
