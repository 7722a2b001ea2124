# shellcheck shell=bash
# The verdict on random programs of known cost. SEEDS=FIRST-LAST picks them.

printf '### The trial\n\n'
fresh
if perf_works; then
	python3 -B "$ROOT/tests/accuracy/trial/main.py" "${SEEDS:-1-500}" || missed "the trial"
fi
