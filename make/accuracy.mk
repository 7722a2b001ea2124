# The measurement behind docs/accuracy.md.

.PHONY: accuracy

## accuracy: compare with gprof and perf on programs of known cost; PARTS=...
accuracy: all
	@BUILD='$(BUILD)' tests/accuracy/run $(PARTS)
