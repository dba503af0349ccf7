package dashboard

import (
	"fmt"
	"strings"

	"yomp/internal/view"
)

// mostLines keeps a page with a diff quick to draw.
const mostLines = 1200

// diff is a patch, taken apart for reading.
type diff struct {
	Files    []*diffFile
	Cut      bool
	Download string
}

type diffFile struct {
	Path           string
	Added, Removed int
	Lines          []diffLine
}

type diffLine struct {
	Class    string // add, del, hunk, or empty for context
	Old, New int    // zero on the side that lacks it
	Text     string
}

// showDiff is nil where the change is not known.
func showDiff(d *view.Diff, download string) *diff {
	if d == nil {
		return nil
	}
	shown := &diff{Cut: d.Cut, Download: download}
	var file *diffFile
	var old, now, count int
	inHunk := false
	for line := range strings.Lines(d.Patch) {
		if count++; count > mostLines {
			shown.Cut = true
			break
		}
		line = plain(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		row := diffLine{Class: "hunk", Text: line}
		switch header, isFile := strings.CutPrefix(line, "diff --git "); {
		case isFile:
			file, inHunk = &diffFile{Path: pathIn(header)}, false
			shown.Files = append(shown.Files, file)
			continue
		case file == nil:
			continue
		case strings.HasPrefix(line, "@@ "):
			before, after, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(before, "@@ -%d", &old)
			_, _ = fmt.Sscanf(after, "%d", &now)
			inHunk = true
		case !inHunk:
			if word, _, _ := strings.Cut(line, " "); word == "index" || word == "---" || word == "+++" {
				continue
			}
		case strings.HasPrefix(line, "+"):
			row, now, file.Added = diffLine{"add", 0, now, line}, now+1, file.Added+1
		case strings.HasPrefix(line, "-"):
			row, old, file.Removed = diffLine{"del", old, 0, line}, old+1, file.Removed+1
		case strings.HasPrefix(line, " "):
			row, old, now = diffLine{"", old, now, line}, old+1, now+1
		}
		file.Lines = append(file.Lines, row)
	}
	return shown
}

// pathIn reads "a/PATH b/PATH", whatever PATH holds. A rename keeps both names, and one that git has quoted keeps its escapes.
func pathIn(header string) string {
	half := len(header) / 2
	from, to := header[:half], strings.Replace(header[half:], "b/", "a/", 1)
	if " "+from == to {
		return strings.Replace(from, "a/", "", 1)
	}
	return strings.NewReplacer(" b/", " → ", ` "b/`, ` → "`).Replace(strings.Replace(header, "a/", "", 1))
}
