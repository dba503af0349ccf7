package kernel

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// citation is a word of a narrative that stands for a piece of work.
type citation struct {
	word     string
	explicit bool // it is in square brackets, or follows the name of its kind
}

var patterns = sync.OnceValue(func() (p struct{ brackets, named, bare, word, ordinary *regexp.Regexp }) {
	p.brackets = regexp.MustCompile(`\B\[([^\[\]]*)\]`)
	p.named = regexp.MustCompile(`\b(?:todo|turn|gate|commit)s?[ :#\x60]+([a-z0-9]{4,40})\b`)
	p.bare = regexp.MustCompile(`\b(?:[a-z2-7]{10}|[0-9a-f]{8,40})\b`)
	p.word = regexp.MustCompile(`[a-z0-9]{4,}`)
	// A count, an amount, or a word that is not as long as an id or ends as English does.
	p.ordinary = regexp.MustCompile(`^(?:\d{1,6}|\d+(?:ms|s|m|h|min|k|x|st|nd|rd|th)|[a-z]{1,9}|[a-z]{11,}|[a-z]+(?:ed|s|ing|ly))$`)
	return p
})

func citations(text string) (found []citation) {
	p := patterns()
	text = strings.ToLower(text)
	for _, list := range p.brackets.FindAllStringSubmatch(text, -1) {
		for _, word := range p.word.FindAllString(list[1], -1) {
			if !slices.Contains([]string{"todo", "turn", "gate", "commit"}, strings.TrimSuffix(word, "s")) {
				found = append(found, citation{word, true})
			}
		}
	}
	for _, match := range p.named.FindAllStringSubmatch(text, -1) {
		if !p.ordinary.MatchString(match[1]) {
			found = append(found, citation{match[1], true})
		}
	}
	for _, word := range p.bare.FindAllString(text, -1) {
		if strings.ContainsAny(word, "0123456789") && strings.Trim(word, "0123456789") != "" {
			found = append(found, citation{word, false})
		}
	}
	return found
}
