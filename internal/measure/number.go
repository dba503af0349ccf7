package measure

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"yomp/internal/model"
)

// number leaves out digits within a word, as in p95 or sha-256, and takes the word after it as a unit.
var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[A-Za-z_](?:[-.]?\w)*|([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?) ?([A-Za-zµμ%/]*)`)
})

// Reading is the number in one run's output.
type Reading struct {
	Value float64
	Unit  string
}

// Read finds the one number in the last line that is not blank. It never guesses among several.
func Read(output string) (Reading, error) {
	output = strings.TrimSpace(strings.NewReplacer("\uFEFF", "", "−", "-").Replace(output))
	line := output[strings.LastIndexAny(output, "\r\n")+1:]
	var found [][]string
	for _, match := range number().FindAllStringSubmatch(line, -1) {
		if match[1] != "" {
			found = append(found, match)
		}
	}
	switch shown := model.Clip(line, 100); {
	case line == "":
		return Reading{}, errors.New("printed nothing")
	case len(found) == 0:
		return Reading{}, fmt.Errorf("printed no number in its last line, %q", shown)
	case len(found) > 1:
		return Reading{}, fmt.Errorf("printed %d numbers in its last line, %q", len(found), shown)
	}
	const largest = 1e100 // so that no sum overflows
	value, err := strconv.ParseFloat(found[0][1], 64)
	if err != nil || math.Abs(value) > largest {
		return Reading{}, fmt.Errorf("printed a number that is too large, %s", model.Clip(found[0][1], 40))
	}
	return Reading{value, found[0][2]}, nil
}

// In refuses a Reading in another unit, since 1.2 s would pass for less than 900 ms. A plural is no other unit.
func (r Reading) In(unit string) error {
	singular := func(word string) string {
		if len(word) > len("µs") {
			return strings.TrimSuffix(word, "s")
		}
		return word
	}
	if singular(r.Unit) != singular(unit) {
		return fmt.Errorf("changed its unit from %q to %q", unit, r.Unit)
	}
	return nil
}
