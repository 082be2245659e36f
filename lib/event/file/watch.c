#include <errno.h>
#include <unistd.h>

#include "parts.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/event/file_watch.h"

/* One path. A watch has several only for {pid} with several processes. */
struct input {
	char *path;
	pid_t pid;
	int early_fd;		    /* of a file in /proc/{pid}, or -1 */
	struct xp_file_sample last; /* the last good one */
	bool has_last;
	bool polled; /* it gave a number that counts: more than a delta's baseline */
};

/* Unscaled sums over an interval or the run. */
struct span {
	struct xp_decimal change, min, max, sum;
	uint64_t polls;
	bool active; /* not paused throughout */
};

struct xp_file_watch {
	const struct xp_file_event *event;
	struct xp_notices *notices;
	XP_VEC(struct input) inputs;
	struct span interval, total;
	struct xp_decimal level;
	char *trouble; /* with the last poll, or NULL */
	bool running;
	bool before_exec;
};

struct xp_file_watch *xp_file_watch_create(const struct xp_file_event *event,
					   const struct xp_file_scope *scope,
					   struct xp_notices *notices)
{
	struct xp_file_watch *watch = XP_NEW(struct xp_file_watch);

	watch->event = event;
	watch->notices = notices;
	watch->before_exec = event->per_process && scope->before_exec;
	xp_vec_resize(&watch->inputs, event->per_process ? scope->pid_count : 1);
	for (size_t i = 0; i < watch->inputs.count; i++) {
		struct input *input = &watch->inputs.items[i];

		input->pid = event->per_process ? scope->pids[i] : 0;
		input->path = xp_file_path_expand(event->path, input->pid, scope->cgroup);
		input->early_fd = -1;
		if (xp_skip_prefix(event->path, "/proc/{pid}/"))
			xp_error_destroy(xp_open_regular(input->path, &input->early_fd));
	}
	if (watch->inputs.count > 1)
		xp_notice(notices, "%s is the sum over %zu processes", event->name,
			  watch->inputs.count);
	return watch;
}

void xp_file_watch_destroy(struct xp_file_watch *watch)
{
	if (!watch)
		return;
	XP_VEC_FOREACH(input, &watch->inputs) {
		free(input->path);
		xp_close(&input->early_fd);
	}
	xp_vec_deinit(&watch->inputs);
	free(watch->trouble);
	free(watch);
}

/* A process gives up its memory before it becomes a zombie. */
static bool has_ended(const struct input *input)
{
	XP_AUTO_FREE char *sizes =
		input->pid ? xp_read_attribute("/proc/%d/statm", (int)input->pid) : NULL;

	return input->pid && (!sizes || xp_skip_prefix(sizes, "0 "));
}

/* Where `status` drops a dead process's lines, `stat` and `statm` show zeros. */
static bool is_blanked(const struct input *input, const struct xp_file_sample *sample)
{
	return !sample->value.digits &&
	       (input->last.value.digits || xp_has_suffix(input->path, "/statm"));
}

/* The files of a zombie belong to root, but a descriptor from its lifetime still reads. */
static struct xp_error *read_path(const struct xp_file_event *event, const struct input *input,
				  struct xp_file_sample *sample)
{
	XP_AUTO_ERROR struct xp_error *error = xp_file_read(event, input->path, sample);

	if (error && error->code == EACCES && input->early_fd >= 0 &&
	    !lseek(input->early_fd, 0, SEEK_SET))
		return xp_file_read_open(event, input->path, input->early_fd, sample);
	return XP_TAKE(error);
}

/* On success the sample is a number. */
static struct xp_error *read_input(const struct xp_file_watch *watch, const struct input *input,
				   struct xp_file_sample *sample)
{
	XP_AUTO_ERROR struct xp_error *error = read_path(watch->event, input, sample);

	if ((error || sample->absent || is_blanked(input, sample)) && has_ended(input)) {
		if (!input->polled || !input->has_last)
			return xp_error_new("the process ended before %s was polled, and no longer "
					    "shows it (try a shorter --file-interval)",
					    watch->event->path);
		xp_notice(watch->notices,
			  "%s is as last polled: a process that has ended no longer shows it",
			  watch->event->name);
		*sample = input->last;
		return NULL;
	}
	if (error)
		return XP_TAKE(error);
	if (sample->absent)
		return xp_error_new("%s: %s", input->path, sample->absent);
	if (input->has_last && strcmp(sample->unit, input->last.unit) != 0)
		return xp_error_new("%s: its unit changed from '%s' to '%s'", input->path,
				    input->last.unit, sample->unit);
	return NULL;
}

static struct xp_decimal change_between(const struct xp_file_watch *watch, struct xp_decimal before,
					struct xp_decimal now)
{
	const struct xp_file_event *event = watch->event;
	const struct xp_decimal change = xp_decimal_subtract(now, before);

