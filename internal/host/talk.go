package host

import "context"

// Talker is a Host that can hold a conversation.
type Talker interface {
	// Talk has the agent answer one message, which is launch.Brief, on the host's live protocol.
	// It is otherwise like Run. Events carry the reply's text as it comes, and Result.Message is
	// all of the final answer. Cancelling ctx interrupts the reply; if the host finished it first,
	// the Result is that of a normal end.
	Talk(ctx context.Context, launch Launch, talk Talk, observe func(Event)) Result
}

// Talk is what a conversation adds to a Launch.
type Talk struct {
	Opening string // goes before the message, if the thread turns out to be new
	Images  []Image
	Steers  <-chan Steer
}

// Image is a picture that goes with a message.
type Image struct {
	MediaType string
	Data      []byte
}

// Steer is a message for a reply that is under way.
type Steer struct {
	Text string
	// Settle is called once, before Talk returns, for every Steer that Talk took from the channel.
	Settle func(Delivery)
}

// Delivery is what became of a Steer.
type Delivery string

// The deliveries.
const (
	Delivered    Delivery = "delivered"     // the host has put it in the thread
	NotDelivered Delivery = "not_delivered" // the host refused it, or cannot be steered
	Unknown      Delivery = "unknown"
)
