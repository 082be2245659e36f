/* Rows of lock waits in perf's two layouts, which scripts rely on, and as JSON. */
#include <inttypes.h>

#include "cmd/lock/contention.h"
#include "output/escape.h"
#include "output/json.h"

enum {
	COUNT_WIDTH = 10,
	TIME_WIDTH = 12,
	LABEL_WIDTH = 10,
	ADDRESS_WIDTH = 16,
};

static size_t shown_count(const struct xp_contention *contention)
{
	const size_t count = contention->rows.all.count;

	return contention->entries ? XP_MIN(count, (size_t)contention->entries) : count;
}

/* From the caller outwards; empty without -v. */
static void name_stack(const struct xp_lock_waits *waits, const struct xp_lock_row *row,
		       struct xp_strings *names)
{
	for (uint32_t at = row->stack; at != XP_NO_STACK;) {
		const struct xp_stack stack = xp_stacks_get(&waits->stacks, at);

		xp_vec_push(names, xp_lock_frame_name(waits->machine, stack.frame));
		at = stack.caller;
	}
}

static void append_time(struct xp_buf *line, uint64_t ns)
{
	static const struct {
		double ns;
		const char *name;
	} units[] = {
		{ 3600e9, "h " }, { 60e9, "m " }, { 1e9, "s " }, { 1e6, "ms" }, { 1e3, "us" }
	};
	const int width = TIME_WIDTH - (int)strlen(" ns");

	for (size_t i = 0; i < XP_ARRAY_SIZE(units); i++) {
		if ((double)ns >= units[i].ns) {
			xp_buf_printf(line, "%*.2f %s ", width, (double)ns / units[i].ns,
				      units[i].name);
			return;
		}
	}
	xp_buf_printf(line, "%*" PRIu64 " ns ", width, ns);
}

static void text_header(const struct xp_contention *contention, struct xp_buf *line)
{
	static const char *const labels[] = {
		[XP_LOCKS_BY_CALLER] = "      type   caller",
		[XP_LOCKS_BY_THREAD] = "       pid   comm",
		[XP_LOCKS_BY_LOCK] = "         address   symbol",
		[XP_LOCKS_BY_CGROUP] = "cgroup",
	};

	XP_VEC_FOREACH(field, &contention->fields)
		xp_buf_printf(line, "%*s ", (*field)->is_time ? TIME_WIDTH : COUNT_WIDTH,
			      (*field)->title);
	xp_buf_printf(line, "  %s\n\n", labels[contention->query.grouping]);
}

static const char *shown_name(const struct xp_contention *contention, const struct xp_lock_row *row)
{
	return row->name ?: contention->query.grouping == XP_LOCKS_BY_LOCK ? "" : "[unknown]";
}

static void text_row(const struct xp_contention *contention, const struct xp_lock_row *row,
		     struct xp_buf *line)
{
	const enum xp_lock_grouping grouping = contention->query.grouping;
	XP_AUTO_STRINGS struct xp_strings frames = { 0 };

	XP_VEC_FOREACH(field, &contention->fields) {
		const uint64_t value = (*field)->value(&row->sums);

		if ((*field)->is_time)
			append_time(line, value);
		else
			xp_buf_printf(line, "%*" PRIu64 " ", COUNT_WIDTH, value);
	}
	xp_buf_puts(line, "  ");
	if (grouping == XP_LOCKS_BY_CALLER)
		xp_buf_printf(line, "%*s   ", LABEL_WIDTH, row->type);
	else if (grouping == XP_LOCKS_BY_THREAD)
		xp_buf_printf(line, "%*" PRId32 "   ", LABEL_WIDTH, (int32_t)row->number);
	else if (grouping == XP_LOCKS_BY_LOCK)
		xp_buf_printf(line, "%0*" PRIx64 "   ", ADDRESS_WIDTH, row->number);
	xp_escape_terminal(line, shown_name(contention, row));
	if (grouping == XP_LOCKS_BY_LOCK)
		xp_buf_printf(line, " (%s)", row->type);
	xp_buf_puts(line, "\n");
	name_stack(&contention->waits, row, &frames);
	XP_VEC_FOREACH(frame, &frames) {
		xp_buf_puts(line, "\t\t\t");
		xp_escape_terminal(line, *frame);
		xp_buf_puts(line, "\n");
	}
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

static bool shows_stacks(const struct xp_lock_query *query)
{
	return query->whole_stacks && query->grouping == XP_LOCKS_BY_CALLER;
}

static void separated_header(const struct xp_contention *contention, struct xp_buf *out)
{
	static const char *const labels[][4] = {
		[XP_LOCKS_BY_CALLER] = { "type", "caller" },
		[XP_LOCKS_BY_THREAD] = { "pid", "comm" },
		[XP_LOCKS_BY_LOCK] = { "address", "symbol", "type" },
		[XP_LOCKS_BY_CGROUP] = { "cgroup" },
	};
	XP_AUTO_BUF struct xp_buf line = { 0 };

	XP_VEC_FOREACH(field, &contention->fields)
		append_value(&line, contention->separator, (*field)->title);
	for (const char *const *label = labels[contention->query.grouping]; *label; label++)
		append_value(&line, contention->separator, *label);
	if (shows_stacks(&contention->query))
		append_value(&line, contention->separator, "stacktrace");
	xp_buf_printf(out, "# output: %s\n", xp_buf_text(&line));
}

static void append_separated_stack(const struct xp_contention *contention,
				   const struct xp_lock_row *row, struct xp_buf *line)
{
	XP_AUTO_STRINGS struct xp_strings frames = { 0 };
	XP_AUTO_BUF struct xp_buf joined = { 0 };

	name_stack(&contention->waits, row, &frames);
	XP_VEC_FOREACH(frame, &frames)
		xp_buf_printf(&joined, "%s%s", joined.size ? ":" : "", *frame);
	append_value(line, contention->separator, xp_buf_text(&joined));
}

static void separated_row(const struct xp_contention *contention, const struct xp_lock_row *row,
			  struct xp_buf *line)
{
	const enum xp_lock_grouping grouping = contention->query.grouping;
	const char *separator = contention->separator;
	char number[sizeof("18446744073709551615")];

