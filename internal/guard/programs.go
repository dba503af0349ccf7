package guard

import (
	"slices"
	"strings"
)

// A wrapper runs the rest of its command line.
type wrapper struct {
	names  string
	verb   string // the subcommand that does so, if any
	valued string // flags that take a value
	chdir  string // flags that name the folder to run in
	skip   int    // operands before the command
}

var wrappers = []wrapper{
	{names: "exec command nohup setsid stdbuf xvfb-run cross-env busybox"},
	{names: "env", valued: "-u --unset", chdir: "-C --chdir"},
	{names: "timeout gtimeout", valued: "-s -k --signal --kill-after", skip: 1},
	{names: "time nice sudo", valued: "-n -f -o -u"},
	{names: "xargs", valued: "-n -I -P -L -d -a -s -E"},
	{names: "npx bunx c8 nyc dotenv", valued: "-p --package -r --reporter -e"},
	{names: "uv", verb: "run", valued: "--with --with-requirements -p --python --project --package --group --extra --env-file", chdir: "--directory"},
	{names: "poetry pipenv pdm hatch rye pixi coverage", verb: "run", valued: "--source --rcfile", chdir: "-C --directory"},
	{names: "bundle", verb: "exec"},
}

// An interpreter runs the script that is its first operand.
type interpreter struct {
	names    string
	verb     string // the subcommand that does so, if any
	valued   string // flags that take a value
	noScript string // flags after which no operand is a script
	endings  string // what it may add to a script's name
}

var interpreters = []interpreter{
	{names: "python pypy py", valued: "-W -X -m -c", noScript: "-c", endings: "/__main__.py"},
	{names: "node nodejs tsx ts-node zx", valued: "-r --require --import --loader --env-file -C --conditions", noScript: "-e --eval -p --print -c --check --test", endings: ".js /index.js"},
	{names: "deno go", verb: "run", valued: "-tags --config", endings: "/main.go"},
	{names: "ruby perl", valued: "-I -r", noScript: "-e -E -c -ne -pe"},
	{names: "php lua luajit Rscript julia elixir groovy tclsh pwsh expect java", valued: "-d -cp", noScript: "-e -r -l -jar"},
}

// taskFiles are pinned whole, since their tasks are not told apart.
var taskFiles = []struct{ program, files string }{
	{"just", "justfile Justfile .justfile"},
	{"task", "Taskfile.yml Taskfile.yaml"},
	{"rake", "Rakefile"},
}

func (t *tracer) fromTables(c command) {
	const version pattern = `[\d.]*(\.exe)?$`
	name := c.program()
	for _, w := range wrappers {
		if oneOf(name, w.names) {
			t.unwrap(c, w)
		}
	}
	for _, in := range interpreters {
		if oneOf(version.regexp().ReplaceAllString(name, ""), in.names) {
			t.interpret(c, in)
		}
	}
	for _, tasks := range taskFiles {
		for candidate := range strings.FieldsSeq(tasks.files) {
			if file, ok := inTree(c.dir, candidate); ok && name == tasks.program {
				t.add(filePin(file), c)
			}
		}
	}
}

func (t *tracer) unwrap(c command, w wrapper) {
	valued := w.valued + " " + w.chdir
	flags, rest := parseOptions(c.args[1:], valued)
	if w.verb != "" {
		if len(rest) == 0 || rest[0] != w.verb {
			return
		}
		rest = flags.take(rest[1:], valued)
	}
	if dir, ok := flags.get(w.chdir); ok {
		c.dir = resolve(c.dir, dir)
	}
	if _, module := flags.get("-m --module"); module {
		rest = append([]string{"python", "-m"}, rest...)
	}
	if _, lookup := flags.get("-v -V"); !lookup || c.program() != "command" {
		t.run(c, rest[min(w.skip, len(rest)):])
	}
}

func (t *tracer) shell(c command) {
	const takesValue, inline, dryRun pattern = `^[-+][a-z]*[oO]$`, `^-[a-z]*c`, `^-[a-z]*n`
	args, isText, fromInput := c.args[1:], false, false
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		if dryRun.in(args[0]) {
			return
		}
		isText, fromInput = isText || inline.in(args[0]), fromInput || args[0] == "-s"
		if takesValue.in(args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	switch {
	case len(args) > 0 && isText:
		t.follow(listCommands(args[0], c.dir, args[1:]...), c.use)
	case len(args) > 0 && !fromInput:
		t.script(c, args, asShell)
	case c.stdin != "":
		c.fed = false
		t.script(c, []string{c.stdin}, asShell)
	default:
		t.follow(listCommands(c.heredoc, c.dir), c.use)
	}
}

func (t *tracer) interpret(c command, in interpreter) {
	flags, rest := parseOptions(c.args[1:], in.valued)
	if in.verb != "" {
		if len(rest) == 0 || rest[0] != in.verb {
			return
		}
		rest = flags.take(rest[1:], in.valued)
	}
	if _, none := flags.get(in.noScript); none {
		return
	}
	endings := append(strings.Fields(in.endings), "")
	if task, ok := flags["--run"]; ok {
		t.run(c, slices.Concat([]string{"npm", "run"}, strings.Fields(task), rest))
		return
	}
	if module := flags["-m"]; module != "" {
		t.fromTables(command{append([]string{module}, rest...), c.dir, c.use})
		rest = append([]string{strings.ReplaceAll(module, ".", "/")}, rest...)
		endings = []string{".py", "/__main__.py"}
	}
	if len(rest) == 0 {
		rest, c.fed = []string{c.stdin}, false
	}
	for _, ending := range endings {
		t.script(c, append([]string{rest[0] + ending}, rest[1:]...), asOther)
	}
}
