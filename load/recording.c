#include "load/recording.h"

#include <unistd.h>

#include "record/finish.h"
#include "symbolize/live.h"

void recorded_clear(struct recorded *recorded)
{
	vec_each (held, &recorded->held_files) {
		free(held->path);
		free(held->build_id);
		close(held->fd);
	}
	vec_clear(&recorded->held_files);
	free(TAKE(recorded->result.left_running));
	unwrapped_clear(&recorded->result.unwrapped);
	timed_functions_clear(&recorded->timed);
}

static const char *function_at(void *sym, uint32_t module, uint64_t addr)
{
	return symbolizer_function_at(sym, module, addr);
}

static uint64_t function_offset(void *sym, uint32_t module, uint64_t addr)
{
	return symbolizer_function_offset(sym, module, addr);
}

static uint64_t callee_at(void *sym, uint32_t module, uint64_t addr,
			  bool *is_pointer_out)
{
	return symbolizer_callee_at(sym, module, addr, is_pointer_out);
}

static struct live_variable variable_at(void *sym, uint32_t module,
					uint64_t addr, uint64_t distance)
{
	uint64_t offset = 0;
	const struct symbol *symbol =
		symbolizer_variable_at(sym, module, addr, distance, &offset);

	if (!symbol)
		return (struct live_variable){ 0 };
	return (struct live_variable){ symbol->name,
				       symbol->end - symbol->start, offset };
}

static uint64_t variable_named(void *sym, uint32_t module, uint64_t addr,
			       const char *name)
{
	return symbolizer_variable_named(sym, module, addr, name);
}

// What the recorder keeps in memory: its tables, and the links into them.
struct unwritten {
	struct profile *prof;
	struct wait_links *links;
};

static void add_links(struct profile *prof, const void *context)
{
	const struct unwritten *unwritten = context;

	wait_links_move(unwritten->links, unwritten->prof, prof);
}

static struct error *fill_journal(struct live_options options,
				  struct journal *journal,
				  const struct symbolizer_options *symbols,
				  const struct unwritten *unwritten,
				  struct recorded *recorded)
{
	struct profile *prof = unwritten->prof;
	AUTO(symbolizer_free) struct symbolizer *sym = NULL;
	AUTO(live_free) struct recording *rec = NULL;

	TRY(symbolizer_new(prof, symbols, &sym));
	options.symbols =
		(struct live_symbols){ .unwinder = symbolizer_unwinder(sym),
				       .build_id = symbolizer_build_id,
				       .function_at = function_at,
				       .function_offset = function_offset,
				       .variable_at = variable_at,
				       .variable_named = variable_named,
				       .callee_at = callee_at,
				       .context = sym,
				       .held_files = &recorded->held_files };
	recorded->timed.sym = sym;
	options.calls.context = &recorded->timed;
	if (recorded->timed.patterns.len)
		options.calls.choose = timed_functions_choose;
	TRY(live_start(prof, &options, &rec));

	const bool emptied = journal_begin(journal);

	recorded->result = live_run(rec, journal->file);
	timed_functions_finish(&recorded->timed);
	*unwritten->links = live_take_links(rec);
	if (!emptied || ferror(journal->file))
		return error_new("cannot write all of %s: is the disk full?",
				 journal->path);
	return NULL;
}

struct error *
recording_load(struct live_options options, struct journal *journal,
	       struct load_request request, struct recorded *recorded_out,
	       struct loaded *loaded_out, struct profile **view_out)
{
	AUTO(profile_free)
	struct profile *live =
		profile_new((struct detail){ .stacks = true, .runs = true });
	SCOPED(wait_links_clear) struct wait_links links = { 0 };
	const struct unwritten unwritten = { live, &links };

	request.symbols.held_files = &recorded_out->held_files;
	request.amend = add_links;
	request.amend_context = &unwritten;
	TRY(fill_journal(options, journal, &request.symbols, &unwritten,
			 recorded_out));

	// By its descriptor, since the command may have removed the name.
	AUTO_FREE char *path =
		xasprintf("/proc/self/fd/%d", fileno(journal->file));

	request.paths = (text_vec){ (const char *[]){ path }, .len = 1 };
	// The recorder has rounded the times already.
	request.query = query_of_stream(1);
	TRY(load(&request, loaded_out));
	*view_out = recording_finished(loaded_out->prof, &links);
	return NULL;
}
