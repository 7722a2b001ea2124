"""Random programs, and what each of their functions costs.

All work is turns of one loop whose speed is that of a chain of multiplications,
wherever it lies and however it was compiled. The same rounds are played here to
count the turns. Each thread prints its CPU time, which its turns then share.

Elapsed time depends on the load, so the program measures that itself. It reads
the processor's counter, which takes no call, and sums by the set of callers.
"""
from collections import Counter
from dataclasses import dataclass, field

ROUNDS = 150
# In place of a function's index, as the leaf of elapsed time.
ASLEEP = 15

HEADER = r'''
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define ARGS unsigned long n, unsigned k, int depth, unsigned path, unsigned long *spent
#ifdef __x86_64__
#define TURN "imul %1, %1; imul %1, %1; imul %1, %1; imul %1, %1; dec %0; jnz 1b"
#define TICKS() __builtin_ia32_rdtsc()
#else
#define TURN "mul %1, %1, %1; mul %1, %1, %1; mul %1, %1, %1; mul %1, %1, %1; subs %0, %0, 1; b.ne 1b"
#define TICKS() ({ unsigned long t; __asm__ volatile("mrs %0, cntvct_el0" : "=r"(t)); t; })
#endif
#define WORK(turns) do { \
	unsigned long left = (turns), x = 3; \
	__asm__ volatile("1: " TURN : "+r"(left), "+r"(x) : : "cc"); \
} while (0)
#define TIMED(leaf, action) do { \
	unsigned long since = TICKS(); \
	action; \
	spent[path * 16 + leaf] += TICKS() - since; \
} while (0)

typedef void (*pointer)(ARGS);
static volatile unsigned long side;

static inline __attribute__((always_inline)) double now(clockid_t id)
{
	struct timespec t;
	clock_gettime(id, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

// The seconds for which this thread has waited for a CPU.
static inline __attribute__((always_inline)) double delay(void)
{
	unsigned long ns = 0;
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	if (file)
		fscanf(file, "%*u %lu", &ns), fclose(file);
	return ns * 1e-9;
}
#ifdef __cplusplus
struct Base { virtual void run(ARGS) {} };
#define EXPORT extern "C"
#else
#define EXPORT
#endif
'''

CALIBRATION = HEADER + r'''
int main(void)
{
	double start = now(CLOCK_THREAD_CPUTIME_ID);
	WORK(30000000);
	printf("%f\n", 30000000 / (now(CLOCK_THREAD_CPUTIME_ID) - start));
}
'''


@dataclass
class Call:
    callee: int
    by_pointer: bool = False
    # It is made if this bit of the round's number is set, and else `other` is.
    bit: int = 0
    other: "Call" = None


@dataclass
class Function:
    index: int
    work: int
    works_last: bool
    calls: list = field(default_factory=list)
    sleeps: bool = False
    is_virtual: bool = False
    is_static: bool = False

    @property
    def name(self):
        return f"V{self.index}::run" if self.is_virtual else f"f{self.index}"


def rounds(task):
    """The length and the number of each round, as the program draws them."""
    state = task + 1
    for _ in range(ROUNDS):
        state = (state * 1103515245 + 12345) % 2**32
        yield 1 + (state >> 28), state >> 12


