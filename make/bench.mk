# The benchmark. docs/speed.md has its method and its current figures.

BENCH ?= $(BUILD)/bench
BENCH_PATH = PATH='$(abspath $(BUILD))':"$$PATH"

.PHONY: bench bench-growth bench-inputs

## bench: time profkit beside gprof, perf and others, then the page, the browser, the recorder and its hooks
bench: bench-inputs static
	@$(BENCH_PATH) tests/bench/peers '$(BENCH)' '$(abspath $(BUILD))/static'
	@$(BENCH_PATH) tests/bench/readers '$(BENCH)'
	@$(BENCH_PATH) tests/bench/page '$(BENCH)'
	@$(BENCH_PATH) tests/bench/browse '$(BENCH)'
	@$(BENCH_PATH) tests/bench/recorder
	@$(BENCH_PATH) tests/bench/calls

## bench-growth: time each command on inputs of ten times the usual size
bench-growth: bench-inputs
	@$(BENCH_PATH) tests/bench/growth '$(BENCH)'

bench-inputs: all
	@tests/bench/inputs '$(BENCH)'
