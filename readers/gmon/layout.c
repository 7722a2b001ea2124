#include "readers/gmon/layout.h"

#include <inttypes.h>

#include "base/cursor.h"

enum {
	GNU_HEADER_BYTES = 20,
	GNU_VERSION = 1,
	LD_PROFILE_VERSION = 0x1ffff,
	BSD_VERSION = 0x00051879,
	SCALE_ONE = 65536,
};

enum tag {
	TAG_HISTOGRAM,
	TAG_ARC,
	TAG_BLOCKS
};

static void clear_histograms(struct gmon_file *file)
{
	vec_each (hist, &file->histograms)
		vec_clear(&hist->bins);
	vec_clear(&file->histograms);
}

void gmon_file_clear(struct gmon_file *file)
{
	clear_histograms(file);
	vec_clear(&file->arcs);
}

static void begin(struct gmon_file *file, enum gmon_layout layout,
		  size_t word_size, bool big_endian)
{
	file->layout = layout;
	file->word_size = word_size;
	file->big_endian = big_endian;
	clear_histograms(file);
	file->arcs.len = 0;
	file->blocks = 0;
	file->is_cut = false;
}

static void list_bins(struct cursor in, struct gmon_histogram *hist)
{
	static const char empty_block[64];
	const size_t size = cursor_left(&in);

	while (cursor_left(&in) >= hist->bin_size) {
		// Nearly all bins are empty.
		while (cursor_left(&in) > sizeof(empty_block) &&
		       !memcmp(in.at, empty_block, sizeof(empty_block)))
			cursor_skip(&in, sizeof(empty_block));
		for (size_t i = 0; i < sizeof(empty_block);
		     i += hist->bin_size) {
			const size_t passed = size - cursor_left(&in);
			const uint64_t count =
				hist->bin_size == 2
					? cursor_u16(&in)
					: cursor_word(&in, hist->bin_size);

			if (count)
				vec_push(&hist->bins,
					 (struct gmon_bin){
						 passed / hist->bin_size,
						 count });
		}
	}
}

// Takes the bins that are there, so that a cut file keeps its whole ones.
static struct error *take_bins(struct cursor *in, struct gmon_file *file,
			       struct gmon_histogram *hist)
{
	const uint64_t size = hist->nbins * hist->bin_size;

	if (hist->low > hist->high || (hist->nbins && hist->low == hist->high))
		return error_at(in,
				"the histogram covers no addresses: it runs "
				"from %#" PRIx64 " to %#" PRIx64,
				hist->low, hist->high);
	file->is_cut = size > cursor_left(in);

	const struct cursor bins = cursor_sub(in, MIN(size, cursor_left(in)));

	// A writer has a bin for 2 bytes of text at the most, and a few spare.
	if (file->is_cut && hist->nbins > (hist->high - hist->low) / 2 + 8)
		return error_at(&bins,
				"%" PRIu64 " bins are claimed for %" PRIu64
				" bytes of code, and %zu bytes are left",
				hist->nbins, hist->high - hist->low,
				cursor_left(&bins));
	list_bins(bins, hist);
	vec_push(&file->histograms, *hist);
	return NULL;
}

static bool is_unit_name(struct span name)
{
	for (size_t i = 0; i < name.len; i++)
		if (name.at[i] < ' ' || name.at[i] > '~')
			return false;
	return true;
}

static struct error *parse_histogram(struct cursor *in, struct gmon_file *file)
{
	struct gmon_histogram hist = { .file_off = cursor_offset(in),
				       .bin_size = 2 };

	hist.low = cursor_word(in, file->word_size);
	hist.high = cursor_word(in, file->word_size);
	hist.nbins = cursor_u32(in);
	hist.rate_hz = cursor_u32(in);

	const struct span unit = cursor_text(in, GMON_UNIT_BYTES);

	cursor_skip(in, 1);
	if (cursor_failed(in)) {
		file->is_cut = true;
		return file->histograms.len || file->arcs.len
			       ? NULL
			       : cursor_error(in, "the histogram's header");
	}
	if (!is_unit_name(unit))
		return error_at(in, "the histogram's unit should be a word "
				    "such as \"seconds\", but is not text");
	memcpy(hist.unit, unit.at, unit.len);
	return take_bins(in, file, &hist);
}

static inline struct gmon_arc read_arc(struct cursor *in, size_t word_size,
				       size_t count_size)
{
	struct gmon_arc arc = { 0 };

	arc.from = cursor_word(in, word_size);
	arc.self = cursor_word(in, word_size);
	arc.count = cursor_word(in, count_size);
	return arc;
}

