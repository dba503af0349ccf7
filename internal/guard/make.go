package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func (t *tracer) make(c command) {
	flags, operands := parseMixedOptions(c.args[1:], "-C --directory -f --file --makefile -I -o -W")
	dir, _ := flags.get("-C --directory")
	file, _ := flags.get("-f --file --makefile")
	c.dir = resolve(c.dir, dir)
	call := makeCall{c.dir, file}
	const notGoal pattern = `=|^\d+$|^` + unknown + `$`
	goals := slices.DeleteFunc(operands, notGoal.in)
	if len(goals) == 0 {
		goals = []string{""}
	}
	for _, goal := range goals {
		t.target(c, call, goal)
	}
}

// target pins a target and what it needs. The empty goal is the default one,
// which a change can point elsewhere.
func (t *tracer) target(c command, call makeCall, goal string) {
	m := t.files.makefile(call)
	target := cmp.Or(goal, m.defaultGoal())
	rules := m.rulesFor(target)
	if len(rules) == 0 {
		return
	}
	read := func(f *files) content {
		m := f.makefile(call)
		return m.content(f, cmp.Or(goal, m.defaultGoal()))
	}
	if !t.add(pin{name: m.path + "#" + target, read: read}, c) {
		return
	}
	var commands []command
	for _, r := range rules {
		stem, _ := r.makes(target)
		needs := strings.Fields(strings.ReplaceAll(strings.Join(r.needs, " "), "%", stem))
		for _, need := range needs {
			if slices.ContainsFunc(m.rules, func(other *rule) bool { return slices.Contains(other.targets, need) }) ||
				m.marked(".PHONY", target) && !t.files.hasIn(m.dir, need) {
				t.target(c, call, need)
			}
		}
		automatic := map[string]string{"@": target, "*": stem, "<": cmp.Or(needs...), "^": strings.Join(needs, " ")}
		for _, step := range r.recipe {
			for line := range strings.Lines(m.expand(step, automatic)) {
				commands = append(commands, listCommands(strings.TrimLeft(line, "@-+ \t"), c.dir)...)
			}
		}
	}
	t.follow(commands, c.inside())
}

func (f *files) hasIn(dir, name string) bool {
	file, ok := inTree(dir, name)
	return ok && f.has(file)
}

func (m *makefile) defaultGoal() string {
	if goal := strings.TrimSpace(m.expand(m.values[".DEFAULT_GOAL"], nil)); goal != "" {
		return goal
	}
	for _, r := range m.rules {
		for _, target := range r.targets {
			if !strings.HasPrefix(target, ".") && !strings.Contains(target, "%") {
				return target
			}
		}
	}
	return ""
}

// makes reports whether the rule is for the target, and what its % stands for.
func (r *rule) makes(target string) (stem string, ok bool) {
	for _, candidate := range r.targets {
		prefix, suffix, wild := strings.Cut(candidate, "%")
		if candidate == target {
			return "", true
		}
		if rest, ok := strings.CutPrefix(target, prefix); wild && ok && len(rest) > len(suffix) && strings.HasSuffix(rest, suffix) {
			return strings.TrimSuffix(rest, suffix), true
		}
	}
	return "", false
}

// rulesFor leaves out the recipes of pattern rules once the target has its own.
func (m *makefile) rulesFor(target string) []*rule {
	own := slices.ContainsFunc(m.rules, func(r *rule) bool { return r.recipe != nil && slices.Contains(r.targets, target) })
	var rules []*rule
	for _, r := range m.rules {
		stem, ok := r.makes(target)
		if ok && (stem == "" || !own || r.recipe == nil) || !own && slices.Contains(r.targets, ".DEFAULT") {
			rules = append(rules, r)
		}
	}
	return rules
}

// marked reports whether a special target such as .IGNORE applies to the target.
func (m *makefile) marked(special, target string) bool {
	return slices.ContainsFunc(m.rules, func(r *rule) bool {
		everything := len(r.needs) == 0 && special != ".PHONY"
		return slices.Contains(r.targets, special) && (everything || slices.Contains(r.needs, target))
	})
}

// content is everything that decides what making the target does.
func (m *makefile) content(f *files, target string) content {
	rules := m.rulesFor(target)
	if len(rules) == 0 {
		return nil
	}
	c := content{m.path: ""}
	sources := slices.Clone(m.global)
	for _, r := range rules {
		sources = append(sources, &r.source)
	}
	for _, special := range []string{".IGNORE", ".ONESHELL", ".POSIX", ".EXPORT_ALL_VARIABLES"} {
		if m.marked(special, target) {
			c[m.path] += special + "\n"
		}
	}
	for _, src := range m.withVariables(sources) {
		c[src.path] += src.text + "\n"
	}
	// A file with the target's name makes it up to date, so that nothing runs.
	if file, ok := inTree(m.dir, target); ok && !m.marked(".PHONY", target) {
		if slices.ContainsFunc(f.paths(), func(p string) bool { return p == file || strings.HasPrefix(p, file+"/") }) {
			c[file] += "exists"
		}
	}
	return c
}

// withVariables adds the definitions of the variables that the sources use.
func (m *makefile) withVariables(sources []*source) []*source {
	const reference pattern = `(?:\$[({]?(?:call |value )?|ifn?def )([\w.-]+)|\nexport ([\w ]+)$`
	unused := maps.Clone(m.variables)
	for i := 0; i < len(sources); i++ {
		for _, match := range reference.regexp().FindAllStringSubmatch(sources[i].text, -1) {
			for name := range strings.FieldsSeq(match[1] + match[2]) {
				sources = append(sources, unused[name]...)
				delete(unused, name)
			}
		}
	}
	return sources
}
