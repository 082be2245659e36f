/* Rows of lock waits in perf's two layouts, which scripts rely on, and as JSON. */
#include <inttypes.h>

#include "cmd/lock/contention.h"
#include "output/cell.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "xperf/hist/measures.h"

enum {
	HISTOGRAM_INDENT = 12
};

static size_t shown_count(const struct xp_contention *contention)
{
	const size_t count = contention->report.waits->shown.count;

	return contention->entries ? XP_MIN(count, (size_t)contention->entries) : count;
}

static struct xp_cell cell_at(const struct xp_lock_report *report, size_t row,
			      const struct xp_column *column)
{
	return xp_ref_cell(&(struct xp_cell_ref){ .hist = report->hist,
						  .event = report->waits,
						  .row = report->waits->shown.items[row],
						  .column = column });
}

static const struct xp_distribution *lengths_at(const struct xp_lock_report *report, size_t row)
{
	const struct xp_cell_ref ref = xp_ref_shown(report->hist, report->waits, row);

	return xp_ref_distribution(&ref);
}

/* XP_LOCK_KEY_COUNT for a measure. */
static enum xp_lock_key key_of(const struct xp_column *column)
{
	return column->field->key ? (enum xp_lock_key)(column->field - xp_lock_keys)
				  : XP_LOCK_KEY_COUNT;
}

static const char *name_in(const struct xp_column *column, struct xp_cell cell)
{
	return cell.text ?: key_of(column) == XP_LOCK_KEY_SYMBOL ? "" : "[unknown]";
}

static void name_frames(const struct xp_hist *hist, struct xp_cell stack, struct xp_strings *names)
{
	for (uint32_t at = (uint32_t)stack.count; at != XP_NO_STACK;) {
		const struct xp_stack link = xp_stacks_get(&hist->profile->stacks, at);

		xp_vec_push(names, xp_lock_frame_name(hist->machine, link.frame));
		at = link.caller;
	}
}

/* The keys stand apart from the measures, and from each other. */
static const char *gap_before(const struct xp_column *column)
{
	return !column->field->key ? "" : column->key_index ? "   " : "  ";
}

static void text_header(const struct xp_contention *contention, struct xp_buf *line)
{
	XP_VEC_FOREACH(column, &contention->report.query.columns)
		if (key_of(column) != XP_LOCK_KEY_FAMILY && key_of(column) != XP_LOCK_KEY_STACK)
			xp_buf_printf(line, "%s%*s%s", gap_before(column), column->field->min_width,
				      column->field->title, column->field->key ? "" : " ");
	xp_buf_puts(line, "\n\n");
}

static void text_row(const struct xp_contention *contention, size_t row, struct xp_buf *line)
{
	XP_AUTO_STRINGS struct xp_strings frames = { 0 };

	XP_VEC_FOREACH(column, &contention->report.query.columns) {
		const struct xp_cell cell = cell_at(&contention->report, row, column);
		const int width = column->field->min_width;
		const char *gap = gap_before(column);

		if (column->field->measure == xp_measure_samples) {
			xp_buf_printf(line, "%*" PRIu64 " ", width, cell.count);
		} else if (column->field->measure) {
			xp_put_time(line, cell.count, width);
			xp_buf_puts(line, " ");
		} else if (key_of(column) == XP_LOCK_KEY_TID) {
			xp_buf_printf(line, "%s%*" PRId32, gap, width, (int32_t)cell.count);
		} else if (key_of(column) == XP_LOCK_KEY_ADDRESS) {
			xp_buf_printf(line, "%s%0*" PRIx64, gap, width, cell.count);
		} else if (key_of(column) == XP_LOCK_KEY_TYPE) {
			xp_buf_printf(line, "%s%*s", gap, width, cell.text);
		} else if (key_of(column) == XP_LOCK_KEY_FAMILY) {
			xp_buf_printf(line, " (%s)", cell.text);
		} else if (key_of(column) == XP_LOCK_KEY_STACK) {
			name_frames(contention->report.hist, cell, &frames);
		} else {
			xp_buf_puts(line, gap);
			xp_escape_terminal(line, name_in(column, cell));
		}
	}
	XP_VEC_FOREACH(frame, &frames) {
		xp_buf_puts(line, "\n\t\t\t");
		xp_escape_terminal(line, *frame);
	}
	xp_buf_puts(line, "\n");
	if (contention->histogram)
		xp_histogram_text(lengths_at(&contention->report, row), HISTOGRAM_INDENT, line);
}

