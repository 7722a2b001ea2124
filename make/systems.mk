# The tests on other C libraries, kernels and releases. See CONTRIBUTING.md.

.PHONY: test-systems

## test-systems: test on other C libraries, kernels and releases; PARTS=...
test-systems:
	@scripts/needs install build test systems
	@+$(SUBMAKE) $(JOBS) all static
	@BUILD='$(BUILD)' tests/systems/run $(PARTS)
