package usage

import (
	"bytes"
	"slices"

	"yomp/internal/model"
)

// briefIn finds the last line of a brief, which names its capture and so its Turn.
func briefIn(line []byte) (ref string, managed bool) {
	const digits, byTool, byCommand = 12, "yomp's tool context_read (ref: ", "yomp context read "
	for at := 0; ; at++ { // to the end, since a brief can quote another
		next := bytes.Index(line[at:], []byte("yomp"))
		if next < 0 {
			return ref, managed
		}
		at += next
		var found []byte
		tool := starts(line[at:], byTool) && bytes.HasSuffix(line[:at], []byte("Uncut evidence: "))
		if tool {
			found = first(line[at+len(byTool):], digits)
		} else if starts(line[at:], byCommand) && bytes.HasSuffix(line[:at], []byte("This brief in full: ")) {
			found = first(line[at+len(byCommand):], digits)
		}
		if len(found) == digits && len(bytes.Trim(found, "0123456789abcdef")) == 0 {
			ref, managed = string(found), tool
		}
	}
}

// isReceipt knows what `done` prints, as JSON within JSON or as text.
func isReceipt(line []byte) bool {
	const id = len("abcdefghij")
	if has(line, `yed\":false`) { // the end of "replayed", from its rarest letter
		return true
	}
	_, rest, _ := bytes.Cut(line, []byte("Turn "))
	outcome := rest[min(id, len(rest)):]
	return slices.ContainsFunc([]model.Outcome{model.Complete, model.Progress, model.Stuck}, func(o model.Outcome) bool {
		return bytes.HasPrefix(outcome, []byte(": "+o))
	})
}
