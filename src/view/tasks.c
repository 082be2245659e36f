#include "view/tasks.h"

#include "output/escape.h"
#include "output/message.h"
#include "output/pager.h"
#include "output/table.h"
#include "view/reading.h"
#include "xperf/profile/timeline.h"

enum column {
	PID,
	TID,
	PARENT,
	START,
	WALL,
	CPU,
	COMM,
	CMDLINE,
};

/* A chain of thousands of forks would otherwise print millions of blanks. */
#define DEEPEST_INDENT 40

/* Beside a lifeline. The links are indices of those. */
struct task {
	uint32_t parent, first_child, next_sibling, depth;
	uint64_t end, cpu_ns; /* of a main thread, those of the whole process */
	bool exited, listed;
	const struct xp_thread_state *state; /* its last */
	char *cmdline;			     /* NULL for a thread, or unless asked for */
};

struct tree {
	struct xp_timeline timeline;
	XP_VEC(struct task) tasks;
	XP_VEC(uint32_t) rows;
	const char *cpu_source; /* NULL if nothing tells the CPU time */
	bool as_json;
	struct xp_table table;
};

static void tree_deinit(struct tree *tree)
{
	xp_timeline_deinit(&tree->timeline);
	XP_VEC_FOREACH(task, &tree->tasks)
		free(task->cmdline);
	xp_vec_deinit(&tree->tasks);
	xp_vec_deinit(&tree->rows);
	xp_table_deinit(&tree->table);
}

/* A thread stands under its process, and a process under that of the thread that made it. */
static uint32_t parent_of(const struct xp_timeline *timeline, uint32_t index)
{
	const struct xp_lifeline *thread = &timeline->threads.items[index];

	if (thread->process != index)
		return thread->process;
	return thread->parent == XP_NOT_FOUND ? XP_NOT_FOUND
					      : timeline->threads.items[thread->parent].process;
}

static void list_from(struct tree *tree, uint32_t root)
{
	struct task *tasks = tree->tasks.items;

	tasks[root].parent = XP_NOT_FOUND;
	for (uint32_t index = root; index != XP_NOT_FOUND;) {
		const bool is_new = !tasks[index].listed;

		if (is_new) {
			tasks[index].listed = true;
			tasks[index].depth =
				index == root ? 0 : tasks[tasks[index].parent].depth + 1;
			xp_vec_push(&tree->rows, index);
		}

		const uint32_t child = tasks[index].first_child;

		if (child == XP_NOT_FOUND) {
			index = tasks[index].parent;
			continue;
		}
		tasks[index].first_child = tasks[child].next_sibling;
		index = tasks[child].listed ? index : child;
	}
}

static void arrange(struct tree *tree)
{
	struct task *tasks = tree->tasks.items;
	const uint32_t count = (uint32_t)tree->tasks.count;

	for (uint32_t i = count; i-- > 0;) {
		tasks[i].parent = parent_of(&tree->timeline, i);
		if (tasks[i].parent != XP_NOT_FOUND) {
			tasks[i].next_sibling = tasks[tasks[i].parent].first_child;
			tasks[tasks[i].parent].first_child = i;
		}
	}
	for (uint32_t i = 0; i < count; i++)
		if (tasks[i].parent == XP_NOT_FOUND)
			list_from(tree, i);
	/* In a damaged recording, tasks can be each other's parents. */
	for (uint32_t i = 0; i < count; i++)
		if (!tasks[i].listed)
			list_from(tree, i);
}

/* By the machine's threads, to be freed. */
static uint64_t *sampled_ns(struct tree *tree, const struct xp_profile *profile)
{
	uint64_t *ns = XP_NEW_ARRAY(uint64_t, profile->machine->threads.all.count);
	const struct xp_recorded_event *clock = xp_running_event(profile->recording);

	if (!clock || clock->index >= profile->tallies.count)
		return ns;
	tree->cpu_source = clock->name;
	for (uint32_t i = 0; i < profile->tallies.items[clock->index].keys.count; i++) {
		struct xp_bucket bucket;

		xp_profile_bucket(profile, clock->index, i, &bucket);
		ns[bucket.thread] +=
			xp_attr_is_clock(&clock->attr)
				? bucket.sums.period
				: bucket.sums.samples * (XP_NS_PER_SEC / clock->attr.sample_freq);
	}
	return ns;
}

static void measure(struct tree *tree, const struct xp_profile *profile)
{
	const struct xp_timeline *timeline = &tree->timeline;
	const bool is_timed = !profile->replay.untimed;

	XP_VEC_FOREACH(thread, &timeline->threads)
		xp_vec_push(&tree->tasks,
			    { .first_child = XP_NOT_FOUND,
			      .end = thread->end,
			      .exited = thread->exited,
			      .state = xp_threads_at(
				      &profile->machine->threads, thread->pid, thread->tid,
				      is_timed && thread->exited ? thread->end : INT64_MAX) });

	XP_AUTO_FREE uint64_t *sampled = sampled_ns(tree, profile);

	if (timeline->has_absences)
		tree->cpu_source = "context switches";
	for (size_t i = 0; i < timeline->threads.count; i++) {
		const struct xp_lifeline *thread = &timeline->threads.items[i];
		struct task *task = &tree->tasks.items[i];
		struct task *process = &tree->tasks.items[thread->process];

		task->cpu_ns = timeline->has_absences ? xp_lifeline_running_ns(thread)
						      : sampled[task->state->thread->index];
		if (task == process)
			continue;
		process->cpu_ns += task->cpu_ns;
		process->end = XP_MAX(process->end, task->end);
		process->exited &= task->exited;
	}
}

