/* The two passes over the samples. */
#include "c2c_state.h"
#include "xperf/data/data_source.h"
#include "xperf/event/mem_time.h"
#include "xperf/profile/access.h"

#define LINE_WORDS 2
#define NO_LINE (XP_CLASS(NO_ACCESS) | XP_CLASS(LOAD_NO_ADDRESS) | XP_CLASS(STORE_NO_ADDRESS))

void xp_id_set_add(struct xp_id_set *set, uint32_t id)
{
	size_t at = 0;

	for (size_t end = set->count; at < end;) {
		const size_t middle = (at + end) / 2;

		if (set->items[middle] < id)
			at = middle + 1;
		else
			end = middle;
	}
	if (id == XP_NO_ID || (at < set->count && set->items[at] == id))
		return;
	xp_vec_push(set, id);
	memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(id));
	set->items[at] = id;
}

/* The memory is the kernel's, a file's that is mapped shared, or a process's. */
static struct xp_c2c_line_key line_key(const struct xp_resolved_record *access)
{
	uint64_t address = access->sample.head.addr, owner = 0;

	if (xp_address_cpumode(address) == PERF_RECORD_MISC_USER) {
		const struct xp_mapping *mapping =
			xp_space_find(access->state->space, address, access->time).mapping;
		const bool shared = mapping && mapping->shared_file;

		owner = shared ? mapping->shared_file | UINT64_C(1) << 63
			       : access->state->thread->process->index + 1;
		address += shared ? mapping->to_file_offset : 0;
	}
	return (struct xp_c2c_line_key){ owner, address / XP_CACHE_LINE_SIZE };
}

/* A line's position in its page rules most accesses out before any mapping is looked up. */
static uint64_t page_bit(const struct xp_resolved_record *access)
{
	return UINT64_C(1) << (access->sample.head.addr / XP_CACHE_LINE_SIZE % 64);
}

static struct xp_c2c_user user_of(const struct xp_resolved_record *access)
{
	return (struct xp_c2c_user){ access->state->thread, access->sample.head.cpu };
}

/* 0 for a sample of the method that is not in use. */
static uint32_t classes_of(const struct xp_c2c *c2c, const struct xp_resolved_record *access)
{
	if (xp_attr_is_mem_time(&access->event->attr) != c2c->timed)
		return 0;
	const uint32_t classes = xp_access_classes(&access->sample);

	/* The load of a locked instruction is all that Intel samples of its write. */
	if (!(classes & XP_CLASS(LOCKED) ||
	      xp_data_source_decode(access->sample.data_src).op & PERF_MEM_OP_STORE))
		return classes;
	/* With hardware, an update counts only as a load, which has the latency. */
	return classes | XP_CLASS(WRITE) | (c2c->timed ? XP_CLASS(STORE) : 0);
}

/* Whether the line has now been seen written, and used by several threads. */
static bool sight(struct xp_c2c_state *state, struct xp_c2c_line_key key, uint32_t classes,
		  struct xp_c2c_user user)
{
	const struct xp_c2c_sighting own = { .rival = xp_c2c_rival(&user) };
	struct xp_c2c_sighting *seen = xp_map_get_or_add(&state->sightings, key, own);

	seen->shared |= seen->rival != own.rival;
	seen->written |= (classes & XP_CLASS(WRITE)) != 0;
	return seen->shared && seen->written;
}

void xp_c2c_find_lines(void *context, const struct xp_resolved_record *access)
{
	const struct xp_c2c *c2c = context;
	struct xp_c2c_state *state = c2c->state;
	const uint32_t classes = classes_of(c2c, access);

	if (classes & NO_LINE || !(classes >> c2c->options.ranked_by & 1))
		return;
	const struct xp_c2c_line_key key = line_key(access);

	if (c2c->timed && !sight(state, key, classes, user_of(access)))
		return;
	xp_keyset_intern(&state->lines, (uint64_t[]){ key.owner, key.number }, LINE_WORDS);
	state->slots_in_page |= page_bit(access);
}

void xp_c2c_start_collecting(struct xp_c2c *c2c, struct xp_profile *profile, bool after_first_pass)
{
	c2c->profile = profile;
	c2c->state->lines_known = after_first_pass;
	xp_map_deinit(&c2c->state->sightings);
}

static uint32_t line_of(struct xp_c2c_state *state, const struct xp_resolved_record *access)
{
	if (state->lines_known && !(state->slots_in_page & page_bit(access)))
		return XP_NOT_FOUND;
	const struct xp_c2c_line_key key = line_key(access);
	const uint64_t words[LINE_WORDS] = { key.owner, key.number };

	return state->lines_known ? xp_keyset_find(&state->lines, words, LINE_WORDS)
				  : xp_keyset_intern(&state->lines, words, LINE_WORDS);
}

static bool is_exact(const struct xp_resolved_record *access)
{
	return xp_access_position(xp_sample_access(
		       access->event, &access->sample,
		       access->record->misc & PERF_RECORD_MISC_EXACT_IP)) == XP_POSITION_AT;
}

