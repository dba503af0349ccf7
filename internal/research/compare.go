package research

import (
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/store"
	"yomp/internal/usage"
)

// Comparison is the result of `research compare`.
type Comparison struct {
	PackA string `json:"pack_a"`
	PackB string `json:"pack_b"`
	usage.Comparison
}

type compareInput struct {
	A string `json:"a" arg:"PACK_ID" required:"true" help:"a pack's id, or the start of it"`
	B string `json:"b" arg:"OTHER_ID" required:"true" help:"another's"`
}

// compare goes by the counts that were saved with each Pack. One of Turns has none, so its side is unknown.
func compare(tx *store.Tx, by model.Actor, in compareInput) (Comparison, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return Comparison{}, err
	}
	var unmet model.Unmet
	first, err := findPack(tx, b, in.A)
	unmet.Add(err)
	second, err := findPack(tx, b, in.B)
	if unmet.Add(err); len(unmet) > 0 {
		return Comparison{}, unmet.Err()
	}
	return Comparison{first.ID, second.ID, usage.Compare(first.Usage, second.Usage)}, nil
}
