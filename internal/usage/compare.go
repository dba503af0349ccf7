package usage

import "yomp/internal/model"

// Comparison sets one run against another.
type Comparison struct {
	A          Figures `json:"a"`
	B          Figures `json:"b"`
	Difference Figures `json:"difference"` // A less B
}

// Figures are one column of a Comparison. Each is nil if it is unknown.
type Figures struct {
	Total        *Total   `json:"total"`
	ControlShare *float64 `json:"control_share"`
	Control      *Control `json:"control,omitempty"` // a difference has none
	Damaged      int      `json:"damaged,omitempty"` // records that could not be counted
}

// Compare works each share out afresh from its counts. Of a nil Summary nothing is known.
func Compare(a, b *Summary) Comparison {
	c := Comparison{A: figures(a), B: figures(b)}
	if x, y := c.A.Total, c.B.Total; x != nil && y != nil {
		c.Difference.Total = &Total{x.Requests - y.Requests, model.Tokens{
			Input: x.Input - y.Input, CacheRead: x.CacheRead - y.CacheRead, CacheWrite: x.CacheWrite - y.CacheWrite, Output: x.Output - y.Output,
		}}
	}
	if x, y := c.A.ControlShare, c.B.ControlShare; x != nil && y != nil {
		c.Difference.ControlShare = new(*x - *y)
	}
	return c
}

func figures(s *Summary) Figures {
	if s == nil {
		return Figures{}
	}
	return Figures{new(s.Total), s.Control.Share(), new(s.Control), s.Damaged}
}
