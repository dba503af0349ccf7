package install

import (
	"strings"
	"testing"
)

func TestSetupWidensItsOwnNarrowHookOnly(t *testing.T) {
	const old = `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"mine"}]},
		{"matcher":"mcp__yomp__.*","hooks":[{"type":"command","command":"yomp hook --host claude","timeout":30,"statusMessage":"yomp"}]}]}}`
	ours := hooks{"yomp", "claude"}
	text, err := ours.add(old)
	if err != nil || strings.Contains(text, "mcp__yomp__") || !strings.Contains(text, `"matcher":"Bash"`) || strings.Count(text, " hook --host ") != len(events) {
		t.Errorf("%v\n%s", err, text)
	}
}
