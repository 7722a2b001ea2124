// A stream of the sample format as it is read, in text or packed.
#pragma once

#include "readers/samples/parse.h"
#include "readers/source.h"

// What a stream says that an event's rows hold, and what they do.
struct event_totals {
	bool is_stated;
	struct cost stated, found;
};

// What the context_fields of a row say.
struct row_context {
	// With no run and no span.
	struct context context;
	uint32_t run;
	uint64_t span_ns;
	// The contexts of its samples and of its calls; each is zero until it
	// is needed.
	uint32_t of_samples, of_calls;
};

struct sample_stream {
	struct source *src;
	struct parser parser;
	TABLE(struct named_run) runs;
	VEC(struct event_totals) totals;
	// From its signature; zero if it has none.
	uint64_t version;
	struct row_batch batch;
};

void sample_stream_init(struct sample_stream *stream, struct profile *prof,
			struct source *src);
void sample_stream_clear(struct sample_stream *stream);

// Reads a line from after its `#`. False if it is a note, but a broken one.
bool stream_read_note(struct sample_stream *stream, struct span line);
// The run that a field names, which is added if it is new.
uint32_t stream_run(struct sample_stream *stream, struct span field);
struct event_totals *stream_totals(struct sample_stream *stream,
				   uint32_t event);

// `fields` is indexed by enum field. False if one of them is broken.
bool stream_read_context(struct sample_stream *stream,
			 const struct span *fields, bool is_uncounted,
			 struct row_context *context_out);
// Adds a row's samples, and the calls of its leaf.
void stream_add_row(struct sample_stream *stream, struct row row,
		    struct row_context *context);
// Holds the rows against the stated totals. Returns the run that is to say what
// was wrong with the file.
struct run *stream_finish(struct sample_stream *stream);