static const struct xp_c2c_code *code_of(const struct xp_c2c *c2c,
					 const struct xp_resolved_record *access)
{
	const struct xp_frame frame = xp_access_frame(c2c->profile, access);
	struct xp_c2c_code **code = xp_map_get(&c2c->state->codes, { frame.object, frame.offset });

	if (!*code) {
		*code = XP_NEW(struct xp_c2c_code);
		(*code)->frame = frame;
		(*code)->exact = is_exact(access);
		(*code)->index = (uint32_t)(code - c2c->state->codes.items);
	}
	return *code;
}

static uint32_t group_of(const struct xp_c2c *c2c, const struct xp_thread *thread)
{
	if (c2c->options.by_thread)
		return thread->index;
	return c2c->options.by_process ? thread->process->index : 0;
}

static struct xp_c2c_touch *touch_of(struct xp_c2c *c2c, const struct xp_resolved_record *access,
				     uint32_t line, uint32_t classes)
{
	const struct xp_sample_head *head = &access->sample.head;
	const struct xp_thread *thread = access->state->thread;
	const struct xp_c2c_code *code = code_of(c2c, access);
	const struct xp_c2c_touch_key key = { line, code->index, classes,
					      group_of(c2c, thread) * XP_CACHE_LINE_SIZE +
						      head->addr % XP_CACHE_LINE_SIZE };
	struct xp_c2c_touch *touch = xp_map_get_or_add(
		&c2c->state->touches, key, { .line = line, .classes = classes, .code = code });
	struct xp_data_locations *locations = &c2c->profile->data_locations;

	if (touch->thread && xp_pack32(touch->thread->pid, touch->thread->tid) <=
				     xp_pack32(thread->pid, thread->tid))
		return touch;
	touch->address = head->addr;
	touch->ip = head->ip;
	touch->thread = thread;
	touch->data = xp_data_locations_intern(
		locations, xp_data_location_at(locations, access->state, head->addr, access->time));
	return touch;
}

/* The file's order is not that of time. */
static void extend(struct xp_c2c_span *span, uint64_t time)
{
	span->from = span->until ? XP_MIN(span->from, time) : time;
	span->until = XP_MAX(span->until, time + 1);
}

void xp_c2c_collect(void *context, const struct xp_resolved_record *access)
{
	struct xp_c2c *c2c = context;
	struct xp_c2c_state *state = c2c->state;
	const uint32_t classes = classes_of(c2c, access);
	const uint64_t cost = c2c->timed ? access->sample.head.period : access->sample.weight;
	const uint32_t line = !classes || classes & NO_LINE ? XP_NOT_FOUND : line_of(state, access);

	xp_access_counts_add(&c2c->all, classes, 1, cost);
	if (line == XP_NOT_FOUND)
		return;
	const struct xp_c2c_user own = user_of(access);
	const struct xp_c2c_user *user = xp_map_get_or_add(&state->users, own, own);
	struct xp_c2c_touch *touch = touch_of(c2c, access, line, classes);

	touch->samples++;
	touch->cycles += cost;
	xp_id_set_add(&touch->users, (uint32_t)(user - state->users.items));
	if (c2c->options.with_chains && classes >> c2c->options.ranked_by & 1)
		xp_c2c_count_call(c2c, access, line, c2c->timed ? cost : 1);
	if (!c2c->timed)
		return;
	struct xp_c2c_stay *stay = xp_map_get(&state->stays, { line, xp_c2c_rival(user) });

	extend(&stay->accesses, access->time);
	if (classes & XP_CLASS(WRITE))
		extend(&stay->writes, access->time);
}

void xp_c2c_init(struct xp_c2c *c2c, const struct xp_c2c_options *options,
		 const struct xp_recording *recording)
{
	*c2c = (struct xp_c2c){ .options = *options,
				.timed = xp_recording_is_unmeasured(recording),
				.state = XP_NEW(struct xp_c2c_state) };
	if (c2c->timed)
		c2c->options.ranked_by = XP_CLASS_ANY;
}

void xp_c2c_deinit(struct xp_c2c *c2c)
{
	struct xp_c2c_state *state = c2c->state;

	if (!state)
		return;
	xp_vec_deinit(&c2c->lines);
	xp_keyset_deinit(&state->lines);
	xp_map_deinit(&state->sightings);
	xp_map_deinit(&state->users);
	XP_VEC_FOREACH(code, &state->codes)
		free(*code);
	xp_map_deinit(&state->codes);
	XP_VEC_FOREACH(touch, &state->touches)
		xp_vec_deinit(&touch->users);
	xp_map_deinit(&state->touches);
	xp_map_deinit(&state->stays);
	XP_VEC_FOREACH(calls, &state->calls)
		xp_map_deinit(calls);
	xp_map_deinit(&state->calls);
	XP_VEC_FOREACH(cpus, &state->node_cpus)
		xp_vec_deinit(cpus);
	xp_vec_deinit(&state->node_cpus);
	free(state);
}
