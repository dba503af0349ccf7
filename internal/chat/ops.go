package chat

import "yomp/internal/op"

// Ops are the operations on conversations. named finds the operation that a card stands for.
func Ops(named func(string) op.Op) []op.Op {
	cards := cards{named}
	return []op.Op{
		op.Write(op.Spec{
			Name: "chat send", OwnerOnly: true, Summary: "Queue a message, in a new conversation or an old one",
			Help: "serve answers it, or else the next yomp chat in that conversation. With --goal-id a new conversation is with that Goal's Agent, " +
				"and otherwise with the steward. Up to four attachments: .md and .txt files of 128,000 bytes in all, and images of 3.5 MB each.",
			Example: "yomp chat send \"What is holding the importer up?\"\nyomp chat send \"Read this\" --conversation-id 4fq2 --attach notes.md",
		}, send),
		op.Write(op.Spec{Name: "chat cancel", OwnerOnly: true, Summary: "Take back a queued message", Example: "yomp chat cancel m2p7"}, cancel),
		op.Write(op.Spec{
			Name: "chat steer", OwnerOnly: true, Summary: "Add to the reply that is under way",
			Help: "Its status becomes delivered, not_delivered or unknown. It is never sent twice, nor turned into a queued message.", Example: `yomp chat steer 4fq2 "Only the parser"`,
		}, steer),
		op.Write(op.Spec{
			Name: "chat interrupt", OwnerOnly: true, Summary: "Stop the reply that is under way",
			Help: "If the host finishes first, the reply stands. Queued messages go on.", Example: "yomp chat interrupt 4fq2",
		}, interrupt),
		op.Look(op.Spec{Name: "chat show", OwnerOnly: true, Summary: "Read a conversation", Example: "yomp chat show 4fq2\nyomp chat show 4fq2 --before 120"}, show),
		op.Read(op.Spec{Name: "chat list", OwnerOnly: true, Summary: "List the conversations, latest first", Example: "yomp chat list"}, list),
		op.Read(op.Spec{Name: "chat search", OwnerOnly: true, Summary: "Find messages and requests by their words", Example: `yomp chat search "parser audit"`}, search),
		op.Read(op.Spec{Name: "chat attachment", OwnerOnly: true, Summary: "Print an attachment, byte for byte", Example: "yomp chat attachment m2p7 notes.md > notes.md"}, attachment),
		op.Task(op.Spec{
			Name: "chat propose", Tool: true, InReply: true, Summary: "Propose a Goal, a Todo or a setting, for the person to confirm",
			Help: "It is for a conversation's model, and changes nothing but to add a card.", Example: `yomp chat propose todo "Stream the reader" --check "go test ./csv"`,
		}, cards.propose),
		op.Task(op.Spec{
			Name: "chat confirm", OwnerOnly: true, Summary: "Do what a card proposes",
			Help: "If things have moved since its preview, it is refused, and the card gets a new preview.", Example: "yomp chat confirm m2p7",
		}, cards.confirm),
		op.Write(op.Spec{Name: "chat dismiss", OwnerOnly: true, Summary: "Decline a card", Example: "yomp chat dismiss m2p7"}, dismiss),
	}
}

// One is the result of an operation on a Message.
type One struct {
	Message *Message `json:"message"`
	Repeat  bool     `json:"repeat,omitempty"` // it had been sent already, under that client id
}

type messageRef struct {
	MessageID string `json:"message_id" arg:"MESSAGE_ID" required:"true" help:"the message's id, or the start of it"`
}

type conversationRef struct {
	ConversationID string `json:"conversation_id" arg:"CONVERSATION_ID" required:"true" help:"the conversation's id, or the start of it"`
}
