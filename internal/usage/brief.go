package usage

import (
	"bytes"
	"slices"

	"yomp/internal/model"
)

// briefIn finds the last line of a brief, which names its capture and so its Turn.
func briefIn(line []byte) (ref string, managed bool) {
	const digits = 12
	for i, lead := range []string{"Uncut evidence: yomp's tool context_read (ref: ", "This brief in full: yomp context read "} {
		rest := line
		for found := true; found; { // a brief can quote another before its own end
			if _, rest, found = bytes.Cut(rest, []byte(lead)); len(rest) > digits && len(bytes.Trim(rest[:digits], "0123456789abcdef")) == 0 {
				ref, managed = string(rest[:digits]), i == 0
			}
		}
	}
	return ref, managed
}

// isReceipt knows what `done` prints, as JSON within JSON or as text.
func isReceipt(line []byte) bool {
	const id = len("abcdefghij")
	if has(line, `\"replayed\":false`) {
		return true
	}
	_, rest, _ := bytes.Cut(line, []byte("Turn "))
	outcome := rest[min(id, len(rest)):]
	return slices.ContainsFunc([]model.Outcome{model.Complete, model.Progress, model.Stuck}, func(o model.Outcome) bool {
		return bytes.HasPrefix(outcome, []byte(": "+o))
	})
}
