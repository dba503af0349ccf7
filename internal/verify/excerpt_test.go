package verify

import (
	"strings"
	"testing"
)

func TestExcerptKeepsTheEndAndTheFirstFailure(t *testing.T) {
	passes := strings.Repeat("ok  \tshop/cart\t0.01s\n", 2000)
	got := excerpt(passes + "--- FAIL: TestRefund\n    refund_test.go:9: want -250\n" + passes + "the last line\n")
	for _, want := range []string{"--- FAIL: TestRefund", "want -250", "the last line"} {
		if !strings.Contains(got, want) {
			t.Errorf("the excerpt lacks %q", want)
		}
	}
	if len(got) > 4200 {
		t.Errorf("the excerpt has %d bytes", len(got))
	}
}

func TestExcerptIsPlainText(t *testing.T) {
	for output, want := range map[string]string{
		"":                                 "",
		"\x1b[31mFAIL\x1b[0m\r\nnext\r\n":  "FAIL\nnext",
		"10%\r50%\r100%\ndone":             "100%\ndone",
		strings.Repeat("é", 5000) + " end": strings.Repeat("é", 499) + "…" + strings.Repeat("é", 496) + " end",
	} {
		if got := excerpt(output); got != want {
			t.Errorf("excerpt(%.20q) = %.60q, want %.60q", output, got, want)
		}
	}
}
