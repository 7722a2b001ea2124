#include "writers/listing_remark.h"

#include <inttypes.h>

static const struct {
	// The remark is null where it depends on the listing.
	const char *reminder, *remark;
} statuses[] = {
	[LISTING_SHOWN] = { .reminder = "one of two files that fit" },
	[LISTING_CHANGED] = { .reminder = "perhaps edited since the build" },
	[LISTING_MOVED] = { .reminder = "moved" },
	[LISTING_NOT_TEXT] = { .reminder = "not text" },
	[LISTING_NO_LINES] = { .reminder = "built without -g" },
	[LISTING_STUB] = { "the linker's stub",
			   "This is the linker's stub for calls of a shared "
			   "library, so it has no source." },
	[LISTING_TAKEN_OUT] = { "no function",
				"The selection left none of these samples' "
				"functions, so they have no lines." },
	[LISTING_NO_STACK] = { "no function", "This time was measured, but no "
					      "sample says where it went." },
	[LISTING_STRIPPED] = { .reminder = "stripped" },
	[LISTING_NO_BINARY] = { .reminder = "no binary" },
	[LISTING_NAMES_ONLY] = { "no lines",
				 "The profile gives names alone, with no lines "
				 "or addresses. Annotate the gmon.out or "
				 "perf.data that it was made from." },
	[LISTING_NO_FILE] = { "no lines", "This code is not from a program or "
					  "a library, so it has no lines." },
};

const char *listing_reminder(const struct listing *listing)
{
	return listing->no_code ? "no instructions"
				: statuses[listing->status].reminder;
}

static void explain_binary(struct buffer *out, const struct profile *prof,
			   const struct listing *listing)
{
	const struct module *module = &prof->modules.at[listing->module];
	const char *binary = profile_text(prof, module->binary ?: module->path);

	if (listing->status == LISTING_NO_BINARY)
		buffer_printf(
			out,
			"No binary could be used%s%s%s%s. Name the one that "
			"ran with --binary FILE or --symbol-path DIR. ",
			module->path ? " for " : "",
			profile_text(prof, module->path),
			module->refusal ? ": " : "",
			profile_text(prof, module->refusal));
	else if (listing->status == LISTING_STRIPPED)
		buffer_printf(out,
			      "%s is stripped. Install its debug symbols, or "
			      "give the folder of an unstripped copy with "
			      "--symbol-path DIR. ",
			      binary);
	else
		buffer_printf(out,
			      "%s%s was built without -g. Add -g, which does "
			      "not slow the code, and profile again. ",
			      module_has(module, TRAIT_NO_LINES)
				      ? ""
				      : "This part of ",
			      binary);
}

static void explain_file(struct buffer *out, const struct profile *prof,
			 const struct listing *listing)
{
	const struct source_file *source =
		profile_source(prof, prof->frames.at[listing->frame].file);

	if (listing->status == LISTING_MOVED)
		buffer_printf(out,
			      "The source has moved, or was never on this "
			      "machine. Tried: %s. Say where it is with "
			      "--source-path DIR or --source-map OLD=NEW. ",
			      profile_text(prof, source->tried));
	else if (listing->status == LISTING_NOT_TEXT)
		buffer_printf(out, "%s is empty or is not text. ",
			      listing->path);
	else if (listing->last_line > listing->file_lines)
		buffer_printf(out,
			      "%s was edited since the build: it has %zu "
			      "lines, and line %" PRIu32 " has samples. ",
			      listing->path, listing->file_lines,
			      listing->last_line);
	else if (listing->status == LISTING_CHANGED)
		buffer_printf(out,
			      "%s is newer than the binary, or has no code on "
			      "a line with samples. If it was edited "
			      "since the build, and not just copied, the "
			      "samples are beside the wrong lines. ",
			      listing->path);
	if (listing->status < LISTING_MOVED && source->rival)
		buffer_printf(out,
			      "%s fits the path %s as well as %s does. Choose "
			      "with --source-map OLD=NEW. ",
			      profile_text(prof, source->rival),
			      profile_text(prof, source->path), listing->path);
}

char *listing_remark(const struct profile *prof, const struct listing *listing)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	if (listing->no_code)
		buffer_printf(&text, "No instructions are shown: %s. ",
			      listing->no_code);
	if (statuses[listing->status].remark)
		buffer_printf(&text, "%s ", statuses[listing->status].remark);
	else if (listing->status < LISTING_NO_LINES)
		explain_file(&text, prof, listing);
	else
		explain_binary(&text, prof, listing);
	return text.len ? xstrndup(text.at, text.len - 1) : NULL;
}