static void parse_arc(struct cursor *in, struct gmon_file *file,
		      size_t count_size)
{
	const struct gmon_arc arc = read_arc(in, file->word_size, count_size);

	if (cursor_failed(in))
		file->is_cut = true;
	else
		vec_push(&file->arcs, arc);
}

// Takes the whole tagged arcs that come next, which are most of a file's
// records. Its own copies of the cursor and the place can stay in registers.
static inline void parse_tagged_arcs(struct cursor *in, struct gmon_file *file,
				     size_t word_size)
{
	const size_t size = 1 + 2 * word_size + sizeof(uint32_t);
	struct cursor rest = *in;

	vec_reserve(&file->arcs, file->arcs.len + cursor_left(in) / size + 1);

	struct gmon_arc *arc = file->arcs.at + file->arcs.len;

	while (cursor_left(&rest) >= size && *rest.at == TAG_ARC) {
		struct cursor record = cursor_sub(&rest, size);

		cursor_skip(&record, 1);
		*arc++ = read_arc(&record, word_size, sizeof(uint32_t));
	}
	file->arcs.len = (size_t)(arc - file->arcs.at);
	*in = rest;
}

// glibc writes the number of blocks as a word, and gprof as 4 bytes. Of a word,
// the half that gprof's form would not have is zero.
static void skip_blocks(struct cursor *in, struct gmon_file *file)
{
	struct cursor wide = *in;
	const uint64_t wide_count = cursor_word(&wide, file->word_size);
	uint64_t count = cursor_u32(in);

	if (!cursor_failed(&wide) && wide_count &&
	    wide_count <= cursor_left(&wide) / (2 * file->word_size)) {
		*in = wide;
		count = wide_count;
	}
	cursor_skip(in, count * 2 * file->word_size);
	file->is_cut = cursor_failed(in);
	file->blocks += file->is_cut ? 0 : count;
}

static struct error *parse_tagged(struct cursor *in, struct gmon_file *file)
{
	while (cursor_left(in) && !file->is_cut) {
		const struct cursor record = *in;
		const uint8_t tag = cursor_u8(in);

		if (tag == TAG_ARC)
			parse_arc(in, file, sizeof(uint32_t));
		else if (tag == TAG_HISTOGRAM)
			TRY(parse_histogram(in, file));
		else if (tag == TAG_BLOCKS)
			skip_blocks(in, file);
		else if (span_starts((struct span){ (const char *)record.at,
						    cursor_left(&record) },
				     "gmon"))
			return error_at(
				&record,
				"another gmon.out begins here; such files "
				"cannot be "
				"joined end to end, so name each of them");
		else
			return error_at(&record,
					"a record should begin with the tag 0, "
					"1 or 2, not %u",
					tag);
		if (file->word_size == 8)
			parse_tagged_arcs(in, file, 8);
		else
			parse_tagged_arcs(in, file, 4);
	}
	return NULL;
}

static struct error *parse_ld_profile(struct cursor *in, struct gmon_file *file)
{
	if (cursor_u32(in) != TAG_HISTOGRAM)
		return error_at(
			in,
			"an LD_PROFILE file should begin with its histogram");
	TRY(parse_histogram(in, file));

	const uint32_t tag = cursor_u32(in);
	const uint32_t count = cursor_u32(in);

	file->is_cut |= cursor_failed(in);
	if (!file->is_cut && tag != TAG_ARC)
		return error_at(in,
				"the arcs' tag, 1, should follow the "
				"histogram, not %" PRIu32,
				tag);
	for (uint32_t i = 0; i < count && !file->is_cut; i++)
		parse_arc(in, file, sizeof(uint32_t));
	vec_each (arc, &file->arcs) {
		arc->from += arc->from ? file->histograms.at[0].low : 0;
		arc->self += file->histograms.at[0].low;
	}
	return NULL;
}

static struct error *parse_gnu_as(struct cursor in, struct gmon_file *file,
				  size_t word_size)
{
	begin(file, file->layout, word_size, in.big_endian);
	return file->layout == GMON_GNU ? parse_tagged(&in, file)
					: parse_ld_profile(&in, file);
}

// The word size is stored nowhere. The unit's name, which follows two words in
// the first record, usually tells it, and does so in a cut file too.
static size_t likely_word_size(struct cursor in, enum gmon_layout layout)
{
	cursor_skip(&in, (layout == GMON_GNU ? 1U : 4U) + 4 * sizeof(uint32_t));

	const struct span unit = cursor_text(&in, GMON_UNIT_BYTES);

	return unit.len > 2 && is_unit_name(unit) ? 4 : 8;
}

