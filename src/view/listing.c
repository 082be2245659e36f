#include "view/listing.h"

#include <inttypes.h>

#include "output/escape.h"
#include "view/jump_arrows.h"
#include "xperf/base/text.h"
#include "xperf/symbol/code.h"

enum {
	HOTTEST_LINES = 10,
	CONTEXT_LINES = 3,
	TAB_WIDTH = 4,
	ENCODING_WIDTH = 23,
	TEXT_WIDTH = 32,
	/* Every instruction takes some time. From this share of its function on, it is a stall. */
	LEAST_STALL_PERCENT = 10,
};

struct builder {
	struct xp_listing *listing;
	const struct xp_annotation *annotation;
	const struct xp_report_options *options;
	bool as_perf;
};

static const struct xp_sums no_sums;

char *xp_function_title(const struct xp_sampled_function *function)
{
	return xp_format("%s in %s at 0x%" PRIx64 ": %" PRIu64 " sample%s, %.2f%% of '%s'",
			 function->name, function->object,
			 xp_binary_address(function->binary, function->symbol->start),
			 function->sums.samples, function->sums.samples == 1 ? "" : "s",
			 xp_function_share(function), function->event->event->name);
}

static void add_heading(const struct builder *builder, const char *title)
{
	const struct xp_report_options *options = builder->options;

	if (builder->listing->count)
		xp_vec_push(builder->listing,
			    { .kind = XP_LISTING_COMMENT, .text = xp_strdup("#") });
	xp_vec_push(
		builder->listing,
		{ .kind = XP_LISTING_COMMENT,
		  .text = xp_format("# Percent%s%s  %s", options->show_samples ? "   Samples" : "",
				    options->show_period ? "          Period" : "", title) });
}

/* The columns stay blank where there are no samples. */
static void put_numbers(const struct builder *builder, const struct xp_sums *sums,
			struct xp_buf *text)
{
	const struct xp_report_options *options = builder->options;

	xp_buf_printf(
		text, "%8.2f%%",
		xp_annotate_percent(&options->annotation, builder->annotation->function, sums));
	if (options->show_samples)
		xp_buf_printf(text, "%10" PRIu64, sums->samples);
	if (options->show_period)
		xp_buf_printf(text, "%16" PRIu64, sums->period);
	if (!sums->samples && !sums->period)
		memset(text->data, ' ', text->size);
	xp_buf_puts(text, "  ");
}

/* perf has one column, which every instruction fills. */
static void put_perf_number(const struct builder *builder, enum xp_listing_kind kind,
			    const struct xp_sums *sums, struct xp_buf *text)
{
	const struct xp_report_options *options = builder->options;

	if (kind != XP_LISTING_CODE)
		xp_buf_printf(text, "%8s", "");
	else if (options->show_period || options->show_samples)
		xp_buf_printf(text, "%8" PRIu64,
			      options->show_period ? sums->period : sums->samples);
	else
		xp_buf_printf(text, "%8.2f",
			      xp_annotate_percent(&options->annotation,
						  builder->annotation->function, sums));
	xp_buf_puts(text, " : ");
}

static XP_PRINTF(4) void add(const struct builder *builder, enum xp_listing_kind kind,
			     const struct xp_sums *sums, const char *format, ...)
{
	XP_AUTO_FREE char *raw = XP_FORMAT_ARGUMENTS(format);
	struct xp_buf text = { 0 };

	if (builder->as_perf)
		put_perf_number(builder, kind, sums, &text);
	else
		put_numbers(builder, sums, &text);
	xp_escape_terminal(&text, raw);
	xp_trim_padding(&text);
	xp_vec_push(builder->listing, { .kind = kind, .text = xp_buf_take(&text), .sums = *sums });
}

static const char *shown_path(const struct builder *builder, const char *path)
{
	return builder->options->full_paths ? path : xp_path_basename(path);
}

static void put_source(struct xp_buf *out, const char *text)
{
	for (const size_t start = out->size; text && *text; text++)
		if (*text == '\t')
			xp_buf_repeat(out, ' ', TAB_WIDTH - (out->size - start) % TAB_WIDTH);
		else
			xp_buf_append(out, text, 1);
}

static const char *stale_mark(const struct xp_annotated_line *line)
{
	return line->stale ? " (file is newer)" : "";
}

/* Such as "sum.c:12  total += item;". */
static void put_line(const struct builder *builder, const struct xp_annotated_line *line,
		     struct xp_buf *out)
{
	const char *text = xp_source_file_line(line->file, line->number);

	xp_buf_printf(out, "%s:%" PRIu32 "%s", shown_path(builder, line->file->path), line->number,
		      stale_mark(line));
	if (text) {
		xp_buf_puts(out, "  ");
		put_source(out, text + strspn(text, " \t"));
	}
}

