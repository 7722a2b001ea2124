"""Holds a profile's verdict and intervals against the truth."""
import math
import re
from dataclasses import dataclass, field

from recordings import shell

# A 95% interval misses once in 20 by design, and a profile has some twenty. So a
# number is wrong only if it misses by more than chance does once in 16,000,
Z_SHOWN, Z_WRONG = 1.96, 4
# and by more than the truth's own error, in points.
SLACK = 0.5
# The verdict's limits: for a function without a row, and for the sum of the samples.
MOST_UNSEEN, MOST_UNSAMPLED = 5, 0.15
# To show that the judge can fail, it is also given a truth that is off by so many points.
PLANTED = 15

SELF, TOTAL = ("percent", "low", "high"), ("total_percent", "total_low", "total_high")
CALLERS_CODES = {"skipped-callers", "broken-stacks"}


@dataclass
class Outcome:
    # Each is a set of "totals", "shares" and "callers".
    offered: set
    cleared: set
    # Those whose own figures are within sampling error of the truth.
    right: set
    # In words.
    wrong: list = field(default_factory=list)
    false_alarms: list = field(default_factory=list)
    alarms: list = field(default_factory=list)
    verdict: str = ""
    # Of the intervals that were cleared.
    intervals: int = 0
    held: int = 0
    sees_planted: bool = False


def table(command, columns, arguments, folder):
    printed = shell(f"profkit {command} -H --format tsv --columns {columns} {arguments}", folder, (0, 1))
    return [dict(zip(columns.split(","), line.split("\t"))) for line in printed.splitlines()]


def number(cell):
    return 0 if cell == "-" else float(cell)


def error_of(percent, samples):
    """One standard error in points, which stays above zero at either end."""
    share = (percent / 100 * samples + 1) / (samples + 2)
    return 100 * math.sqrt(max(share * (1 - share), 0) / max(samples, 1))


def independent_samples(rows):
    """A sample of elapsed time may stand for a long wait. The widest interval tells how many count."""
    widest = max(rows, key=lambda row: min(number(row["percent"]), 100 - number(row["percent"])))
    share = number(widest["percent"]) / 100
    return share * (1 - share) * (200 * Z_SHOWN / (number(widest["high"]) - number(widest["low"]))) ** 2


def cleared_parts(verdict):
    clauses = re.split(r"[;.] ", verdict.lower())
    return {part for part in ("totals", "shares", "callers") for clause in clauses
            if re.search(rf"\b{part}(,? (and )?(totals|shares|callers))* can be trusted", clause)}


def compare(outcome, part, truths, rows, columns, samples):
    """A truth is the least and the most that a function's share can be."""
    for name, (least, most) in truths.items():
        shown, low, high = (sum(number(row[column]) for row in rows.get(name, [])) for column in columns)
        error = error_of(least, samples)
        if max(least - shown, shown - most) > Z_WRONG * error + SLACK:
            outcome.right.discard(part)
        if part not in outcome.cleared:
            continue
        miss = max(least - (high if name in rows else MOST_UNSEEN), low - most)
        if miss > (Z_WRONG - Z_SHOWN * (name in rows)) * error + SLACK:
            outcome.wrong.append(f"{part}: {name} has {least:.1f}%, but is cleared at {low:.1f} to {high:.1f}")
        if name in rows and least:
            outcome.intervals += 1
            # Cells are rounded.
            outcome.held += miss <= 0.005


def judge_totals(outcome, recording, seconds, samples):
    least = recording.lifetimes if recording.is_elapsed else recording.work
    # The main thread goes on to wait for the others.
    most = recording.wall * len(recording.program.kinds) if recording.is_elapsed else least
    error = max(1 - seconds / least, seconds / most - 1)
    if error > 0.1:
        outcome.right.discard("totals")
    if "totals" in outcome.cleared and error > MOST_UNSAMPLED + Z_SHOWN / math.sqrt(max(samples, 1)):
        outcome.wrong.append(f"totals: {least:.2f} s are cleared as {seconds:.2f} s")


def true_shares(recording, rows, seconds):
    """Self and total. The C library, the loader and the kernel have a share whose truth is not known."""
    others = [row for name in rows.keys() - recording.total.keys() for row in rows[name]]
    most = MOST_UNSEEN + 100 * recording.start_up / (recording.start_up + recording.work)
    outside = min(sum(number(row["percent"]) for row in others), most)
    scale = 100 / seconds if recording.is_elapsed else (100 - outside) / recording.work
    if recording.is_elapsed:
        outside = 0
    return ({name: (cost * scale, cost * scale) for name, cost in recording.own.items()},
            {name: (cost * scale, cost * scale + outside) for name, cost in recording.total.items()})


def is_borne_out(code, outcome, recording, samples):
    if code == "few-samples":
        return samples < 100
    if code == "blocked-time":
        return recording.work < 0.8 * recording.lifetimes
    if code == "cpu-starved":
        return recording.delay > 0.2 * recording.work
    return not ({"callers"} if code in CALLERS_CODES else {"totals", "shares"}) & outcome.offered <= outcome.right


def sees_planted_error(own, rows, samples):
    name = max(own, key=own.get)
    outcome = Outcome({"shares"}, {"shares"}, set())
    compare(outcome, "shares", {name: (max(own[name][0] - PLANTED, 0),) * 2}, rows, SELF, samples)
    return bool(outcome.wrong)


def judge(recording, arguments, folder):
    columns = ",".join(("function", "samples", "seconds") + SELF + TOTAL * recording.has_stacks)
    listed = table("flat -q", columns, arguments, folder)
    rows = {}
    for row in listed:
        rows.setdefault(row["function"].partition("(")[0], []).append(row)
    # A form without counts would else be right, whatever it showed.
    samples = (sum(number(row["samples"]) for row in listed) or
               sum(number(row["samples"]) for row in table("flat -q", "samples", recording.original, folder)))
    if recording.is_elapsed:
        samples = min(samples, independent_samples(listed))
    seconds = sum(number(row["seconds"]) for row in listed)
    own, total = true_shares(recording, rows, seconds)
    parts = {"shares"} | ({"totals"} if seconds else set()) | ({"callers"} if recording.has_stacks else set())
    verdict = shell(f"profkit audit {arguments}", folder, (0, 1)).partition("\n")[0]
    outcome = Outcome(parts, cleared_parts(verdict) & parts, set(parts), verdict=verdict)

    judge_totals(outcome, recording, seconds, samples)
    compare(outcome, "shares", own, rows, SELF, samples)
    outcome.sees_planted = "shares" in outcome.cleared and sees_planted_error(own, rows, samples)
    if recording.has_stacks:
        compare(outcome, "callers", total, rows, TOTAL, samples)
    # All of the program has names, so a row without one has a true share of zero.
    if sum(number(row["percent"]) for row in rows.get("[unknown]", [])) > Z_WRONG * error_of(0, samples) + SLACK:
        outcome.right -= {"shares", "callers"}
    outcome.alarms = sorted({row["code"] for row in table("audit", "severity,code", arguments, folder)
                             if row["severity"] in ("error", "warning")})
    outcome.false_alarms = [code for code in outcome.alarms if not is_borne_out(code, outcome, recording, samples)]
    return outcome
