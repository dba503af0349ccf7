package command

import (
	"strings"
	"testing"

	"yomp/internal/host"
)

func TestProseIsTheSameHoweverItIsSplit(t *testing.T) {
	const output = "é 好\n" + ` {"yomp_usage":{"usd":1}}` + "\n" + `{"plain":1}` + "\n\n" + `see {"yomp_usage":{"usd":1}}` + "\n\xff\x00{"
	const want = "é 好\n" + `{"plain":1}` + "\n\n" + `see {"yomp_usage":{"usd":1}}` + "\n\uFFFD{"
	for size := 1; size <= len(output); size++ {
		var streamed strings.Builder
		p := &prose{observe: func(e host.Event) { streamed.WriteString(e.Text) }}
		for i := 0; i < len(output); i += size {
			p.add([]byte(output[i:min(i+size, len(output))]))
		}
		if p.endLine(); streamed.String() != want {
			t.Fatalf("in pieces of %d: %q", size, &streamed)
		}
	}
}

func TestReplyIsStandardOutputAlone(t *testing.T) {
	launch := host.Launch{Dir: t.TempDir(), Brief: "Hello.", Thread: "any"}
	result := Host{Line: "echo noise >&2; cat; exit 3"}.Talk(t.Context(), launch, host.Talk{Opening: "Be brief."}, func(host.Event) {})
	if f := result.Failure; result.Message != "Be brief.\n\nHello." || f == nil || f.Class != host.Crashed || !strings.Contains(f.Message, "status 3") {
		t.Errorf("%+v, %+v", result, f)
	}
}
