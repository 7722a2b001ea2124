#include "model/call_lengths.h"

#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"

void call_lengths_clear(struct call_lengths *lengths)
{
	vec_clear(&lengths->bins);
}

void call_lengths_add(struct call_lengths *sum, const struct call_lengths *part)
{
	size_t kept = 0;

	if (!part->calls)
		return;
	if (!sum->calls || part->least_ns < sum->least_ns)
		sum->least_ns = part->least_ns;
	if (!sum->calls || part->most_ns > sum->most_ns ||
	    (part->most_ns == sum->most_ns &&
	     part->slowest_at_ns < sum->slowest_at_ns)) {
		sum->most_ns = part->most_ns;
		sum->slowest_at_ns = part->slowest_at_ns;
	}
	sum->calls = add_saturating(sum->calls, part->calls);
	vec_each (bin, &part->bins)
		vec_push(&sum->bins, *bin);
	vec_sort_by(&sum->bins, ns);
	vec_each (bin, &sum->bins) {
		struct length_bin *last = &sum->bins.at[kept - (kept > 0)];

		if (kept && last->ns == bin->ns)
			last->calls = add_saturating(last->calls, bin->calls);
		else
			sum->bins.at[kept++] = *bin;
	}
	sum->bins.len = kept;
}

bool call_lengths_add_row(struct call_lengths *sum, const struct profile *prof,
			  const struct row *row)
{
	if (!row->cost.calls)
		return false;

	struct span rest = span_of(context_label(prof, row_context(prof, row),
						 LABEL_CALL_LENGTHS));
	SCOPED(call_lengths_clear) struct call_lengths part = { 0 };

	if (!span_to_u64(span_cut(&rest, '/'), &part.least_ns) ||
	    !span_to_u64(span_cut(&rest, '/'), &part.most_ns) ||
	    !span_to_u64(span_cut(&rest, '/'), &part.slowest_at_ns) ||
	    part.least_ns > part.most_ns)
		return false;
	while (rest.len) {
		struct span item = span_cut(&rest, '/');
		struct length_bin bin;

		if (!span_to_u64(span_cut(&item, ':'), &bin.ns) ||
		    !span_to_u64(item, &bin.calls))
			return false;
		vec_push(&part.bins, bin);
		part.calls = add_saturating(part.calls, bin.calls);
	}
	call_lengths_add(sum, &part);
	return part.calls;
}

str_id call_lengths_label(struct profile *prof,
			  const struct call_lengths *lengths)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	if (!lengths->calls)
		return 0;
	buffer_printf(&text, "%" PRIu64 "/%" PRIu64 "/%" PRIu64,
		      lengths->least_ns, lengths->most_ns,
		      lengths->slowest_at_ns);
	vec_each (bin, &lengths->bins)
		buffer_printf(&text, "/%" PRIu64 ":%" PRIu64, bin->ns,
			      bin->calls);
	return profile_intern(prof, buffer_span(&text));
}

uint64_t call_lengths_quantile(const struct call_lengths *lengths, double share)
{
	const double rank = ceil(share * (double)lengths->calls - 1e-9);
	double passed = 0;

	if (rank >= (double)lengths->calls)
		return lengths->most_ns;
	if (rank <= 1)
		return lengths->least_ns;
	vec_each (bin, &lengths->bins) {
		passed += (double)bin->calls;
		if (passed >= rank)
			return MIN(MAX(bin->ns, lengths->least_ns),
				   lengths->most_ns);
	}
	return lengths->most_ns;
}
