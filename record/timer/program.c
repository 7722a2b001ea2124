#include "record/timer/program.h"

#include <elf.h>
#include <sys/stat.h>

#include "record/timer/bare.h"

enum {
	// The kernel's own limits on "#!" lines.
	SCRIPT_LINE_BYTES = 256,
	MOST_INTERPRETERS = 4,
	// A system call's number is loaded at most so far before the call.
	NUMBER_REACH_BYTES = 96,
#if defined(__aarch64__)
	OWN_MACHINE = EM_AARCH64,
#else
	OWN_MACHINE = EM_X86_64,
#endif
};

struct program {
	int fd;
	struct stat status;
	union {
		Elf64_Ehdr elf;
		char line[SCRIPT_LINE_BYTES + 1];
	} start;
};

static long read_at(const struct program *program, uint64_t file_off, void *to,
		    size_t len)
{
	return SYS(pread64, program->fd, (long)to, (long)len, (long)file_off);
}

static void program_close(const struct program *program)
{
	if (program->fd >= 0)
		SYS(close, program->fd);
}

static bool program_open(const char *path, struct program *program)
{
	*program = (struct program){ .fd = -1 };
	if (!SYS(newfstatat, AT_FDCWD, (long)path, (long)&program->status) &&
	    S_ISREG(program->status.st_mode))
		program->fd = bare_open(path, O_RDONLY);
	return program->fd >= 0 &&
	       read_at(program, 0, &program->start, SCRIPT_LINE_BYTES) > 0;
}

static bool is_native(const struct program *program)
{
	return bare_after(program->start.line, ELFMAG) &&
	       program->start.elf.e_ident[EI_CLASS] == ELFCLASS64 &&
	       program->start.elf.e_machine == OWN_MACHINE;
}

static bool read_segment(const struct program *program, size_t index,
			 Elf64_Phdr *segment_out)
{
	const Elf64_Ehdr *elf = &program->start.elf;

	*segment_out = (Elf64_Phdr){ 0 };
	return index < elf->e_phnum &&
	       read_at(program, elf->e_phoff + index * sizeof(*segment_out),
		       segment_out, sizeof(*segment_out)) > 0;
}

static enum obstacle obstacle_in_elf(const struct program *program)
{
	const struct stat *status = &program->status;
	Elf64_Phdr segment;

