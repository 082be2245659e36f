#include "cmd/script/script.h"

enum {
	COMM_WIDTH = 16,
	LATENCY_COMM_WIDTH = 8,
	ID_WIDTH = 5,
	MISC_WIDTH = 6,
	SECONDS_WIDTH = 5,
	THREAD_FIELDS = XP_SHOW_COMM | XP_SHOW_PID | XP_SHOW_TID,
};

void xp_put_name(struct xp_buf *out, const char *name, size_t width)
{
	const size_t start = out->size;

	xp_escape_terminal(out, name);
	const size_t size = out->size - start;

	if (size >= width)
		return;
	xp_buf_extend(out, width - size);
	memmove(out->data + start + width - size, out->data + start, size);
	memset(out->data + start, ' ', width - size);
}

/* With six or nine decimals; the whole seconds are filled up to the width. */
static void put_seconds(struct xp_buf *out, uint64_t ns, size_t width, bool nanoseconds)
{
	xp_put_unsigned(out, ns / XP_NS_PER_SEC, width, ' ');
	xp_buf_puts(out, ".");
	if (nanoseconds)
		xp_put_unsigned(out, ns % XP_NS_PER_SEC, 9, '0');
	else
		xp_put_unsigned(out, ns % XP_NS_PER_SEC / 1000, 6, '0');
}

static void put_thread_text(const struct xp_script *script, const struct xp_script_layout *layout,
			    const char *comm, struct xp_buf *out)
{
	const struct xp_sample_head *head = &script->visitor.current.sample.head;
	const uint32_t fields = layout->fields;

	if (fields & XP_SHOW_COMM) {
		if (script->options->latency_format) {
			XP_AUTO_FREE char *cut = xp_strndup(comm, LATENCY_COMM_WIDTH);

			xp_put_name(out, cut, LATENCY_COMM_WIDTH);
		} else {
			xp_put_name(out, comm, layout->with_chain ? 0 : COMM_WIDTH);
		}
		xp_buf_puts(out, " ");
	}
	if (!(fields & (XP_SHOW_PID | XP_SHOW_TID)))
		return;
	xp_put_signed(out, (int32_t)(fields & XP_SHOW_PID ? head->pid : head->tid), ID_WIDTH, ' ');
	if (fields & XP_SHOW_PID && fields & XP_SHOW_TID) {
		xp_buf_puts(out, "/");
		const size_t start = out->size;

		xp_put_signed(out, (int32_t)head->tid, 0, ' ');
		xp_buf_repeat(out, ' ', ID_WIDTH - XP_MIN(out->size - start, ID_WIDTH));
	}
	xp_buf_puts(out, " ");
}

static void put_thread(struct xp_script *script, const struct xp_script_layout *layout)
{
	const struct xp_resolved_record *current = &script->visitor.current;
	const struct xp_sample_head *head = &current->sample.head;
	const char *comm = xp_visitor_comm(&script->visitor);
	const uint64_t ids = xp_pack32(head->pid, head->tid);
	const uint64_t style = xp_pack32(layout->fields & THREAD_FIELDS, layout->with_chain);
	struct xp_task_text *task = &script->tasks[head->tid % XP_ARRAY_SIZE(script->tasks)];
	struct xp_buf *text = &task->text;

	if (script->options->json) {
		if (layout->fields & XP_SHOW_COMM)
			xp_json_string(&script->json, "comm", comm);
		if (layout->fields & XP_SHOW_PID)
			xp_json_i64(&script->json, "pid", (int32_t)head->pid);
		if (layout->fields & XP_SHOW_TID)
			xp_json_i64(&script->json, "tid", (int32_t)head->tid);
		return;
	}
	if (task->state != current->state || task->ids != ids || task->style != style) {
		xp_buf_resize(text, 0);
		put_thread_text(script, layout, comm, text);
		task->state = current->state;
		task->ids = ids;
		task->style = style;
	}
	xp_buf_append(&script->out, text->data, text->size);
}

