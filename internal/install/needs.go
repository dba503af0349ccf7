package install

import (
	"slices"

	"yomp/internal/model"
)

// Need is yomp's share of one file of a host's settings.
type Need struct {
	Host    string `json:"host"`
	Path    string `json:"path"`
	Holds   string `json:"holds"`
	Present bool   `json:"present"`
	Text    string `json:"text,omitempty"` // unless the whole file is yomp's, which only setup writes
}

// Needs lists what setup would write for the named hosts, or for all.
func Needs(projectDir string, names []string, project bool) (needs []Need, err error) {
	at, err := locate(projectDir, project)
	if err != nil {
		return nil, err
	}
	var unmet model.Unmet
	for _, h := range hosts(at) {
		for _, p := range h.parts {
			if names != nil && !slices.Contains(names, h.name) {
				break
			}
			e, err := plan(p, false)
			need := Need{Host: h.name, Path: p.path, Holds: p.holds, Present: e.change() == Unchanged}
			switch unmet.Add(err); p.content.(type) {
			case hooks, jsonServer, tomlServer:
				need.Text, _ = p.add("") // an empty file always parses
			}
			needs = append(needs, need)
		}
	}
	return needs, unmet.Err()
}
