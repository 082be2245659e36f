#include "cmd/script/choice.h"

#include "xperf/base/text.h"

struct xp_error *xp_script_choice_init(struct xp_script_choice *choice,
				       const struct xp_script_settings *settings,
				       const struct xp_recording *recording)
{
	const struct xp_filter_options *filters = &settings->filters;
	uint64_t address;

	XP_TRY(xp_check_event_name(settings->event, recording));
	XP_TRY(xp_check_event_name(settings->switch_on, recording));
	XP_TRY(xp_check_event_name(settings->switch_off, recording));
	if (filters->cpus)
		XP_TRY(xp_error_context(xp_cpus_parse(filters->cpus, &choice->cpus), "--cpu"));
	if (filters->socket && !xp_parse_i64(filters->socket, &choice->socket))
		return xp_error_new("--socket-filter: '%s' is not a number", filters->socket);
	if (filters->cpus || filters->socket)
		XP_TRY(xp_facets_check(recording, XP_FACET(CPU)));
	XP_VEC_FOREACH(symbol, &filters->symbols)
		if (xp_skip_prefix(*symbol, "0x") && xp_parse_u64(*symbol, &address))
			xp_vec_push(&choice->addresses, address);
	choice->by_code = filters->dsos.count || filters->symbols.count || filters->symbol_part ||
			  filters->hide_unnamed;
	choice->switched_off = settings->switch_on;
	return NULL;
}

void xp_script_choice_deinit(struct xp_script_choice *choice)
{
	xp_vec_deinit(&choice->cpus);
	xp_vec_deinit(&choice->addresses);
}

bool xp_script_chooses_cpu(const struct xp_script_choice *choice, const struct xp_script *script)
{
	const struct xp_filter_options *filters = &script->settings->filters;
	const struct xp_env *env = &script->recording->env;
	const uint32_t cpu = script->moment.sample.head.cpu;

	if (filters->cpus && !xp_cpus_contain(&choice->cpus, (int)cpu))
		return false;
	return !filters->socket ||
	       (cpu < env->cpu_places.count && env->cpu_places.items[cpu].socket == choice->socket);
}

static bool lists_id(const struct xp_strings *ids, uint32_t id)
{
	int64_t number;

	XP_VEC_FOREACH(text, ids)
		if (xp_parse_i64(*text, &number) && number == (int32_t)id)
			return true;
	return !ids->count;
}

static bool lists_name(const struct xp_strings *names, const char *name)
{
	XP_VEC_FOREACH(listed, names)
		if (!strcmp(*listed, name))
			return true;
	return !names->count;
}

/* The verdict on a thread is kept as the tag of its state. */
bool xp_script_chooses_task(const struct xp_script *script)
{
	enum {
		UNJUDGED,
		CHOSEN,
		LEFT_OUT
	};
	const struct xp_filter_options *filters = &script->settings->filters;
	const struct xp_moment *moment = &script->moment;
	const struct xp_sample_head *head = &moment->sample.head;
	struct xp_thread_state *state =
		xp_machine_thread(script->machine, head->pid, head->tid, moment->time);

	if (state->tag == UNJUDGED) {
		const char *comm = xp_strpool_text(&script->machine->threads.comms, state->comm);

		state->tag = lists_name(&filters->comms, comm) &&
					     lists_id(&filters->pids, head->pid) &&
					     lists_id(&filters->tids, head->tid)
				     ? CHOSEN
				     : LEFT_OUT;
	}
	return state->tag == CHOSEN;
}

bool xp_script_chooses_code(const struct xp_script_choice *choice, struct xp_script *script)
{
	if (!choice->by_code)
		return true;
	const struct xp_script_settings *settings = script->settings;
	const struct xp_site_request request = { .frame = xp_script_own_frame(script) };
	const struct xp_site *site = xp_sites_find(&script->sites, &request);
	const uint64_t range = settings->address_range ?: 1;
	bool listed = site->listed || !settings->filters.symbols.count;

	/* A report names code without a symbol by its offset. */
	XP_VEC_FOREACH(address, &choice->addresses)
		listed |= script->moment.sample.head.ip - *address < range ||
			  request.frame.offset - *address < range;
	return site->chosen && listed;
}

bool xp_script_is_switched_on(struct xp_script_choice *choice,
			      const struct xp_script_settings *settings,
			      const struct xp_recorded_event *event)
{
	const char *trigger = choice->switched_off ? settings->switch_on : settings->switch_off;

	if (!trigger || !xp_event_is_called(event, trigger))
		return !choice->switched_off;
	choice->switched_off = !choice->switched_off;
	return settings->show_on_off;
}