/* perf puts a blank after each separator. Before a quote, that would undo the quoting. */
static void append_value(struct xp_buf *line, const char *separator, const char *text)
{
	XP_AUTO_BUF struct xp_buf value = { 0 };

	xp_escape_csv(&value, text, separator);
	if (line->size)
		xp_buf_printf(line, "%s%s", separator, *xp_buf_text(&value) == '"' ? "" : " ");
	xp_buf_puts(line, xp_buf_text(&value));
}

static void separated_header(const struct xp_contention *contention, struct xp_buf *out)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };

	XP_VEC_FOREACH(column, &contention->report.query.columns)
		append_value(&line, contention->separator, column->field->title);
	xp_buf_printf(out, "# output: %s\n", xp_buf_text(&line));
}

static void separated_row(const struct xp_contention *contention, size_t row, struct xp_buf *line)
{
	XP_VEC_FOREACH(column, &contention->report.query.columns) {
		const struct xp_cell cell = cell_at(&contention->report, row, column);
		XP_AUTO_STRINGS struct xp_strings frames = { 0 };
		XP_AUTO_BUF struct xp_buf text = { 0 };

		if (column->field->measure)
			xp_buf_printf(&text, "%" PRIu64, cell.count);
		else if (key_of(column) == XP_LOCK_KEY_TID)
			xp_buf_printf(&text, "%" PRId32, (int32_t)cell.count);
		else if (key_of(column) == XP_LOCK_KEY_ADDRESS)
			xp_buf_printf(&text, "%" PRIx64, cell.count);
		else if (key_of(column) == XP_LOCK_KEY_STACK)
			name_frames(contention->report.hist, cell, &frames);
		else
			xp_buf_puts(&text, name_in(column, cell));
		XP_VEC_FOREACH(frame, &frames)
			xp_buf_printf(&text, "%s%s", text.size ? ":" : "", *frame);
		append_value(line, contention->separator, xp_buf_text(&text));
	}
	xp_buf_puts(line, "\n");
}

void xp_lock_print_table(const struct xp_contention *contention, FILE *stream)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };

	if (!contention->quiet)
		(contention->separator ? separated_header : text_header)(contention, &line);
	fputs(xp_buf_text(&line), stream);
	for (size_t i = 0; i < shown_count(contention) && !ferror(stream); i++) {
		xp_buf_resize(&line, 0);
		(contention->separator ? separated_row : text_row)(contention, i, &line);
		fwrite(line.data, 1, line.size, stream);
	}
}

static void json_key(const struct xp_lock_report *report, size_t row,
		     const struct xp_column *column, struct xp_json *json)
{
	const struct xp_cell cell = cell_at(report, row, column);
	XP_AUTO_STRINGS struct xp_strings frames = { 0 };

	if (key_of(column) == XP_LOCK_KEY_TID) {
		xp_json_i64(json, column->name, (int32_t)cell.count);
	} else if (key_of(column) == XP_LOCK_KEY_ADDRESS) {
		xp_json_hex(json, column->name, cell.count);
	} else if (key_of(column) == XP_LOCK_KEY_STACK) {
		name_frames(report->hist, cell, &frames);
		xp_json_begin_array(json, column->name);
		XP_VEC_FOREACH(frame, &frames)
			xp_json_string(json, NULL, *frame);
		xp_json_end_array(json);
	} else {
		xp_json_string(json, column->name, cell.text);
	}
}

static void json_row(const struct xp_contention *contention, size_t row, struct xp_json *json)
{
	const struct xp_lock_report *report = &contention->report;

	xp_json_begin_object(json, NULL);
	XP_VEC_FOREACH(column, &report->query.columns)
		if (column->field->measure)
			xp_json_u64(json, column->name, cell_at(report, row, column).count);
	for (enum xp_lock_key key = 0; key < XP_LOCK_KEY_COUNT; key++)
		XP_VEC_FOREACH(column, &report->query.columns)
			if (key_of(column) == key)
				json_key(report, row, column, json);
	if (contention->histogram)
		xp_histogram_json(lengths_at(report, row), json);
	xp_json_end_object(json);
}

void xp_lock_print_json(const struct xp_contention *contention, FILE *stream)
{
	const struct xp_lock_waits *waits = &contention->waits;
	struct xp_json json = { .stream = stream };

	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !waits->profile->recording->incomplete);
	xp_json_u64(&json, "lost", xp_losses_total(&waits->profile->machine->losses));
	xp_json_begin_object(&json, "unpaired");
	xp_json_u64(&json, "no_begin", waits->pairing.no_begin);
	xp_json_u64(&json, "no_end", waits->pairing.no_end);
	xp_json_u64(&json, "across_loss", waits->across_loss);
	xp_json_end_object(&json);
	xp_json_begin_array(&json, "rows");
	for (size_t i = 0; i < shown_count(contention); i++)
		json_row(contention, i, &json);
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}
