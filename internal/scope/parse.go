package scope

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// These bounds keep comparison polynomial in spite of braces.
const (
	maxLength   = 1024
	maxExpanded = 4096
)

// fileExtensions mark a plain name as a file. Dotted names such as conf.d, v1.2
// and example.com are often folders.
const fileExtensions = " c cc cpp cs css go h html java js json jsx kt lock md mod php py rb rs rst sh sql sum swift toml ts tsx txt xml yaml yml "

// expandBraces lists the choices of a glob. As in a shell, braces without a
// comma are plain characters.
func expandBraces(glob string) ([]string, error) {
	var done []string
	size := len(glob)
	for todo := []string{glob}; len(todo) > 0; todo = todo[1:] {
		text := todo[0]
		cuts, err := innermostChoice(text)
		if err != nil {
			return nil, err
		}
		if cuts == nil {
			done = append(done, text)
			continue
		}
		size -= len(text)
		for i := range len(cuts) - 1 {
			choice := text[:cuts[0]] + text[cuts[i]+1:cuts[i+1]] + text[cuts[len(cuts)-1]+1:]
			todo = append(todo, choice)
			if size += len(choice) + 1; size > maxExpanded {
				return nil, errors.New("has too many {a,b} choices")
			}
		}
	}
	return done, nil
}

// innermostChoice finds the offsets of the braces and commas of one {a,b} group.
// Expanding from the inside repeats some choices, which does no harm.
func innermostChoice(glob string) ([]int, error) {
	var open [][]int
	for i := 0; i < len(glob); i++ {
		last := len(open) - 1
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '[':
			i += max(0, strings.IndexByte(glob[i:], ']'))
		case c == '{':
			open = append(open, []int{i})
		case c == ',' && last >= 0:
			open[last] = append(open[last], i)
		case c == '}' && last < 0:
			return nil, errors.New("has a } without a {")
		case c == '}' && len(open[last]) > 1:
			return append(open[last], i), nil
		case c == '}':
			open = open[:last]
		}
	}
	if len(open) > 0 {
		return nil, errors.New("has a { without a }")
	}
	return nil, nil
}

func parsePattern(glob string) (pattern, error) {
	if absolute(glob) {
		return nil, errors.New("is absolute, but must be relative to the repository root")
	}
	var p pattern
	for _, name := range split(glob) {
		s, err := parseSegment(name)
		if err != nil {
			return nil, err
		}
		p = append(p, s)
	}
	if len(p) > 0 {
		p[len(p)-1].file = p[len(p)-1].dotted
	}
	return append(p, segment{deep: true}), nil
}

func absolute(glob string) bool {
	drive := len(glob) > 2 && glob[1] == ':' && (glob[2] == '/' || glob[2] == '\\')
	return drive || strings.HasPrefix(glob, "/") || strings.HasPrefix(glob, "~/")
}

func parseSegment(name string) (segment, error) {
	switch name {
	case "..":
		return segment{}, errors.New(`holds "..", but must stay inside the repository`)
	case "**":
		return segment{deep: true}, nil
	}
	atoms, err := parseAtoms(name, true)
	if err != nil {
		return segment{}, err
	}
	s := segment{readings: [][]atom{atoms}, dotted: namedLikeFile(name)}
	if strings.Contains(name, "[") {
		if atoms, err := parseAtoms(name, false); err == nil {
			s.readings = append(s.readings, atoms)
		}
	}
	return s, nil
}

func namedLikeFile(name string) bool {
	dot := path.Ext(name)
	extension := fold(strings.TrimPrefix(dot, "."))
	if dot == name || extension == "" || strings.ContainsAny(extension, "*?") {
		return false
	}
	return strings.ContainsAny(name, "*?") || strings.Contains(fileExtensions, " "+extension+" ")
}

// parseAtoms reads one name, with brackets as classes or as plain characters.
func parseAtoms(name string, classes bool) ([]atom, error) {
	special := `*?\`
	if classes {
		special += "["
	}
	var atoms []atom
	for {
		at := strings.IndexAny(name, special)
		if at < 0 {
			return append(atoms, plain(name)...), nil
		}
		atoms = append(atoms, plain(name[:at])...)
		c := name[at]
		name = name[at+1:]
		switch c {
		case '*':
			atoms = append(atoms, atom{star: true})
		case '?':
			atoms = append(atoms, atom{negated: true})
		case '[':
			body, rest, closed := strings.Cut(name, "]")
			class := parseClass(body)
			if !closed || len(class.ranges) == 0 {
				return nil, errors.New("has a [ that is empty or lacks its ]")
			}
			atoms, name = append(atoms, class), rest
		default:
			if name == "" || !strings.ContainsAny(name[:1], `*?[]{},!\`) {
				return nil, errors.New(`has a \ that escapes nothing; folders are separated by /`)
			}
			atoms, name = append(atoms, plain(name[:1])...), name[1:]
		}
	}
}

func parseClass(body string) atom {
	var class atom
	runes := []rune(norm.NFC.String(body))
	if len(runes) > 0 && (runes[0] == '!' || runes[0] == '^') {
		class.negated, runes = true, runes[1:]
	}
	for len(runes) > 0 {
		width := 1
		if len(runes) > 2 && runes[1] == '-' {
			width = 3
		}
		class.ranges = append(class.ranges, span{runes[0], runes[width-1]})
		runes = runes[width:]
	}
	return class
}

// literal is the pattern that matches one path and nothing below it.
func literal(path string) pattern {
	var p pattern
	for _, name := range split(path) {
		p = append(p, segment{readings: [][]atom{plain(name)}, dotted: true})
	}
	return p
}

func plain(text string) []atom {
	var atoms []atom
	for _, r := range fold(text) {
		atoms = append(atoms, atom{ranges: []span{{r, r}}})
	}
	return atoms
}

func split(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(text)))
}
