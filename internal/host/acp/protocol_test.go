package acp

import (
	"context"
	"strings"
	"testing"

	"yomp/internal/host"
)

// dialogue is a shell agent's vocabulary, for what the protocol allows and no pinned agent does.
const dialogue = `say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
hear() { read -r heard; id=${heard#*'"id":'}; id=${id%%[,\}]*}; }
answer() { say "\"id\":$id,\"result\":$1"; }
update() { say '"method":"session/update","params":{"sessionId":"s","update":{'"$1"'}}'; }
words() { update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }
ask() {
	say '"id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{'"$1"'},"options":[
		{"optionId":"yes","name":"Yes","kind":"allow_once"},{"optionId":"no","name":"No","kind":"reject_once"}]}' | tr -d '\n'; echo
	read -r reply
	case $reply in *'"yes"'*) words yes, ;; *'"no"'*) words no, ;; *'"cancelled"'*) words cancelled, ;; esac
}
finish() { answer '{"stopReason":"end_turn"}'; cat; }
hear; answer '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}'
hear
`

// opened continues the dialogue up to the prompt.
const opened = `answer '{"sessionId":"s"}'; hear; `

// converse stops the agent once it is said to be "waiting".
func converse(t *testing.T, agent string, launch host.Launch) host.Result {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	launch.Dir = t.TempDir()
	return Host{Line: dialogue + agent}.Run(ctx, launch, func(e host.Event) {
		if e.Activity == "waiting" {
			cancel()
		}
	})
}

const waiting = `update '"sessionUpdate":"tool_call","toolCallId":"w","title":"waiting"'; `

func TestReviewRefusesAnEditThatWasAnnouncedEarlier(t *testing.T) {
	result := converse(t, opened+`
		update '"sessionUpdate":"tool_call","toolCallId":"a","title":"Edit","kind":"edit"'
		update '"sessionUpdate":"tool_call","toolCallId":"b","title":"Read","kind":"read"'
		update '"sessionUpdate":"tool_call","toolCallId":"c","title":"Undecided"'
		update '"sessionUpdate":"tool_call_update","toolCallId":"c","kind":"delete"'
		ask '"toolCallId":"a"'; ask '"toolCallId":"b"'; ask '"toolCallId":"c"'; ask '"toolCallId":"b","kind":"move"'; finish`, host.Launch{ReadOnly: true})
	if result.Message != "no,yes,no,no," || result.Failure != nil {
		t.Errorf("%+v, %+v", result, result.Failure)
	}
}

func TestStoppedAgentIsGrantedNothingAndStillCounted(t *testing.T) {
	result := converse(t, opened+waiting+`read -r cancellation; ask '"toolCallId":"w"'
		answer '{"stopReason":"cancelled","usage":{"inputTokens":5,"outputTokens":2,"totalTokens":7}}'; cat`, host.Launch{})
	if result.Message != "cancelled," || result.Failure == nil || result.Failure.Class != host.Stopped || result.Usage.Tokens == nil || result.Usage.Tokens.Total() != 7 {
		t.Errorf("%+v, %+v", result, result.Failure)
	}
}

func TestAgentThatReadsNoMoreCanBeStopped(t *testing.T) {
	result := converse(t, `answer '{"sessionId":"s"}'; head -c 1 >/dev/null; `+waiting+`sleep 600`, host.Launch{Brief: strings.Repeat("long ", 1<<18)})
	if result.Failure == nil || result.Failure.Class != host.Stopped {
		t.Errorf("%+v", result.Failure)
	}
}

func TestLongHistoryIsLoadedAndNotReported(t *testing.T) {
	result := converse(t, `yes "$(words old)" | head -n 10000; answer '{}'; hear; words new; finish`, host.Launch{Thread: "s"})
	if result != (host.Result{Thread: "s", Message: "new"}) {
		t.Errorf("%+v, %+v", result, result.Failure)
	}
}

func TestHugeToolOutputEndsNothing(t *testing.T) {
	result := converse(t, opened+`update '"sessionUpdate":"tool_call_update","toolCallId":"a","rawOutput":"'"$(head -c 11000000 /dev/zero | tr '\0' x)"'"'
		words read; finish`, host.Launch{})
	if result != (host.Result{Thread: "s", Message: "read"}) {
		t.Errorf("%+v, %+v", result, result.Failure)
	}
}

func TestAgentThatDiesOfAThreadGetsANewOne(t *testing.T) {
	result := converse(t, `case $heard in *session/load*) exit 1 ;; esac; `+opened+`finish`, host.Launch{Thread: "damaged"})
	if result != (host.Result{Thread: "s"}) {
		t.Errorf("%+v, %+v", result, result.Failure)
	}
}