	XP_VEC_FOREACH(field, &contention->fields) {
		snprintf(number, sizeof(number), "%" PRIu64, (*field)->value(&row->sums));
		append_value(line, separator, number);
	}
	if (grouping == XP_LOCKS_BY_THREAD)
		snprintf(number, sizeof(number), "%" PRId32, (int32_t)row->number);
	else
		snprintf(number, sizeof(number), "%" PRIx64, row->number);
	if (grouping != XP_LOCKS_BY_CGROUP)
		append_value(line, separator, grouping == XP_LOCKS_BY_CALLER ? row->type : number);
	append_value(line, separator, shown_name(contention, row));
	if (grouping == XP_LOCKS_BY_LOCK)
		append_value(line, separator, row->type);
	if (shows_stacks(&contention->query))
		append_separated_stack(contention, row, line);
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
		(contention->separator ? separated_row : text_row)(
			contention, &contention->rows.all.items[i], &line);
		fwrite(line.data, 1, line.size, stream);
	}
}

static void json_stack(const struct xp_contention *contention, const struct xp_lock_row *row,
		       struct xp_json *json)
{
	XP_AUTO_STRINGS struct xp_strings frames = { 0 };

	name_stack(&contention->waits, row, &frames);
	xp_json_begin_array(json, "stack");
	XP_VEC_FOREACH(frame, &frames)
		xp_json_string(json, NULL, *frame);
	xp_json_end_array(json);
}

static void json_row(const struct xp_contention *contention, const struct xp_lock_row *row,
		     struct xp_json *json)
{
	static const char *const name_keys[] = {
		[XP_LOCKS_BY_CALLER] = "caller",
		[XP_LOCKS_BY_THREAD] = "comm",
		[XP_LOCKS_BY_LOCK] = "symbol",
		[XP_LOCKS_BY_CGROUP] = "cgroup",
	};
	const enum xp_lock_grouping grouping = contention->query.grouping;

	xp_json_begin_object(json, NULL);
	XP_VEC_FOREACH(field, &contention->fields)
		xp_json_u64(json, (*field)->name, (*field)->value(&row->sums));
	if (grouping == XP_LOCKS_BY_THREAD)
		xp_json_i64(json, "tid", (int32_t)row->number);
	else if (grouping == XP_LOCKS_BY_LOCK)
		xp_json_hex(json, "address", row->number);
	if (row->type)
		xp_json_string(json, "type", row->type);
	xp_json_string(json, name_keys[grouping], row->name);
	if (shows_stacks(&contention->query))
		json_stack(contention, row, json);
	xp_json_end_object(json);
}

void xp_lock_print_json(const struct xp_contention *contention, FILE *stream)
{
	const struct xp_lock_waits *waits = &contention->waits;
	struct xp_json json = { .stream = stream };

	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !waits->machine->objects.recording->incomplete);
	xp_json_u64(&json, "lost", xp_losses_total(&waits->machine->losses));
	xp_json_begin_object(&json, "unpaired");
	xp_json_u64(&json, "no_begin", waits->unpaired.no_begin);
	xp_json_u64(&json, "no_end", waits->unpaired.no_end);
	xp_json_u64(&json, "across_loss", waits->unpaired.across_loss);
	xp_json_end_object(&json);
	xp_json_begin_array(&json, "rows");
	for (size_t i = 0; i < shown_count(contention); i++)
		json_row(contention, &contention->rows.all.items[i], &json);
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}
