//go:build ignore

// Spends its time in functions whose ELF symbols differ from their names in Go's table.
package main

import "crypto/md5"

var sink int

//go:noinline
func sum[T int | float64, N int](n N) (total T) {
	for i := N(0); i < n; i++ {
		total = total/3 + T(i)
	}
	return total
}

//go:noinline
func hash(data []byte) { sink += int(md5.Sum(data)[0]) }

func main() {
	sink = sum[int](30000000) + int(sum[float64](10000000))
	data := make([]byte, 1<<20)
	for i := 0; i < 40; i++ {
		hash(data)
	}
}
