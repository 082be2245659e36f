/*
 * reports [OPTION...] FILE...: opens every recording before it reads any, and then prints each as
 * `xperf report` would. All share one set of options.
 */
#include "output/message.h"
#include "tui/report.h"

static struct xp_error *print_all(const struct xp_report_options *options,
				  struct xp_report *reports, struct xp_invocation *invocation)
{
	struct xp_notices *notices = &invocation->notices;

	for (int i = 0; i < invocation->argc; i++) {
		xp_report_init(&reports[i], options, options->format ?: &xp_text_format);
		XP_TRY(xp_report_open(&reports[i], invocation->argv[i]));
		XP_TRY(xp_report_prepare(&reports[i], notices));
	}
	for (int i = 0; i < invocation->argc; i++) {
		XP_TRY(xp_report_compute(&reports[i], notices));
		XP_TRY(reports[i].format->write(&reports[i], notices));
		xp_report_deinit(&reports[i]);
		reports[i] = (struct xp_report){ 0 };
	}
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_report_options_deinit) struct xp_report_options options = { 0 };
	const struct xp_option table[] = { XP_OPT_REPORT(&options), XP_OPT_END };

	XP_TRY(xp_options_parse(table, XP_OPERANDS_ANYWHERE, invocation));

	XP_AUTO_FREE struct xp_report *reports = XP_NEW_ARRAY(struct xp_report, invocation->argc);
	struct xp_error *error = print_all(&options, reports, invocation);

	for (int i = 0; i < invocation->argc; i++)
		xp_report_deinit(&reports[i]);
	return error;
}

int main(int argc, char **argv)
{
	static const struct xp_command command = { .name = "reports", .usage = "FILE..." };
	struct xp_invocation invocation = { .command = &command,
					    .argc = argc - 1,
					    .argv = argv + 1 };
	XP_AUTO_ERROR struct xp_error *error = run(&invocation);

	xp_notices_deinit(&invocation.notices);
	if (error)
		xp_print_error(error);
	return error != NULL;
}
