// The file is made of the target's words: a header, then records of a count, a
// depth and that many addresses, leaf first. A record of the one address 0 ends
// them, and the text of /proc/self/maps follows.
#include "readers/gperftools/gperftools.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/limits.h"
#include "model/address_space.h"
#include "model/mapped.h"

static const struct producer producer = {
	"gperftools", BY_SIGNAL | MAY_TICK_BY_WALL | LISTS_LAST_MAPS
};

enum {
	// The words that follow the first two: a version, the period, and
	// padding.
	HEADER_WORDS = 3,
	// libprofiler keeps no more frames, and its old versions kept 64.
	MOST_FRAMES = 254,
	MOST_FRAMES_OF_OLD = 64,
};

struct gperftools_file {
	size_t word_size;
	uint64_t period_ns;
	// All that follows the header.
	struct cursor records;
	uint64_t deepest;
	struct address_space space;
};

static void gperftools_file_clear(struct gperftools_file *file)
{
	address_space_clear(&file->space);
}

// Only one size of word and one byte order make the header begin 0, 3, 0.
static bool read_header(struct span bytes, struct gperftools_file *file)
{
	for (unsigned layout = 0; layout < 4; layout++) {
		struct cursor in = cursor_over(bytes, 0, layout % 2);
		const size_t size = layout < 2 ? 8 : 4;

		if (cursor_word(&in, size) ||
		    cursor_word(&in, size) != HEADER_WORDS ||
		    cursor_word(&in, size))
			continue;
		file->word_size = size;
		file->period_ns =
			multiply_saturating(cursor_word(&in, size), 1000);
		cursor_skip(&in, size);
		file->records = in;
		return file->period_ns && !cursor_failed(&in);
	}
	return false;
}

// False at the last record, or where `in` fails.
static bool take_record(struct cursor *in, size_t word_size,
			uint64_t *count_out, struct cursor *addresses_out)
{
	*count_out = cursor_word(in, word_size);
	*addresses_out = cursor_sub(
		in, multiply_saturating(cursor_word(in, word_size), word_size));

	struct cursor first = *addresses_out;

	return !cursor_failed(in) &&
	       (*count_out || cursor_left(&first) != word_size ||
		cursor_word(&first, word_size));
}

// Finds the end of the records, and returns the text after it.
static struct span find_maps(struct gperftools_file *file, struct facts *facts)
{
	struct cursor in = file->records;
	struct cursor addresses;
	uint64_t count = 0;
	uint64_t whole_off = cursor_offset(&in);

	while (take_record(&in, file->word_size, &count, &addresses)) {
		file->deepest = MAX(file->deepest,
				    cursor_left(&addresses) / file->word_size);
		whole_off = cursor_offset(&in);
	}
	if (cursor_failed(&in) && whole_off == file->records.end_off)
		fact_set(facts, FACT_UNFINISHED, 1);
	else if (cursor_failed(&in))
		fact_set(facts, FACT_TRUNCATED_AT, whole_off);

	const struct span text = cursor_bytes(&in, cursor_left(&in));
	// Part of a path would name another file.
	const struct span lines =
		span_first(text, span_find_last(text, '\n') + 1);

	// Go, before 1.8, wrote no maps at all.
	if (!cursor_failed(&in) && lines.len < text.len)
		fact_set(facts, FACT_TRUNCATED_AT,
			 file->records.end_off - text.len + lines.len);
	return lines;
}

// `like` has what every module is told about the profile.
static struct error *read_maps(struct gperftools_file *file,
			       struct profile *prof, struct span text,
			       struct module like)
{
	struct mapped_code map;

	for (size_t count = 0; mapped_next_code(&text, &map); count++) {
		struct module module = like;
		struct mapping mapping = { map.start, map.end, map.file_off,
					   0 };

		if (count == LIMIT_PROCESS_MAPS)
			return limit_error(LIMIT_MAPS);
		module.kind =
			mapped_is_vdso(map.path) ? MODULE_VDSO : MODULE_FILE;
		module.path = profile_intern(prof, mapped_file(map.path));
		module.inode = map.inode;
		// The file does not say which process's perf map would name the
		// code.
		if (mapped_has_no_file(map.path)) {
			module = (struct module){ MODULE_JIT,
						  .beside = like.beside };
			mapping.module_addr = map.start;
		}
		mapping.module = profile_module(prof, &module);
		address_space_map(&file->space, &mapping);
	}
	return NULL;
}

