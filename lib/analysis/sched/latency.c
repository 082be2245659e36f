#include "xperf/analysis/sched_latency.h"

void xp_latency_table_deinit(struct xp_latency_table *table)
{
	XP_VEC_FOREACH(row, &table->rows)
		xp_distribution_deinit(&row->delays);
	xp_vec_deinit(&table->rows);
	xp_vec_deinit(&table->order);
}

static struct xp_latency_row *row_of(struct xp_latency_table *table,
				     const struct xp_sched_task *task)
{
	if (XP_UNLIKELY(task->index >= table->rows.count))
		xp_vec_resize(&table->rows, task->index + 1);

	struct xp_latency_row *row = &table->rows.items[task->index];

	row->task = task;
	row->threads = 1;
	return row;
}

static void add_arrival(struct xp_latency_table *table, const struct xp_sched_task *task)
{
	struct xp_latency_row *row = row_of(table, task);
	/* As in perf, a thread that was queued before the recording began has a delay of 0. */
	const uint64_t delay = task->arrival.first ? 0 : task->arrival.delay;

	if (delay == XP_UNTIMED)
		return;
	if (delay > row->delays.max)
		row->longest_end = task->arrival.time;
	xp_distribution_add(&row->delays, delay);
	if (table->percentiles)
		xp_distribution_bin(&row->delays, delay);
}

void xp_latency_table_add(struct xp_latency_table *table, const struct xp_sched *sched,
			  const struct xp_sched_event *event)
{
	if (event->kind == XP_SCHED_RAN) {
		row_of(table, event->task)->runtime += event->amount;
	} else if (event->kind == XP_SCHED_SWITCHED) {
		if (!sched->has_runtimes && event->arrival.time != XP_UNTIMED)
			row_of(table, event->task)->runtime += event->time - event->arrival.time;
		add_arrival(table, event->other);
	}
}

uint64_t xp_latency_value(const struct xp_latency_row *row, enum xp_latency_key key)
{
	switch (key) {
	case XP_LATENCY_MEAN:
		return row->delays.total / XP_MAX(row->delays.count, 1);
	case XP_LATENCY_MAX:
		return row->delays.max;
	case XP_LATENCY_COUNT:
		return row->delays.count;
	case XP_LATENCY_RUNTIME:
		return row->runtime;
	case XP_LATENCY_TID:
		return row->task->tid;
	default:
		return xp_distribution_percentile(&row->delays, key == XP_LATENCY_P50 ? 500 : 990);
	}
}

static void merge(struct xp_latency_row *row, struct xp_latency_row *more)
{
	if (more->delays.max > row->delays.max)
		row->longest_end = more->longest_end;
	row->threads += more->threads;
	row->runtime += more->runtime;
	xp_distribution_merge(&row->delays, &more->delays);
	more->task = NULL;
}

static void merge_by_name(struct xp_latency_table *table)
{
	struct name {
		char text[sizeof(table->rows.items->task->comm)];
	} name;
	XP_MAP(struct name, struct xp_latency_row *) firsts = { 0 };

	XP_VEC_FOREACH(row, &table->rows) {
		if (!row->task || !row->task->tid)
			continue;
		memcpy(name.text, row->task->comm, sizeof(name.text));

		struct xp_latency_row *first = *xp_map_get_or_add(&firsts, name, row);

		if (first != row)
			merge(first, row);
	}
	xp_map_deinit(&firsts);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct xp_latency_table *table = context;
	const struct xp_latency_row *a = left, *b = right;

	XP_VEC_FOREACH(key, &table->order) {
		const int order = XP_COMPARE(xp_latency_value(b, *key), xp_latency_value(a, *key));

		if (order)
			return order;
	}
	return XP_COMPARE(a->task->index, b->task->index);
}

void xp_latency_table_finish(struct xp_latency_table *table)
{
	size_t kept = 0;

	if (!table->by_thread)
		merge_by_name(table);
	XP_VEC_FOREACH(row, &table->rows) {
		if (row->task && row->task->tid && row->delays.count)
			table->rows.items[kept++] = *row;
		else
			xp_distribution_deinit(&row->delays);
	}
	table->rows.count = kept;
	if (kept)
		qsort_r(table->rows.items, kept, sizeof(*table->rows.items), compare_rows, table);
}
