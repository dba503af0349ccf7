package research

import (
	"slices"
	"strconv"
	"strings"

	"yomp/internal/explore"
	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/shelf"
	"yomp/internal/store"
)

// The kinds of the Goal's shelves. Their keys are ANALYSIS/NUMBER and PACK/CITATION.
const (
	statements = "analyses"
	originals  = "originals"
)

// Found is the result of `research search`, each kind latest first.
type Found struct {
	Records    []*explore.Record `json:"records"`
	Statements []Hit             `json:"statements"` // a model's
	Originals  []Hit             `json:"originals"`
	More       bool              `json:"more"`
}

// Hit is a statement of an Analysis, or a line of a Pack.
type Hit struct {
	AnalysisID string   `json:"analysis_id,omitempty"`
	PackID     string   `json:"pack_id"`
	Cites      []string `json:"cites"`
	Text       string   `json:"text"`
}

type searchInput struct {
	Query string `json:"query" arg:"QUERY" required:"true" help:"words that must all be there, in any case"`
	Limit *int64 `json:"limit" help:"most of each kind to show (default 20)"`
}

func search(tx *store.Tx, by model.Actor, in searchInput) (Found, error) {
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return Found{}, err
	}
	limit := op.Size(in.Limit, 20)
	records := explore.Search(tx, b, in.Query, limit)
	f := Found{records.Records, []Hit{}, []Hit{}, records.More}
	latest := func(kind string) []string {
		keys, more := shelf.First(b.Shelves(kind).Find(in.Query), limit)
		f.More = f.More || more
		return keys
	}
	for _, key := range latest(statements) {
		id, digits, _ := strings.Cut(key, "/")
		a := analyses.Must(tx, `WHERE analysis_id = $1`, id)
		if n, _ := strconv.Atoi(digits); a.Result != nil {
			s := slices.Concat(a.Result.Findings, a.Result.Next)[n]
			f.Statements = append(f.Statements, Hit{a.ID, a.PackID, s.Cites, s.Text})
		}
	}
	// The lines of one source are found together, so it is read once.
	p, held := new(Pack), ""
	var all [][]byte
	for _, key := range latest(originals) {
		id, cite, _ := strings.Cut(key, "/")
		if p.ID != id {
			p = packs.Must(tx, `WHERE pack_id = $1`, id)
		}
		c, err := p.cite(cite)
		if err != nil {
			return f, err
		}
		s := p.Sources[c.Source-1]
		if held != s.SHA256 {
			content, err := s.read(tx)
			if all, held = lines(content), s.SHA256; err != nil {
				return f, err
			}
		}
		f.Originals = append(f.Originals, Hit{PackID: id, Cites: []string{cite}, Text: around(s.entry(all[c.From-1]).text, in.Query)})
	}
	return f, nil
}

// around cuts a long text to the part with a query's first word.
func around(text, query string) string {
	word, _, _ := strings.Cut(shelf.Fold(query), " ")
	before, _, found := strings.Cut(shelf.Fold(text), word)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if skip := len([]rune(before)) - 60; found && skip > 0 && skip < len(runes) {
		runes = append([]rune("…"), runes[skip:]...)
	}
	return model.Shorten(string(runes), 240)
}
