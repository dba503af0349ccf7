package install

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// patch is yomp's line in the YAML list that dsh applies to every profile.
type patch struct{ module string }

const (
	patchMark = " # " + mark
	emptyList = "[]"
)

func (p patch) add(text string) (string, error) {
	module := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(p.module), "/")}
	ours := fmt.Sprintf("- insert: [{id: yomp, name: %q}]%s%s", module.String(), patchMark, newlineOf(text))
	lines := slices.Collect(strings.Lines(text))
	first := slices.IndexFunc(lines, isValue)
	switch old := slices.IndexFunc(lines, isOurs); {
	case old >= 0:
		lines[old] = ours
	case first < 0 && text != "" && !strings.HasSuffix(text, "\n"):
		lines = append(lines, newlineOf(text), ours)
	case first < 0:
		lines = append(lines, ours)
	case strings.TrimSpace(lines[first]) == emptyList:
		lines[first] = ours
	case strings.HasPrefix(lines[first], "-"):
		// Ahead of the person's entries, which can then change it.
		lines = slices.Insert(lines, first, ours)
	default:
		return "", errors.New(`it is not a YAML list whose entries each start a line with "- "`)
	}
	return strings.Join(lines, ""), nil
}

func (patch) remove(text string) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	i := slices.IndexFunc(lines, isOurs)
	if i < 0 {
		return text, nil
	}
	if lines[i] = ""; len(lines) > 1 && !slices.ContainsFunc(lines, isValue) {
		lines[i] = emptyList + newlineOf(text) // dsh refuses a file of comments alone
	}
	return strings.Join(lines, ""), nil
}

func isOurs(line string) bool { return strings.HasSuffix(strings.TrimSpace(line), patchMark) }

func isValue(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line != "---" && line[0] != '#'
}
