/* The call chains that led to the contended accesses of each line. */
#include "c2c_state.h"

void xp_c2c_count_call(struct xp_c2c *c2c, const struct xp_resolved_record *access, uint32_t line,
		       uint64_t contention)
{
	struct xp_profile *profile = c2c->profile;

	xp_chain_resolve(&profile->chain, access->event, &access->sample, access->state,
			 access->time);

	const uint32_t stack = xp_stacks_intern(&profile->stacks, &profile->chain);
	struct xp_c2c_calls *calls = xp_map_get(&c2c->state->calls, line);

	*xp_map_get(calls, (uint64_t)stack * XP_CACHE_LINE_SIZE +
				   access->sample.head.addr % XP_CACHE_LINE_SIZE) += contention;
}

/* From the access outwards. */
static char *name_chain(const struct xp_c2c *c2c, struct xp_locations *locations, uint32_t stack)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	while (stack != XP_NO_STACK) {
		const struct xp_stack top = xp_stacks_get(&c2c->profile->stacks, stack);

		xp_buf_printf(&text, "%s%s", text.size ? " <- " : "",
			      xp_locations_at(locations, top.frame)->name);
		stack = top.caller;
	}
	return xp_buf_take(&text);
}

static int by_falling_contention(const void *left, const void *right)
{
	const struct xp_c2c_chain *a = left, *b = right;

	return XP_COMPARE(b->contention, a->contention) ?:
	       XP_COMPARE(a->offset, b->offset)		?:
							  strcmp(a->text, b->text);
}

void xp_c2c_chains_init(struct xp_c2c_chains *chains, const struct xp_c2c *c2c,
			const struct xp_c2c_line *line, struct xp_locations *locations)
{
	const struct xp_c2c_calls *calls =
		xp_map_find(&c2c->state->calls, c2c->state->touches.items[line->first_touch].line);

	*chains = (struct xp_c2c_chains){ 0 };
	if (!calls)
		return;
	XP_VEC_FOREACH(contention, calls) {
		const uint64_t key = xp_map_key(calls, contention);
		const uint32_t offset = key % XP_CACHE_LINE_SIZE;
		XP_AUTO_FREE char *text =
			name_chain(c2c, locations, (uint32_t)(key / XP_CACHE_LINE_SIZE));
		const uint32_t name = xp_strpool_intern(&chains->texts, text);

		xp_map_get_or_add(&chains->all, xp_pack32(name, offset),
				  { offset, xp_strpool_text(&chains->texts, name), 0 })
			->contention += *contention;
	}
	xp_keyset_deinit(&chains->all.keys);
	xp_vec_sort(&chains->all, by_falling_contention);
}

void xp_c2c_chains_deinit(struct xp_c2c_chains *chains)
{
	xp_map_deinit(&chains->all);
	xp_strpool_deinit(&chains->texts);
}
