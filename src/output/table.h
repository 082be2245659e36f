/* One table model, drawn as aligned text, as separated values or as JSON. */
#pragma once

#include "output/json.h"
#include "xperf/base/vec.h"
#include "xperf/hist/cell.h"

struct xp_table_column {
	const char *title;
	const char *span;   /* a title over it and its neighbours with the same pointer, or NULL */
	const char *key;    /* in JSON */
	const char *object; /* the JSON object that holds the key, or NULL */
	bool right_aligned; /* a number, which is never cut */
	size_t min_width;
	size_t max_width; /* 0 for none; longer text is cut, and ends in an ellipsis */
	size_t width;	  /* set by xp_table_fit() */
};

/* The cells stay with their owner, who is asked for each as it is drawn. */
struct xp_table {
	XP_VEC(struct xp_table_column) columns;
	size_t row_count;
	size_t line_width; /* text is cut to fit it; 0 for no limit */
	struct xp_cell (*cell)(const void *owner, size_t row, size_t column);
	/* Lines that xp_table_print() puts under a row. May be NULL. */
	void (*append_below)(const void *owner, size_t row, struct xp_buf *out);
	const void *owner;
	bool thread_safe; /* many threads may call those two at once */
};

/* How many rows one thread takes at a time. */
#define XP_TABLE_BLOCK ((size_t)1024)

void xp_table_deinit(struct xp_table *table);
/* How many threads are worth sharing its rows. */
size_t xp_table_workers(const struct xp_table *table);

/* Text: fit the widths to the data, then append lines, which end in a newline. */
void xp_table_fit(struct xp_table *table);
/* After a fit, where only some rows are in view: narrow the text columns, then widen for those. */
void xp_table_narrow(struct xp_table *table);
void xp_table_widen(struct xp_table *table, size_t row);
void xp_table_header_text(const struct xp_table *table, struct xp_buf *out);
void xp_table_row_text(const struct xp_table *table, size_t row, struct xp_buf *out);

/* As text, or with a separator as one flat header line and quoted values. */
void xp_table_print(struct xp_table *table, const char *separator, bool header, FILE *stream);
void xp_table_print_markdown(const struct xp_table *table, FILE *stream);

/* The row's members, into an object that the caller has begun. "uncertain" lists such keys. */
void xp_table_row_json(const struct xp_table *table, size_t row, struct xp_json *json);
