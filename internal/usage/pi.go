package usage

import (
	"yomp/internal/model"
)

// piDecoder reads one of Pi's logs.
type piDecoder struct{ notes }

func (d *piDecoder) whole(head []byte) bool { return string(valueOf(head, `"role"`)) == "assistant" }

func (d *piDecoder) decode(line []byte) {
	switch role, kind := string(valueOf(first(line, 512), `"role"`)), string(valueOf(first(line, 512), `"type"`)); {
	case kind == "session":
		d.add(entry{kind: opened, Record: Record{Thread: string(valueOf(line, `"id"`))}})
	case role == "toolResult":
		d.result(valueOf(line, `"toolCallId"`), line)
	case role == "user":
		d.add(entry{kind: prompted})
		d.message(line)
	case kind == "custom_message":
		d.message(line)
	case role == "assistant" || kind != "compaction" && has(line, `"assistant"`):
		d.response(line)
	}
}

func (d *piDecoder) response(line []byte) {
	var row struct {
		ID        string `json:"id"`
		Timestamp string `json:"timestamp"`
		Message   struct {
			Model   string  `json:"model"`
			Content []block `json:"content"`
			Usage   struct {
				Input      int64 `json:"input"`
				CacheRead  int64 `json:"cacheRead"`
				CacheWrite int64 `json:"cacheWrite"`
				Output     int64 `json:"output"`
			} `json:"usage"`
		} `json:"message"`
	}
	switch m := &row.Message; {
	case parse(line, &row) != nil:
		d.damage(flaw(line))
	case model.Tokens(m.Usage) == model.Tokens{}: // a request that was refused
	case d.bill(row.ID+" "+row.Timestamp, row.Timestamp, "", m.Model, model.Tokens(m.Usage)):
		d.calls(m.Content)
	}
}
