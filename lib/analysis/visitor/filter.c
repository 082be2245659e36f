#include "state.h"
#include "xperf/base/text.h"
#include "xperf/profile/wall.h"
#include "xperf/symbol/go.h"

struct xp_error *xp_visitor_prepare_filters(struct xp_visitor_state *state)
{
	const struct xp_filter_options *filters = &state->options->filters;
	uint64_t address;

	if (filters->cpus)
		XP_TRY(xp_error_context(xp_cpus_parse(filters->cpus, &state->cpus), "--cpu"));
	if (filters->socket && !xp_parse_i64(filters->socket, &state->socket))
		return xp_error_new("--socket-filter: '%s' is not a number", filters->socket);
	if (filters->cpus || filters->socket)
		XP_TRY(xp_facets_check(state->recording, XP_FACET(CPU)));
	XP_VEC_FOREACH(symbol, &filters->symbols)
		if (xp_skip_prefix(*symbol, "0x") && xp_parse_u64(*symbol, &address))
			xp_vec_push(&state->addresses, address);
	state->filters_code = filters->dsos.count || filters->symbols.count ||
			      filters->symbol_part || filters->hide_unnamed;
	return NULL;
}

static bool chooses_time(const struct xp_visitor *visitor)
{
	const struct xp_time_spans *times = visitor->state->times;

	return !times || xp_time_spans_contain(times, visitor->current.sample.head.time);
}

static bool chooses_cpu(const struct xp_visitor *visitor)
{
	const struct xp_visitor_state *state = visitor->state;
	const struct xp_filter_options *filters = &state->options->filters;
	const struct xp_env *env = &state->recording->env;
	const uint32_t cpu = visitor->current.sample.head.cpu;

	if (filters->cpus && !xp_cpus_contain(&state->cpus, (int)cpu))
		return false;
	return !filters->socket ||
	       (cpu < env->cpu_ids.count && env->cpu_ids.items[cpu].socket == state->socket);
}

static bool allows_id(const struct xp_strings *ids, uint32_t id)
{
	int64_t number;

	XP_VEC_FOREACH(text, ids)
		if (xp_parse_i64(*text, &number) && number == (int32_t)id)
			return true;
	return !ids->count;
}

/* The verdict on a thread is kept as the tag of its state. */
static bool chooses_task(struct xp_visitor *visitor)
{
	enum {
		UNJUDGED,
		CHOSEN,
		LEFT_OUT
	};
	const struct xp_filter_options *filters = &visitor->state->options->filters;
	const struct xp_sample_head *head = &visitor->current.sample.head;
	struct xp_thread_state *thread =
		xp_machine_thread(visitor->machine, head->pid, head->tid, visitor->current.time);

	if (thread->tag == UNJUDGED) {
		const bool chosen =
			(!filters->comms.count ||
			 xp_strings_contain(&filters->comms, xp_visitor_comm(visitor))) &&
			allows_id(&filters->pids, head->pid) &&
			allows_id(&filters->tids, head->tid);

		thread->tag = chosen ? CHOSEN : LEFT_OUT;
	}
	return thread->tag == CHOSEN;
}

static bool allows_object(const struct xp_strings *paths, const struct xp_named_frame *frame)
{
	XP_VEC_FOREACH(path, paths)
		if (!strcmp(xp_path_basename(*path), frame->object_name) ||
		    !strcmp(xp_path_basename(*path), xp_path_basename(frame->path)))
			return true;
	return !paths->count;
}

void xp_visitor_judge_frame(const struct xp_filter_options *filters,
			    const struct xp_named_frame *frame, struct xp_known_frame *known)
{
	const char *name = xp_vec_last(&frame->functions).name;

	known->chosen = allows_object(&filters->dsos, frame) && (!filters->hide_unnamed || name) &&
			(!filters->symbol_part || (name && strstr(name, filters->symbol_part)));
	known->listed =
		!filters->symbols.count || (name && xp_spellings_contain(&filters->symbols, name));
}

static struct xp_frame judged_frame(struct xp_visitor *visitor)
{
	const struct xp_resolved_record *current = &visitor->current;
	struct xp_chain *chain = &visitor->state->chain;

	if (!visitor->state->options->wall || !xp_event_is_off_cpu(current->event))
		return xp_visitor_own_frame(visitor);
	xp_chain_resolve(chain, current->event, &current->sample, current->state, current->time);
	xp_wall_mark_stack(chain, xp_interval_run_state(current->event, current->record));
	return xp_wall_charged_frame(chain);
}

static bool chooses_code(struct xp_visitor *visitor)
{
	const struct xp_visitor_state *state = visitor->state;
	const struct xp_frame frame = judged_frame(visitor);
	const struct xp_known_frame known =
		xp_visitor_find_frame(visitor, XP_STYLE_SYMBOLS | XP_STYLE_UNDESCRIBED, frame, 0);
	const uint64_t range = state->options->address_range ?: 1;
	bool listed = known.listed;

	/* A report names code without a symbol by its offset. */
	XP_VEC_FOREACH(address, &state->addresses)
		listed |= visitor->current.sample.head.ip - *address < range ||
			  frame.offset - *address < range;
	return known.chosen && listed;
}

bool xp_visitor_chooses_sample(struct xp_visitor *visitor)
{
	return chooses_time(visitor) && chooses_cpu(visitor) && chooses_task(visitor) &&
	       (!visitor->state->filters_code || chooses_code(visitor));
}

bool xp_visitor_chooses_record(struct xp_visitor *visitor)
{
	const uint32_t type = visitor->current.record->type;

	/* What a tool made up has time 0, and no CPU. */
	if (visitor->current.sample.head.time && !chooses_cpu(visitor))
		return false;
	return (type != PERF_RECORD_SWITCH && type != PERF_RECORD_SWITCH_CPU_WIDE) ||
	       (chooses_time(visitor) && chooses_task(visitor));
}
