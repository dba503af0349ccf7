package usage

import (
	"encoding/json"
	"flag"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func expectVerdicts(t *testing.T, judged func(string) verdict, cases map[verdict][]string) {
	t.Helper()
	for want, texts := range cases {
		for _, text := range texts {
			if got := judged(text); got != want {
				t.Errorf("verdict %d, want %d: %s", got, want, text)
			}
		}
	}
}

func TestShellScriptsAreJudgedByTheirPrograms(t *testing.T) {
	j := judge{parser: syntax.NewParser()}
	cases := map[verdict][]string{
		control: {
			"yomp", "yomp next", "cd x && yomp next", "cd x; yomp next | jq .", "env A=1 /path/yomp done", "A=1 yomp status", `bash -lc 'cd x && yomp next'`,
			`sh -c "bash -c 'yomp next'"`, `id=$(yomp next --format json)`, "echo `yomp status`", "diff <(yomp status) old", `"$HOME/bin/yomp" next`, `y"om"p next`, `\yomp next`,
			"timeout -s KILL 5 nice -n 3 yomp next", "sudo -u ada yomp next", "echo a | xargs -n 1 yomp todo add", "if true; then yomp next; fi", "eval 'yomp next'",
			"bash <<'EOF'\nyomp next\nEOF", "bash -euo pipefail -c 'yomp next'", "cat <<EOF\n$(yomp status)\nEOF", `find . -exec yomp todo add {} \;`, "yomp.exe next", "$TOOL x; yomp next",
		},
		other: {
			"", "ls | wc", "echo yomp", "echo 'cd x && yomp next'", "ls # && yomp next", "grep -r yomp . | head", "cat <<EOF\ncd x && yomp next\nEOF", "cat <<'EOF'\n$(yomp next)\nEOF",
			"cd yomp && ls", "command -v yomp", "which yomp", "yompish next", "./yomp/run.sh", `echo "$HOME" $(date)`, "$HOME/bin/tool yomp", "env -u yomp ls", "bash test.sh yomp",
			"git commit -m 'yomp next'", `bash -c 'echo $0' yomp`, "git log | grep push", "A=yomp",
		},
		unresolved: {"$TOOL next", `"$@"`, "$(which tool) next", `bash -c "$script"`, `eval "$(cat f)"`, "cat f | sh", "env A=1 $TOOL", "echo 'yomp", "./bin/$name"},
	}
	expectVerdicts(t, func(script string) verdict { return j.shell(script, 0) }, cases)
	// An expansion at the start takes every script past the shortcuts.
	expectVerdicts(t, func(script string) verdict { return j.shell(": $x\n"+script, 0) }, cases)
}

func TestCodeModeIsJudgedByWhatItSpellsOut(t *testing.T) {
	j := judge{parser: syntax.NewParser()}
	expectVerdicts(t, j.script, map[verdict][]string{
		control: {
			`text((await tools.exec_command({cmd:"cd x && yomp next"})).output)`, `await tools.mcp__yomp__done({})`, `tools.exec_command({ workdir: "x", 'cmd': 'ls\nyomp next' })`,
			"tools.exec_command({cmd: `yomp done --turn-id ${id}`})", `tools.exec_command({cmd: "yomp done " + id})`, `tools.exec_command({cmd}); tools.mcp__yomp__next({})`,
			`tools.exec_command({workdir: f(tools.mcp__yomp__status({})), cmd: "ls"})`,
		},
		other: {
			`const a = await tools.exec_command({cmd:"echo one"}); const b = await tools.exec_command({cmd:"echo \"yomp\"", yield_time_ms: 5}); text(a.output + b.output);`,
			"// tools.mcp__yomp__next({})\ntext(1 / 2)", `tools.apply_patch("yomp next")`, `tools.mcp__other__yomp({})`, `text("no tools")`,
		},
		unresolved: {
			`tools.exec_command({cmd})`, `tools.exec_command({cmd: line})`, `tools.exec_command(args)`, `tools[name]({})`, `const {exec_command} = tools`, `eval(code)`,
			"tools.exec_command({cmd: `ls ${x}`})", `tools.exec_command({cmd: "ls" + x})`, `tools.exec_command({cmd: "ls", ...more})`, `tools.write_stdin({session_id: 1})`,
			"text(`${await tools.mcp__yomp__next({})}`)", `x.replace(/"/, ''); tools.mcp__yomp__next({})`, `tools.exec_command({cmd: "ls`,
		},
	})
}

func TestCursorReadsWhatTheLibraryWritesAndNoPartOfIt(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\\n{}[],: a"))))
		want, noise, n := text.Draw(t, "want"), rapid.SliceOf(text).Draw(t, "noise"), rapid.Int64Range(0, 1e12).Draw(t, "n")
		line, _ := json.Marshal(struct {
			Before, After [][]string
			Text          string
			N             int64
		}{[][]string{noise, nil}, nil, want, n})
		read := func(line []byte) (got string, count int64, flaw string) {
			c := cursor{data: line}
			for key := range c.object() {
				switch string(key) {
				case "Text":
					got = string(c.text())
				case "N":
					count = c.count()
				}
			}
			return got, count, c.end()
		}
		if got, count, flaw := read(line); got != want || count != n || flaw != "" {
			t.Fatalf("%s: %q, %d, %s", line, got, count, flaw)
		}
		for end := range line {
			if _, _, flaw := read(line[:end]); flaw != notJSON {
				t.Fatalf("%s passes with %q", line[:end], flaw)
			}
		}
	})
}
