package service

import (
	"context"
	"fmt"
	"net"
	"time"

	"yomp/internal/model"
)

func address(port int64) string { return fmt.Sprint("127.0.0.1:", port) }

// vacant refuses a port that serve could not have.
func vacant(port int64) error {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return model.Errorf(model.Unavailable, "The service could not listen on port %d: %v.", port, err).
			Then("End what has it, such as a yomp dashboard in a terminal, or choose another --port. Then install again.")
	}
	return listener.Close()
}

func awaitListener(ctx context.Context, port int64) bool {
	return await(ctx, 15*time.Second, func() bool {
		connection, err := net.DialTimeout("tcp", address(port), time.Second)
		return err == nil && connection.Close() == nil
	})
}

// await reports whether something comes about in time.
func await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return ctx.Err() == nil
}
