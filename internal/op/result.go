package op

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"yomp/internal/model"
	"yomp/internal/store"
)

// Result is what a successful operation returns.
type Result struct {
	Value    any // a pointer to the operation's Out
	Preview  *Preview
	Replayed bool
}

// Preview is what a dry run would have done.
type Preview struct {
	DryRun  bool           `json:"dry_run"`
	Token   string         `json:"token"`
	Changes []store.Change `json:"changes"`
}

// Replayer is a result with a replayed field of its own.
type Replayer interface{ MarkReplayed() }

// JSON is the one compact object that every interface answers with.
func JSON(result Result, err error) []byte {
	if err != nil {
		return merge(struct {
			OK    bool         `json:"ok"`
			Error *model.Error `json:"error"`
		}{false, model.AsError(err)})
	}
	head := struct {
		OK       bool `json:"ok"`
		Replayed bool `json:"replayed,omitempty"`
		*Preview
	}{true, result.Replayed, result.Preview}
	if own, ok := result.Value.(Replayer); ok && result.Replayed {
		own.MarkReplayed()
		head.Replayed = false
	}
	return merge(head, result.Value)
}

// merge writes the fields of several structs as one object.
func merge(objects ...any) []byte {
	var fields []string
	for _, object := range objects {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(object); err != nil {
			return JSON(Result{}, err)
		}
		if inner := text.String()[1 : text.Len()-len("}\n")]; inner != "" {
			fields = append(fields, inner)
		}
	}
	return []byte(Escape("{" + strings.Join(fields, ",") + "}"))
}

// Escape spells out the characters that would drive a terminal or reorder its
// text. Newlines and tabs stay, and JSON keeps its meaning.
func Escape(text string) string {
	if !strings.ContainsFunc(text, drivesTerminal) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var safe strings.Builder
	for _, r := range text {
		if drivesTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func drivesTerminal(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}