	if (!is_native(program))
		return OBSTACLE_FOREIGN_PROGRAM;
	if ((status->st_mode & S_ISUID && status->st_uid != SYS(getuid, 0)) ||
	    (status->st_mode & S_ISGID && status->st_gid != SYS(getgid, 0)))
		return OBSTACLE_PRIVILEGED;
	for (size_t i = 0; read_segment(program, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			return OBSTACLE_NONE;
	return OBSTACLE_STATIC;
}

// These hand their environment to a program that they emulate.
static bool is_emulator(const char *path)
{
	const char *name = bare_base(path);

	return bare_after(name, "valgrind") || bare_after(name, "wine") ||
	       (bare_after(name, "qemu-") && !bare_after(name, "qemu-system"));
}

static void copy_interpreter(const char *line, char *path_out)
{
	while (*line == ' ' || *line == '\t')
		line++;
	while ((unsigned char)*line > ' ')
		*path_out++ = *line++;
	*path_out = '\0';
}

enum obstacle program_obstacle(const char *path)
{
	char interpreter[SCRIPT_LINE_BYTES];

	for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
		SCOPED(program_close) struct program program;

		if (!program_open(path, &program))
			break;
		if (is_emulator(path))
			return OBSTACLE_EMULATED;
		if (bare_after(program.start.line, ELFMAG)) {
			const enum obstacle found = obstacle_in_elf(&program);

			// A script does its work in other programs.
			return !depth || obstacle_bars_library(found)
				       ? found
				       : OBSTACLE_NONE;
		}
		if (!bare_after(program.start.line, "#!"))
			break;
		copy_interpreter(program.start.line + 2, interpreter);
		path = interpreter;
	}
	return OBSTACLE_NONE;
}

static unsigned own_call_of(uint32_t number)
{
	if (number == SYS_seccomp || number == SYS_prctl)
		return OWN_CALL_FILTER;
	return number == SYS_io_uring_setup || number == SYS_io_uring_enter
		       ? OWN_CALL_IO_URING
		       : 0;
}

static uint32_t word_at(const uint8_t *code)
{
	return code[0] | (uint32_t)code[1] << 8 | (uint32_t)code[2] << 16 |
	       (uint32_t)code[3] << 24;
}

// The first tells whether an instruction that makes a system call starts here,
// and the second which constant, if any, is moved into a register here.
#if defined(__aarch64__)
enum {
	CODE_STEP = 4
};

static bool is_system_call(const uint8_t *code)
{
	return word_at(code) == 0xd4000001; // svc 0
}

static uint32_t constant_loaded(const uint8_t *code)
{
	const uint32_t word = word_at(code);

	return (word & 0x7fe0001f) == 0x52800008 ? word >> 5 & 0xffff : 0; // x8
}
#else
enum {
	CODE_STEP = 1
};

static bool is_system_call(const uint8_t *code)
{
	return (code[0] | code[1] << 8) == 0x050f;
}

// Without optimization, the number may pass through any register.
static uint32_t constant_loaded(const uint8_t *code)
{
	if (code[0] == 0xc7 && code[1] >= 0xc0)
		return word_at(code + 2);
	return (code[0] & 0xf8) == 0xb8 ? word_at(code + 1) : 0;
}
#endif

static unsigned own_calls_in(const uint8_t *code, size_t len)
{
	unsigned found = 0;

	for (size_t at = 0; at + sizeof(uint32_t) <= len; at += CODE_STEP) {
		if (!is_system_call(code + at))
			continue;
		for (size_t back = sizeof(uint32_t);
		     back <= MIN(at, (size_t)NUMBER_REACH_BYTES);
		     back += CODE_STEP)
			found |= own_call_of(constant_loaded(code + at - back));
	}
	return found;
}

// The pieces overlap, so that no call is parted from its number.
static unsigned own_calls_of(const struct program *program, uint8_t *buffer,
			     size_t buffer_bytes)
{
	const size_t step = buffer_bytes - 2 * (size_t)NUMBER_REACH_BYTES;
	Elf64_Phdr segment;
	unsigned found = 0;

	for (size_t i = 0; read_segment(program, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		for (uint64_t at = 0; at < segment.p_filesz; at += step) {
			const long len = read_at(
				program, segment.p_offset + at, buffer,
				MIN(buffer_bytes, segment.p_filesz - at));

			if (len <= 0)
				break;
			found |= own_calls_in(buffer, (size_t)len);
		}
	}
	return found;
}

static uint64_t identity_of(const struct stat *status)
{
	const uint64_t parts[] = { status->st_dev, status->st_ino,
				   (uint64_t)status->st_ctim.tv_sec,
				   (uint64_t)status->st_ctim.tv_nsec };
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		hash = ((hash ^ hash >> 32) + parts[i]) * 0x9e3779b97f4a7c15;
	return hash & ~(uint64_t)OWN_CALLS;
}

static _Atomic uint64_t *cache_slot(struct program_cache *cache,
				    uint64_t identity)
{
	return &cache->answers[(identity >> 32) % ARRAY_LEN(cache->answers)];
}

// Zero if the cache lacks that file.
static uint64_t cached_answer(const char *path, struct program_cache *cache)
{
	struct stat status = { 0 };

	if (SYS(newfstatat, AT_FDCWD, (long)path, (long)&status))
		return 0;

	const uint64_t identity = identity_of(&status);
	const uint64_t answer = *cache_slot(cache, identity);

	return (answer & ~(uint64_t)OWN_CALLS) == identity ? answer : 0;
}

bool program_is_known_to_fit(const char *path, struct program_cache *cache)
{
	return cached_answer(path, cache) && !is_emulator(path);
}

unsigned program_own_calls(const char *path, struct program_cache *cache,
			   void *buffer, size_t buffer_bytes)
{
	SCOPED(program_close) struct program program = { .fd = -1 };
	uint64_t answer = cached_answer(path, cache);

	if (!answer && program_open(path, &program) && is_native(&program)) {
		const uint64_t identity = identity_of(&program.status);

		*cache_slot(cache, identity) = answer =
			identity | own_calls_of(&program, buffer, buffer_bytes);
	}
	return answer & OWN_CALLS;
}
