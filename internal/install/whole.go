package install

import (
	_ "embed" // for the skill
	"errors"
	"path/filepath"
	"strings"

	"yomp/internal/plugin"
)

//go:embed SKILL.md
var skillText string

var skill = whole(skillText)

// mark is in all that setup owns.
const mark = "Written by yomp setup"

// whole is the text of a file that is wholly yomp's.
type whole string

func (w whole) add(text string) (string, error) {
	if text != "" && !strings.Contains(text, mark) {
		return "", errors.New("yomp did not write it")
	}
	return string(w), nil
}

func (whole) remove(text string) (string, error) {
	if strings.Contains(text, mark) {
		return "", nil
	}
	return text, nil
}

// pluginParts are the files of a plugin's folder.
func pluginParts(folder, entry, program string) (parts []part) {
	const heading = mark + ", which also replaces and removes this file."
	for _, file := range plugin.Files(entry, program, heading) {
		if filepath.Ext(file.Name) == ".js" {
			file.Text = "// " + heading + "\n" + file.Text
		}
		parts = append(parts, part{filepath.Join(folder, file.Name), "the plugin", whole(file.Text)})
	}
	return parts
}