static struct xp_cell time_cell(const struct tree *tree, uint64_t ns)
{
	return tree->as_json ? xp_cell_count(ns) : xp_cell_real((double)ns / XP_NS_PER_SEC, 3);
}

static struct xp_cell cell_at(const void *owner, size_t row, size_t column)
{
	const struct tree *tree = owner;
	const struct xp_timeline *timeline = &tree->timeline;
	const uint32_t index = tree->rows.items[row];
	const struct xp_lifeline *thread = &timeline->threads.items[index];
	const struct task *task = &tree->tasks.items[index];
	struct xp_cell cell = { 0 };

	switch ((enum column)column) {
	case PID:
		return xp_cell_integer((int32_t)thread->pid);
	case TID:
		return xp_cell_integer((int32_t)thread->tid);
	case PARENT:
		return task->parent == XP_NOT_FOUND
			       ? cell
			       : xp_cell_integer(
					 (int32_t)timeline->threads.items[task->parent].pid);
	case START:
		return thread->forked || index == timeline->workload
			       ? time_cell(tree, thread->begin - timeline->begin)
			       : cell;
	case WALL:
		cell = time_cell(tree, task->end - thread->begin);
		cell.uncertain = !task->exited || !(thread->forked || index == timeline->workload);
		return cell;
	case CPU:
		return tree->cpu_source ? time_cell(tree, task->cpu_ns) : cell;
	case COMM:
		cell = xp_cell_text(task->state->thread->comm);
		cell.indent = (uint8_t)(2 * XP_MIN(task->depth, DEEPEST_INDENT));
		return cell;
	case CMDLINE:
		return task->cmdline ? xp_cell_command(task->cmdline) : cell;
	}
	return cell;
}

static void make_table(struct tree *tree, bool with_cmdlines)
{
	static const struct xp_table_column columns[] = {
		[PID] = { .title = "Pid", .key = "pid", .right_aligned = true },
		[TID] = { .title = "Tid", .key = "tid", .right_aligned = true },
		[PARENT] = { .title = "Parent", .key = "parent", .right_aligned = true },
		[START] = { .title = "Start", .key = "start_ns", .right_aligned = true },
		[WALL] = { .title = "Wall", .key = "wall_ns", .right_aligned = true },
		[CPU] = { .title = "CPU", .key = "cpu_ns", .right_aligned = true },
		[COMM] = { .title = "Command", .key = "comm" },
		[CMDLINE] = { .title = "Command line", .key = "cmdline" },
	};

	tree->table =
		(struct xp_table){ .row_count = tree->rows.count, .cell = cell_at, .owner = tree };
	for (size_t i = 0; i <= (with_cmdlines ? CMDLINE : COMM); i++)
		xp_vec_push(&tree->table.columns, columns[i]);
	for (size_t i = 0; with_cmdlines && i < tree->tasks.count; i++)
		if (tree->timeline.threads.items[i].process == i)
			tree->tasks.items[i].cmdline =
				xp_cmdline_label(tree->tasks.items[i].state->space);
}

static void write_json(const struct tree *tree, const struct xp_recording *recording)
{
	struct xp_json json = xp_json_to_stream(stdout);

	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !recording->incomplete);
	xp_json_u64(&json, "elapsed_ns", tree->timeline.end - tree->timeline.begin);
	xp_json_string(&json, "cpu_source", tree->cpu_source);
	xp_json_begin_array(&json, "tasks");
	for (size_t row = 0; row < tree->rows.count; row++) {
		xp_json_begin_object(&json, NULL);
		xp_table_row_json(&tree->table, row, &json);
		xp_json_u64(&json, "depth", tree->tasks.items[tree->rows.items[row]].depth);
		xp_json_end_object(&json);
	}
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}

static void write_text(struct tree *tree, const struct xp_report_options *options)
{
	if (!options->quiet) {
		printf("# Tasks: %zu in %.3f s. Times are in seconds; ~ marks a life that is "
		       "longer "
		       "than what was recorded.\n",
		       tree->rows.count,
		       (double)(tree->timeline.end - tree->timeline.begin) / XP_NS_PER_SEC);
		if (tree->cpu_source)
			xp_print_escaped(stdout, "# CPU time: from %s", tree->cpu_source);
		puts("#");
	}
	tree->table.line_width = xp_terminal_width();
	xp_table_print(&tree->table, options->separator, !options->quiet, stdout);
}

struct xp_error *xp_report_tasks(struct xp_report *report, bool as_json, struct xp_notices *notices)
{
	XP_AUTO(tree_deinit) struct tree tree = { .as_json = as_json };
	struct xp_input *input = &report->input;

	XP_TRY(xp_check_holds_samples(input->recording));
	xp_input_add_stage(input, xp_timeline_stage_create(&tree.timeline, input->recording));
	report->profile =
		xp_profile_create(input->stream, input->symbolizer,
				  &(struct xp_profile_options){ .facets = XP_FACET(THREAD) });
	XP_TRY(xp_read_sums(report->profile, notices));
	measure(&tree, report->profile);
	arrange(&tree);
	make_table(&tree, xp_lists_have_facet(report->options->sort, report->options->fields,
					      XP_FACET(CMDLINE)));
	xp_timeline_notice_cpus(input->recording, notices);
	if (!tree.cpu_source)
		xp_notice(notices, "the recording has no clock and no context switches, so CPU "
				   "times are not known; record with --latency");
	if (!as_json)
		xp_pager_start();
	xp_print_notices(notices);
	if (as_json)
		write_json(&tree, input->recording);
	else
		write_text(&tree, report->options);
	return NULL;
}
