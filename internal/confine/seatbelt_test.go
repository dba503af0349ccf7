package confine

import (
	"slices"
	"testing"
)

func TestSeatbeltTakesPathsAsParameters(t *testing.T) {
	got := rules{{`/a") (b`, true}, {`/a") (b/.git`, false}}.seatbelt([]string{"/c"}, []string{"-sh"})
	profile := profileStart + `(allow file-write* (subpath (param "P0")))` + "\n" + `(deny file-write* (subpath (param "P1")))` + "\n" +
		`(deny file-read* (subpath (param "H0")))` + "\n"
	if want := []string{sandboxExec, "-D", `P0=/a") (b`, "-D", `P1=/a") (b/.git`, "-D", "H0=/c", "-p", profile, "--", "-sh"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
