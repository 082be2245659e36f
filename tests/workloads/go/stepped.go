//go:build ignore

// For step_unwind: calls functions with a small frame, a large one and none, between two stops.
package main

import (
	"runtime"
	"syscall"
)

func init() { runtime.LockOSThread() }

//go:noinline
func leaf(n int) int { return n * 3 }

//go:noinline
func large(n int) int {
	var room [100]int
	room[n] = leaf(n)
	return room[n/2]
}

//go:noinline
func outer(n int) int { return large(n) + 1 }

func main() {
	pid := uintptr(syscall.Getpid())
	for i := 0; i < 2; i++ {
		outer(i)
		syscall.RawSyscall(syscall.SYS_TGKILL, pid, pid, uintptr(syscall.SIGSTOP))
	}
}
