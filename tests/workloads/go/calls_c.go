// Adds modes to shares.go: Go calls C, which works and calls back.
package main

// void in_c(void);
import "C"

//export calledBack
func calledBack() { ten() }

func init() {
	modes["cgo"] = func() {
		for i := 0; i < 400; i++ {
			C.in_c()
		}
	}
	modes["endless"] = func() {
		for {
			C.in_c()
		}
	}
}
