package verify

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"yomp/internal/model"
)

var (
	colour  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`) })
	trouble = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`FAIL|ERROR|^\s*(not ok|panic:|Traceback|●|✖|E {3})|\b[Ee]rror(:|\[)|AssertionError|panicked at`)
	})
)

// Plain is a program's output without its colours.
func Plain(output string) string { return strings.TrimSpace(colour().ReplaceAllString(output, "")) }

// excerpt is the useful end of a check's output: its last lines and, since test
// runners go on after a failure, the first signs of trouble before them.
func excerpt(output string) string {
	const ending, earlier, context, longestLine = 2500, 1500, 5, 1000
	lines := strings.Split(Plain(output), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's last state
		if runes := []rune(line); len(runes) > longestLine {
			line = model.Shorten(line, longestLine/2) + string(runes[len(runes)-longestLine/2:])
		}
		lines[i] = line
	}
	cut := len(lines) - 1
	for size := len(lines[cut]); cut > 0 && size+len(lines[cut-1]) < ending; cut-- {
		size += len(lines[cut-1]) + 1
	}
	if cut == 0 {
		return strings.Join(lines, "\n")
	}
	var kept []string
	for i, size, until := 0, 0, 0; i < cut && size < earlier; i++ {
		if trouble().MatchString(lines[i]) {
			until = i + context
		}
		if i < until {
			kept, size = append(kept, lines[i]), size+len(lines[i])+1
		}
	}
	return strings.Join(slices.Concat(kept, []string{"…"}, lines[cut:]), "\n")
}

// summary is the last few lines of a check that passed, where test runners sum up.
func summary(output string) string {
	lines := strings.Split(excerpt(output[max(len(output)-2000, 0):]), "\n")
	return model.Shorten(strings.Join(lines[max(len(lines)-8, 0):], "\n"), 1000)
}
