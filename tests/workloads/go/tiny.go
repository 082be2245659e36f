//go:build ignore

// Imports nothing, so that a build for another target or link mode compiles only the runtime.
package main

var sink uint64

func mix(x uint64) uint64 {
	return (x*x+1)*(x>>7|3) ^ x>>13 // the inlined line
}

//go:noinline
func burn(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = mix(x) // the calling line
	}
	sink = x
}

func main() { burn(1) }
