#include "symbolize/find/source_proof.h"

#include "base/file.h"
#include "base/string_vec.h"
#include "model/runtime.h"
#include "symbolize/find/binary.h"
#include "symbolize/find/source_text.h"

#define COMPILED_SUFFIXES                                                      \
	"c h i cc hh cp cpp hpp cxx hxx c++ h++ cppm ixx tcc tpp txx ipp inl " \
	"inc def cu cuh hip cl ispc m mm s asm f for ftn fpp f77 f90 f95 f03 " \
	"f08 rs go zig d di nim swift adb ads pas pp ml hs cr v odin vala y "  \
	"yy l ll re rl pyx pxd pxi cob cbl"
#define OTHER_SUFFIXES                                                       \
	"py rb js mjs cjs ts jsx tsx java kt scala clj cs fs php pl pm lua " \
	"jl r erl ex dart"

enum {
	// Of each file, so many frames are examined.
	MOST_TRIES = 32
};

// Of the source of the same index.
struct source_trial {
	bool may_be_compiled, is_in_folders;
	unsigned addresses_tried, names_tried;
	struct buffer text;
};

static bool has_suffix(const char *path, const char *suffixes)
{
	const char *dot = strrchr(path_base(path), '.');

	for (struct span rest = span_of(suffixes); dot && rest.len;) {
		const struct span suffix = span_word(&rest);

		if (strlen(dot + 1) == suffix.len &&
		    !strncasecmp(dot + 1, suffix.at, suffix.len))
			return true;
	}
	return false;
}

static bool lies_in(const char *path, const char *folder)
{
	return span_starts(span_of(path), folder) &&
	       (path[strlen(folder)] == '/' || !strcmp(folder, "/"));
}

static void add_folder(string_vec *folders, const char *folder)
{
	AUTO_FREE char *real = realpath(*folder ? folder : ".", NULL);

	if (real)
		string_vec_add(folders, "%s", real);
}

// To work in one's home folder, or above it, says nothing of the files there.
static void add_current_folder(string_vec *folders)
{
	AUTO_FREE char *home = realpath(getenv("HOME") ?: "/", NULL);
	AUTO_FREE char *here = realpath(".", NULL);

	if (here && strcmp(here, "/") != 0 &&
	    !(home && (!strcmp(home, here) || lies_in(home, here))))
		string_vec_add(folders, "%s", here);
}

static struct source_trial start_trial(const char *found,
				       const string_vec *folders)
{
	AUTO_FREE char *real = realpath(found, NULL);
	struct source_trial trial = { 0 };

	if (!real)
		return trial;
	// C++'s own headers have no suffix.
	trial.may_be_compiled =
		has_suffix(real, COMPILED_SUFFIXES) ||
		(strstr(real, "/include/") && runtime_is_system_source(real));
	vec_each (folder, folders)
		trial.is_in_folders |= lies_in(real, *folder);
	trial.is_in_folders &=
		trial.may_be_compiled || has_suffix(real, OTHER_SUFFIXES);
	return trial;
}

// What a stream says of its binaries and their lines is no proof.
static bool binary_has_file(struct symbolizer *sym,
			    const struct location *location, const char *file)
{
	struct binary *binary = symbolizer_binary(sym, location->module);
	struct lines *lines = binary ? binary_lines(binary) : NULL;
	AUTO_VEC source_frame_vec frames = { 0 };
	uint64_t link_addr = 0;

	if (lines && symbolizer_link_addr(sym, location->module,
					  location_addr(location), &link_addr))
		lines_at(lines, link_addr, true, &frames);
	vec_each (frame, &frames)
		if (frame->file && !strcmp(frame->file, file))
			return true;
	return false;
}

static bool try_frame(struct symbolizer *sym, const struct profile *view,
		      const struct location *location,
		      const struct frame *frame, struct source_trial *trial)
{
	const struct source_file *source = profile_source(view, frame->file);

	if (trial->is_in_folders && trial->names_tried++ < MOST_TRIES &&
	    (trial->text.len ||
	     file_read(profile_text(view, source->found), &trial->text)) &&
	    text_has_function(buffer_text(&trial->text),
			      function_name(view, frame->function)))
		return true;
	return trial->may_be_compiled && location->kind != LOCATION_NAMED &&
	       trial->addresses_tried++ < MOST_TRIES &&
	       binary_has_file(sym, location, profile_text(view, frame->file));
}

static void try_frames(struct symbolizer *sym, struct profile *view,
		       struct source_trial *trials)
{
	vec_each (location, &view->locations) {
		frame_each (i, view, location->frame) {
			const struct frame *frame = &view->frames.at[i];
			const struct source_file *source =
				profile_source(view, frame->file);

			if (!source || source->is_proved)
				continue;

			const ptrdiff_t index = source - view->sources.at;

			view->sources.at[index].is_proved = try_frame(
				sym, view, location, frame, &trials[index]);
		}
	}
}

void sources_prove(struct symbolizer *sym, struct profile *view,
		   const text_vec *folders, const text_vec *maps)
{
	SCOPED(string_vec_clear) string_vec chosen = { 0 };
	AUTO_FREE struct source_trial *trials =
		xcalloc(view->sources.len, sizeof(*trials));

	add_current_folder(&chosen);
	vec_each (folder, folders)
		add_folder(&chosen, *folder);
	vec_each (map, maps)
		add_folder(&chosen, strchr(*map, '=') + 1);
	for (size_t i = 0; i < view->sources.len; i++)
		trials[i] = start_trial(
			profile_text(view, view->sources.at[i].found), &chosen);
	try_frames(sym, view, trials);
	for (size_t i = 0; i < view->sources.len; i++)
		buffer_clear(&trials[i].text);
}
