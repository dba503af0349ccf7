package usage

// transcriptDecoder reads one of Claude Code's logs: a thread's, a subagent's, or the
// record of side calls such as compaction.
type transcriptDecoder struct {
	notes
	agent string
}

// sideCalls is the subagent in whose name those calls are recorded.
const sideCalls = "model-calls"

// transcriptKind is a row's type, or its attachment's. As Claude Code writes rows, the first type in the line tells.
func transcriptKind(line []byte) []byte {
	kind := valueOf(first(line, 4096), `"type"`)
	if string(kind) == "message" {
		return []byte("assistant")
	}
	if kind != nil && (starts(line, `{"parentUuid"`) || starts(line, `{"type"`)) && string(kind) != "text" && string(kind) != "tool_use" {
		return kind
	}
	if kind := typeOf(line, "attachment"); kind != nil {
		return kind
	} else if has(line, `"assistant"`) {
		return []byte("assistant")
	}
	return kind
}

func (d *transcriptDecoder) whole(head []byte) bool {
	kind := string(transcriptKind(head))
	return kind == "" || kind == "assistant" || kind == "model_call"
}

func (d *transcriptDecoder) decode(line []byte) {
	switch string(transcriptKind(line)) {
	case "":
		d.unknown(line)
	case "assistant", "model_call":
		d.response(line)
	case "cost-state":
		d.cost(line)
	case "system":
		if string(valueOf(line, `"subtype"`)) == "compact_boundary" {
			d.add(entry{kind: compacted, Record: Record{ID: string(valueOf(line, `"uuid"`)), Thread: string(valueOf(line, `"sessionId"`))}})
		}
	case "user":
		if d.detailed {
			d.user(line)
		}
	case "hook_additional_context":
		d.message(line)
	}
}

func (d *transcriptDecoder) user(line []byte) {
	id := valueOf(line, `"tool_use_id"`)
	if id == nil {
		if !has(first(line, 1024), `"<task-notification>`) {
			d.add(entry{kind: prompted, Record: Record{ID: string(valueOf(line, `"promptId"`))}})
		}
		d.message(line)
		return
	}
	if d.quietAt(id) < 0 {
		if _, result := peek(line, `"toolUseResult"`); valueOf(result, `"agentId"`) != nil {
			d.add(entry{kind: spawned, text: string(valueOf(result, `"agentId"`))})
		}
	}
	d.result(id, line)
}
