package awake

import (
	"context"
	"runtime"

	"golang.org/x/sys/windows"
)

// The flags of SetThreadExecutionState.
const (
	continuous     = 0x80000000
	systemRequired = 0x00000001
)

func hold(ctx context.Context) {
	setState := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
	if setState.Find() != nil {
		return
	}
	// The state belongs to a thread, and ends with it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, _, _ = setState.Call(continuous | systemRequired)
	<-ctx.Done()
	_, _, _ = setState.Call(continuous)
}
