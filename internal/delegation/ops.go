// Package delegation hands work from one Agent to another. A hand-off only puts a
// request in the recipient's queue; a binding that the owner granted can also start a worker on it.
package delegation

import (
	"yomp/internal/model"
	"yomp/internal/op"
)

// One is the result of an operation on a Request.
type One struct {
	Request *model.Request `json:"request"`
	Output  *string        `json:"output,omitempty"`
}

type requestRef struct {
	RequestID string `json:"request_id" arg:"REQUEST_ID" required:"true" help:"the request's id, or the start of it"`
}

// Ops are the operations on requests and bindings.
func Ops() []op.Op {
	return []op.Op{
		op.Write(op.Spec{
			Name: "inbox send", Tool: true, InReply: true, Lasting: true, Summary: "Hand requests to Agents, each with its own brief",
			Help: "Up to 32 distinct recipients. A batch that is not valid does nothing. Each recipient is then allowed or refused on its own, " +
				"and inbox retry tries a refused one again. It starts no worker.",
			Example: `yomp inbox send --requests '{"agent_id":"reviewer","purpose":"Audit the parser","return":"A list of faults"}'`,
		}, send),
		op.Write(op.Spec{Name: "inbox retry", Summary: "Try again to deliver a request that was refused", Example: "yomp inbox retry k3x9"}, retry),
		op.Write(op.Spec{Name: "inbox withdraw", Summary: "Give up on a request that was refused", Example: "yomp inbox withdraw k3x9"}, withdraw),
		op.Look(op.Spec{
			Name: "inbox status", Tool: true, Summary: "List the requests to you and from you",
			Help: "The owner sees everybody's. It marks nothing as read.", Example: "yomp inbox status --agent-id reviewer\nyomp inbox status --all --query parser",
		}, status),
		op.Write(op.Spec{Name: "inbox read", Tool: true, Summary: "Read a request to you", Example: "yomp inbox read k3x9 --agent-id reviewer"}, read),
		op.Write(op.Spec{Name: "inbox ack", Tool: true, Summary: "Adopt, defer or reject a request", Example: "yomp inbox ack k3x9 adopted --agent-id reviewer"}, acknowledge),
		op.Write(op.Spec{Name: "inbox reply", Tool: true, Summary: "Answer a request", Example: `yomp inbox reply k3x9 "Two faults: …" --agent-id reviewer`}, reply),

		op.Write(op.Spec{
			Name: "delegation grant", OwnerOnly: true, Summary: "Say who may ask an Agent for work, and how its worker runs",
			Help: "What is left out stays as it is. Only the id alone restores a revoked binding. With no host, a binding only says who may send requests. " +
				"--file loads LoopX's loopx_local_delegation_v0 instead, all or none.",
			Example: "yomp delegation grant audit --agent reviewer --host codex --workspace ../audit --check \"test -s audit.md\" --output audit.md\nyomp delegation grant --file delegations.json",
		}, grant),
		op.Write(op.Spec{
			Name: "delegation revoke", OwnerOnly: true, Summary: "Stop a binding's further starts and deliveries",
			Help: "A worker that is running finishes, and its result is held until the binding is granted again.", Example: "yomp delegation revoke audit",
		}, revoke),
		op.Read(op.Spec{Name: "delegation list", Tool: true, Summary: "List the bindings that you may start", Example: "yomp delegation list"}, list),
		op.Look(op.Spec{Name: "delegation inspect", Tool: true, Summary: "Say whether a binding could launch, and why not", Example: "yomp delegation inspect audit"}, inspect),
		working(op.Task(op.Spec{
			Name: "delegation start", Tool: true, InReply: true, Lasting: true, Summary: "Start a binding's worker on a request",
			Help:    "It returns at once, and the worker outlives it. Two starts with one --operation-id run one worker.",
			Example: `yomp delegation start audit --purpose "Audit the parser" --operation-id audit-1`,
		}, start)),
		working(op.Task(op.Spec{
			Name: "delegation resume", Summary: "Go on with a delegated request",
			Help: "A result that was held is checked, with no model. Work that failed or was interrupted gets another Turn.", Example: "yomp delegation resume k3x9",
		}, resume)),
		op.Look(op.Spec{
			Name: "delegation wait", Tool: true, Summary: "Wait for a request's result",
			Help: "It returns sooner if the request needs somebody, and at the timeout with the request as it stands.", Example: "yomp delegation wait k3x9 --timeout 10m",
		}, wait),
		op.Look(op.Spec{Name: "delegation read", Tool: true, Summary: "Read a request's result, or one of its files", Example: "yomp delegation read k3x9\nyomp delegation read k3x9 --output audit.md"}, readResult),
	}
}

// working has an operation's Request get a worker, also when the operation is repeated after a crash.
func working(o op.Op) op.Op {
	o.After = func(call *op.Call) {
		// The tools of a host that yomp launched may lack its login, so the launcher starts their workers.
		if call.Origin == "" || !call.Remote {
			spawn(call.Env, call.Value().(*One).Request.ID)
		}
	}
	return o
}
