// Turns pprof's mappings, functions and locations into the model's.
#include <inttypes.h>

#include "base/limits.h"
#include "readers/named.h"
#include "readers/pprof/input.h"

// In each of these two, only the id is the key.
struct pprof_mapping {
	uint64_t id;
	uint32_t module;
	// Why a frame there would lack a name.
	enum reason reason;
	// The file in which the symbolizer can name addresses, if there is one.
	str_id path, build_id;
	uint64_t address_to_file_off;
};

struct pprof_location {
	uint64_t id;
	uint32_t location, frames;
};

static struct error *undefined(const char *what, uint64_t id)
{
	return error_new(
		"%s %" PRIu64
		" is asked for, but the pprof profile does not define it",
		what, id);
}

// Other systems' programs are not read for their names.
static bool note_system(struct pprof_input *in, struct span path)
{
	const bool is_other =
		is_windows_path(path) || span_starts(path, "/Users/") ||
		span_starts(path, "/private/var/") ||
		span_starts(path, "/var/folders/") || span_ends(path, ".dylib");

	if (is_other)
		fact_set(profile_facts(in->prof, in->run), FACT_NOT_LINUX, 1);
	return is_other;
}

static struct error *read_mapping(void *context,
				  const struct pprof_record *record)
{
	struct pprof_input *in = context;
	const Pprof__Mapping *message = record->message;
	struct pprof_mapping mapping = { .id = message->id,
					 .address_to_file_off =
						 message->file_offset -
						 message->memory_start };

	TRY(pprof_string_id(in, message->filename, &mapping.path));
	TRY(pprof_string_id(in, message->build_id, &mapping.build_id));

	const struct span path = profile_span(in->prof, mapping.path);

	mapping.module = named_module(in->prof, path, &mapping.reason);
	in->has_paths |= path.len > 0;
	in->has_stray_lines |=
		message->has_line_numbers && !message->has_inline_frames;
	if (note_system(in, path) || mapping.reason != REASON_NO_SYMBOL ||
	    path.at[0] == '[')
		mapping.path = 0;
	table_intern_before(&in->mappings, &mapping, module);
	return NULL;
}

static struct error *read_function(void *context,
				   const struct pprof_record *record)
{
	struct pprof_input *in = context;
	const Pprof__Function *message = record->message;
	struct named_function function = { .id = message->id,
					   .start_line = message->start_line };

	TRY(pprof_string_id(in, message->name ?: message->system_name,
			    &function.name));
	TRY(pprof_string_id(in, message->filename, &function.file));
	// Without a mapping, only the sources tell where the program ran.
	if (!in->has_paths)
		note_system(in, profile_span(in->prof, function.file));
	table_intern_before(&in->functions, &function, name);
	return NULL;
}

// Replaces *frame with one that is inlined into it.
static struct error *read_line(struct pprof_input *in, const Pprof__Line *line,
			       const struct pprof_mapping *mapping,
			       uint32_t *frame)
{
	const struct named_function key = { .id = line->function_id };
	struct named_function *function =
		table_get_before(&in->functions, &key, name);

	if (!function)
		return undefined("function", line->function_id);

	if (!function->frame.function || function->module != mapping->module)
		TRY(named_frame(in->prof, mapping->module,
				profile_span(in->prof, function->name),
				function->scope, mapping->reason,
				&function->frame));
	function->module = mapping->module;

	struct frame inner = function->frame;

	inner.file = function->file;
	inner.line = line->line > 0 ? (uint32_t)MIN(line->line, UINT32_MAX) : 0;
	inner.outer = *frame;
	*frame = profile_frame(in->prof, &inner);
	return NULL;
}

// For C code, Go writes a line in a function that has no name.
static bool is_unnamed(const struct pprof_input *in,
		       const Pprof__Location *message)
{
	if (message->n_line != 1 || !message->address)
		return !message->n_line;

	const struct named_function key = {
		.id = message->line[0]->function_id
	};
	const struct named_function *function =
		table_get_before(&in->functions, &key, name);

	return function &&
	       (!function->name ||
		span_is(profile_span(in->prof, function->name), "??"));
}

static struct error *locate(struct pprof_input *in,
			    const Pprof__Location *message,
			    const struct pprof_mapping *mapping,
			    uint32_t *location_out)
{
	struct profile *prof = in->prof;
	uint32_t frame = 0;

	if (mapping->path && is_unnamed(in, message)) {
		const struct module file = { .kind = MODULE_FILE,
					     .path = mapping->path,
					     .build_id = mapping->build_id,
					     .recorded_ns = in->recorded_ns,
					     .beside = in->beside };

		*location_out = profile_point(
			prof, profile_module(prof, &file),
			message->address + mapping->address_to_file_off);
		return NULL;
	}
	if (message->n_line > LIMIT_STACK_DEPTH)
		return limit_error(LIMIT_DEPTH);
	for (size_t i = message->n_line; i-- > 0;)
		TRY(read_line(in, message->line[i], mapping, &frame));
	*location_out = profile_named_at(
		prof, mapping->module,
		frame
			?: profile_unknown_frame(prof, mapping->module,
						 mapping->reason),
		mapping->path && message->address
			? message->address + mapping->address_to_file_off
			: 0);
	return NULL;
}

static struct error *read_location(void *context,
				   const struct pprof_record *record)
{
	struct pprof_input *in = context;
	const Pprof__Location *message = record->message;
	struct pprof_mapping mapping = { .id = message->mapping_id,
					 .reason = REASON_NO_MAPPING };
	struct pprof_location location = {
		.id = message->id, .frames = (uint32_t)MAX(message->n_line, 1U)
	};

	if (mapping.id) {
		const uint32_t at =
			table_find_before(&in->mappings, &mapping, module);

		if (at == TABLE_NONE)
			return undefined("mapping", mapping.id);
		mapping = in->mappings.at[at];
	}
	TRY(locate(in, message, &mapping, &location.location));
	table_intern_before(&in->locations, &location, location);
	return NULL;
}

struct error *pprof_read_code(struct pprof_input *in)
{
	TRY(pprof_each_record(in->bytes, 1 << PPROF_MAPPING, read_mapping, in));
	TRY(pprof_each_record(in->bytes, 1 << PPROF_FUNCTION, read_function,
			      in));
	if (!in->has_stray_lines)
		pprof_scope_namesakes(in);
	return pprof_each_record(in->bytes, 1 << PPROF_LOCATION, read_location,
				 in);
}

struct error *pprof_stack(const struct pprof_input *in,
			  const Pprof__Sample *sample, uint32_t *stack_out)
{
	size_t depth = 0;

	*stack_out = sample->n_location_id ? 0 : profile_no_stack(in->prof);
	for (size_t i = sample->n_location_id; i-- > 0;) {
		const struct pprof_location key = {
			.id = sample->location_id[i]
		};
		const struct pprof_location *found =
			table_get_before(&in->locations, &key, location);

		if (!found)
			return undefined("location", key.id);
		depth += found->frames;
		if (depth > LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
		if (!i || in->keeps_callers)
			*stack_out = profile_stack(in->prof, *stack_out,
						   found->location);
	}
	return NULL;
}
