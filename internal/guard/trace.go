package guard

import (
	"path"
	"strings"
)

// A pin is something that a check executes, which may or may not exist.
type pin struct {
	name      string
	read      func(*files) content
	oneOfMany bool // matched by a wildcard, so that a new one is an added test
}

// A tracer follows checks through the programs and scripts that they start.
type tracer struct {
	files   *files
	pins    []pin
	sourced []string // files that run in a check's own shell, pinned or not
	visited map[visit]bool

	measuring bool // it follows a measuring command, not a check
}

type visit struct {
	name, dir string
	observed  bool
}

func executed(f *files, p Policy) []pin { return trace(f, p).pins }

func trace(f *files, p Policy) *tracer {
	t := &tracer{files: f, visited: map[visit]bool{}}
	for _, check := range p.Checks {
		t.follow(listCommands(check, root), use{last: true})
	}
	if p.Measure != "" {
		t.measuring, t.visited = true, map[visit]bool{}
		t.follow(listCommands(p.Measure, root), use{last: true})
	}
	return t
}

// add records a pin, and reports whether it has yet to be followed.
func (t *tracer) add(p pin, c command) bool {
	const maxVisits = 5000 // a script may restart itself in ever deeper folders
	t.pins = append(t.pins, p)
	key := visit{p.name, c.dir, c.observed}
	fresh := !t.visited[key] && len(t.visited) < maxVisits
	t.visited[key] = true
	return fresh
}

// follow traces the commands of a script that is itself used as outer says.
func (t *tracer) follow(commands []command, outer use) {
	for i, c := range commands {
		c.nested = outer.nested
		c.observed = c.observed || outer.observed || examined(c, commands[i+1:])
		c.last = outer.last && i == len(commands)-1
		t.run(c, c.args)
	}
}

func (u use) inside() use { return use{nested: true, observed: u.observed, last: true} }

const (
	shells                = "sh bash dash zsh ksh ash"
	scriptEndings         = ".sh .bash .py .js .mjs .cjs .ts .rb .pl"
	assignment    pattern = `^\w+=`
)

// run traces one command line, in the place and for the use that c has.
func (t *tracer) run(c command, args []string) {
	for len(args) > 0 && (assignment.in(args[0]) || args[0] == unknown) {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	c.args = args
	if file, ok := inTree(c.dir, args[0]); ok && (strings.Contains(args[0], "/") || oneOf(path.Ext(file), scriptEndings)) {
		t.script(c, args, byShebang)
		if t.files.has(file) {
			return
		}
	}
	switch name := c.program(); {
	case oneOf(name, shells):
		t.shell(c)
	case oneOf(name, ". source"):
		t.script(c, args[1:], asShell)
	case name == "eval":
		t.follow(listCommands(strings.Join(args[1:], " "), c.dir), c.use)
	case oneOf(name, "make gmake"):
		t.make(c)
	case oneOf(name, "npm pnpm yarn bun"):
		t.packageManager(c)
	case oneOf(name, "npm-run-all run-s run-p"):
		t.runAll(c)
	default:
		t.fromTables(c)
	}
}
