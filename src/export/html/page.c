#include "export/html/parts.h"

#include "output/escape.h"
#include "output/file.h"
#include "output/notices.h"
#include "view/quality.h"

#define MAX_HALVINGS 24

static const unsigned char head[] = {
#include "page_head.inc"
};

static const unsigned char tail[] = {
#include "page_tail.inc"
};

static xp_html_part write_about;

/* With the assets and the last, which has the others' notes, they stay under 10 MB. */
static const struct part {
	const char *name;
	xp_html_part *write;
	size_t max_size;
} parts[] = {
	{ "graph", xp_html_graph, 2500000 }, { "weights", xp_html_weights, 5000000 },
	{ "files", xp_html_files, 500000 },  { "tables", xp_html_tables, 1500000 },
	{ "about", write_about, SIZE_MAX },
};

void xp_html_deinit(struct xp_html *page)
{
	xp_flame_deinit(&page->flame);
	xp_vec_deinit(&page->views);
	xp_vec_deinit(&page->colourings);
}

void xp_html_text(struct xp_json *json, const char *key, const char *text)
{
	XP_AUTO_FREE char *shown = xp_escaped(text);

	xp_json_string(json, key, shown);
}

void xp_html_pack(struct xp_buf *out, uint64_t number)
{
	do {
		const char digit = (char)('?' + number % 32 + (number >= 32 ? 32 : 0));

		xp_buf_append(out, &digit, 1);
		number /= 32;
	} while (number);
}

static void write_filters(struct xp_json *json, const struct xp_report_options *options)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_filter_options_describe(&options->filters, &text);
	xp_describe_option("parallelism", options->parallelism, &text);
	xp_describe_option("time", options->times.ranges, &text);
	xp_describe_option("when", options->times.when, &text);
	xp_html_text(json, "filters", text.size ? text.data + 1 : "");
}

static void write_about(struct xp_html_draft *draft, unsigned halvings)
{
	XP_AUTO_STRINGS struct xp_strings notes = { 0 };
	struct xp_json *json = &draft->json;

	(void)halvings;
	xp_html_text(json, "title", draft->page->title);
	write_filters(json, draft->page->options);
	xp_json_begin_array(json, "notes");
	xp_notices_merge(draft->notices, 0, &notes);
	XP_VEC_FOREACH(text, &notes)
		xp_html_text(json, NULL, *text);
	xp_json_end_array(json);
	xp_json_begin_array(json, "layers");
	XP_VEC_FOREACH(layer, &draft->page->flame.layers) {
		const struct xp_profile *profile = layer->hist->profile;
		XP_AUTO_BUF struct xp_buf quality = { 0 };

		xp_quality_text(layer->hist, &quality);
		xp_json_begin_object(json, NULL);
		xp_json_u64(json, "samples", layer->event->total.samples);
		xp_json_u64(json, "period", layer->event->total.period);
		xp_json_string(json, "unit",
			       profile->options.by_weight	       ? "weight"
			       : xp_event_is_time(layer->event->event) ? "ns"
								       : "events");
		xp_json_bool(json, "waits", xp_event_is_interval(layer->event->event));
		xp_json_bool(json, "partial", profile->options.times);
		xp_json_bool(json, "chains", xp_event_has_chains(layer->event->event));
		xp_json_string(json, "quality", xp_buf_text(&quality));
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

/* Without a "<", nothing in it can end the element that holds it. */
static void render(struct xp_html_draft *draft, xp_html_part *write, unsigned halvings,
		   struct xp_buf *out)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	draft->json = xp_json_to_buffer(&text);
	xp_json_begin_object(&draft->json, NULL);
	write(draft, halvings);
	xp_json_end_object(&draft->json);
	for (const char *at = text.data; *at;) {
		const size_t length = strcspn(at, "<");

		xp_buf_append(out, at, length);
		at += length;
		xp_buf_puts(out, *at ? "\\u003c" : "");
		at += *at != '\0';
	}
}

static void write_part(struct xp_html_draft *draft, const struct part *part, FILE *stream)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };
	unsigned halvings = 0;

	do {
		xp_buf_resize(&text, 0);
		xp_notices_deinit(&draft->notes);
		render(draft, part->write, halvings, &text);
	} while (text.size > part->max_size && halvings++ < MAX_HALVINGS);
	XP_VEC_FOREACH(note, &draft->notes.texts)
		xp_notice(draft->notices, "to keep the page small, %s", *note);
	fprintf(stream, "<script type=\"application/json\" id=\"%s-data\">%s</script>\n",
		part->name, xp_buf_text(&text));
}

struct xp_error *xp_html_write(const struct xp_html *page, const char *path,
			       struct xp_notices *notices)
{
	XP_AUTO_OUTPUT_FILE struct xp_output_file file = { 0 };
	struct xp_html_draft draft = { .page = page, .notices = notices };

	XP_TRY(xp_output_file_open(&file, path));
	fwrite(head, 1, sizeof(head), file.stream);
	for (size_t i = 0; i < XP_ARRAY_SIZE(parts); i++)
		write_part(&draft, &parts[i], file.stream);
	fwrite(tail, 1, sizeof(tail), file.stream);
	xp_flame_cut_deinit(&draft.cut);
	xp_notices_deinit(&draft.notes);
	return xp_output_file_commit(&file);
}
