// Turns run-time addresses into file addresses, while the process is there to
// tell.
#include <linux/futex.h>
#include <sys/stat.h>
#include <time.h>

#include "record/calls/preload/hooks.h"

enum {
	MOST_RANGES = 4096,
	// It has room for any line of /proc/self/maps.
	TEXT_CLASS = 1,
	TEXT_BYTES = (LEAST_BLOCK_BYTES << TEXT_CLASS) - 64,
	// The recorder is waited for in so many naps.
	MOST_NAPS = 300,
	NAP_NS = 100 * NS_PER_MS,
};

// Several threads may read the mappings at once, so entries are only added.
static struct range ranges[MOST_RANGES];
static _Atomic uint32_t range_count, readings;

static uint32_t known_ranges(void)
{
	return MIN(range_count + 0, (uint32_t)MOST_RANGES);
}

// A file that is built anew may get its old inode again.
static uint64_t identity_of(const char *path, uint64_t inode)
{
	struct stat status = { 0 };

	if (SYS(newfstatat, AT_FDCWD, (long)path, (long)&status) ||
	    status.st_ino != inode)
		return name_hash(path) + inode;
	return name_hash(path) + inode + (uint64_t)status.st_mtim.tv_nsec * 31 +
	       ((uint64_t)status.st_mtim.tv_sec << 32);
}

static uint32_t object_new(const char *path, uint64_t inode, uint64_t identity)
{
	const size_t path_bytes = bare_length(path) + 1;
	const uint32_t offset = arena_take(
		counting.arena, sizeof(struct arena_object) + path_bytes,
		counting.arena_bytes);
	struct arena_object *object = arena_at(offset);

	if (!offset)
		return 0;
	object->inode = inode;
	object->identity = identity;
	object->pid = process.is_filtered ? 0 : (int)SYS(getpid, 0);
	bare_copy(object->path, path, path_bytes);
	return offset;
}

// Null if this process has not mapped that part of the arena.
static struct arena_object *object_at(uint32_t offset)
{
	return offset && offset + sizeof(struct arena_object) <=
				       counting.arena_bytes
		       ? arena_at(offset)
		       : NULL;
}

// Zero if there is no room.
static uint64_t object_number(const char *path, uint64_t inode)
{
	struct arena *arena = counting.arena;
	const uint64_t identity = identity_of(path, inode);
	uint32_t fresh = 0;

	for (uint32_t i = 0; i < ARENA_OBJECTS; i++) {
		const uint32_t slot = (uint32_t)(identity + i) % ARENA_OBJECTS;
		uint32_t found = arena->objects[slot];

		if (!found && !fresh)
			fresh = object_new(path, inode, identity);
		if (!found && !fresh)
			return 0;
		if (!found && atomic_compare_exchange_strong(
				      &arena->objects[slot], &found, fresh)) {
			struct arena_object *object = arena_at(fresh);

			object->number = slot + 1;
			object->next = arena->new_objects;
			while (!atomic_compare_exchange_weak(
				&arena->new_objects, &object->next, fresh))
				continue;
			return slot + 1;
		}
		if (object_at(found) && object_at(found)->identity == identity)
			return slot + 1;
	}
	return 0;
}

static uint64_t take_number(const char **text, unsigned base)
{
	uint64_t number = 0;

	for (; **text > ' ' && **text != '-'; ++*text)
		number = base * number + (uint64_t)(**text > '9'
							    ? **text - 'a' + 10
							    : **text - '0');
	*text += **text != '\0';
	return number;
}

