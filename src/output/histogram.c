#include "output/histogram.h"

#include <inttypes.h>

#include "output/cell.h"
#include "output/escape.h"

enum {
	BAR_WIDTH = 40,
	TIME_WIDTH = 9,
};

/* Bin N has the values of N bits. No bin of a distribution straddles two, so counts are exact. */
struct histogram {
	uint64_t counts[65];
	unsigned first, end;
	uint64_t tallest;
};

static struct histogram histogram_of(const struct xp_distribution *lengths)
{
	struct histogram histogram = { 0 };

	for (size_t i = 0; lengths && i < lengths->bins.count; i++) {
		const struct xp_bin bin = lengths->bins.items[i];
		const unsigned bits =
			bin.greatest ? 64 - (unsigned)__builtin_clzll(bin.greatest) : 0;

		if (!i)
			histogram.first = bits;
		histogram.end = bits + 1;
		histogram.counts[bits] += bin.count;
		histogram.tallest = XP_MAX(histogram.tallest, histogram.counts[bits]);
	}
	return histogram;
}

static uint64_t start_of(unsigned bin)
{
	return bin > 64 ? UINT64_MAX : bin ? UINT64_C(1) << (bin - 1) : 0;
}

void xp_histogram_text(const struct xp_distribution *lengths, size_t indent, struct xp_buf *out)
{
	const struct histogram histogram = histogram_of(lengths);

	for (unsigned bin = histogram.first; bin < histogram.end; bin++) {
		const double count = (double)histogram.counts[bin];
		/* The tail is what matters, so a single interval shows. */
		const size_t bar = (size_t)XP_MAX(BAR_WIDTH * count / (double)histogram.tallest,
						  XP_MIN(count, 1));

		xp_buf_repeat(out, ' ', indent);
		xp_put_time(out, start_of(bin), TIME_WIDTH);
		xp_buf_puts(out, " - ");
		xp_put_time(out, start_of(bin + 1), TIME_WIDTH);
		xp_buf_printf(out, " %10" PRIu64 " %5.1f%% ", histogram.counts[bin],
			      100 * count / (double)lengths->count);
		xp_buf_repeat(out, '#', bar);
		xp_trim_padding(out);
		xp_buf_puts(out, bin + 1 < histogram.end ? "\n" : "\n\n");
	}
}

void xp_histogram_json(const struct xp_distribution *lengths, struct xp_json *json)
{
	const struct histogram histogram = histogram_of(lengths);

	xp_json_begin_array(json, "histogram");
	for (unsigned bin = histogram.first; bin < histogram.end; bin++) {
		xp_json_begin_object(json, NULL);
		xp_json_u64(json, "from_ns", start_of(bin));
		xp_json_u64(json, "below_ns", start_of(bin + 1));
		xp_json_u64(json, "count", histogram.counts[bin]);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}
