// Two goroutines spin, and leave Go's own profile of that in cpu.pb.gz.
//
//	goroutines RATE DEPTH
//
// RATE is the ticks a second to ask for, and DEPTH the calls above the work.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
)

//go:noinline
func descend(depth int) (sum int) {
	if depth > 0 {
		return descend(depth-1) + 1
	}
	for i := 0; i < 1000000000; i++ {
		sum += i * i % 7
	}
	return
}

func main() {
	rate, _ := strconv.Atoi(os.Args[1])
	depth, _ := strconv.Atoi(os.Args[2])
	file, err := os.Create("cpu.pb.gz")
	if err != nil {
		panic(err)
	}
	runtime.SetCPUProfileRate(rate)
	pprof.StartCPUProfile(file)
	defer pprof.StopCPUProfile()

	done := make(chan int)
	go func() { done <- descend(depth) }()
	descend(0)
	<-done
}