static struct error *parse_gnu(struct span bytes, struct gmon_file *file)
{
	struct cursor in = cursor_over(bytes, 0, false);

	cursor_skip(&in, 4);

	const struct cursor version_field = in;
	uint32_t version = cursor_u32(&in);

	in.big_endian = version > LD_PROFILE_VERSION;
	if (in.big_endian)
		version = __builtin_bswap32(version);
	cursor_skip(&in, GNU_HEADER_BYTES - 8);
	if (cursor_failed(&in))
		return cursor_error(&in, "the gmon.out header");
	if (version > GNU_VERSION && version != LD_PROFILE_VERSION)
		return error_at(
			&version_field,
			"the gmon.out version should be 1, not %" PRIu32,
			version);
	file->layout =
		version == LD_PROFILE_VERSION ? GMON_LD_PROFILE : GMON_GNU;

	const size_t likely = likely_word_size(in, file->layout);
	AUTO(error_free) struct error *first = parse_gnu_as(in, file, likely);

	if (!first && !file->is_cut)
		return NULL;

	AUTO(error_free)
	struct error *second = parse_gnu_as(in, file, 12 - likely);

	if (!second && !file->is_cut)
		return NULL;
	return parse_gnu_as(in, file, likely);
}

struct bsd_header {
	struct gmon_histogram hist;
	size_t word_size;
	// Of the header and the bins.
	uint64_t size;
	bool has_version;
	// Just past the header.
	struct cursor in;
};

static struct bsd_header read_bsd_header(struct span bytes, size_t word_size,
					 bool big_endian)
{
	struct bsd_header h = { .hist.bin_size = 2,
				.word_size = word_size,
				.in = cursor_over(bytes, 0, big_endian) };

	h.hist.low = cursor_word(&h.in, word_size);
	h.hist.high = cursor_word(&h.in, word_size);
	h.size = cursor_u32(&h.in);

	struct cursor rest = h.in;

	h.has_version = cursor_u32(&rest) == BSD_VERSION;
	if (!h.has_version)
		return h;
	h.in = rest;
	h.hist.rate_hz = cursor_u32(&h.in);

	// FreeBSD keeps the counters' width in bits here, negative if they are
	// signed. MinGW leaves junk, there and in the spare bytes after it.
	const int64_t bits = llabs((int32_t)cursor_u32(&h.in));

	if (!cursor_u64(&h.in) && (bits == 32 || bits == 64))
		h.hist.bin_size = (size_t)bits / 8;
	return h;
}

// With no magic number, only a believable range and bin width tell the layout.
static bool is_plausible(const struct bsd_header *h)
{
	const uint64_t header_size = cursor_offset(&h->in);

	if (cursor_failed(&h->in) || h->hist.low >= h->hist.high ||
	    h->size <= header_size || h->size % 2)
		return false;

	const uint64_t span = h->hist.high - h->hist.low;
	const uint64_t bin_bytes = h->size - header_size;

	return span < (1U << 28) && bin_bytes <= span + 16 &&
	       bin_bytes >= span / 64;
}

enum {
	BSD_SHAPES = 4
};

static struct bsd_header bsd_header_of_shape(struct span bytes, unsigned shape)
{
	return read_bsd_header(bytes, shape & 1 ? 4 : 8, shape & 2);
}

bool gmon_has_magic(struct span head)
{
	// A folded stack may begin with "gmon" too, but has no NUL after it.
	if (span_starts(head, "gmon") &&
	    (head.len < 8 || memchr(head.at + 4, 0, 4)))
		return true;
	for (unsigned shape = 0; shape < BSD_SHAPES; shape++)
		if (bsd_header_of_shape(head, shape).has_version)
			return true;
	return false;
}

bool gmon_may_be_old_bsd(struct span head)
{
	for (unsigned shape = 0; shape < BSD_SHAPES; shape++) {
		const struct bsd_header h = bsd_header_of_shape(head, shape);

		if (is_plausible(&h) &&
		    memchr(head.at, 0, (size_t)cursor_offset(&h.in)))
			return true;
	}
	return false;
}

