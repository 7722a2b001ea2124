// Spins for a moment, and leaves Go's own profile of that in cpu.pb.gz.
package main

import (
	"os"
	"runtime/pprof"
)

//go:noinline
func spin(steps int) (sum int) {
	for i := 0; i < steps; i++ {
		sum += i * i % 7
	}
	return
}

func main() {
	file, err := os.Create("cpu.pb.gz")
	if err != nil {
		panic(err)
	}
	pprof.StartCPUProfile(file)
	defer pprof.StopCPUProfile()
	spin(300000000)
}
