#include "state.h"
#include "xperf/profile/runtimes.h"

struct xp_error *xp_visitor_init(struct xp_visitor *visitor, struct xp_stream *stream,
				 struct xp_symbolizer *symbolizer,
				 const struct xp_time_spans *times,
				 const struct xp_visitor_options *options,
				 struct xp_describer describer)
{
	struct xp_machine *machine = xp_machine_create(stream->recording, symbolizer);
	struct xp_visitor_state *state = XP_NEW(struct xp_visitor_state);

	*visitor = (struct xp_visitor){ .machine = machine, .state = state };
	*state = (struct xp_visitor_state){
		.options = options,
		.recording = stream->recording,
		.times = times,
		.describer = describer,
	};
	xp_sequence_init(&state->sequence, machine, stream);
	xp_chain_init(&state->chain, machine, (size_t)options->max_stack);
	xp_data_locations_init(&state->data_locations, machine);
	return xp_visitor_prepare_filters(state);
}

void xp_visitor_deinit(struct xp_visitor *visitor)
{
	XP_AUTO_FREE struct xp_visitor_state *state = XP_TAKE(visitor->state);

	if (!state)
		return;
	xp_vec_deinit(&state->handed.samples);
	xp_vec_deinit(&state->handed.links);
	xp_buf_deinit(&state->handed.records);
	xp_vec_deinit(&state->handed.objects);
	xp_vec_deinit(&state->unnamed);
	xp_data_locations_deinit(&state->data_locations);
	xp_vec_deinit(&state->described_chain.frames);
	xp_chain_deinit(&state->chain);
	xp_buf_deinit(&state->scratch);
	xp_vec_deinit(&state->functions);
	xp_buf_deinit(&state->path);
	xp_arena_deinit(&state->descriptions);
	xp_map_deinit(&state->frames);
	free(state->recent.items);
	xp_vec_deinit(&state->addresses);
	xp_vec_deinit(&state->cpus);
	xp_deltas_deinit(&state->deltas);
	xp_sequence_deinit(&state->sequence);
	xp_machine_destroy(visitor->machine);
}

void xp_visitor_forget_frames(struct xp_visitor_state *state)
{
	xp_map_clear(&state->frames);
	free(state->recent.items);
	state->recent = (struct xp_recent_places){ 0 };
	xp_arena_deinit(&state->descriptions);
	state->described_bytes = 0;
}

/* A pipe brings its symbols between its samples, and a mapping can show a build-id to be wrong. */
static void follow_name_changes(struct xp_visitor *visitor)
{
	struct xp_visitor_state *state = visitor->state;
	const size_t changes =
		state->recording->symbols.all.count + visitor->machine->objects.withdrawn_ids;

	if (state->name_changes != changes)
		xp_visitor_forget_frames(state);
	state->name_changes = changes;
}

struct xp_error *xp_visitor_read(struct xp_visitor *visitor, bool *more)
{
	XP_TRY(xp_sequence_read(&visitor->state->sequence, more));
	follow_name_changes(visitor);
	return NULL;
}

/* Running totals are followed through every sample, also those that a filter then leaves out. */
static bool take_periods(struct xp_visitor *visitor)
{
	const struct xp_resolved_record *current = &visitor->current;
	struct xp_visitor_state *state = visitor->state;

	if (!(current->event->plan.sample_type & PERF_SAMPLE_READ)) {
		state->own_period.event = state->recording->events.items[current->event->index];
		state->own_period.period = current->sample.head.period;
		visitor->periods = &state->own_period;
		visitor->period_count = 1;
		return true;
	}
	if (!xp_deltas_take(&state->deltas, state->recording, current->event, current->record)) {
		visitor->machine->losses.damaged++;
		return false;
	}
	visitor->periods = state->deltas.moved.items;
	visitor->period_count = state->deltas.moved.count;
	return true;
}

bool xp_visitor_next(struct xp_visitor *visitor)
{
	struct xp_visitor_state *state = visitor->state;

	while (xp_sequence_take(&state->sequence, &visitor->current)) {
		if (XP_UNLIKELY(visitor->current.record->type != PERF_RECORD_SAMPLE)) {
			follow_name_changes(visitor);
			if (xp_visitor_chooses_record(visitor))
				return true;
			continue;
		}
		xp_visitor_bound_frames(state, 1);
		visitor->samples_read++;
		state->counted = false;
		if (take_periods(visitor) && xp_visitor_chooses_sample(visitor))
			return true;
	}
	return false;
}

const char *xp_visitor_cgroup(const struct xp_visitor *visitor)
{
	const struct xp_machine *machine = visitor->machine;
	const uint32_t index = xp_machine_cgroup(machine, visitor->current.sample.cgroup);

	return index == XP_NOT_FOUND ? NULL : xp_strpool_text(&machine->cgroup_paths, index);
}

void xp_visitor_notices(const struct xp_visitor *visitor, struct xp_notices *notices)
{
	struct xp_visitor_state *state = visitor->state;

	visitor->machine->losses.unknown_ids += state->deltas.unknown_ids;
	state->deltas.unknown_ids = 0;
	xp_sequence_notices(&state->sequence, notices);
	xp_explain_unnamed(&state->flaws, &visitor->machine->objects, state->unnamed.items,
			   state->unnamed.count, notices);
	/* Stacks that were recorded but not looked at may well have Python's functions. */
	if (!state->saw_python_function && (state->chain_source != XP_CHAINS_NONE ||
					    !xp_has_generated_code(&visitor->machine->objects)))
		xp_explain_interpreter(&state->flaws, &visitor->machine->objects, notices);
	xp_explain_stacks(&state->flaws, state->chain_source, &visitor->machine->objects, notices);
}
