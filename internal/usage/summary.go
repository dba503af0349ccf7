package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"yomp/internal/model"
)

// Summary is what some logs add up to. It holds counts and no share, so a saved one is judged by today's rule.
type Summary struct {
	Sum
	// Unitemized is the part of the total that only a host's own sum shows. Its requests are the fewest that there can have been.
	Unitemized Total `json:"unitemized"`

	Days    []Group `json:"days"`    // in order, by the machine's time zone
	Models  []Group `json:"models"`  // this and the next two have the costliest first
	Threads []Group `json:"threads"` // each with its subagents
	// Briefs are named by their captures, which a store can trace to Turns.
	Briefs []Group `json:"briefs,omitempty"`

	Files   int      `json:"files"`
	Others  int      `json:"other_files"` // those that are no logs
	Damaged int      `json:"damaged"`
	Damage  []Damage `json:"damage"` // the first of them
}

// Sum is the cost of some requests.
type Sum struct {
	Total   Total   `json:"total"`
	Control Control `json:"control"`
}

// Total counts requests and their tokens.
type Total struct {
	Requests int64 `json:"requests"`
	model.Tokens
}

func (t Total) add(o Total) Total { return Total{t.Requests + o.Requests, t.Plus(o.Tokens)} }

// Control counts what went on driving yomp. Its tokens are input of every kind, cached or not.
type Control struct {
	Recognised int64 `json:"recognised_calls"`
	Unresolved int64 `json:"unresolved_calls"`
	Input      int64 `json:"control_input_tokens"` // of requests that issued a recognised call
	AllInput   int64 `json:"all_input_tokens"`
}

// Share is the part of the input that went to requests that called yomp. It is nil, for unknown,
// if no call was recognised and any might have been one.
func (c Control) Share() *float64 {
	if c.Recognised == 0 && c.Unresolved > 0 {
		return nil
	}
	if c.Recognised == 0 || c.AllInput == 0 {
		return new(0.0)
	}
	return new(float64(c.Input) / float64(c.AllInput))
}

// Group is the requests that have something in common. Its name is empty if the logs do not give that.
type Group struct {
	Name string `json:"name"`
	Host string `json:"host,omitempty"` // of a thread
	Sum
}

// Damage is a record that could not be read.
type Damage struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Add takes in another Sum.
func (s *Sum) Add(o Sum) {
	s.Total = s.Total.add(o.Total)
	a, b := s.Control, o.Control
	s.Control = Control{a.Recognised + b.Recognised, a.Unresolved + b.Unresolved, a.Input + b.Input, a.AllInput + b.AllInput}
}

// Costlier orders Sums, with the most tokens first.
func (s Sum) Costlier(o Sum) int { return cmp.Compare(o.Total.Total(), s.Total.Total()) }

func (r *request) sum() Sum {
	control := Control{Recognised: int64(r.recognised), Unresolved: int64(r.unresolved), AllInput: r.Total() - r.Output}
	if r.recognised > 0 {
		control.Input = control.AllInput
	}
	return Sum{Total{int64(r.count), r.Tokens}, control}
}

// Summary adds up the requests whose brief keep accepts, or with no keep all of them.
func (b *Book) Summary(keep func(brief string) bool) *Summary {
	s := &Summary{Files: b.files, Others: b.others, Damaged: b.damaged, Damage: append([]Damage{}, b.damage...)}
	days, models, threads, briefs := groups{}, groups{}, groups{}, groups{}
	for p, sum := range b.sums {
		brief := b.brief(p.link)
		if keep != nil && !keep(brief) {
			continue
		}
		s.Add(*sum)
		s.Unitemized = s.Unitemized.add(b.unitemized[p])
		days.add(p.date(), "", *sum)
		models.add(p.model, "", *sum)
		threads.add(p.thread.id, p.thread.host, *sum)
		if brief != "" {
			briefs.add(brief, "", *sum)
		}
	}
	s.Days, s.Models, s.Threads = days.list(), models.list(), threads.list()
	slices.SortFunc(s.Days, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	if len(briefs) > 0 {
		s.Briefs = briefs.list()
	}
	return s
}

func (p *place) date() string {
	if p.month == 0 {
		return ""
	}
	return fmt.Sprintf("%04d-%02d-%02d", p.year, p.month, p.day)
}

type groups map[string]Group

func (g groups) add(name, host string, sum Sum) {
	sum.Add(g[name].Sum)
	g[name] = Group{name, host, sum}
}

func (g groups) list() []Group {
	list := slices.AppendSeq(make([]Group, 0, len(g)), maps.Values(g))
	list = slices.DeleteFunc(list, func(group Group) bool { return group.Total.Requests == 0 })
	slices.SortFunc(list, func(a, b Group) int { return cmp.Or(a.Costlier(b.Sum), cmp.Compare(a.Name, b.Name)) })
	return list
}
