package usage

import (
	"io"
	"os"

	"yomp/internal/model"
)

// Bookmark is a place in a log, kept between processes that each read only what is new.
type Bookmark struct {
	Offset int64 `json:"offset"`
	// The last response, whose rows can lie on both sides of Offset.
	LastID     string       `json:"last_id,omitempty"`
	LastTokens model.Tokens `json:"last_tokens,omitzero"`
	// What a Rollout knows from earlier lines.
	Itemized bool         `json:"itemized,omitempty"`
	Total    model.Tokens `json:"total,omitzero"`
}

// Advance moves to the end of a log, and returns what the responses on the way cost.
// It leaves for the next call whatever it cannot read now.
func (b *Bookmark) Advance(path string, parser Parser) model.Tokens {
	file, err := os.Open(path)
	if err != nil {
		return model.Tokens{}
	}
	defer file.Close()
	if _, err := file.Seek(b.Offset, io.SeekStart); err != nil {
		return model.Tokens{}
	}
	if rollout, ok := parser.(*Rollout); ok {
		rollout.itemized, rollout.total = b.Itemized, b.Total
		defer func() { b.Itemized, b.Total = rollout.itemized, rollout.total }()
	}
	tally := Tally{seen: map[string]model.Tokens{b.LastID: b.LastTokens}}
	consumed, _ := Read(file, parser, func(r Record) {
		tally.Add(r)
		b.LastID, b.LastTokens = r.ID, tally.seen[r.ID]
	})
	b.Offset += consumed
	return tally.Total
}