static uint32_t locate(const struct gperftools_file *file, struct profile *prof,
		       uint64_t run_addr)
{
	const struct mapping *mapping =
		address_space_find(&file->space, run_addr);

	if (mapping)
		return profile_point(prof, mapping->module,
				     mapping_module_addr(mapping, run_addr));
	return profile_point(prof, profile_unmapped(prof), run_addr);
}

static uint32_t stack_of(const struct gperftools_file *file,
			 struct profile *prof, struct cursor addresses,
			 u64_vec *scratch)
{
	uint32_t stack = 0;

	scratch->len = 0;
	while (cursor_left(&addresses) &&
	       (prof->detail.stacks || !scratch->len)) {
		const uint64_t addr = cursor_word(&addresses, file->word_size);

		// The leaf is from the signal's context, and some unwinders
		// give it again. Callers are return addresses.
		if (!scratch->len)
			vec_push(scratch, addr);
		else if (addr && (scratch->len > 1 || addr != scratch->at[0]))
			vec_push(scratch, addr - 1);
	}
	for (size_t i = scratch->len; i-- > 0;)
		stack = profile_stack(prof, stack,
				      locate(file, prof, scratch->at[i]));
	return stack ?: profile_no_stack(prof);
}

static void add_rows(const struct gperftools_file *file, struct profile *prof,
		     uint32_t run)
{
	const uint64_t cut_depth = file->deepest == MOST_FRAMES_OF_OLD
					   ? MOST_FRAMES_OF_OLD
					   : MOST_FRAMES;
	struct facts *facts = profile_facts(prof, run);
	struct context context = {
		.period = file->period_ns,
		.event = profile_event(prof, span_of(EVENT_CPU),
				       span_of(UNIT_NS)),
		.run = profile_kept_run(prof, run),
	};
	AUTO_VEC u64_vec scratch = { 0 };
	struct cursor in = file->records;
	struct cursor addresses;
	struct row row = { .time_ns = TIME_UNKNOWN };

	fact_set(facts, FACT_SAMPLES, 0);
	fact_set(facts, FACT_RATE_MILLIHZ,
		 1000 * NS_PER_SECOND / file->period_ns);
	while (take_record(&in, file->word_size, &row.cost.samples,
			   &addresses)) {
		if (!row.cost.samples)
			continue;
		context.unwind =
			cursor_left(&addresses) == cut_depth * file->word_size
				? UNWIND_CUT_DEPTH_LIMIT
				: UNWIND_UNJUDGED;
		row.context = profile_context(prof, &context);
		row.stack = stack_of(file, prof, addresses, &scratch);
		row.cost.weight =
			multiply_saturating(row.cost.samples, file->period_ns);
		profile_add(prof, &row);
		fact_add(facts, FACT_SAMPLES, row.cost.samples);
		fact_add(facts, FACT_CPU_NS, row.cost.weight);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 1);
	}
}

static struct error *read_gperftools(struct reading *reading,
				     struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(gperftools_file_clear) struct gperftools_file file = { 0 };
	const struct stat *status = source_status(src);
	AUTO_FREE char *folder = path_folder(source_name(src));
	const struct module like = { .recorded_ns =
					     status ? file_mtime_ns(status) : 0,
				     .beside = profile_string(prof, folder) };
	struct span bytes;

	TRY(source_whole(src, &bytes));
	source_skip(src, bytes.len);
	if (!read_header(bytes, &file))
		return error_new("the gperftools profile's header is damaged");

	const uint32_t run = profile_add_run(prof, source_name(src), &producer);
	const struct span maps = find_maps(&file, profile_facts(prof, run));

	if (file.deepest > LIMIT_STACK_DEPTH)
		return limit_error(LIMIT_DEPTH);
	TRY(read_maps(&file, prof, maps, like));
	add_rows(&file, prof, run);
	return NULL;
}

static bool is_gperftools(struct span head)
{
	struct gperftools_file file;

	return read_header(head, &file);
}

const struct reader gperftools_reader = { .recognises = is_gperftools,
					  .read = read_gperftools,
					  .producer = &producer };