static void add_hottest_lines(const struct builder *builder)
{
	const struct xp_annotation *annotation = builder->annotation;
	const size_t count = annotation->hot_lines.count;
	struct xp_sums rest = { 0 };

	add_heading(builder, "Hottest lines");
	for (size_t i = 0; i < count; i++) {
		const struct xp_annotated_line *line =
			&annotation->lines.items[annotation->hot_lines.items[i]];
		XP_AUTO_BUF struct xp_buf text = { 0 };

		if (i >= HOTTEST_LINES && count > HOTTEST_LINES + 1) {
			xp_sums_add(&rest, &line->sums);
			continue;
		}
		put_line(builder, line, &text);
		if (line->inlined)
			xp_buf_printf(&text, "  [%s, inlined]", line->inlined);
		add(builder, XP_LISTING_SUMMARY, &line->sums, "%s", xp_buf_text(&text));
	}
	if (count > HOTTEST_LINES + 1)
		add(builder, XP_LISTING_SUMMARY, &rest, "%zu other lines", count - HOTTEST_LINES);
}

/* The instruction's line, and the calls by which it was inlined, innermost first. */
static char *describe_origin(const struct builder *builder,
			     const struct xp_annotated_instruction *instruction)
{
	const struct xp_source_frame *frames = instruction->source.frames;
	struct xp_buf text = { 0 };

	if (instruction->line == XP_NOT_FOUND)
		xp_buf_puts(&text, "(no source line)");
	else
		put_line(builder, &builder->annotation->lines.items[instruction->line], &text);
	for (size_t i = 1; i < instruction->source.count; i++)
		xp_buf_printf(&text, "%s%s inlined at %s:%" PRIu32 "%s", i == 1 ? "  [" : ", ",
			      frames[i - 1].function ? frames[i - 1].function : "??",
			      frames[i].file ? shown_path(builder, frames[i].file) : "??",
			      frames[i].line, i + 1 == instruction->source.count ? "]" : "");
	return xp_buf_take(&text);
}

/* Such as "  <- stall 97.04%  struct order +0x80 (next)", or nothing. */
static void put_remarks(const struct builder *builder, uint32_t index, struct xp_buf *out)
{
	const struct xp_annotation *annotation = builder->annotation;
	const struct xp_annotate_options *shown = &builder->options->annotation;
	const struct xp_sums *stall = &annotation->instructions.items[index].stall;
	const bool stalls = !builder->as_perf &&
			    xp_cell_share(stall->period, annotation->function->sums.period).real >=
				    LEAST_STALL_PERCENT;
	XP_AUTO_BUF struct xp_buf type = { 0 };

	if (stalls)
		xp_buf_printf(out, "  <- stall %.2f%%",
			      xp_annotate_percent(shown, annotation->function, stall));
	if (stalls || shown->data_types)
		xp_annotation_data_type(annotation, index, &type);
	if (type.size)
		xp_buf_printf(out, "%s%s", stalls ? " on " : "  # ", type.data);
}

static void add_instruction(const struct builder *builder, const struct xp_jump_arrows *arrows,
			    uint32_t index)
{
	const struct xp_annotation *annotation = builder->annotation;
	const struct xp_annotated_instruction *instruction = &annotation->instructions.items[index];
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (arrows->width)
		xp_buf_printf(&text, "%.*s ", (int)arrows->width,
			      arrows->cells + index * arrows->width);
	if (instruction->text && builder->options->annotation.encodings)
		xp_buf_printf(&text, "%-*s  ", ENCODING_WIDTH, instruction->encoding);
	if (instruction->text)
		xp_buf_printf(&text, "%-*s", TEXT_WIDTH, instruction->text);
	else
		xp_buf_printf(&text, "%s+0x%" PRIx64, annotation->function->name,
			      instruction->address - annotation->address);
	put_remarks(builder, index, &text);
	add(builder, XP_LISTING_CODE, &instruction->sums,
	    builder->as_perf ? "  %" PRIx64 ":   %s" : "%8" PRIx64 ":  %s", instruction->address,
	    text.data);
	xp_vec_last(builder->listing).instruction = index + 1;
	xp_vec_last(builder->listing).jumps_to = xp_annotation_jump(annotation, index) + 1;
}

