package usage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"yomp/internal/model"
)

// Rollout parses one of Codex's logs. Each subagent has its own.
type Rollout struct {
	thread string
	// itemized is set once the file is known to hold a record for each response.
	// Older ones have only running totals.
	itemized  bool
	total     codexTokens
	compacted bool
}

// codexTokens counts cached tokens as part of the input.
type codexTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (c codexTokens) split() model.Tokens {
	c.Input = max(c.Input-c.CacheRead-c.CacheWrite, 0)
	return model.Tokens(c)
}

// Parse implements Parser.
func (r *Rollout) Parse(line []byte) (Record, bool) {
	head := line[:min(len(line), 256)] // the types come first, and the rest can be megabytes
	r.compacted = r.compacted || has(head, `"type":"compacted"`)
	wanted := has(head, `"token_usage_record"`) || !r.itemized && (has(head, `"token_count"`) || has(head, `"session_meta"`))
	if !wanted {
		return Record{}, false
	}
	var row struct {
		Timestamp time.Time
		Type      string
		Payload   struct {
			ID, Model   string
			Session     string    `json:"session_id"`
			Response    string    `json:"response_id"`
			HistoryBase *struct{} `json:"history_base"`
			Usage       codexTokens
			Info        *struct {
				Total codexTokens `json:"total_token_usage"`
				Last  codexTokens `json:"last_token_usage"`
			}
		}
	}
	if json.Unmarshal(line, &row) != nil {
		return Record{}, false
	}
	switch p := row.Payload; {
	case row.Type == "session_meta":
		r.thread = cmp.Or(r.thread, p.Session, p.ID)
		r.itemized = p.HistoryBase != nil // such a fork's totals start at its parent's
	case row.Type == "token_usage_record":
		r.itemized = true
		// Some providers give every response the same id, or none.
		id := fmt.Sprint(p.Response, " ", row.Timestamp.UnixNano())
		return Record{id, row.Timestamp, cmp.Or(p.Session, r.thread), p.Model, p.Usage.split()}, true
	case p.Info != nil && p.Info.Total != r.total: // an unchanged total is a repeat
		r.total = p.Info.Total
		return Record{fmt.Sprint(r.thread, r.total), row.Timestamp, r.thread, "", p.Info.Last.split()}, true
	}
	return Record{}, false
}

// Compacted implements Parser.
func (r *Rollout) Compacted() bool { return r.compacted }
