package acp

import (
	"strings"
	"testing"

	"yomp/internal/host"
)

func TestAgentThatTakesNoImagesIsSentNone(t *testing.T) {
	talk := host.Talk{Images: []host.Image{{MediaType: "image/png"}}}
	result := Host{Line: dialogue + opened + "finish"}.Talk(t.Context(), host.Launch{Dir: t.TempDir(), Thread: "old"}, talk, func(host.Event) {})
	if f := result.Failure; f == nil || f.Class != host.NotStarted || !strings.Contains(f.Message, "no images") || result.Thread != "old" {
		t.Errorf("%+v, %+v", result, f)
	}
}

func TestRemarksAndAbandonedWordsAreStreamedButAreNoAnswer(t *testing.T) {
	const agent = `words Let; words ' me see.'; ` + waiting + `
		update '"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}'
		chunk() { update '"sessionUpdate":"agent_message_chunk",'"$1"',"content":{"type":"text","text":"'"$2"'"}'; }
		words Ye; chunk '"_meta":{"reset":true}' Yes.; chunk '"messageId":"b"' And; chunk '"messageId":"b"' ' no.'; finish`
	streamed := ""
	result := Host{Line: dialogue + opened + agent}.Talk(t.Context(), host.Launch{Dir: t.TempDir()}, host.Talk{}, func(e host.Event) { streamed += e.Text })
	if streamed != "Let me see.\n\nYe\n\nYes.\n\nAnd no." || result != (host.Result{Thread: "s", Message: "Yes.\n\nAnd no."}) {
		t.Errorf("%q, then %+v, %+v", streamed, result, result.Failure)
	}
}
