#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/stat/stat.h"
#include "output/dialect.h"
#include "output/file.h"
#include "output/guard.h"
#include "output/message.h"
#include "xperf/base/io.h"

/* Commas appear only where they cannot be taken for a decimal mark. */
static bool locale_groups_with_commas(void)
{
	const locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);

	if (!locale)
		return false;

	const bool commas = !strcmp(nl_langinfo_l(THOUSEP, locale), ",");

	freelocale(locale);
	return commas;
}

static bool takes_colour(FILE *stream)
{
	const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");

	return isatty(fileno(stream)) && terminal && strcmp(terminal, "dumb") != 0 &&
	       !(refusal && *refusal);
}

char *xp_stat_quoted_list(const char *label, const char *const *items, size_t count,
			  const char *separator)
{
	struct xp_buf text = { 0 };

	xp_buf_printf(&text, "%s'", label);
	for (size_t i = 0; i < count; i++)
		xp_buf_printf(&text, "%s%s", i ? separator : "", items[i]);
	xp_buf_puts(&text, "'");
	return xp_buf_take(&text);
}

static char *quoted_list(const char *label, char *const *items, size_t count, const char *separator)
{
	return xp_stat_quoted_list(label, (const char *const *)items, count, separator);
}

char *xp_stat_describe(const struct xp_target_spec *spec, const struct xp_invocation *invocation,
		       const struct xp_target *target)
{
	if (target->kind == XP_TARGET_PROCESSES)
		return quoted_list("process id ", spec->pids.items, spec->pids.count, ",");
	if (target->kind == XP_TARGET_THREADS)
		return quoted_list("thread id ", spec->tids.items, spec->tids.count, ",");
	if (target->kind == XP_TARGET_WORKLOAD)
		return quoted_list("", invocation->argv, (size_t)invocation->argc, " ");
	return spec->cpus ? xp_format("'CPU(s) %s'", spec->cpus) : xp_strdup("'system wide'");
}

/* A stream of its own, also for stderr, so that a table goes out in one write. */
static struct xp_error *open_stream(struct xp_stat_output *output,
				    const struct xp_stat_options *options)
{
	XP_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (options->output && strcmp(options->output, "-") != 0) {
		output->name = options->output;
		XP_TRY(xp_output_open_in_place(output->name, O_APPEND, &fd));
		output->must_truncate = fd >= 0 && !options->append && !fstat(fd, &status) &&
					S_ISREG(status.st_mode);
		output->must_date = !options->view.json && !options->view.separator;
	} else {
		const bool logs = options->log_fd >= 0;

		output->name = logs ? "the descriptor of --log-fd" : "standard error";
		/* What reads a pipe of counts would show them a second time. */
		if ((options->quiet || options->session.stdout_to_stderr) && !logs)
			return NULL;
		if (logs)
			XP_TRY(xp_guard_descriptor(options->log_fd, output->name));
		fd = fcntl(logs ? options->log_fd : STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	}
	output->view.stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->view.stream)
		return xp_error_os(errno, "cannot write to %s", output->name);
	xp_take_fd(&fd);
	return NULL;
}

/* Whether a program is likely to read the results and the notices from one stream. */
static bool shares_stderr_with_program(const struct xp_stat_view *view)
{
	struct stat results, errors;

	return view->stream && (view->json || view->separator) && !isatty(STDERR_FILENO) &&
	       !fstat(fileno(view->stream), &results) && !fstat(STDERR_FILENO, &errors) &&
	       results.st_dev == errors.st_dev && results.st_ino == errors.st_ino;
}

struct xp_error *xp_stat_output_open(struct xp_stat_output *output,
				     const struct xp_stat_options *options,
				     const struct xp_stat_plan *plan, char *subject,
				     struct xp_notices *notices)
{
	struct xp_stat_view *view = &output->view;

	output->subject = subject;
	output->quiet = options->quiet;
	output->notices = notices;
	*view = options->view;
	view->subject = output->subject;
	view->grouping = plan->meter.grouping;
	view->group_digits = options->digits == XP_DIGITS_GROUPED;
	if (options->digits == XP_DIGITS_BY_LOCALE && !view->json && !view->separator)
		view->group_digits = locale_groups_with_commas();
	if (view->separator && !strcmp(view->separator, "\\t"))
		view->separator = "\t";
	view->metrics = &plan->metrics;
	view->columns = view->metric_only && plan->metrics.count && !options->topdown;
	view->metric_only |= options->topdown && !plan->has_own_events;
	if (options->openmetrics)
		XP_TRY(xp_openmetrics_open(&output->openmetrics, options->openmetrics));
	XP_TRY(open_stream(output, options));
	if (!xp_dialect()->notices_among_counts && !options->meter.verbose &&
	    shares_stderr_with_program(view))
		xp_silence_notices();
	view->colour = plan->metrics.count && view->stream && takes_colour(view->stream);
	return NULL;
}

void xp_stat_output_close(struct xp_stat_output *output)
{
	if (output->notices)
		xp_print_notices_unless(output->quiet, output->notices);
	if (output->view.stream)
		fclose(output->view.stream);
	xp_openmetrics_close(&output->openmetrics);
	free(output->subject);
}

struct xp_error *xp_stat_output_begin(struct xp_stat_output *output)
{
	FILE *stream = output->view.stream;
	const time_t now = time(NULL);

	xp_print_notices_unless(output->quiet, output->notices);
	if (output->must_truncate && ftruncate(fileno(stream), 0))
		return xp_error_os(errno, "cannot write to %s", output->name);
	if (output->must_date)
		fprintf(stream, "# started on %s\n", ctime(&now));
	output->must_truncate = output->must_date = false;
	return NULL;
}

struct xp_error *xp_stat_output_write(struct xp_stat_output *output, enum xp_stat_span span,
				      const struct xp_readings *readings)
{
	FILE *stream = output->view.stream;

	xp_print_notices_unless(output->quiet, output->notices);
	if (stream) {
		xp_stat_render(&output->view, span, readings, output->notices);
		if (fflush(stream) || ferror(stream))
			return xp_error_os(errno, "cannot write to %s", output->name);
	}
	if (output->openmetrics.name && span != XP_SPAN_SUMMARY)
		XP_TRY(xp_openmetrics_write(&output->openmetrics, &output->view, readings,
					    output->notices));
	xp_print_notices_unless(output->quiet, output->notices);
	return NULL;
}
