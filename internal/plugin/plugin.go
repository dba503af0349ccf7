// Package plugin holds the JavaScript that runs inside Pi and DeepSeek Harness.
package plugin

import (
	"embed"
	"encoding/json"
	"regexp"
	"slices"
)

//go:embed *.js
var sources embed.FS

// The modules that a host loads.
const (
	Pi        = "pi.js"
	PiManaged = "pi-managed.js"
	DSH       = "dsh.js"
)

// File is one file of a plugin's folder.
type File struct{ Name, Text string }

type manifest struct {
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`
	Pi          struct {
		Extensions []string `json:"extensions"`
	} `json:"pi"`
	Yomp string `json:"yomp,omitempty"`
}

var localImport = regexp.MustCompile(`(?m)^import .* from "\./(.+)";`)

// Files is a module, all that it imports and, last, a package.json that tells them where yomp is.
func Files(entry, program, description string) (files []File) {
	for names := []string{entry}; len(files) < len(names); {
		name := names[len(files)]
		text, _ := sources.ReadFile(name)
		files = append(files, File{name, string(text)})
		for _, match := range localImport.FindAllStringSubmatch(string(text), -1) {
			if !slices.Contains(names, match[1]) {
				names = append(names, match[1])
			}
		}
	}
	m := manifest{Description: description, Type: "module", Yomp: program}
	m.Pi.Extensions = []string{entry}
	text, _ := json.MarshalIndent(m, "", "  ")
	return append(files, File{"package.json", string(text) + "\n"})
}
