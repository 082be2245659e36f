#include "xperf/analysis/call_summary.h"

void xp_call_summary_deinit(struct xp_call_summary *summary)
{
	XP_VEC_FOREACH(row, &summary->rows) {
		xp_vec_deinit(&row->errnos);
		xp_distribution_deinit(&row->times);
	}
	xp_map_deinit(&summary->rows);
}

struct xp_call_sums *xp_call_summary_row(struct xp_call_summary *summary,
					 const struct xp_thread *thread, const char *name)
{
	const struct xp_call_key key = { thread, name };

	return xp_map_get_or_add(&summary->rows, key, { .thread = thread, .name = name });
}

void xp_call_sums_add_time(struct xp_call_sums *sums, uint64_t ns)
{
	xp_distribution_add(&sums->times, ns);
	xp_distribution_bin(&sums->times, ns);
	xp_mean_add(&sums->mean_time, (double)ns);
}

void xp_call_sums_add_errors(struct xp_call_sums *sums, int code, uint64_t count)
{
	sums->errors += count;
	XP_VEC_FOREACH(known, &sums->errnos) {
		if (known->code == code) {
			known->count += count;
			return;
		}
	}
	xp_vec_push(&sums->errnos, { code, count });
}

void xp_call_summary_total(const struct xp_call_summary *summary, struct xp_call_summary *total)
{
	XP_VEC_FOREACH(row, &summary->rows) {
		struct xp_call_sums *sums = xp_call_summary_row(total, NULL, row->name);

		sums->is_event = row->is_event;
		sums->is_span = row->is_span;
		sums->calls += row->calls;
		sums->unfinished += row->unfinished;
		xp_distribution_merge(&sums->times, &row->times);
		xp_mean_merge(&sums->mean_time, &row->mean_time);
		XP_VEC_FOREACH(errors, &row->errnos)
			xp_call_sums_add_errors(sums, errors->code, errors->count);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct xp_call_sums *a = left, *b = right;

	if (a->thread != b->thread)
		return XP_COMPARE(a->thread->index, b->thread->index);
	return XP_COMPARE(a->is_event, b->is_event)	 ?:
	       XP_COMPARE(b->times.total, a->times.total) ?:
	       XP_COMPARE(b->calls, a->calls)	 ?:
						    strcmp(a->name, b->name);
}

static int compare_errnos(const void *left, const void *right)
{
	const struct xp_errno_count *a = left, *b = right;

	return XP_COMPARE(b->count, a->count) ?: XP_COMPARE(a->code, b->code);
}

void xp_call_summary_sort(struct xp_call_summary *summary)
{
	xp_vec_sort(&summary->rows, compare_rows);
	XP_VEC_FOREACH(row, &summary->rows)
		xp_vec_sort(&row->errnos, compare_errnos);
}
