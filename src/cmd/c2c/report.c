#include "cmd/c2c/report.h"

#include "output/message.h"
#include "output/pager.h"
#include "view/reading.h"

/* As in perf, a line with less of the contention is left out. */
#define LEAST_SHARE 0.0005

void xp_c2c_report_deinit(struct xp_c2c_report *report)
{
	XP_VEC_FOREACH(cpus, &report->node_cpus)
		xp_vec_deinit(cpus);
	xp_vec_deinit(&report->node_cpus);
	xp_strpool_deinit(&report->texts);
	xp_places_deinit(&report->places);
	xp_c2c_deinit(&report->c2c);
	xp_input_close(&report->input);
}

static struct xp_error *check_recording(const struct xp_recording *recording)
{
	if (xp_recording_holds_faults(recording))
		return xp_error_remedy(
			xp_error_new(
				"this recording holds page faults, which say nothing of caches"),
			"record with 'xperf c2c record -- COMMAND'");
	return xp_accesses_check(recording, XP_FACET(DATA_SOURCE) | XP_FACET(DATA_LINE),
				 "xperf c2c record -- COMMAND");
}

static struct xp_error *read_once(struct xp_c2c_report *report, xp_access_visitor *visit,
				  struct xp_notices *notices)
{
	report->c2c.profile = xp_profile_create(report->input.stream, report->input.symbolizer,
						&(struct xp_profile_options){ 0 });
	return xp_read_accesses(report->c2c.profile, true, visit, &report->c2c, notices);
}

/* A few bytes can list every CPU, and so can each of any number of nodes. */
static void read_nodes(struct xp_c2c_report *report, const struct xp_env *env,
		       struct xp_notices *notices)
{
	size_t cpus = 0;

	XP_VEC_FOREACH(node, &env->nodes) {
		xp_notice_error(notices,
				xp_cpus_parse(node->cpus ?: "", xp_vec_add(&report->node_cpus)));
		cpus += xp_vec_last(&report->node_cpus).count;
		if (cpus > XP_CPU_LIMIT) {
			xp_notice(notices,
				  "the recording's nodes have more than %d CPUs; the rest "
				  "are left out",
				  XP_CPU_LIMIT);
			return;
		}
	}
}

static struct xp_error *read_recording(struct xp_c2c_report *report, struct xp_notices *notices)
{
	struct xp_input *input = &report->input;
	struct xp_input_options options = report->input_options;

	XP_TRY(xp_input_open(input, &options));
	XP_TRY(check_recording(input->recording));
	if (xp_input_can_reopen(input)) {
		XP_TRY(read_once(report, xp_c2c_find_lines, NULL));
		report->c2c.lines_known = true;
		xp_profile_destroy(XP_TAKE(report->c2c.profile));
		options.path = input->path;
		xp_input_close(input);
		XP_TRY(xp_input_open(input, &options));
	}
	XP_TRY(read_once(report, xp_c2c_collect, notices));
	xp_c2c_finish(&report->c2c);
	report->places.objects = &report->c2c.profile->machine->objects;
	read_nodes(report, &input->recording->env, notices);
	return NULL;
}

static void choose_lines(struct xp_c2c_report *report, struct xp_notices *notices)
{
	const struct xp_c2c *c2c = &report->c2c;
	const double least =
		report->show_all ? 0 : LEAST_SHARE * (double)c2c->all.samples[c2c->ranked_by];

	if (report->only_summary)
		return;
	XP_VEC_FOREACH(line, &c2c->lines)
		report->shown_count += (double)line->contention >= least;
	if (report->shown_count < c2c->lines.count)
		xp_notice(notices,
			  "%zu lines with under %g%% of the contention each are left out; "
			  "--show-all shows them",
			  c2c->lines.count - report->shown_count, 100 * LEAST_SHARE);
	if (c2c->lines.count)
		return;
	if (!c2c->all.samples[XP_CLASS_LOAD])
		xp_notice(notices, "no load was sampled, and only loads show contention; record "
				   "with 'xperf c2c record -- COMMAND'");
	else if (c2c->all.samples[XP_CLASS_HITM] || c2c->all.samples[XP_CLASS_PEER])
		xp_notice(notices, "no line has this kind of contention; try '-d %s'",
			  c2c->all.samples[XP_CLASS_HITM] ? "tot" : "peer");
	else
		xp_notice(notices, "no sampled load was served by another core's cache");
}

struct xp_error *xp_c2c_report_run(struct xp_c2c_report *report, struct xp_notices *notices)
{
	XP_TRY(read_recording(report, notices));
	choose_lines(report, notices);
	if (!report->as_json)
		xp_pager_start();
	xp_print_notices(notices);
	(report->as_json ? xp_c2c_json : xp_c2c_text)(report);
	return NULL;
}
