package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// wildImport can replace any name, so it counts as a statement.
const wildImport pattern = `^from .* import \*$`

// declared gives the names that a statement defines, if it is a declaration.
func (d dialect) declared(code []token, text string) ([]string, bool) {
	const (
		method       pattern = `^func \( (?:\w+ )?(?:\* )?(\w+)[^)]*\) (\w+) `
		destructured pattern = `^[{\[] ([^=]*) [}\]] =`
		firstName    pattern = `^(?:\* |mut |self \. )?([\pL\d_$]+)`
		assigned     pattern = `^([\pL\d_$]+) (?:: [^={]*)?= `
		shellFunc    pattern = `^(\w+) \( \) \{`
		typedName    pattern = `^(?:[\w$<>\[\],*&?:.]+ )*?[\w>\]*&?]+ ([\w$]+)(?: [(={]|$)`
	)
	if match := method.regexp().FindStringSubmatch(text); match != nil {
		return []string{match[1] + "." + match[2]}, true
	}
	if keywords := declaration.regexp().FindString(text); keywords != "" {
		rest := text[len(keywords):]
		names := strings.Fields(cmp.Or(destructured.group(rest), firstName.group(rest)))
		return slices.DeleteFunc(names, func(name string) bool {
			return name == "_" || !isName(name) || strings.HasSuffix(keywords, "impl ")
		}), true
	}
	name := cmp.Or(assigned.group(text), shellFunc.group(text))
	if name == "" && d.typed && len(code) > 0 && !oneOf(code[0].text, "return throw new if else package #") {
		name = typedName.group(text)
	}
	return strings.Fields(name), name != ""
}

// imported maps each name that an import binds to where it comes from.
func imported(code []token) map[string]string {
	const module pattern = `^(?:from (.*?) import|(?:pub )?\w+ (?:static )?(\w+))`
	source := ""
	if at := slices.IndexFunc(code, func(t token) bool { return strings.ContainsAny(t.text[:1], `"'`) }); at >= 0 {
		source = strings.Trim(code[at].text, `"'`)
		if code[0].text == "import" && at == len(code)-1 && at <= 2 { // Go, or for its effects
			if at == 2 && isName(code[1].text) && code[1].text != "_" {
				return map[string]string{code[1].text: source}
			}
			return map[string]string{path.Base(source): source}
		}
	} else if match := module.regexp().FindStringSubmatch(join(code)); match != nil {
		source = match[1]
		if code[0].text != "import" {
			source += match[2]
		}
	}
	binds := map[string]string{}
	for i := 1; i < len(code); i++ {
		name := code[i].text
		if !isName(name) || name == "self" || i+1 < len(code) && !oneOf(code[i+1].text, ", } ) = from") {
			continue
		}
		original := name
		if i > 1 && oneOf(code[i-1].text, "as :") {
			original = code[i-2].text
		}
		binds[name] = strings.TrimPrefix(source, "node:") + " " + original
	}
	return binds
}
