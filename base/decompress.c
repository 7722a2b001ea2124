#include "base/decompress.h"

#include <inttypes.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"

#define TRUST_ADVICE "If you trust the file, decompress it first."

// One call of a library: its input and its room, and how much of each it used.
struct codec_step {
	const uint8_t *in;
	uint8_t *out;
	size_t in_len, out_len, in_used, out_used;
	bool ended_stream, is_past_window_limit;
};

struct codec {
	const char *name;
	// False if memory ran out.
	bool (*begin)(struct decompressor *dec);
	// Returns what is wrong with the data, or null.
	const char *(*step)(struct decompressor *dec, struct codec_step *step);
	void (*end)(struct decompressor *dec);
	// Zeros may follow a stream.
	bool takes_padding;
};

struct decompressor {
	const struct codec *codec;
	union {
		z_stream gzip;
		ZSTD_DStream *zstd;
		lzma_stream xz;
	};
	uint64_t in_bytes, out_bytes;
	bool is_midway, has_trailer;
};

static bool gzip_begin(struct decompressor *dec)
{
	enum {
		GZIP_ONLY = 16
	};

	return inflateInit2(&dec->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK;
}

static const char *gzip_step(struct decompressor *dec, struct codec_step *step)
{
	z_stream *z = &dec->gzip;

	z->next_in = (Bytef *)step->in;
	z->avail_in = (uInt)MIN(step->in_len, UINT_MAX);
	z->next_out = step->out;
	z->avail_out = (uInt)MIN(step->out_len, UINT_MAX);

	const int result = inflate(z, Z_NO_FLUSH);

	step->in_used = (size_t)(z->next_in - step->in);
	step->out_used = (size_t)(z->next_out - step->out);
	step->ended_stream = result == Z_STREAM_END;
	if (step->ended_stream)
		inflateReset(z);
	else if (result != Z_OK && result != Z_BUF_ERROR)
		return z->msg ?: "no memory";
	return NULL;
}

static void gzip_end(struct decompressor *dec)
{
	inflateEnd(&dec->gzip);
}

static bool zstd_begin(struct decompressor *dec)
{
	dec->zstd = ZSTD_createDStream();
	return dec->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(
				    dec->zstd, ZSTD_d_windowLogMax,
				    __builtin_ctzll(LIMIT_WINDOW_BYTES)));
}

static const char *zstd_step(struct decompressor *dec, struct codec_step *step)
{
	ZSTD_inBuffer in = { step->in, step->in_len, 0 };
	ZSTD_outBuffer out = { step->out, step->out_len, 0 };
	const size_t result = ZSTD_decompressStream(dec->zstd, &out, &in);

	step->in_used = in.pos;
	step->out_used = out.pos;
	step->ended_stream = !result;
	step->is_past_window_limit = ZSTD_getErrorCode(result) ==
				     ZSTD_error_frameParameter_windowTooLarge;
	return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static void zstd_end(struct decompressor *dec)
{
	ZSTD_freeDStream(dec->zstd);
}

static bool xz_begin(struct decompressor *dec)
{
	// The decoder needs a little more than its window.
	return lzma_stream_decoder(&dec->xz, LIMIT_WINDOW_BYTES + MIB, 0) ==
	       LZMA_OK;
}

static const char *xz_step(struct decompressor *dec, struct codec_step *step)
{
	lzma_stream *xz = &dec->xz;

	xz->next_in = step->in;
	xz->avail_in = step->in_len;
	xz->next_out = step->out;
	xz->avail_out = step->out_len;

	const lzma_ret result = lzma_code(xz, LZMA_RUN);

	step->in_used = step->in_len - xz->avail_in;
	step->out_used = step->out_len - xz->avail_out;
	step->ended_stream = result == LZMA_STREAM_END;
	if (step->ended_stream)
		return xz_begin(dec) ? NULL : "no memory";
	step->is_past_window_limit = result == LZMA_MEMLIMIT_ERROR;
	return result == LZMA_OK || result == LZMA_BUF_ERROR
		       ? NULL
		       : "it does not decode";
}

static void xz_end(struct decompressor *dec)
{
	lzma_end(&dec->xz);
}

static const struct codec *codec_of(struct span head)
{
	static const struct codec gzip = { "gzip", gzip_begin, gzip_step,
					   gzip_end, true };
	static const struct codec zstd = { "zstd", zstd_begin, zstd_step,
					   zstd_end, false };
	static const struct codec xz = { "xz", xz_begin, xz_step, xz_end,
					 true };

	if (span_starts(head, "\x1f\x8b"))
		return &gzip;
	// pzstd begins with one of the 16 kinds of frame that decoders skip.
	if (span_starts(head, "\x28\xb5\x2f\xfd") ||
	    (span_starts(span_after(head, 1), "\x2a\x4d\x18") &&
	     (head.at[0] & 0xf0) == 0x50))
		return &zstd;
	return span_starts(head, "\3757zXZ") ? &xz : NULL;
}

struct decompressor *decompressor_new(struct span head)
{
	const struct codec *codec = codec_of(head);

	if (!codec)
		return NULL;

	struct decompressor *dec = xcalloc(1, sizeof(*dec));

	dec->codec = codec;
	if (!codec->begin(dec))
		xcheck(NULL);
	return dec;
}

void decompressor_free(struct decompressor *dec)
{
	if (dec)
		dec->codec->end(dec);
	free(dec);
}

struct error *decompress(struct decompressor *dec, struct span *in, size_t room,
			 struct buffer *out)
{
	struct codec_step step = { .in = (const uint8_t *)in->at,
				   .out = (uint8_t *)buffer_room(out, room),
				   .in_len = in->len,
				   .out_len = room };
	const char *fault = NULL;

	while (dec->codec->takes_padding && !dec->is_midway &&
	       step.in_used < in->len && !in->at[step.in_used])
		step.in_used++;
	// A file that was written over a longer one keeps that one's end.
	dec->has_trailer |= !step.in_used && !dec->is_midway &&
			    dec->out_bytes && dec->codec->step == gzip_step &&
			    in->len && in->at[0] != '\x1f';
	if (dec->has_trailer)
		step.in_used = in->len;
	if (step.in_used)
		step.ended_stream = true;
	else
		fault = dec->codec->step(dec, &step);
	*in = span_after(*in, step.in_used);
	out->len += step.out_used;
	dec->in_bytes += step.in_used;
	dec->out_bytes += step.out_used;
	if (step.ended_stream || step.in_used)
		dec->is_midway = !step.ended_stream;
	if (step.is_past_window_limit)
		return error_add_line(limit_error(LIMIT_WINDOW), TRUST_ADVICE);
	if (fault)
		return error_new("the %s data is damaged near byte %" PRIu64
				 ": %s",
				 dec->codec->name, dec->in_bytes, fault);

	struct error *err = limit_check_expansion(dec->in_bytes, dec->out_bytes,
						  LIMIT_EXPANSION);

	return err ? error_add_line(err, TRUST_ADVICE) : NULL;
}

bool decompressor_is_midway(const struct decompressor *dec)
{
	return dec->is_midway;
}

bool decompressor_saw_trailer(const struct decompressor *dec)
{
	return dec->has_trailer;
}