static void add_instructions(const struct builder *builder)
{
	const struct xp_annotation *annotation = builder->annotation;
	const struct xp_annotate_options *shown = &builder->options->annotation;
	XP_AUTO_FREE char *previous = NULL;
	XP_AUTO(xp_jump_arrows_deinit) struct xp_jump_arrows arrows = { 0 };

	if (!builder->as_perf) {
		xp_jump_arrows_init(&arrows, annotation);
		add_heading(builder, annotation->disassembled ? "Instructions" : "Addresses");
	}
	XP_VEC_FOREACH(instruction, &annotation->instructions) {
		if (!shown->no_source && annotation->lines.count) {
			char *origin = describe_origin(builder, instruction);

			if (!previous || strcmp(origin, previous) != 0)
				add(builder, XP_LISTING_SOURCE, &no_sums, "%s", origin);
			free(previous);
			previous = origin;
		}
		add_instruction(builder, &arrows,
				(uint32_t)(instruction - annotation->instructions.items));
	}
}

static int in_source_order(const void *left, const void *right)
{
	const struct xp_annotated_line *a = left, *b = right;

	return strcmp(a->file->path, b->file->path) ?: XP_COMPARE(a->number, b->number);
}

static void add_source_line(const struct builder *builder, const struct xp_source_file *file,
			    uint64_t number, const struct xp_sums *sums)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	put_source(&text, xp_source_file_line(file, number));
	add(builder, XP_LISTING_CODE, sums, "%6" PRIu64 "  %s", number, xp_buf_text(&text));
}

/* Those of the lines from `first` to before `end` that the file has. Returns the next. */
static uint64_t add_context(const struct builder *builder, const struct xp_source_file *file,
			    uint64_t first, uint64_t end)
{
	for (; first < end && xp_source_file_line(file, first); first++)
		add_source_line(builder, file, first, &no_sums);
	return first;
}

/* The lines that are known to have code, each with those around it. */
static void add_source(const struct builder *builder)
{
	XP_AUTO_VEC XP_VEC(struct xp_annotated_line) lines = { 0 };
	uint64_t next = 1;

	XP_VEC_FOREACH(line, &builder->annotation->lines)
		xp_vec_push(&lines, *line);
	xp_vec_sort(&lines, in_source_order);
	add_heading(builder, "Source");
	XP_VEC_FOREACH(line, &lines) {
		const uint64_t number = line->number;
		const uint64_t first = number - XP_MIN(number - 1, CONTEXT_LINES);
		const bool opens_file = line == lines.items || line[-1].file != line->file;
		uint64_t end = number + 1 + CONTEXT_LINES;

		if (line < &xp_vec_last(&lines) && line[1].file == line->file)
			end = XP_MIN(end, line[1].number);
		if (opens_file || (first > next && line->file->lines.count)) {
			add(builder, XP_LISTING_SOURCE, &no_sums, "%s%s",
			    shown_path(builder, line->file->path), stale_mark(line));
			next = first;
		}
		add_context(builder, line->file, next, number);
		add_source_line(builder, line->file, number, &line->sums);
		next = add_context(builder, line->file, number + 1, end);
	}
}

void xp_listing_add(struct xp_listing *listing, const struct xp_annotation *annotation,
		    const struct xp_report_options *options, bool source_alone)
{
	const struct builder builder = { listing, annotation, options, false };

	if (annotation->hot_lines.count)
		add_hottest_lines(&builder);
	if (annotation->hot_lines.count && (source_alone || !annotation->disassembled))
		add_source(&builder);
	else
		add_instructions(&builder);
}

void xp_listing_add_as_perf(struct xp_listing *listing, const struct xp_annotation *annotation,
			    const struct xp_report_options *options)
{
	const struct builder builder = { listing, annotation, options, true };
	const struct xp_sampled_function *function = annotation->function;
	const int type = options->annotation.percent_type;
	XP_AUTO_FREE char *subject =
		xp_format("%s for %s", function->object, function->event->event->name);
	XP_AUTO_FREE char *escaped = xp_escaped(subject);
	char *title = xp_format(
		"%8s |\tSource code & Disassembly of %s (%" PRIu64 " samples, percent: %s %s)",
		options->show_period	? "Period"
		: options->show_samples ? "Samples"
					: "Percent",
		escaped, function->sums.samples, type & XP_PERCENT_OF_EVENT ? "global" : "local",
		type & XP_PERCENT_OF_SAMPLES ? "hits" : "period");
	struct xp_buf rule = { 0 };

	xp_buf_repeat(&rule, '-', strlen(title));
	xp_vec_push(listing, { .kind = XP_LISTING_COMMENT, .text = title });
	xp_vec_push(listing, { .kind = XP_LISTING_COMMENT, .text = xp_buf_take(&rule) });
	add(&builder, XP_LISTING_SOURCE, &no_sums, "%016" PRIx64 " <%s>:", annotation->address,
	    function->name);
	add_instructions(&builder);
}

void xp_listing_deinit(struct xp_listing *listing)
{
	XP_VEC_FOREACH(line, listing)
		free(line->text);
	xp_vec_deinit(listing);
}
