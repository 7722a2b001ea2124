// Lets a program record its own stacks, with no timer and no perf, so that
// every run gives the same ones. Each TRAP() writes a sample to two perf.data
// files: to all.data with every register, and to bare.data with only the stack
// pointer and the pc. While is_stepping, on x86-64, so does every instruction.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <link.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SCENE static __attribute__((noinline))
// Keeps a call from becoming a jump, and a buffer from being dropped.
#define KEEP(x) __asm__ volatile("" : : "r"(x) : "memory")

#ifdef __x86_64__
#define ARCH "x86_64"
#define ALL_REGISTERS 0xff01ffULL
#define BARE_REGISTERS 0x180ULL
#define SP_BIT 7
#define TRAP() __asm__ volatile("int3; nop")

static uint64_t register_of(ucontext_t *context, int bit)
{
	static const int low[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,
				   REG_RDI, REG_RBP, REG_RSP, REG_RIP };

	return context->uc_mcontext.gregs[bit < 16 ? low[bit] : bit - 16];
}

#define PC_BIT 8
static void resume(ucontext_t *context, int is_stepping)
{
	context->uc_mcontext.gregs[REG_EFL] &= ~0x100;
	context->uc_mcontext.gregs[REG_EFL] |= is_stepping ? 0x100 : 0;
}
#else
#define ARCH "aarch64"
#define ALL_REGISTERS 0x1ffffffffULL
#define BARE_REGISTERS 0x180000000ULL
#define SP_BIT 31
#define PC_BIT 32
#define TRAP() __asm__ volatile("brk #0")

static uint64_t register_of(ucontext_t *context, int bit)
{
	return bit == PC_BIT   ? context->uc_mcontext.pc
	       : bit == SP_BIT ? context->uc_mcontext.sp
			       : context->uc_mcontext.regs[bit];
}

static void resume(ucontext_t *context, int is_stepping)
{
	context->uc_mcontext.pc += 4;
}
#endif

static const uint64_t masks[] = { ALL_REGISTERS, BARE_REGISTERS };
static FILE *files[2];
static char program[4096];
static char *stack_top;
static volatile int is_stepping;

static void put_word(FILE *file, uint64_t word)
{
	fwrite(&word, sizeof(word), 1, file);
}

static void put_header(FILE *file, uint32_t type, size_t body_size)
{
	const struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
						  (uint16_t)(8 + body_size) };

	fwrite(&header, sizeof(header), 1, file);
}

// The process and thread id of every record.
#define IDS (7ULL << 32 | 7)

static int put_maps(struct dl_phdr_info *info, size_t info_size, void *file)
{
	char path[sizeof(program)] = "";
	struct stat status;

	strcpy(path, !*info->dlpi_name			     ? program
		     : strstr(info->dlpi_name, "linux-vdso") ? "[vdso]"
							     : info->dlpi_name);
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		const size_t path_size = (strlen(path) + 8) & ~7UL;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		put_header((FILE *)file, PERF_RECORD_MMAP2, 64 + path_size);
		put_word((FILE *)file, IDS);
		put_word((FILE *)file, info->dlpi_addr + segment->p_vaddr);
		put_word((FILE *)file, segment->p_memsz);
		put_word((FILE *)file, segment->p_offset);
		put_word((FILE *)file, 0); // the device
		put_word((FILE *)file, stat(path, &status) ? 0 : status.st_ino);
		put_word((FILE *)file, 0); // the inode's generation
		put_word((FILE *)file,
			 (uint64_t)MAP_PRIVATE << 32 | PROT_READ | PROT_EXEC);
		fwrite(path, path_size, 1, (FILE *)file);
	}
	return 0;
}

static FILE *start_file(const char *name, uint64_t mask)
{
	enum {
		HEADER_ATTR = 64,
		HEADER_FEATURE = 80,
		FEATURE_ARCH = 6
	};
	const struct {
		uint32_t size;
		char text[12];
	} arch = { sizeof(arch.text), ARCH };
	FILE *file = fopen(name, "w");
	struct perf_event_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.sample_period = 1000000;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			   PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			   PERF_SAMPLE_STACK_USER;
	attr.exclude_callchain_user = 1;
	attr.sample_regs_user = mask;
	attr.sample_stack_user = 32768;
	fputs("PERFILE2", file);
	put_word(file, 16);
	put_header(file, HEADER_ATTR, sizeof(attr));
	fwrite(&attr, sizeof(attr), 1, file);
	put_header(file, HEADER_FEATURE, 8 + sizeof(arch));
	put_word(file, FEATURE_ARCH);
	fwrite(&arch, sizeof(arch), 1, file);
	dl_iterate_phdr(put_maps, file);
	return file;
}

static void put_sample(FILE *file, uint64_t mask, ucontext_t *context)
{
	const char *sp = (const char *)register_of(context, SP_BIT);
	const size_t whole = (size_t)(stack_top - sp) & ~7UL;
	const size_t copied = whole < 32768 ? whole : 32768;

	put_header(file, PERF_RECORD_SAMPLE,
		   8 * (6 + __builtin_popcountll(mask)) + copied);
	put_word(file, register_of(context, PC_BIT));
	put_word(file, IDS);
	put_word(file, 0); // the kernel's frames
	put_word(file, PERF_SAMPLE_REGS_ABI_64);
	for (int bit = 0; bit < 64; bit++)
		if (mask >> bit & 1)
			put_word(file, register_of(context, bit));
	put_word(file, copied);
	fwrite(sp, copied, 1, file);
	put_word(file, copied);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	for (int i = 0; i < 2; i++)
		put_sample(files[i], masks[i], (ucontext_t *)context);
	resume((ucontext_t *)context, is_stepping);
}

static void start_snapshots(char **argv)
{
	static char handler_stack[1 << 17];
	const stack_t stack = { handler_stack, 0, sizeof(handler_stack) };
	struct sigaction action;

	stack_top = (char *)argv;
	if (!realpath(argv[0], program))
		exit(2);
	files[0] = start_file("all.data", masks[0]);
	files[1] = start_file("bare.data", masks[1]);
	memset(&action, 0, sizeof(action));
	action.sa_sigaction = on_trap;
	action.sa_flags = SA_SIGINFO | SA_ONSTACK;
	sigaltstack(&stack, NULL);
	sigaction(SIGTRAP, &action, NULL);
}
