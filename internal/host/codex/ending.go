package codex

import (
	"bytes"
	"encoding/json"
	"time"

	"yomp/internal/host"
	"yomp/internal/usage"
)

// ending parses a rollout for why its turn failed as well as for usage. Standard
// output says that only in prose.
type ending struct {
	usage.Rollout
	cause   json.RawMessage // a name, or an object that maps a name to an HTTP status
	windows []host.Window
}

// window is one of a subscription's limits.
type window struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

// Parse implements usage.Parser.
func (e *ending) Parse(line []byte) (usage.Record, bool) {
	if bytes.Contains(line, []byte(`"codex_error_info"`)) || bytes.Contains(line, []byte(`"resets_at"`)) {
		var row struct {
			Payload struct {
				Type   string
				Limits struct{ Primary, Secondary *window } `json:"rate_limits"`
				Error  struct {
					Cause json.RawMessage `json:"codex_error_info"`
				}
			}
		}
		_ = json.Unmarshal(line, &row)
		switch p := row.Payload; p.Type {
		case "task_complete":
			e.cause = p.Error.Cause
		case "token_count":
			e.windows = nil
			for _, w := range []*window{p.Limits.Primary, p.Limits.Secondary} {
				if w != nil {
					e.windows = append(e.windows, host.WindowUntil(w.UsedPercent, w.ResetsAt))
				}
			}
		}
	}
	return e.Rollout.Parse(line)
}

// classify is told whether Codex tried the request again, which is all that sets
// a cut stream apart from a request that was refused for good.
func (e *ending) classify(retried bool) (host.Class, time.Time) {
	var name string
	var details map[string]struct {
		Status int `json:"http_status_code"`
	}
	_ = json.Unmarshal(e.cause, &name)
	_ = json.Unmarshal(e.cause, &details)
	if name == "other" && retried {
		return host.Overloaded, time.Time{}
	}
	switch name {
	case "usage_limit_exceeded":
		return host.UsageLimit, e.resetAt()
	case "context_window_exceeded":
		return host.ContextFull, time.Time{}
	case "unauthorized":
		return host.NoLogin, time.Time{}
	case "internal_server_error", "server_overloaded", "rate_limit_exceeded":
		return host.Overloaded, time.Time{}
	}
	for _, detail := range details {
		return host.ClassOfStatus(detail.Status), time.Time{}
	}
	return host.Crashed, time.Time{}
}

// resetAt is when every spent window will have opened again.
func (e *ending) resetAt() (latest time.Time) {
	for _, w := range e.windows {
		if w.UsedPercent >= 100 && w.ResetAt.After(latest) {
			latest = w.ResetAt
		}
	}
	return latest
}
