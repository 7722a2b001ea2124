# shellcheck shell=bash
# The verdict on random programs of known cost. SEEDS=FIRST-LAST picks them.

printf '### The trial\n\n'
fresh
! perf_works || python3 -B "$ROOT/tests/accuracy/trial/main.py" "${SEEDS:-1-500}" || missed "the trial"
