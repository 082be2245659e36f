// Spends 60%, 30% and 10% of its work in three functions, or keeps the runtime busy.
package main

import (
	"os"
	"runtime"
	"time"
)

var sink uint64
var kept []byte
var modes = map[string]func(){"shares": shares, "runtime": churn}

func mix(x uint64) uint64 {
	return (x*x+1)*(x>>7|3) ^ x>>13 // the inlined line
}

//go:noinline
func burn(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = mix(x) // the calling line
	}
	sink = x + uint64(grow(0))
}

//go:noinline
func sixty() { burn(600000) }

//go:noinline
func thirty() { burn(300000) }

//go:noinline
func ten() { burn(100000) }

func shares() {
	for i := 0; i < 120; i++ {
		sixty()
		thirty()
		ten()
	}
}

//go:noinline
func grow(depth int) int {
	var room [64]int
	if depth > 0 {
		room[depth%64] = grow(depth - 1)
	}
	return room[depth%7]
}

// The scheduler, the collector, growing stacks, preemption by signals, and the vdso.
func churn() {
	go func() {
		for {
			burn(1000000)
		}
	}()
	done := make(chan int)
	for i := 0; i < 6000; i++ {
		go func() { done <- grow(20) }()
		<-done
		kept = make([]byte, 20000)
		for j := 0; j < 100; j++ {
			time.Now()
		}
		runtime.Gosched()
	}
}

func main() {
	modes[os.Args[1]]()
}
