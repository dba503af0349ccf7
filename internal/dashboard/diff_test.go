package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"yomp/internal/view"
)

func TestDiffTellsHeadersFromLinesThatLookLikeThem(t *testing.T) {
	patch := " x | 2 +-\n\ndiff --git a/a b/c.txt b/a b/c.txt\nindex 1..2 100644\n--- a/a b/c.txt\n+++ b/a b/c.txt\n@@ -9,3 +9,3 @@ func +7\n same\r\n--- old\n+++ new\u202e\n" +
		"\\ No newline at end of file\ndiff --git a/old b/new name\nrename from old\ndiff --git a/x.png b/x.png\nBinary files differ\n" +
		`diff --git "a/tab\there" "b/tab\there"` + "\n" + `diff --git a/plain "b/say \"hi\""`
	var got []string
	for _, file := range showDiff(&view.Diff{Patch: patch}, "").Files {
		got = append(got, fmt.Sprint(*file))
	}
	want := `{a b/c.txt 1 1 [{hunk 0 0 @@ -9,3 +9,3 @@ func +7} { 9 9  same} {del 10 0 --- old} {add 0 10 +++ new\u202e} {hunk 0 0 \ No newline at end of file}]}
{old → new name 0 0 [{hunk 0 0 rename from old}]}
{x.png 0 0 [{hunk 0 0 Binary files differ}]}
{"tab\there" 0 0 []}
{plain → "say \"hi\"" 0 0 []}`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if long := showDiff(&view.Diff{Patch: "diff --git a/x b/x\n@@ -0,0 +1 @@\n" + strings.Repeat("+x\n", mostLines)}, ""); !long.Cut {
		t.Error("a long diff does not say that it is cut")
	}
}
