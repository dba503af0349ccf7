package usage

import (
	"cmp"
	"encoding/json"
	"time"

	"yomp/internal/model"
)

// Transcript parses one of Claude Code's logs: a thread's, a subagent's, or the
// record of side calls such as compaction.
type Transcript struct {
	// USD is what the thread had cost, at list prices and with its subagents,
	// when Claude Code last left it. Each new figure is a new pointer.
	USD *float64

	sideModel string
	compacted bool
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// Parse implements Parser.
func (t *Transcript) Parse(line []byte) (Record, bool) {
	t.compacted = t.compacted || has(line[:min(len(line), 512)], `"compact_boundary"`)
	if !has(line, `_tokens":`) && !has(line[:min(len(line), 64)], `"cost-state"`) {
		return Record{}, false
	}
	var row struct {
		Type, UUID, SessionID string
		Timestamp             time.Time
		TotalCostUSD          *float64
		Message               struct {
			ID, Model string
			Usage     *claudeTokens
		}
		Attachment struct {
			Type string
			Sent struct{ Model string }
			Came struct{ Usage *claudeTokens }
		}
	}
	if json.Unmarshal(line, &row) != nil {
		return Record{}, false
	}
	switch message, call := row.Message, row.Attachment; {
	case row.Type == "cost-state":
		t.USD = row.TotalCostUSD
	case row.Type == "assistant" && message.Usage != nil && message.Model != "<synthetic>":
		return Record{cmp.Or(message.ID, row.UUID), row.Timestamp, row.SessionID, message.Model, model.Tokens(*message.Usage)}, true
	case call.Type == "model_call" && call.Came.Usage != nil:
		return Record{row.UUID, row.Timestamp, row.SessionID, t.sideModel, model.Tokens(*call.Came.Usage)}, true
	case call.Type == "model_call":
		t.sideModel = call.Sent.Model
	}
	return Record{}, false
}

// Compacted implements Parser.
func (t *Transcript) Compacted() bool { return t.compacted }
