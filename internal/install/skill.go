package install

import (
	_ "embed" // for the skill
	"errors"
	"strings"
)

//go:embed SKILL.md
var skillText string

// mark is in all that setup owns.
const mark = "Written by yomp setup"

// skill is a file that is wholly yomp's.
type skill struct{}

func (skill) add(text string) (string, error) {
	if text != "" && !strings.Contains(text, mark) {
		return "", errors.New("it is a skill that yomp did not write")
	}
	return skillText, nil
}

func (skill) remove(text string) (string, error) {
	if strings.Contains(text, mark) {
		return "", nil
	}
	return text, nil
}
