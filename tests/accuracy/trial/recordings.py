"""Draws a seed's program, compiler, recorder, saved form and load, and makes its profile."""
import os
import random
import resource
import subprocess
import time

from programs import Program, costs

PERF = "perf record -q -N --no-bpf-event -e cpu-clock:u -F 3989 -o in"
# Only root may lock so much memory.
BUFFER = "-m 8M" * (os.geteuid() == 0)

# The command before the program, and the CPU seconds that give it enough samples.
RECORDERS = {
    "profkit record": ("profkit record -q -F 3989 -o in --", 0.3),
    "profkit record, by timers": ("profkit record -q --method timer -F 997 -o in --", 0.7),
    "perf, DWARF": (f"{PERF} {BUFFER} --user-callchains --call-graph dwarf,2048", 0.3),
    "perf, frame pointers": (f"{PERF} --user-callchains -g", 0.3),
    "perf, no stacks": (PERF, 0.3),
    "gperftools": ("LD_PRELOAD=libprofiler.so.0 CPUPROFILE=in CPUPROFILE_FREQUENCY=250", 0.7),
    "gmon.out": ("GMON_OUT_PREFIX=gmon", 1.3),
}
# Of the recorders, those with stacks come up twice as often.
WEIGHTS = [2, 2, 2, 2, 1, 2, 1]

# Each is given the files, and writes to standard output.
FORMS = {
    "as recorded": None,
    "sample text": "profkit cat -q {}",
    "packed": "profkit cat -q --packed {}",
    "pprof": "profkit export -q --to pprof {}",
    "folded": "profkit export -q --to folded {}",
    "perf script": "perf script -i {}",
}


def shell(command, folder, statuses=(0,)):
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode not in statuses:
        raise RuntimeError(f"status {done.returncode} from {command}: {done.stderr[-2000:]}")
    return done.stdout


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Recording:
    """All that a seed draws. It is the same on any machine."""

    def __init__(self, seed):
        rng = random.Random(seed)

        def chance(share):
            return rng.random() < share

        self.recorder = rng.choices(list(RECORDERS), WEIGHTS)[0]
        is_perf = self.recorder.startswith("perf")
        self.has_stacks = self.recorder not in ("perf, no stacks", "gmon.out")
        self.form = rng.choices(list(FORMS), [6, 1, 1, self.has_stacks, self.has_stacks, 3 * is_perf])[0]
        # Exports add frames for waits, which would take the self time.
        self.is_elapsed = self.recorder.startswith("profkit") and self.form not in ("pprof", "folded") and chance(0.6)
        self.is_loaded = chance(0.15)
        self.is_cxx = chance(0.25)
        library = rng.choices([None, "linked", "dlopen"], [4, 1, 1])[0]
        # gperftools does not follow a fork, and says so in its manual.
        self.program = Program(rng, self.is_cxx, library, threads=rng.choices([0, 1, 2], [6, 1, 1])[0],
                               forks=int(chance(0.15) and self.recorder != "gperftools"), sleeps=chance(0.2))
        self.compiler = rng.choice(["gcc", "clang"])
        keeps_pointers = chance(0.9 if self.recorder == "perf, frame pointers" else 0.2)
        needs_loader = library or self.recorder in ("gperftools", "profkit record, by timers")
        self.flags = [rng.choice(["-O0", "-O1", "-O2", "-O2", "-O3", "-Os"])]
        self.flags += [flag for flag, is_used in {
            "-g": chance(0.5),
            "-fno-omit-frame-pointer": keeps_pointers,
            "-fno-plt": chance(0.1),
            "-flto": chance(0.1),
            "-fuse-ld=lld": self.compiler == "clang" and chance(0.5),
            "-pg": self.recorder == "gmon.out",
        }.items() if is_used]
        self.linking = rng.choices(["", "-fno-pie -no-pie", "-static"], [6, 2, not needs_loader])[0]
        if self.compiler == "clang" and "-flto" in self.flags and "-fuse-ld=lld" not in self.flags:
            self.flags.append("-fuse-ld=lld")

    def __str__(self):
        program = self.program
        traits = [program.library, "C++" * self.is_cxx, "loaded" * self.is_loaded, "elapsed" * self.is_elapsed,
                  *program.kinds[1:]]
        return "; ".join(filter(None, [self.recorder, self.form, " ".join([self.compiler, *self.flags, self.linking]).strip(),
                                       " ".join(filter(None, traits))]))

    def build(self, folder, turns_a_second):
        program = self.program
        compiler = " ".join([self.compiler, "-w", *self.flags, "-x c++ -fno-rtti -fno-exceptions" * self.is_cxx])
        (folder / "prog.c").write_text(program.program_source(int(RECORDERS[self.recorder][1] * turns_a_second)))
        if program.library:
            (folder / "part.c").write_text(program.library_source())
            shell(f"{compiler} -shared -fPIC part.c -o libpart.so", folder)
        linked = f"-L. -lpart -Wl,-rpath,{folder}" * (program.library == "linked")
        shell(f"{compiler} {self.linking} -pthread prog.c -o prog {linked}", folder)

    def record(self, folder):
        """Under load, the program shares one CPU with a loop."""
        pinned = f"taskset -c {min(os.sched_getaffinity(0))} " * self.is_loaded
        load = subprocess.Popen([*pinned.split(), "sh", "-c", "while :; do :; done"]) if self.is_loaded else None
        command = RECORDERS[self.recorder][0]
        start, cpu_before = time.monotonic(), children_cpu()
        try:
            printed = shell(f"{pinned}{'env ' * ('=' in command)}{command} ./prog", folder)
            self.wall, self.cpu = time.monotonic() - start, children_cpu() - cpu_before
        finally:
            if load:
                load.kill()
                load.wait()
        self.read_truth([line.split() for line in printed.splitlines()])

    def read_truth(self, lines):
        tasks = {int(line[1]): line[2:] for line in lines if line[0] == "task"}
        cpus, lifetimes, delays, starts = ({task: float(times[i]) for task, times in tasks.items()} for i in range(4))
        ticks = {task: {} for task in tasks}
        for task, path, leaf, count in (map(int, line[1:]) for line in lines if line[0] == "spent"):
            ticks[task][self.program.stack_of(path, leaf)] = count
        self.work, self.lifetimes, self.delay, self.start_up = (
            sum(seconds.values()) for seconds in (cpus, lifetimes, delays, starts))
        self.own, self.total = (costs(lifetimes, ticks) if self.is_elapsed else
                                costs(cpus, {task: self.program.turns(task) for task in tasks}))

    def save(self, folder):
        """Returns the arguments that read the profile."""
        files = "gmon.*" if self.recorder == "gmon.out" else "in"
        files += " --state running" * (self.recorder.startswith("profkit") and not self.is_elapsed)
        self.original = files
        if FORMS[self.form]:
            shell(FORMS[self.form].format(files) + " >saved", folder)
            files = "saved"
        return files + f" --wall {self.wall:.3f} --cpu {self.cpu:.3f}" * (self.recorder == "gmon.out")
