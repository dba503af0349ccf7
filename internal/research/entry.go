package research

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"yomp/internal/model"
)

// entry is what one line of a source says, for a person or a model to read.
type entry struct {
	line   int
	text   string
	prompt bool // it starts an episode
}

func lines(content []byte) [][]byte {
	return slices.Collect(bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))))
}

// entries leaves out the lines of a log that are the host's own bookkeeping.
func (s *Source) entries(content []byte) (all []entry) {
	for i, line := range lines(content) {
		e := s.entry(line)
		if e.line = i + 1; e.text != "" {
			all = append(all, e)
		}
	}
	return all
}

func (s *Source) entry(line []byte) entry {
	if s.TurnID != "" {
		return entry{text: strings.TrimSpace(string(line))}
	}
	var row struct {
		Type    string
		IsMeta  bool
		Message part // Claude Code's
		Payload part // Codex's
	}
	if json.Unmarshal(line, &row) != nil || row.IsMeta {
		return entry{}
	}
	switch row.Type {
	case "user", "assistant":
		return row.Message.entry()
	case "response_item":
		return row.Payload.entry()
	}
	return entry{}
}

// part is a message, or a piece of one, as either host writes it.
type part struct {
	Type, Role, Name, Text string
	Content, Output        parts
	Input, Arguments       json.RawMessage
	Passed                 struct {
		Kinds []string `json:"content_item_kinds"`
	} `json:"internal_chat_message_metadata_passthrough"`
}

// parts may be written as one string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*p = parts{{Text: text}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]part)(p)) // any other shape says nothing
	return nil
}

func (p part) entry() entry {
	// Codex adds its own instructions in the user's name.
	injected := p.Role == "user" && len(p.Passed.Kinds) > 0 && !slices.ContainsFunc(p.Passed.Kinds, func(kind string) bool { return strings.HasPrefix(kind, "user.") })
	text := strings.TrimSpace(p.words())
	switch result := slices.ContainsFunc(p.Content, func(piece part) bool { return piece.Type == "tool_result" }); {
	case text == "" || injected || p.Role == "developer" || p.Role == "system":
		return entry{}
	case p.Role == "" || result:
		return entry{text: text}
	}
	return entry{text: p.Role + ": " + text, prompt: p.Role == "user"}
}

func (p part) words() string {
	var inner []string
	for _, piece := range slices.Concat(p.Content, p.Output) {
		if words := piece.words(); words != "" {
			inner = append(inner, words)
		}
	}
	switch text := strings.Join(inner, "\n"); p.Type {
	case "tool_use", "function_call", "custom_tool_call":
		given := string(append(p.Input, p.Arguments...))
		_ = json.Unmarshal([]byte(given), &given) // Codex writes them as a string
		return "calls " + p.Name + " " + given
	case "tool_result", "function_call_output", "custom_tool_call_output":
		return "result: " + text
	default:
		return cmp.Or(p.Text, text)
	}
}

// longestEpisode is in entries. One prompt can lead to hours of work, which no single answer could judge.
const longestEpisode = 60

func episodes(source int, entries []entry) (all []Episode) {
	size, answered := 0, false
	for _, e := range entries {
		if len(all) == 0 || e.prompt && answered || size >= longestEpisode && !strings.HasPrefix(entries[0].text, "todo: ") {
			all = append(all, Episode{Citation{source, e.line, e.line}, model.Clip(strings.TrimPrefix(e.text, "todo: "), 100)})
			size, answered = 0, false
		}
		all[len(all)-1].To, size, answered = e.line, size+1, answered || !e.prompt
	}
	return all
}