// 64-bit MinGW writes a count of 4 bytes and 4 of junk, the same in every arc.
// A true count of 2^32 or more in every arc is not to be met.
static void drop_junk_from_counts(struct gmon_file *file)
{
	vec_each (arc, &file->arcs)
		if (arc->count <= UINT32_MAX)
			return;
	vec_each (arc, &file->arcs)
		arc->count &= UINT32_MAX;
}

static struct error *parse_bsd_as(struct bsd_header h, struct gmon_file *file)
{
	begin(file, h.has_version ? GMON_BSD : GMON_OLD_BSD, h.word_size,
	      h.in.big_endian);
	if (cursor_failed(&h.in))
		return cursor_error(&h.in, "the gmon.out header");
	if (h.size < cursor_offset(&h.in))
		return error_at(&h.in,
				"the histogram's size, %" PRIu64
				" bytes, is less than its header's",
				h.size);
	h.hist.nbins = (h.size - cursor_offset(&h.in)) / h.hist.bin_size;
	TRY(take_bins(&h.in, file, &h.hist));
	cursor_skip(&h.in, file->is_cut ? 0 : h.size - cursor_offset(&h.in));
	while (cursor_left(&h.in) && !file->is_cut)
		parse_arc(&h.in, file, h.word_size);
	drop_junk_from_counts(file);
	return NULL;
}

struct error *gmon_parse(struct span bytes, struct gmon_file *file)
{
	if (span_starts(bytes, "gmon"))
		return parse_gnu(bytes, file);
	for (unsigned shape = 0; shape < BSD_SHAPES; shape++)
		if (bsd_header_of_shape(bytes, shape).has_version)
			return parse_bsd_as(bsd_header_of_shape(bytes, shape),
					    file);
	for (unsigned shape = 0; shape < BSD_SHAPES; shape++) {
		struct bsd_header h = bsd_header_of_shape(bytes, shape);
		const size_t arc_size = 3 * h.word_size;

		if (!is_plausible(&h) || h.size > bytes.len ||
		    (bytes.len - h.size) % arc_size)
			continue;
		// OSF/1 on Alpha pads the header to a whole word.
		if (h.word_size == 8 && h.size > 24 &&
		    (h.hist.high - h.hist.low) % (h.size - 24) == 0)
			cursor_skip(&h.in, 4);
		return parse_bsd_as(h, file);
	}
	return error_new(
		"at byte 0: it begins like an old BSD gmon.out, but its length "
		"does not fit its header; it is cut short, or no profile");
}

char *gmon_describe(const struct gmon_file *file)
{
	static const char *const names[] = {
		[GMON_GNU] = "GNU",
		[GMON_LD_PROFILE] = "LD_PROFILE",
		[GMON_BSD] = "4.4BSD",
		[GMON_OLD_BSD] = "old BSD",
	};

	return xasprintf("%s layout, %zu-bit %s-endian", names[file->layout],
			 file->word_size * 8,
			 file->big_endian ? "big" : "little");
}

// The writer's own scale: bins per 65536 two-byte steps. It was worked out in
// single precision, and that rounding decides where the bins' edges fall.
static uint64_t writer_scale(const struct gmon_histogram *hist)
{
	const uint64_t span = hist->high - hist->low;

	if (2 * hist->nbins >= span)
		return SCALE_ONE;

	const float ratio = (float)(2 * hist->nbins) / (float)span;

	return (uint64_t)(ratio * (float)SCALE_ONE);
}

// OpenOCD makes a bin of each 2 bytes, but no more than so many. A C library's
// range is whole words, and its bins are about 4 bytes.
bool gmon_is_from_probe(const struct gmon_histogram *hist)
{
	enum {
		MOST_PROBE_BINS = 128 * 1024,
		SPARE_BYTES = 16
	};
	const uint64_t span = hist->high - hist->low;

	if (hist->nbins == MOST_PROBE_BINS)
		return 4 * hist->nbins - span > SPARE_BYTES &&
		       span > 2 * hist->nbins;
	return span % 2 && hist->nbins == span / 2;
}

uint64_t gmon_bin_start(const struct gmon_histogram *hist, uint64_t bin)
{
	const uint64_t scale = writer_scale(hist);
	const uint64_t span = hist->high - hist->low;

	// Embedded writers divide evenly. Some have bins too wide for the
	// scale.
	if (scale < SCALE_ONE / 256 || gmon_is_from_probe(hist))
		return hist->low + span / hist->nbins * bin +
		       (span % hist->nbins * bin + hist->nbins - 1) /
			       hist->nbins;
	return hist->low + 2 * ((bin * SCALE_ONE + scale - 1) / scale);
}
