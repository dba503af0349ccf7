package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"yomp/internal/host"
)

// report is a typed line. One that is malformed counts as plain output.
type report struct {
	Spend   *spend     `json:"yomp_usage"`
	Window  *window    `json:"yomp_window"`
	Failure *failure   `json:"yomp_failure"`
	Call    *host.Call `json:"yomp_call"`
}

type window struct {
	UsedPercent *float64  `json:"used_percent"`
	ResetAt     time.Time `json:"reset_at"`
}

type failure struct {
	Class   host.Class
	Message string
	ResetAt time.Time `json:"reset_at"`
}

// reportable are the classes that yomp cannot tell from an exit status.
var reportable = []host.Class{host.UsageLimit, host.Overloaded, host.NoLogin, host.ContextFull}

func parseReport(line []byte) (r report, ok bool) {
	if !bytes.Contains(line, []byte(`"yomp_`)) || json.Unmarshal(line, &r) != nil {
		return report{}, false
	}
	return r, r != report{} &&
		(r.Spend == nil || r.Spend.valid()) &&
		(r.Window == nil || r.Window.UsedPercent != nil && *r.Window.UsedPercent >= 0) &&
		(r.Call == nil || r.Call.Tool != "") &&
		(r.Failure == nil || slices.Contains(reportable, r.Failure.Class))
}

func (f failure) typed() *host.Failure {
	return &host.Failure{Class: f.Class, Message: cmp.Or(f.Message, "The agent command reported "+string(f.Class)+"."), ResetAt: f.ResetAt}
}
