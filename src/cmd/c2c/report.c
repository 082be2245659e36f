#include "cmd/c2c/report.h"

#include "output/message.h"
#include "output/pager.h"
#include "view/reading.h"

/* As in perf, a line with less of the contention is left out. */
#define LEAST_SHARE 0.0005

static void report_deinit(struct xp_c2c_report *report)
{
	xp_locations_deinit(&report->locations);
	xp_c2c_deinit(&report->c2c);
	xp_profile_destroy(report->profile);
	xp_input_close(&report->input);
}

static struct xp_error *check_recording(const struct xp_recording *recording)
{
	if (xp_recording_access_sources(recording) == XP_ACCESSES_FAULTS)
		return xp_error_remedy(
			xp_error_new(
				"this recording holds page faults, which say nothing of caches"),
			"record with 'xperf c2c record -- COMMAND'");
	return xp_accesses_check(recording, XP_FACET(DATA_SOURCE) | XP_FACET(DATA_LINE),
				 "xperf c2c record -- COMMAND");
}

static struct xp_error *open_pass(struct xp_c2c_report *report, const char *path)
{
	struct xp_input_options options = report->options->input;

	options.path = path;
	xp_profile_destroy(XP_TAKE(report->profile));
	xp_input_close(&report->input);
	XP_TRY(xp_input_open(&report->input, &options));
	XP_TRY(check_recording(report->input.recording));
	report->profile = xp_profile_create(report->input.stream, report->input.symbolizer,
					    &(struct xp_profile_options){ 0 });
	return NULL;
}

/* Call chains are shown where the recording has them. */
static struct xp_error *choose_chains(struct xp_c2c_report *report)
{
	const struct xp_call_graph_options *graphs = &report->options->graphs;

	if (graphs->style == XP_GRAPH_NONE)
		return NULL;

	XP_AUTO_ERROR struct xp_error *error =
		xp_facets_check(report->input.recording, XP_FACET(STACK));

	report->c2c.options.with_chains = !error;
	return graphs->asked ? XP_TAKE(error) : NULL;
}

static struct xp_error *read_recording(struct xp_c2c_report *report, struct xp_notices *notices)
{
	struct xp_c2c *c2c = &report->c2c;

	XP_TRY(open_pass(report, report->options->input.path));

	const bool two_passes = xp_input_can_reopen(&report->input);

	xp_c2c_init(c2c, &report->options->analysis, report->input.recording);
	XP_TRY(choose_chains(report));
	if (c2c->timed && report->options->analysis.ranked_by != XP_CLASS_HITM)
		xp_notice(notices, "mem-time ranks lines by time, so -d is ignored");
	if (!c2c->timed && xp_recording_access_sources(report->input.recording) & XP_ACCESSES_TIMED)
		xp_notice(notices, "mem-time is left out, as the hardware's samples say more");

	if (two_passes) {
		XP_TRY(xp_read_accesses(report->profile, true, xp_c2c_find_lines, c2c, NULL));
		XP_TRY(open_pass(report, report->input.path));
	}
	xp_c2c_start_collecting(c2c, report->profile, two_passes);
	XP_TRY(xp_read_accesses(report->profile, true, xp_c2c_collect, c2c, notices));
	xp_c2c_finish(c2c, notices);
	xp_locations_init(&report->locations, &report->profile->machine->objects);
	return NULL;
}

static void explain_no_lines(const struct xp_c2c *c2c, struct xp_notices *notices)
{
	const uint64_t *samples = c2c->all.samples;

	if (c2c->timed && samples[XP_CLASS_ANY] == samples[XP_CLASS_NO_ACCESS])
		xp_notice(notices, "no sample is at a memory instruction; record for longer. "
				   "Those of the kernel and of generated code are not decoded");
	else if (c2c->timed)
		xp_notice(notices, "no line was seen written by one thread while another used it");
	else if (!samples[XP_CLASS_LOAD])
		xp_notice(notices, "no load was sampled, and only loads show contention; record "
				   "with 'xperf c2c record -- COMMAND'");
	else if (samples[XP_CLASS_HITM] || samples[XP_CLASS_PEER])
		xp_notice(notices, "no line has this kind of contention; try '-d %s'",
			  samples[XP_CLASS_HITM] ? "tot" : "peer");
	else
		xp_notice(notices, "no sampled load was served by another core's cache");
}

static void choose_lines(struct xp_c2c_report *report, struct xp_notices *notices)
{
	const struct xp_c2c *c2c = &report->c2c;
	const double least = report->options->show_all
				     ? 0
				     : LEAST_SHARE * (double)xp_c2c_contention(c2c, &c2c->all);

	if (c2c->lines_used_in_turn)
		xp_notice(notices, "lines that threads used one after the other are left out: %zu",
			  c2c->lines_used_in_turn);
	if (report->options->only_summary)
		return;
	XP_VEC_FOREACH(line, &c2c->lines)
		report->shown_count += (double)line->contention >= least;
	if (report->shown_count < c2c->lines.count)
		xp_notice(notices,
			  "%zu lines with under %g%% of the %s each are left out; "
			  "--show-all shows them",
			  c2c->lines.count - report->shown_count, 100 * LEAST_SHARE,
			  c2c->timed ? "time" : "contention");
	if (!c2c->lines.count)
		explain_no_lines(c2c, notices);
}

struct xp_error *xp_c2c_report_run(const struct xp_c2c_report_options *options,
				   struct xp_notices *notices)
{
	XP_AUTO(report_deinit) struct xp_c2c_report report = { .options = options };

	XP_TRY(read_recording(&report, notices));
	choose_lines(&report, notices);
	if (!options->as_json)
		xp_pager_start();
	xp_print_notices(notices);
	(options->as_json ? xp_c2c_json : xp_c2c_text)(&report);
	return NULL;
}