	if (change.digits >= 0)
		return change;
	if (event->resets) {
		xp_notice(watch->notices,
			  "%s was reset and took a new baseline: what it counted between those two "
			  "polls is missing",
			  event->name);
		return (struct xp_decimal){ 0 };
	}
	if (event->wrap.digits && xp_decimal_compare(before, event->wrap) <= 0)
		return xp_decimal_add(change, event->wrap);
	xp_notice(watch->notices, "%s fell, which counts as a negative change: %s", event->name,
		  event->wrap.digits ? "it was above its wrap= value"
				     : "use -f for a level, or wrap=N for a total that restarts");
	return change;
}

static void add_level(struct span *span, struct xp_decimal level)
{
	if (!span->polls || xp_decimal_compare(level, span->min) < 0)
		span->min = level;
	if (!span->polls || xp_decimal_compare(level, span->max) > 0)
		span->max = level;
	span->sum = xp_decimal_add(span->sum, level);
	span->polls++;
}

static void poll_input(struct xp_file_watch *watch, struct input *input, bool resuming)
{
	struct xp_file_sample sample;
	XP_AUTO_ERROR struct xp_error *error = read_input(watch, input, &sample);

	if (error) {
		xp_replace_string(&watch->trouble, XP_TAKE(error->message));
		/* A baseline from before a pause would count the pause. */
		input->has_last &= !resuming || watch->event->kind == XP_FILE_LEVEL;
		return;
	}
	if (watch->event->kind == XP_FILE_LEVEL) {
		watch->level = xp_decimal_add(watch->level, sample.value);
		input->polled = true;
	} else if (input->has_last && !resuming) {
		const struct xp_decimal change =
			change_between(watch, input->last.value, sample.value);

		watch->interval.change = xp_decimal_add(watch->interval.change, change);
		watch->total.change = xp_decimal_add(watch->total.change, change);
		input->polled = true;
	} else if (!resuming) {
		xp_notice(watch->notices,
			  "%s had no number when counting started: it counts from its first one",
			  watch->event->name);
		xp_replace_string(&watch->trouble,
				  xp_strdup("it has only just given its first number"));
	}
	input->last = sample;
	input->has_last = true;
}

static void poll_inputs(struct xp_file_watch *watch, bool resuming)
{
	xp_replace_string(&watch->trouble, NULL);
	watch->level = (struct xp_decimal){ 0 };
	XP_VEC_FOREACH(input, &watch->inputs)
		poll_input(watch, input, resuming);
	if (watch->event->kind == XP_FILE_LEVEL && !watch->trouble) {
		add_level(&watch->interval, watch->level);
		add_level(&watch->total, watch->level);
	}
}

void xp_file_watch_resume(struct xp_file_watch *watch)
{
	if (watch->running)
		return;
	watch->running = watch->interval.active = watch->total.active = true;
	/* Until it execs, the workload's levels are those of a copy of xperf. */
	if (watch->before_exec && watch->event->kind == XP_FILE_LEVEL)
		xp_replace_string(&watch->trouble, xp_strdup("it has not been polled yet"));
	else
		poll_inputs(watch, true);
	watch->before_exec = false;
}

void xp_file_watch_pause(struct xp_file_watch *watch)
{
	xp_file_watch_poll(watch);
	watch->running = false;
}

void xp_file_watch_poll(struct xp_file_watch *watch)
{
	if (watch->running)
		poll_inputs(watch, false);
}

static struct xp_file_reading reading_of(const struct xp_file_watch *watch, const struct span *span)
{
	const struct xp_decimal scale = watch->event->scale;
	struct xp_file_reading reading = {
		.reason = span->active ? watch->trouble : "counting was disabled",
		.polls = span->polls,
	};

	reading.counted = !reading.reason;
	if (reading.counted)
		reading.value = xp_decimal_multiply(
			watch->event->kind == XP_FILE_LEVEL ? watch->level : span->change, scale);
	if (span->polls) {
		reading.min = xp_decimal_multiply(scale.digits > 0 ? span->min : span->max, scale);
		reading.max = xp_decimal_multiply(scale.digits > 0 ? span->max : span->min, scale);
		reading.mean = xp_decimal_multiply(xp_decimal_mean(span->sum, span->polls), scale);
	}
	return reading;
}

struct xp_file_reading xp_file_watch_interval(struct xp_file_watch *watch)
{
	const struct xp_file_reading reading = reading_of(watch, &watch->interval);

	/* A change that could not be shown goes to the next interval, so that they add up. */
	watch->interval = (struct span){
		.change = reading.counted ? (struct xp_decimal){ 0 } : watch->interval.change,
		.active = watch->running,
	};
	return reading;
}

struct xp_file_reading xp_file_watch_total(const struct xp_file_watch *watch)
{
	return reading_of(watch, &watch->total);
}