class Program:
    """`library` is None, "linked" or "dlopen"; it holds the last functions."""

    def __init__(self, rng, has_virtuals, library, threads, forks, sleeps):
        count = rng.randint(4, 9)
        self.library = library
        self.first_in_library = rng.randint(2, count - 1) if library else count
        self.functions = [Function(i, rng.randint(1, 9), rng.random() < 0.4) for i in range(count)]
        # The tasks: main, then threads, then children. Each calls some functions.
        self.kinds = ["main"] + ["thread"] * threads + ["child"] * forks
        self.starts = [[Call(rng.randrange(2) if task else 0)] for task in range(len(self.kinds))]
        self.draw_calls(rng)
        for function in self.functions:
            is_inner = 0 < function.index < self.first_in_library
            function.is_virtual = has_virtuals and is_inner and rng.random() < 0.5
            function.is_static = function.index < self.first_in_library and rng.random() < 0.4
            # A wrapper has no work of its own, but always leads to some.
            ways = [call.callee for first in function.calls for call in (first, first.other) if call]
            if ways and min(ways) > function.index and rng.random() < 0.2:
                function.work = 0
        rng.choice(self.functions).sleeps = sleeps

    def draw_calls(self, rng):
        pointers = rng.choice([0, 0, 0.3])
        count = len(self.functions)
        pairs = [(rng.randrange(-1, i), i) for i in range(1, count)]
        pairs += [sorted(rng.sample(range(count), 2)) for _ in range(rng.randint(0, 3))]
        if rng.random() < 0.3:
            # Recursion: back to the same function or an earlier one of its module.
            caller = rng.randrange(count)
            pairs.append((caller, rng.randint(self.first_in_library if caller >= self.first_in_library else 0, caller)))
        for caller, callee in pairs:
            calls = self.functions[caller].calls if caller >= 0 else self.starts[0]
            call = Call(callee, rng.random() < pointers)
            if calls and not calls[-1].other and rng.random() < 0.3:
                calls[-1].bit, calls[-1].other = 1 << rng.randrange(12), call
            else:
                calls.append(call)

    def play(self, calls, caller, path, n, k, depth, turns):
        for call in calls:
            call = call.other if call.other and not k & call.bit else call
            goes_back = call.callee <= caller
            if goes_back and not depth:
                continue
            function = self.functions[call.callee]
            deeper = path + (function.name,)
            turns[deeper] += function.work * n
            self.play(function.calls, call.callee, deeper, n, k, depth - goes_back, turns)

    def turns(self, task):
        """By stack, in units."""
        turns = Counter()
        for n, k in rounds(task):
            self.play(self.starts[task], -1, (), n, k, 2, turns)
        return turns

    def units(self):
        return sum(sum(self.turns(task).values()) for task in range(len(self.kinds)))

    def stack_of(self, path, leaf):
        """Its callers are in no order."""
        callers = tuple(function.name for function in self.functions if path >> function.index & 1)
        return callers + (None if leaf == ASLEEP else self.functions[leaf].name,)

    def call_text(self, call, caller):
        goes_back = call.callee <= caller
        crosses = caller < self.first_in_library <= call.callee
        if self.functions[call.callee].is_virtual:
            target = f"object{call.callee}->run"
        elif call.by_pointer or (crosses and self.library == "dlopen"):
            target = f"to{call.callee}"
        else:
            target = f"f{call.callee}"
        text = f"{target}(n, k, depth - {int(goes_back)}, path | {1 << call.callee}, spent);"
        if goes_back:
            text = f"if (depth) {text}"
        if call.other:
            text = f"if (k & {call.bit}) {{ {text} }} else {{ {self.call_text(call.other, caller)} }}"
        return text

    def declare(self, function, is_here, used):
        i = function.index
        if function.is_virtual:
            return (f"struct V{i} : Base {{ KEEP void run(ARGS) override; }};\n"
                    f"static V{i} one{i};\nstatic Base *volatile object{i} = &one{i};\n")
        is_loaded = not is_here and self.library == "dlopen"
        text = "" if is_loaded else f"{'static' if function.is_static else 'EXPORT'} KEEP void f{i}(ARGS);\n"
        if f"to{i}(" in used:
            text += f"static pointer volatile to{i}{'' if is_loaded else f' = f{i}'};\n"
        return text

    def define(self, function):
        # No two functions have the same code, so none are merged.
        steps = [f"side += {function.index + 2};"]
        steps += [self.call_text(call, function.index) for call in function.calls]
        if function.work:
            steps.insert(len(steps) if function.works_last else 1, f"TIMED({function.index}, WORK(n * {function.work}));")
        if function.sleeps:
            steps.insert(1, f"if (k % 8 == 0) TIMED({ASLEEP}, usleep(4000));")
        return f"void {function.name}(ARGS)\n{{\n\t" + "\n\t".join(steps) + "\n}\n"

    def task_text(self, task, turns_a_unit):
        calls = " ".join(self.call_text(call, -1) for call in self.starts[task])
        return f'''static KEEP void *task{task}(void *unused)
{{
	double wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_THREAD_CPUTIME_ID);
	static unsigned long spent[16 << {len(self.functions)}];
	unsigned state = {task + 1}, path = 0;
	for (int round = 0; round < {ROUNDS}; round++) {{
		state = state * 1103515245 + 12345;
		unsigned long n = (1 + (state >> 28)) * {turns_a_unit}ul;
		unsigned k = state >> 12;
		int depth = 2;
		{calls}
	}}
	dprintf(1, "task {task} %f %f %f %f\\n", now(CLOCK_THREAD_CPUTIME_ID) - cpu, now(CLOCK_MONOTONIC) - wall,
		delay(), cpu);
	for (unsigned i = 0; i < sizeof(spent) / sizeof(*spent); i++)
		if (spent[i])
			dprintf(1, "spent {task} %u %u %lu\\n", i / 16, i % 16, spent[i]);
	return NULL;
}}
'''

    def main_text(self, used):
        tasks = list(enumerate(self.kinds))
        steps = []
        if self.library == "dlopen":
            steps.append('void *library = dlopen("./libpart.so", RTLD_LAZY);')
            steps += [f'to{i} = (pointer)dlsym(library, "f{i}");'
                      for i in range(self.first_in_library, len(self.functions)) if f"to{i}(" in used]
        steps += [f"if (!fork()) return task{i}(NULL) != NULL;" for i, kind in tasks if kind == "child"]
        steps += [f"pthread_t t{i}; pthread_create(&t{i}, NULL, task{i}, NULL);" for i, kind in tasks if kind == "thread"]
        steps.append("task0(NULL);")
        steps += [f"pthread_join(t{i}, NULL);" for i, kind in tasks if kind == "thread"]
        steps += ["while (wait(NULL) > 0) {}", "return 0;"]
        return "int main(void)\n{\n\t" + "\n\t".join(steps) + "\n}\n"

    def program_source(self, turns):
        here = self.functions[:self.first_in_library]
        body = "".join(map(self.define, here))
        body += "".join(self.task_text(task, max(turns // self.units(), 1)) for task in range(len(self.kinds)))
        declared = "".join(self.declare(f, f in here, body) for f in self.functions)
        return HEADER + declared + body + self.main_text(body)

    def library_source(self):
        here = self.functions[self.first_in_library:]
        body = "".join(map(self.define, here))
        return HEADER + "".join(self.declare(f, True, body) for f in here) + body


def costs(seconds_by_task, parts_by_task):
    """Each function's self and total seconds, given the parts that each stack has of its task's time."""
    own, total = Counter(), Counter()
    for task, seconds in seconds_by_task.items():
        parts = parts_by_task[task]
        for stack, part in parts.items():
            cost = seconds * part / sum(parts.values())
            own[stack[-1]] += cost
            for name in {f"task{task}", *stack}:
                total[name] += cost
    del own[None], total[None]
    return own, total