// "START-END r-xp OFFSET DEVICE INODE PATH"
static void read_line(const char *text, uint32_t reading)
{
	const uintptr_t start = take_number(&text, 16);
	const uintptr_t end = take_number(&text, 16);

	if (bare_length(text) < sizeof("r-xp") || text[2] != 'x')
		return;
	text += sizeof("r-xp");

	const uint64_t file_off = take_number(&text, 16);

	take_number(&text, 16);

	const uint64_t inode = take_number(&text, 10);

	while (*text == ' ')
		text++;

	const uint64_t number = inode || bare_after(text, "[vdso]")
					? object_number(text, inode)
					: 0;
	const uint64_t file_addr =
		number ? number << FILE_OFF_BITS | file_off : start;
	struct range *range = ranges;

	while (range < ranges + known_ranges() &&
	       (range->start != start || range->end != end ||
		range->file_addr != file_addr))
		range++;
	if (range == ranges + known_ranges()) {
		const uint32_t index = range_count++;

		if (index >= MOST_RANGES)
			return;
		range = &ranges[index];
		range->start = start;
		range->end = end;
		range->file_addr = file_addr;
	}
	if (range->seen_in < reading)
		range->seen_in = reading;
	range->is_live = true;
}

// False unless the file was read to its end.
static bool read_lines(int fd, char *text, uint32_t reading)
{
	for (size_t kept = 0;;) {
		const long got = SYS(read, fd, (long)(text + kept),
				     (long)(TEXT_BYTES - kept));
		const char *line = text;

		if (got <= 0)
			return !got && !kept;
		for (char *at = text + kept; at < text + kept + got; at++)
			if (*at == '\n') {
				*at = '\0';
				read_line(line, reading);
				line = at + 1;
			}
		kept = (size_t)(text + kept + got - line);
		bare_copy(text, line, kept);
	}
}

void ranges_read(void)
{
	const uint32_t offset = block_take(TEXT_CLASS);

	if (!offset)
		return;

	char *text = arena_at(offset + sizeof(struct arena_block));
	const uint32_t reading = ++readings;
	const int fd = bare_open("/proc/self/maps", O_RDONLY);
	const bool is_whole = fd >= 0 && read_lines(fd, text, reading);
	bool has_lost_code = false;

	if (fd >= 0)
		SYS(close, fd);
	__builtin_memset(text, 0, TEXT_BYTES);
	arena_release(counting.arena, offset, TEXT_CLASS);
	for (uint32_t i = 0; is_whole && i < known_ranges(); i++)
		if (ranges[i].is_live && ranges[i].seen_in < reading) {
			ranges[i].is_live = ranges[i].is_wrapped = false;
			has_lost_code = true;
		}
	if (has_lost_code && epoch[0])
		epoch[0]++;
}

struct range *range_at(uintptr_t addr)
{
	for (uint32_t i = known_ranges(); i-- > 0;)
		if (ranges[i].is_live && addr >= ranges[i].start &&
		    addr < ranges[i].end)
			return &ranges[i];
	return NULL;
}

uint64_t known_file_addr(uintptr_t addr)
{
	const struct range *range = range_at(addr);

	return range ? range->file_addr + (addr - range->start)
		     : addr & ((UINT64_C(1) << FILE_OFF_BITS) - 1);
}

uint64_t file_addr_of(uintptr_t addr)
{
	if (!range_at(addr) && may_call_kernel())
		ranges_read();
	return known_file_addr(addr);
}

const struct arena_object *answer_for(uint64_t file_addr)
{
	struct arena *arena = counting.arena;
	const uint64_t number = file_addr >> FILE_OFF_BITS;
	const struct timespec nap = { .tv_nsec = NAP_NS };
	struct arena_object *object =
		number && arena->times_calls
			? object_at(
				  arena->objects[(number - 1) % ARENA_OBJECTS])
			: NULL;

	for (int naps = 0; object && !object->is_answered; naps++) {
		// The recorder may have been killed.
		if (naps == MOST_NAPS)
			arena->is_closed = true;
		if (arena->is_closed || process.is_filtered)
			return NULL;
		SYS(futex, (long)&object->is_answered, FUTEX_WAIT, 0,
		    (long)&nap);
	}
	return object && object->choice_count &&
			       object->choices + sizeof(struct arena_choice) *
							 object->choice_count <=
				       counting.arena_bytes
		       ? object
		       : NULL;
}

struct arena_choice *choice_in(const struct arena_object *object, uint64_t key)
{
	struct arena_choice *choices = arena_at(object->choices);

	for (uint32_t low = 0, high = object->choice_count; low < high;) {
		const uint32_t middle = low + (high - low) / 2;

		if (choices[middle].key == key)
			return &choices[middle];
		if (choices[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}