static void put_cpu(struct xp_script *script)
{
	const uint32_t cpu = script->visitor.current.sample.head.cpu;
	struct xp_buf *out = &script->out;

	if (script->options->json) {
		xp_json_i64(&script->json, "cpu", (int32_t)cpu);
	} else if (script->options->latency_format) {
		xp_put_signed(out, (int32_t)cpu, 3, ' ');
		xp_buf_puts(out, " ");
	} else {
		xp_buf_puts(out, "[");
		xp_put_signed(out, (int32_t)cpu, 3, '0');
		xp_buf_puts(out, "] ");
	}
}

/* The bit of MMAP_DATA is also that of COMM_EXEC and SWITCH_OUT. */
static const char *misc_letters(const struct xp_record *record)
{
	if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		return "";
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return "M";
	case PERF_RECORD_COMM:
		return "E";
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

static void put_misc(struct xp_script *script)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	char letters[MISC_WIDTH];

	stpcpy(stpcpy(letters, modes[xp_record_cpumode(script->visitor.current.record)]),
	       misc_letters(script->visitor.current.record));
	if (script->options->json) {
		xp_json_string(&script->json, "misc", letters);
		return;
	}
	xp_buf_puts(&script->out, letters);
	xp_buf_repeat(&script->out, ' ', MISC_WIDTH - strlen(letters));
}

static void put_time_of_day(struct xp_script *script, uint64_t time)
{
	const struct xp_env *env = &script->recording->env;
	const uint64_t wall = time + (uint64_t)xp_env_wall_offset(env);
	const time_t second = (time_t)(wall / XP_NS_PER_SEC);
	const bool json = script->options->json;
	const bool nanoseconds = json || script->options->nanoseconds;
	struct xp_buf *out = &script->out;
	struct tm local;

	if (second != script->date.second && localtime_r(&second, &local)) {
		strftime(script->date.text, sizeof(script->date.text), "%F %T.", &local);
		script->date.second = second;
	}
	if (json)
		xp_buf_puts(xp_json_key(&script->json, "tod"), "\"");
	xp_buf_puts(out, script->date.text);
	xp_put_unsigned(out, wall % XP_NS_PER_SEC / (nanoseconds ? 1 : 1000), nanoseconds ? 9 : 6,
			'0');
	xp_buf_puts(out, json ? "\"" : " ");
}

/* A synthesized record has time 0, which must not become the base. */
static uint64_t shown_time(struct xp_script *script, uint64_t time)
{
	const enum xp_time_base kind = script->options->time_base;
	const uint64_t base = script->base_time ?: time;

	if (kind == XP_TIME_RECORDED || !time)
		return time;
	script->base_time = kind == XP_TIME_SINCE_FIRST ? base : time;
	return time - XP_MIN(base, time);
}

void xp_script_put_time(struct xp_script *script, uint32_t fields, uint64_t time)
{
	struct xp_buf *out = &script->out;

	if (fields & XP_SHOW_TOD)
		put_time_of_day(script, time);
	if (!(fields & XP_SHOW_TIME))
		return;
	time = shown_time(script, time);
	if (script->options->json) {
		put_seconds(xp_json_key(&script->json, "time"), time, 0, true);
		xp_json_u64(&script->json, "time_ns", time);
	} else {
		put_seconds(out, time, SECONDS_WIDTH, script->options->nanoseconds);
		xp_buf_puts(out, ": ");
	}
}

void xp_script_put_lead(struct xp_script *script, const struct xp_script_layout *layout,
			const char *type)
{
	if (script->options->json) {
		xp_json_begin_object(&script->json, NULL);
		xp_json_string(&script->json, "type", type);
	}
	put_thread(script, layout);
	if (layout->fields & XP_SHOW_CPU)
		put_cpu(script);
	if (layout->fields & XP_SHOW_MISC)
		put_misc(script);
	xp_script_put_time(script, layout->fields, script->visitor.current.sample.head.time);
}
