package kernel

import (
	"yomp/internal/model"
	"yomp/internal/op"
	"yomp/internal/store"
)

// Ops are the operations that need nothing but the store.
func Ops() []op.Op {
	return []op.Op{
		op.Read(op.Spec{
			Name: "status", Tool: true, Summary: "Show where the Goal stands and what needs the owner",
			Example: "yomp status",
		}, onBoard((*Board).status)),
		op.Read(op.Spec{
			Name: "history", Summary: "List the latest Turns, with their outcomes, proofs and cost",
			Example: "yomp history --limit 10\nyomp history --events",
		}, onBoard((*Board).history)),
		op.Read(op.Spec{
			Name: "quota should-run", Tool: true, Summary: "Decide whether there is work to start, and change nothing",
			Help:    "The action is work, replan, ask, wait or stop. A decision to wait is not a failure, so the exit status is 0.",
			Example: "yomp quota should-run --format json",
		}, onBoard((*Board).shouldRun)),
		op.Read(op.Spec{Name: "quota status", Summary: "Show what is spent and what is left of each limit", Example: "yomp quota status"}, onBoard((*Board).quota)),
		op.Read(op.Spec{
			Name: "quota history", Summary: "Show how the spend has grown", Help: "It gives the running totals at even steps, from the first Turn to the latest spend.",
			Example: "yomp quota history --limit 10",
		}, onBoard((*Board).curve)),

		op.Write(op.Spec{
			Name: "goal create", Tool: true, Summary: "Create a Goal with no Todos yet",
			Help:    "--goal-id names the Goal; the default is a slug of the objective.",
			Example: `yomp goal create "Move the importer to streaming" --check "go test ./..." --max-turns 40`,
		}, createGoal),
		op.Write(op.Spec{
			Name: "goal configure", Summary: "Change a Goal's objective, check, protected paths or limits",
			Help:    "What is left out stays as it is. An agent may only tighten limits.",
			Example: "yomp goal configure --max-turns 80\nyomp goal configure --unpin scripts/test.sh --no-limit daily-turns",
		}, onBoard((*Board).configureGoal)),
		op.Read(op.Spec{Name: "goal list", Summary: "List the Goals", Example: "yomp goal list"}, listGoals),
		op.Read(op.Spec{Name: "goal show", Summary: "Show a Goal's objective and settings", Example: "yomp goal show"}, onBoard((*Board).showGoal)),
		op.Write(op.Spec{
			Name: "goal stop", Summary: "Stop all automatic work on a Goal",
			Help:    "A running agent is stopped within a second, and its work is kept.",
			Example: `yomp goal stop --reason "Waiting for the new API"`,
		}, onBoard((*Board).stopGoal)),
		op.Write(op.Spec{Name: "goal resume", OwnerOnly: true, Summary: "Let a stopped Goal go on", Example: "yomp goal resume"}, onBoard((*Board).resumeGoal)),

		op.Write(op.Spec{
			Name: "todo add", Tool: true, Summary: "Add a Todo",
			Help: "With --file, each line is a JSON object with title and any of body, priority, check, write_scope, assignee, not_before, until, " +
				"key and after (a list of ids, or of keys in the same file). Flags fill in what a line leaves out.",
			Example: "yomp todo add \"Stream the CSV reader\" --check \"go test ./csv\" --write-scope csv\nyomp todo add --file plan.jsonl",
		}, onBoard((*Board).addTodo)),
		op.Read(op.Spec{
			Name: "todo list", Tool: true, Summary: "List Todos, or read one whole",
			Example: "yomp todo list --status open\nyomp todo list --summary\nyomp todo list --todo-id k3x9",
		}, listTodos),
		op.Read(op.Spec{Name: "todo search", Summary: "Find Todos by their words", Example: `yomp todo search "csv reader"`}, onBoard((*Board).searchTodos)),
		op.Read(op.Spec{
			Name: "todo graph", Summary: "Show which Todos come before which",
			Help: "It spreads out from the head of the queue, and leaves out Todos with no dependency either way.", Example: "yomp todo graph\nyomp todo graph --todo-id k3x9",
		}, onBoard((*Board).graph)),
		op.Write(op.Spec{
			Name: "todo update", Tool: true, Summary: "Change a Todo",
			Help:    "A Todo whose title, body, check or write scopes change needs its approvals again. An agent cannot reword or loosen the owner's Todos.",
			Example: "yomp todo update k3x9 --priority P0 --after m2p7",
		}, updateTodo),
		op.Write(op.Spec{
			Name: "todo supersede", Tool: true, Summary: "Replace a Todo with a successor",
			Help:    "The successor takes over its dependants, what it waits on, its open Gates and the owner's check.",
			Example: "yomp todo supersede k3x9 \"Read the CSV in chunks\"\nyomp todo supersede k3x9 --by m2p7",
		}, supersedeTodo),
		op.Write(op.Spec{
			Name: "todo drop", Tool: true, Summary: "Give up a Todo that is not needed",
			Help:    "It is superseded by nothing, and its dependants go ahead. An agent can drop only agents' Todos.",
			Example: `yomp todo drop k3x9 --note "Covered by the new parser"`,
		}, dropTodo),

		op.Write(op.Spec{
			Name: "turn steer", OwnerOnly: true, Summary: "Correct the work of a running Turn",
			Help: "A runner stops the host, keeps its work, and starts a new Turn in the same thread with your words in its brief. " +
				"An attached agent gets them with its next brief. turn show says whether they were delivered.",
			Example: `yomp turn steer 7hq2 "Keep the old flag working"`,
		}, steerTurn),
		op.Write(op.Spec{
			Name: "turn interrupt", OwnerOnly: true, Summary: "Stop one Turn, and keep its work",
			Help: "Its Todo then waits on a Gate, until you let it go on. If the agent finished first, that stands.", Example: "yomp turn interrupt 7hq2",
		}, interruptTurn),

		op.Write(op.Spec{
			Name: "monitor add", Tool: true, Summary: "Poll a command; a change adds a Todo",
			Help:    "No model is used. A Todo that comes after a monitor waits for its next change. todo drop ends a monitor.",
			Example: `yomp monitor add "Upstream release" --probe "git ls-remote --tags origin" --every 1h --expires 30d`,
		}, onBoard((*Board).addMonitor)),
		op.Read(op.Spec{Name: "monitor list", Summary: "List the monitors, with their last output", Example: "yomp monitor list"}, onBoard((*Board).listMonitors)),

		op.Write(op.Spec{
			Name: "gate open", Tool: true, Summary: "Ask the owner a question",
			Help:    "Inside a Turn, the Gate blocks that Turn's Todo unless told otherwise. Outside one, it is a reminder unless told otherwise.",
			Example: `yomp gate open "May I drop the legacy table?" --blocks k3x9`,
		}, onBoard((*Board).openGate)),
		op.Read(op.Spec{Name: "gate list", Tool: true, Summary: "List the questions for the owner", Example: "yomp gate list\nyomp gate list --status all"}, listGates),
		op.Write(op.Spec{
			Name: "gate approve", OwnerOnly: true, Summary: "Answer a Gate with yes",
			Example: `yomp gate approve r5t2 --note "Back it up first"`,
		}, answerGate(model.Approved)),
		op.Write(op.Spec{
			Name: "gate reject", OwnerOnly: true, Summary: "Answer a Gate with no",
			Help:    "What the Gate blocked does not simply run again: an agent must first replan around your answer.",
			Example: `yomp gate reject r5t2 --note "Keep the table; add a view"`,
		}, answerGate(model.Rejected)),
	}
}

// onBoard makes a handler of a method on the caller's Goal.
func onBoard[In, Out any](method func(*Board, In) (Out, error)) op.Handler[In, Out] {
	return func(tx *store.Tx, by model.Actor, in In) (out Out, err error) {
		b, err := Open(tx, by)
		if err != nil {
			return out, err
		}
		return method(b, in)
	}
}
