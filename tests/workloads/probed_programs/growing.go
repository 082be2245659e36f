// Goroutines whose stacks grow and that move between threads inside main.descend.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

type crate struct{ weight int }

//go:noinline
func (c *crate) lift(height int) int {
	return c.weight * height
}

//go:noinline
func descend(depth int) int {
	var ballast [512]int

	ballast[depth] = depth
	if depth == 0 {
		time.Sleep(2 * time.Millisecond)
		runtime.GC()
		return 0
	}
	return descend(depth-1) + ballast[depth]
}

func main() {
	var all sync.WaitGroup

	for i := 0; i < 8; i++ {
		all.Add(1)
		go func() {
			descend(9)
			all.Done()
		}()
	}
	all.Wait()
	fmt.Println("survived", (&crate{6}).lift(7))
}
