#include "xperf/profile/time_ranges.h"

#include "xperf/base/text.h"
#include "xperf/base/units.h"

/* The text is cut into its parts. */
typedef bool range_parser(char *text, struct xp_time_span samples, struct xp_time_spans *out);

bool xp_time_ranges_are_relative(const char *text)
{
	return strchr(text, '%');
}

/* A timestamp as `script` prints it, so with no unit. An empty text leaves the time as it is. */
static bool parse_seconds(const char *text, uint64_t *time)
{
	if (text[strspn(text, "0123456789.")] ||
	    strlen(strchrnul(text, '.')) > strlen(".123456789"))
		return false;
	return !*text || xp_parse_time(text, XP_NS_PER_SEC, time);
}

static bool parse_absolute(char *text, struct xp_time_span samples, struct xp_time_spans *out)
{
	struct xp_time_span span = { 0, UINT64_MAX };
	const char *start = strsep(&text, ",");

	(void)samples;
	if (!parse_seconds(start, &span.start) || !parse_seconds(text ?: "", &span.end))
		return false;
	/* As in perf, an end of 0 is none. */
	span.end = span.end ?: UINT64_MAX;
	xp_vec_push(out, span);
	return span.start <= span.end;
}

static bool parse_percent(char *text, double *percent)
{
	if (!xp_has_suffix(text, "%"))
		return false;
	text[strlen(text) - 1] = '\0';
	return xp_parse_double(text, percent) && *percent >= 0 && *percent <= 100;
}

static uint64_t time_at(struct xp_time_span samples, double percent)
{
	return samples.start +
	       (uint64_t)((long double)(samples.end - samples.start) * percent / 100);
}

/* Neighbouring slices share no sample. The first and the last are open, for the files' polls. */
static bool parse_relative(char *text, struct xp_time_span samples, struct xp_time_spans *out)
{
	const bool is_range = strchr(text, '-');
	char *first = strsep(&text, is_range ? "-" : "/");
	uint64_t slice = 1;
	double from, to;

	if (!parse_percent(first, &from))
		return false;
	if (is_range) {
		if (!text || !parse_percent(text, &to))
			return false;
	} else {
		if (text && (!xp_parse_u64(text, &slice) || !slice))
			return false;
		to = from * (double)slice;
		from = from * (double)(slice - 1);
	}
	if (from >= to || to > 100 + 1e-9)
		return false;

	const uint64_t start = from > 0 ? time_at(samples, from) : 0;
	const uint64_t past = to < 100 - 1e-9 ? time_at(samples, to) : UINT64_MAX;

	if (past > start)
		xp_vec_push(out, { start, past - 1 });
	return true;
}

static int compare_starts(const void *left, const void *right)
{
	const struct xp_time_span *a = left, *b = right;

	return XP_COMPARE(a->start, b->start);
}

void xp_time_spans_merge(struct xp_time_spans *spans)
{
	size_t kept = 0;

	xp_vec_sort(spans, compare_starts);
	XP_VEC_FOREACH(span, spans) {
		if (kept && span->start <= spans->items[kept - 1].end)
			spans->items[kept - 1].end = XP_MAX(spans->items[kept - 1].end, span->end);
		else
			spans->items[kept++] = *span;
	}
	spans->count = kept;
}

static struct xp_error *bad_range(const char *text, const char *range)
{
	return xp_error_remedy(
		xp_error_new("'%s' is not a range of time", range), "%s",
		xp_time_ranges_are_relative(text)
			? "write FROM%-TO%, or SIZE%/N for the Nth slice, rising and within 100%"
			: "write START,END in seconds as 'xperf script' shows them, the earlier "
			  "first, times of day such as 09:30,09:45, or shares of the run such as "
			  "10%-20%");
}

struct xp_error *xp_time_ranges_parse(const char *text, struct xp_time_span samples,
				      struct xp_time_spans *out)
{
	const bool relative = xp_time_ranges_are_relative(text);
	range_parser *const parse = relative ? parse_relative : parse_absolute;
	const char *separators = relative ? ", \t" : " \t";
	const char *at = text + strspn(text, separators);

	do {
		const size_t length = strcspn(at, separators);
		XP_AUTO_FREE char *range = xp_strndup(at, length);
		XP_AUTO_FREE char *parts = xp_strdup(range);

		if (!length || !parse(parts, samples, out))
			return bad_range(text, range);
		at += length + strspn(at + length, separators);
	} while (*at);
	xp_time_spans_merge(out);
	return NULL;
}

void xp_time_spans_intersect(struct xp_time_spans *spans, const struct xp_time_spans *other)
{
	XP_AUTO_VEC struct xp_time_spans own = *spans;

	*spans = (struct xp_time_spans){ 0 };
	for (size_t i = 0, j = 0; i < own.count && j < other->count;) {
		const struct xp_time_span a = own.items[i], b = other->items[j];
		const struct xp_time_span both = { XP_MAX(a.start, b.start), XP_MIN(a.end, b.end) };

		if (both.start <= both.end)
			xp_vec_push(spans, both);
		if (a.end < b.end)
			i++;
		else
			j++;
	}
}
