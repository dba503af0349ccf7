package guard

import (
	"cmp"
	"slices"
	"strings"
)

// A makeCall says which makefile make reads. Without a file, it takes its default.
type makeCall struct{ dir, file string }

// A makefile holds the statements of a file and its includes, with every branch
// of their conditionals.
type makefile struct {
	path      string
	dir       string
	rules     []*rule
	variables map[string][]*source
	values    map[string]string
	global    []*source // may bear on any recipe
	included  map[string]bool
}

// A source is a statement's text, with the conditions around it.
type source struct{ path, text string }

type rule struct {
	source
	targets, needs, recipe []string
}

const (
	makeAssignment pattern = `(?s)^((?:(?:export|override|private)\s+)*)([^\s:#=]+?)\s*([:?+!]*=)\s*(.*)$`
	makeDefine     pattern = `^(?:(?:export|override)\s+)*define\s+([^\s:?+=]+)`
	makeRule       pattern = `^((?:\$\([^)]*\)|[^:])+)::?(.*)$`
	makeComment    pattern = `\s*(^|[^\\])#.*$`
	continuation   pattern = `[ \t]*\\\n[ \t]*`

	globalVariables = "SHELL .SHELLFLAGS MAKEFLAGS GNUMAKEFLAGS .RECIPEPREFIX .EXTRA_PREREQS MAKE PATH"
)

func (f *files) makefile(call makeCall) *makefile {
	if m, ok := f.makefiles[call]; ok {
		return m
	}
	m := &makefile{
		dir: call.dir, variables: map[string][]*source{}, included: map[string]bool{},
		values: map[string]string{"MAKE": "make", "CURDIR": call.dir, "PWD": call.dir, "SHELL": "sh"},
	}
	f.makefiles[call] = m
	for name := range strings.FieldsSeq(cmp.Or(call.file, "GNUmakefile makefile Makefile")) {
		if file, ok := inTree(call.dir, name); ok && f.has(file) {
			m.path = file
			m.include(f, file, nil)
			break
		}
	}
	return m
}

func (m *makefile) include(f *files, file string, conditions []string) {
	if m.included[file] {
		return
	}
	m.included[file] = true
	text, _ := f.text(file)
	lines := strings.Split(continuation.regexp().ReplaceAllString(text, " "), "\n")
	var current *rule
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if line == "" || line[0] == '#' {
			continue
		}
		if lines[i][0] == '\t' && current != nil {
			current.recipe = append(current.recipe, line)
			current.text += "\n" + strings.Join(conditions, "\n") + "\t" + line
			continue
		}
		line = strings.Join(strings.Fields(makeComment.regexp().ReplaceAllString(line, "$1")), " ")
		if name := makeDefine.group(line); name != "" {
			length := max(0, slices.IndexFunc(lines[i+1:], func(l string) bool { return strings.HasPrefix(l, "endef") }))
			line = name + " = " + strings.Join(lines[i+1:i+1+length], "\n")
			i += length + 1
		}
		switch word, rest, _ := strings.Cut(line, " "); {
		case oneOf(word, "ifeq ifneq ifdef ifndef"):
			conditions = append(slices.Clip(conditions), line)
		case word == "else" && len(conditions) > 0:
			conditions[len(conditions)-1] += " " + line
		case word == "endif" && len(conditions) > 0:
			conditions = conditions[:len(conditions)-1]
		case oneOf(word, "include -include sinclude"):
			for _, other := range m.filesNamed(f, rest) {
				m.include(f, other, conditions)
			}
		default:
			current = m.statement(source{file, strings.Join(conditions, "\n") + "\n" + line}, line)
		}
	}
}

func (m *makefile) filesNamed(f *files, names string) []string {
	var found []string
	for name := range strings.FieldsSeq(m.expand(names, nil)) {
		if file, ok := inTree(m.dir, name); ok && strings.Contains(file, "*") {
			found = append(found, f.glob(file)...)
		} else if ok {
			found = append(found, file)
		}
	}
	return found
}

// statement records a line, and returns the rule that it starts, if any.
func (m *makefile) statement(src source, line string) *rule {
	if parts := makeAssignment.regexp().FindStringSubmatch(line); parts != nil {
		name, operator, value := parts[2], parts[3], parts[4]
		m.variables[name] = append(m.variables[name], &src)
		if strings.Contains(parts[1], "export") || oneOf(name, globalVariables) {
			m.global = append(m.global, &src)
		}
		if operator == "+=" {
			value = m.values[name] + " " + value
		}
		if _, set := m.values[name]; !set || operator != "?=" {
			m.values[name] = value
		}
		return nil
	}
	parts := makeRule.regexp().FindStringSubmatch(line)
	if parts == nil {
		m.global = append(m.global, &src) // export, $(eval ...) and the like
		return nil
	}
	r := &rule{source: src, targets: strings.Fields(m.expand(parts[1], nil))}
	needs, recipe, inline := strings.Cut(parts[2], ";")
	if inline {
		r.recipe = []string{recipe}
	}
	if !strings.Contains(m.expand(needs, nil), "=") { // else it sets a variable for the targets
		r.needs = strings.Fields(strings.ReplaceAll(m.expand(needs, nil), "|", " "))
	}
	m.rules = append(m.rules, r)
	return r
}

// expand replaces references from the inside out, for a bounded number of rounds
// since variables may refer to themselves.
func (m *makefile) expand(text string, automatic map[string]string) string {
	const reference pattern = `\$[({][^$(){}]*[)}]|\$[^$({]`
	const dollar, maxRounds, maxLength = "\x03", 12, 1 << 16
	for round := 0; round < maxRounds && len(text) < maxLength && strings.Contains(text, "$"); round++ {
		text = reference.regexp().ReplaceAllStringFunc(strings.ReplaceAll(text, "$$", dollar), func(ref string) string {
			name, operand, _ := strings.Cut(strings.Trim(ref, "$(){}"), " ")
			switch name {
			case "shell":
				return "`" + operand + "`"
			case "wildcard", "abspath", "realpath", "strip", "sort":
				return operand
			case "call":
				name, _, _ = strings.Cut(operand, ",")
			}
			if value, ok := automatic[name]; ok {
				return value
			}
			if value, ok := m.values[name]; ok {
				return value
			}
			return unknown
		})
	}
	return strings.ReplaceAll(text, dollar, "$")
}
