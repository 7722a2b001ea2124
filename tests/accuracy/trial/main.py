"""main.py FIRST-LAST: tries the verdict on each seed's program, in the current folder.

It prints a table, and a line for each seed that fails. Its status is 1 if an aim is
missed. With KEEP set, each seed's files stay in a folder there, and every seed gets a line.
JOBS seeds run at a time.
"""
import os
import shutil
import sys
from collections import defaultdict
from multiprocessing import Pool
from pathlib import Path

from judge import PLANTED, judge
from programs import CALIBRATION
from recordings import FORMS, RECORDERS, Recording, shell

# Fewer seeds tell nothing of a rate of 2 in 100. Each must then pass, in one of so many runs.
FEW_SEEDS, RUNS = 100, 3
KEEP = os.environ.get("KEEP")


def has_failed(outcome):
    return outcome.wrong or outcome.false_alarms


def run(seed, turns_a_second):
    recording = Recording(seed)
    folder = Path(KEEP or ".").resolve() / str(seed)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    recording.build(folder, turns_a_second)
    recording.record(folder)
    outcome = judge(recording, recording.save(folder), folder)
    if KEEP or has_failed(outcome):
        faults = outcome.wrong + [f"false alarm: {code}" for code in outcome.false_alarms]
        kept = [outcome.verdict, "right: " + " ".join(sorted(outcome.right))] if KEEP else []
        print(f"- Seed {seed} ({recording}): " + "; ".join(faults + kept), flush=True)
    if not KEEP:
        shutil.rmtree(folder)
    return recording, outcome


def is_cleared(outcome):
    """Waiting and load leave totals unclear, however right the profile is."""
    return outcome.offered - {"totals"} <= outcome.cleared


def is_right(outcome):
    return outcome.offered - {"totals"} <= outcome.right


COLUMNS = {
    "Seeds": lambda outcome: True,
    "Shares cleared": lambda outcome: "shares" in outcome.cleared,
    "Callers too": is_cleared,
    "Right": is_right,
    "Right and cleared": lambda outcome: is_right(outcome) and is_cleared(outcome),
    "Cleared and wrong": lambda outcome: bool(outcome.wrong),
    "Falsely alarmed": lambda outcome: bool(outcome.false_alarms),
}


def print_table(results):
    groups = defaultdict(list)
    for recording, outcome in results:
        for group in (recording.recorder, recording.form, "All"):
            groups[group].append(outcome)
    print("\n| Recorder or form | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for group in (*RECORDERS, *FORMS, "All"):
        counts = [sum(map(test, groups[group])) for test in COLUMNS.values()]
        print(f"| {group} | " + " | ".join(map(str, counts)) + " |")
    return dict(zip(COLUMNS, counts))


def main():
    first, last = map(int, sys.argv[1].split("-"))
    Path("speed.c").write_text(CALIBRATION)
    turns_a_second = float(shell("gcc -O1 speed.c -o speed && ./speed", "."))
    seeds = range(first, last + 1)
    with Pool(int(os.environ.get("JOBS", 1))) as pool:
        results = pool.starmap(run, [(seed, turns_a_second) for seed in seeds], chunksize=1)
    counts = print_table(results)
    intervals = sum(outcome.intervals for _, outcome in results)
    held = sum(outcome.held for _, outcome in results)
    print(f"\nOf {intervals} cleared 95% intervals, {held} held the truth: {100 * held / max(intervals, 1):.1f}%.")
    seen = sum(outcome.sees_planted for _, outcome in results)
    print(f"An error of {PLANTED} points, planted in the truth, was seen in {seen} of {counts['Shares cleared']} with cleared shares.")
    if not seen:
        return True
    if len(seeds) < FEW_SEEDS:
        return not counts["Right and cleared"] or any(
            has_failed(outcome) and all(has_failed(run(seed, turns_a_second)[1]) for _ in range(RUNS - 1))
            for seed, (_, outcome) in zip(seeds, results))
    return (max(counts["Cleared and wrong"], counts["Falsely alarmed"]) >= 0.02 * len(seeds) or
            counts["Right and cleared"] < 0.8 * counts["Right"] or held < 0.93 * intervals)


if __name__ == "__main__":
    sys.exit(int(main()))
