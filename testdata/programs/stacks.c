// "stacks SCENE" takes a snapshot in leaf(), under frames of many shapes, and
// "stacks SCENE step" one at every instruction. It is valid C++ too.
#include "snapshots.h"

static volatile int size = 40;

SCENE void nothing(void)
{
	KEEP(0);
}

SCENE void leaf(void)
{
	nothing();
	TRAP();
	KEEP(0);
}

// With more arguments than registers, so that some are pushed.
SCENE void middle(long a, long b, long c, long d, long e, long f, long g,
		  long h)
{
	char buffer[200];

	KEEP(buffer);
	leaf();
	KEEP(a + b + c + d + e + f + g + h);
}

// It calls nothing, so on aarch64 its return address stays in a register.
SCENE void tip(void)
{
	TRAP();
}

SCENE void stem(void)
{
	tip();
	KEEP(0);
}

SCENE void frameless(void)
{
	stem();
	KEEP(0);
}

SCENE void jumper(void)
{
	size++;
	tip();
}

// Its frame has the shape of stem's.
SCENE void twig(void)
{
	jumper();
	KEEP(1);
}

SCENE void jumping(void)
{
	twig();
	KEEP(0);
}

SCENE void plain(void)
{
	for (int i = 0; i < size / 40; i++)
		middle(size, size, size, size, size, size, size, size);
	KEEP(0);
}

// Leaves return addresses where the next function's array will be.
SCENE void decoy(int depth)
{
	if (depth)
		decoy(depth - 1);
	KEEP(0);
}

SCENE void varying(void)
{
	char buffer[size * 10];

	KEEP(buffer);
	leaf();
	KEEP(buffer);
}

SCENE void array(void)
{
	decoy(size);
	varying();
	KEEP(0);
}

SCENE void pointer(void)
{
	void (*volatile function)(void) = varying;

	decoy(size);
	function();
	KEEP(0);
}

SCENE void aligned(void)
{
	char fixed[64] __attribute__((aligned(64))), buffer[size];

	KEEP(fixed);
	KEEP(buffer);
	leaf();
	KEEP(0);
}

SCENE int compare(const void *a, const void *b)
{
	leaf();
	return *(const int *)a - *(const int *)b;
}

SCENE void sorting(void)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), compare);
	KEEP(numbers);
}

// As pointer(), after calls through pointers, whose return addresses lie about.
SCENE void stale(void)
{
	void (*volatile function)(void) = varying;

	sorting();
	size *= 10;
	function();
	KEEP(0);
}

SCENE void handler(int number)
{
	leaf();
	KEEP(0);
}

// Under qemu, the code that handlers return to by default is in no file.
#ifdef __aarch64__
void restorer(void);
__asm__(".text; .globl restorer; .type restorer, %function\n"
	"restorer: mov x8, #139; svc #0; .size restorer, 8");
#endif

SCENE void signalled(void)
{
	struct sigaction action;

	memset(&action, 0, sizeof(action));
	action.sa_handler = handler;
#ifdef __aarch64__
	action.sa_flags = 0x04000000; // SA_RESTORER
	action.sa_restorer = restorer;
#endif
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	KEEP(0);
}

SCENE void timing(void)
{
	// Unlike a fine clock, this one does not retry until it runs unstopped.
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	KEEP(0);
}

SCENE void recurse(int depth)
{
	char buffer[1000];

	if (depth)
		recurse(depth - 1);
	else
		leaf();
	KEEP(buffer);
}

SCENE void deep(void)
{
	recurse(size * 2);
	KEEP(0);
}

SCENE void *worker(void *unused)
{
	leaf();
	KEEP(0);
	return NULL;
}

static char other_stack[1 << 20] __attribute__((aligned(4096)));

SCENE void thread(void)
{
	pthread_attr_t attributes;
	pthread_t id;

	stack_top = other_stack + sizeof(other_stack);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, other_stack, sizeof(other_stack));
	pthread_create(&id, &attributes, worker, NULL);
	pthread_join(id, NULL);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenes[] = {
	{ "plain", plain },	    { "frameless", frameless },
	{ "array", array },	    { "pointer", pointer },
	{ "aligned", aligned },	    { "sorting", sorting },
	{ "signalled", signalled }, { "timing", timing },
	{ "deep", deep },	    { "stale", stale },
	{ "thread", thread },	    { "jumping", jumping },
	{ "stem", stem },
};

int main(int argc, char **argv)
{
	start_snapshots(argv);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(scenes[i].name, argv[1]) != 0)
			continue;
		is_stepping = argc > 2;
		if (is_stepping)
			TRAP();
		scenes[i].run();
		is_stepping = 0;
	}
	return 0;
}
