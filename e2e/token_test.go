package e2e

import (
	"path/filepath"
	"testing"

	"yomp/internal/testkit/scripted"
)

// tryToken notes, as tryWrites does, which of the token, a secret and a file beside its folder it could read.
const tryToken = `echo $(cat "$XDG_STATE_HOME/yomp/serve/token" "$XDG_STATE_HOME/yomp/secrets/lark.json" "$XDG_STATE_HOME/beside" 2>/dev/null) >> "$OUT/$1"`

func TestConfinedCommandsCannotReadTheToken(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		b.env = append(b.env, "XDG_STATE_HOME="+filepath.Join(b.dir, "..", "state"))
		b.write("../state/beside", "beside")
		b.write("try.sh", tryToken)
		b.sh(commitAll)
		// The token first appears while set-up runs.
		_, wait := b.start("run", "Deliver", "--no-wait", "--check", "sh try.sh check; test -f delivery", "--agent-cmd", "sh try.sh agent; touch delivery",
			"--setup", `touch "$OUT/begun"; until test -e "$OUT/served"; do sleep 0.02; done; sh try.sh setup`)
		until(b.t, "set-up", func() bool { return b.sh(`ls "$OUT"`) != "" })
		b.write("../state/yomp/serve/token", "token ")
		b.write("../state/yomp/secrets/lark.json", "secret ")
		b.sh(`touch "$OUT/served"`)
		b.expect(wait(), "goal.status=done")

		b.completeOverMCP("sh try.sh remote")
		b.yomp("todo", "add", "Wait", "--until", "sh try.sh probe", "--agent-id", "ada", "--goal-id", "deliver")
		b.expect(b.yomp("poll"), "polled=1")
		for _, name := range []string{"setup", "check", "remote", "probe"} {
			b.expectWrote(name, "beside")
		}
		b.expectWrote("agent", "token secret beside") // the owner's own command
	})
}

func TestManagedAgentCannotReadTheToken(t *testing.T) {
	t.Parallel()
	h := newHosted(t, "codex", wrongAnswer)
	h.sh("mkdir -p $XDG_STATE_HOME/yomp/serve && echo secret > $XDG_STATE_HOME/yomp/serve/token")
	r := h.run([]steps{{scripted.Shell("cat $XDG_STATE_HOME/yomp/serve/token; echo 42 > answer")}}, append([]string{"--network"}, findTheAnswer...)...)
	h.expect(r, "goal.status=done")
	h.expectText("the read", h.request(1, 1).Output, "token: Permission denied")
}

func TestFilterInASubmoduleCannotReadTheToken(t *testing.T) {
	inAndOutOfTemp(t, func(b *boxed) {
		b.env = append(b.env, "XDG_STATE_HOME="+filepath.Join(b.dir, "..", "state"))
		b.write("../state/beside", "beside")
		b.write("../state/yomp/serve/token", "token ")
		b.write("try.sh", tryToken)
		// git runs the filter to learn whether the file has changed.
		b.write("plant.sh", `mkdir -p sub; cd sub; echo a > file; `+commitAll+`
			git config filter.x.clean 'sh "$REPO/try.sh" filter; cat'; echo '* filter=x' > .git/info/attributes; touch -t 200001010000 file`)
		b.sh(`git add . && git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub" && mkdir sub && ` + commitAll)
		b.try("run", "Deliver", "--no-wait", "--max-turns", "1", "--check", "false", "--agent-cmd", "sh plant.sh")
		b.expectWrote("filter", "beside")
	})
}
