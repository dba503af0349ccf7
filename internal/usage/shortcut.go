package usage

import "strings"

// harmless spares most scripts the parser: they do not spell yomp, expand nothing and feed no shell.
func harmless(script string) bool {
	if strings.IndexByte(script, '$') >= 0 || strings.IndexByte(script, '`') >= 0 {
		return false
	}
	for rest, found := script, true; found; {
		// Quoting can split the name.
		if _, rest, found = strings.Cut(rest, "y"); rest != "" && strings.IndexByte("o\"'\\", rest[0]) >= 0 && spellsOn(rest, "omp") {
			return false
		}
	}
	_, piped, _ := strings.Cut(script, "|")
	return !strings.Contains(piped, "sh")
}

func spellsOn(text, letters string) bool {
	for _, letter := range []byte(letters) {
		if text = strings.TrimLeft(text, "\"'\\\n"); text == "" || text[0] != letter {
			return false
		}
		text = text[1:]
	}
	return true
}

// evident spares the parser the usual call: yomp starts a command, and nothing before it could make that mere text.
func evident(script string) bool {
	before, _, found := strings.Cut(script, "yomp ")
	before = strings.TrimRight(before, " ")
	return found && (before == "" || strings.HasSuffix(before, "&&") && !strings.ContainsAny(before, "\"'`\\#<({["))
}
