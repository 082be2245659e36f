#include "view/thread_counts.h"

#include "output/table.h"

enum {
	PID,
	TID,
	FIRST_EVENT
};

struct view {
	const struct xp_thread_counts *counts;
	XP_VEC(uint32_t) events; /* of the columns */
};

static struct xp_cell cell_at(const void *owner, size_t row, size_t column)
{
	const struct view *view = owner;
	const uint64_t ids = *xp_keyset_key(&view->counts->threads, row, 1);

	if (column < FIRST_EVENT)
		return xp_cell_count((uint32_t)(column == PID ? ids >> 32 : ids));

	const uint64_t *sum = xp_map_find(&view->counts->sums,
					  xp_pack32(row, view->events.items[column - FIRST_EVENT]));

	return xp_cell_count(sum ? *sum : 0);
}

static void add_column(struct xp_table *table, const char *title)
{
	xp_vec_push(&table->columns, { .title = title, .right_aligned = true });
}

void xp_print_thread_counts(const struct xp_thread_counts *counts, const char *separator,
			    bool header, struct xp_notices *notices)
{
	struct view view = { .counts = counts };
	XP_AUTO(xp_table_deinit)
	struct xp_table table = { .row_count = counts->threads.count,
				  .cell = cell_at,
				  .owner = &view };

	add_column(&table, "PID");
	add_column(&table, "TID");
	XP_VEC_FOREACH(event, &counts->recording->events) {
		if (!(*event)->attr.inherit_stat)
			continue;
		xp_vec_push(&view.events, (*event)->index);
		add_column(&table, (*event)->name);
	}
	if (table.row_count)
		xp_table_print(&table, separator, header, stdout);
	else
		xp_notice(notices,
			  view.events.count
				  ? "no thread that the target started has ended, or the kernel "
				    "did not tell: most from Linux 5.13 to 6.18 do not"
				  : "the recording has no counts of threads; record with -s");
	xp_vec_deinit(&view.events);
}
