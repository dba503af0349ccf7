package testkit

import (
	"regexp"
	"slices"
	"strings"
)

// Reader holds the sections that an agent would take to be in force, going by the text that it is sent.
type Reader []string

var (
	stillHold = regexp.MustCompile(`(?m)^Of your last brief, only these sections still hold: (.*)\.$`)
	framing   = regexp.MustCompile(`(?ms)^(Of your last brief|This brief in full).*`)
)

// Read takes in a brief or a delta. It leaves the sections sorted.
func (r *Reader) Read(text string) {
	var kept []string
	if match := stillHold.FindStringSubmatch(text); match != nil {
		kept = strings.Split(match[1], "; ")
	}
	*r = slices.DeleteFunc(*r, func(section string) bool {
		heading, _, _ := strings.Cut(section, "\n")
		return !slices.Contains(kept, heading)
	})
	for _, section := range strings.Split("\n"+framing.ReplaceAllString(text, ""), "\n## ")[1:] {
		*r = append(*r, strings.TrimSpace(section))
	}
	slices.Sort(*r)
}
