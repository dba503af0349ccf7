package research

import (
	"fmt"
	"strconv"
	"strings"

	"yomp/internal/kernel"
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Citation is some lines of one of a Pack's sources. All three count from 1.
type Citation struct {
	Source int `json:"source"`
	From   int `json:"from"`
	To     int `json:"to"`
}

func (c Citation) String() string {
	if c.From == c.To {
		return fmt.Sprintf("s%d:%d", c.Source, c.From)
	}
	return fmt.Sprintf("s%d:%d-%d", c.Source, c.From, c.To)
}

func (c Citation) overlaps(other Citation) bool {
	return c.Source == other.Source && c.From <= other.To && other.From <= c.To
}

// cite reads such as s2:14 or s2:14-16, and refuses lines that the Pack lacks.
func (p *Pack) cite(text string) (Citation, error) {
	source, span, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "s"), ":")
	from, to, isRange := strings.Cut(span, "-")
	if !isRange {
		to = from
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // what is no number is no line
		return n
	}
	c := Citation{number(source), number(from), number(to)}
	if c.Source < 1 || c.Source > len(p.Sources) || c.From < 1 || c.To < c.From || c.To > p.Sources[c.Source-1].Lines {
		return c, model.Errorf(model.NotFound, "Pack %s has no lines %q.", p.ID, model.Clip(text, 40)).Then("Write it like s2:14 or s2:14-16, for lines of the second source.")
	}
	return c, nil
}

// Excerpt is the result of `research source`.
type Excerpt struct {
	PackID   string   `json:"pack_id"`
	Source   *Source  `json:"source"`
	Citation Citation `json:"citation"`
	Lines    []Line   `json:"lines"`
	Earlier  string   `json:"earlier,omitempty"` // the citations of the lines around these
	Later    string   `json:"later,omitempty"`
}

// Line is one line of a frozen source.
type Line struct {
	Number   int    `json:"number"`
	Cited    bool   `json:"cited"`
	Original string `json:"original"`
	Reading  string `json:"reading,omitempty"` // what a log's line says
}

type sourceInput struct {
	PackID   string `json:"pack_id" arg:"PACK_ID" required:"true" help:"the pack's id, or the start of it"`
	Citation string `json:"citation" arg:"CITATION" required:"true" help:"such as s2:14 or s2:14-16"`
	Around   *int64 `json:"around" help:"further lines to show on each side (default 0)"`
}

func source(tx *store.Tx, by model.Actor, in sourceInput) (Excerpt, error) {
	const most = 500
	b, err := kernel.Attend(tx, by)
	if err != nil {
		return Excerpt{}, err
	}
	p, err := findPack(tx, b, in.PackID)
	if err != nil {
		return Excerpt{}, err
	}
	c, err := p.cite(in.Citation)
	if err != nil {
		return Excerpt{}, err
	}
	e := Excerpt{PackID: p.ID, Source: p.Sources[c.Source-1], Citation: c}
	content, err := e.Source.read(tx)
	if err != nil {
		return Excerpt{}, err
	}
	e.Source.check(false)
	all, around := lines(content), min(op.Size(in.Around, 0), 100)
	first := max(c.From-around, 1)
	last := min(c.To+around, len(all), first+most)
	for n := first; n <= last; n++ {
		line := Line{Number: n, Cited: c.From <= n && n <= c.To, Original: strings.TrimRight(string(all[n-1]), "\r\n")}
		if e.Source.Path != "" {
			line.Reading = e.Source.entry(all[n-1]).text
		}
		e.Lines = append(e.Lines, line)
	}
	if first > 1 {
		e.Earlier = Citation{c.Source, first - 1, first - 1}.String()
	}
	if last < len(all) {
		e.Later = Citation{c.Source, last + 1, last + 1}.String()
	}
	return e, nil
}
