package lark

import (
	"strings"
	"unicode"

	"yomp/internal/store"
)

// order is a message of the owner's that starts with a verb. The zero order is ordinary talk.
type order struct {
	verb string
	id   string // of the Gate or the card, if the next word names one
	note string
	// plain says that the verb stands alone, or is set off from the note, as it is not in "approve or reject".
	plain bool
}

func (o order) answersGate() bool { return o.verb == "approve" || o.verb == "reject" }

// terse says that the message is too short to be talk: the verb, and at most a mistyped id.
func (o order) terse() bool {
	return o.verb != "" && len(o.note) <= 12 && !strings.ContainsFunc(o.note, endsWord)
}

func (o order) done() string { return strings.TrimSuffix(o.verb, "e") + "ed" }

func endsWord(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func separates(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(".,:;!。，：；！、", r)
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text+" ", separates)
	return strings.ToLower(text[:end]), strings.TrimLeftFunc(text[end:], separates)
}

func (c *Chat) parse(tx *store.Tx, text string) (o order) {
	if strings.ContainsAny(text, "?？吗") {
		return o
	}
	first, rest := cutWord(text)
	o.plain = rest == "" || strings.Trim(strings.TrimSuffix(text, rest), " ") != text[:strings.IndexFunc(text, separates)]
	switch first {
	case "approve", "reject", "confirm", "dismiss":
		o.verb = first
	case "同意", "批准":
		o.verb = "approve"
	case "拒绝":
		o.verb = "reject"
	case "确认":
		o.verb = "confirm"
	default:
		return order{}
	}
	query, within := `SELECT message_id FROM messages WHERE message_id >= $1 AND message_id < $2 AND conversation_id = $3 AND role = 'card' LIMIT 2`, c.ConversationID
	if o.answersGate() {
		query, within = `SELECT gate_id FROM gates WHERE gate_id >= $1 AND gate_id < $2 AND (goal_id = $3 OR $3 = '') LIMIT 2`, c.GoalID
	}
	const shortest = 6 // so that no word of a note passes for an id
	if o.note = rest; len(rest) >= shortest {
		second, note := cutWord(rest)
		if ids := store.Values[string](tx, query, second, second+"~", within); len(second) >= shortest && len(ids) == 1 {
			o.id, o.note = ids[0], note
		}
	}
	return o
}
