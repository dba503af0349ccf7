// Package awake keeps the machine from sleeping while work runs.
package awake

import "context"

// Hold keeps the machine from idle sleep until release is called or this process
// dies. It never blocks, and does nothing where the system offers no way. Holds
// are independent, and release may be called more than once.
func Hold() (release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go hold(ctx)
	return cancel
}
