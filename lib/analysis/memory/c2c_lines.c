/* From what was collected to lines, their sites, and how each is shared. */
#include "c2c_touch.h"

/* Ignores XP_NO_ID. */
static void add_id(struct xp_id_set *set, uint32_t id)
{
	size_t at = set->count;

	while (at && set->items[at - 1] > id)
		at--;
	if (id == XP_NO_ID || (at && set->items[at - 1] == id))
		return;
	xp_vec_push(set, id);
	memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(id));
	set->items[at] = id;
}

static uint32_t offset_of(const struct xp_c2c_touch *touch)
{
	return touch->address % XP_CACHE_LINE_SIZE;
}

static int compare_touches(const void *left, const void *right)
{
	const struct xp_c2c_touch *a = left, *b = right;

	return XP_COMPARE(a->line, b->line)		      ?:
	       XP_COMPARE(offset_of(a), offset_of(b))	      ?:
	       XP_COMPARE(a->frame.object, b->frame.object)   ?:
	       XP_COMPARE(a->frame.offset, b->frame.offset)   ?:
	       XP_COMPARE(a->thread->pid, b->thread->pid)     ?:
	       XP_COMPARE(a->thread->tid, b->thread->tid);
}

static int compare_lines(const void *left, const void *right)
{
	const struct xp_c2c_line *a = left, *b = right;

	return XP_COMPARE(b->contention, a->contention) ?: XP_COMPARE(a->address, b->address);
}

/* Who uses some bytes. It is enough to know one, and whether there are more. */
struct users {
	uint64_t first; /* or 0 */
	bool several;
};

/* The idle task of every CPU has the same id. */
static uint64_t user_of(const struct xp_c2c_touch *touch)
{
	return xp_pack32(touch->thread->index + 1, touch->thread->tid ? 0 : touch->cpu);
}

static void add_user(struct users *users, uint64_t user)
{
	users->several |= users->first && users->first != user;
	users->first = user;
}

static bool has_other(const struct users *users, uint64_t user)
{
	return users->several || (users->first && users->first != user);
}

struct line_users {
	struct users anywhere, at[XP_CACHE_LINE_SIZE];
};

/*
 * A contended load is truly shared if another thread writes its offset, and falsely if others write
 * only elsewhere in the line. Where no other thread's write was sampled, their reads stand in.
 */
static enum xp_sharing judge(const struct xp_c2c *c2c, const struct xp_c2c_touch *first,
			     const struct xp_c2c_touch *end)
{
	struct line_users writers = { 0 }, all = { 0 };
	enum xp_sharing sharing = XP_SHARING_UNKNOWN;

	for (const struct xp_c2c_touch *touch = first; touch < end; touch++) {
		add_user(&all.anywhere, user_of(touch));
		add_user(&all.at[offset_of(touch)], user_of(touch));
		if (touch->writes) {
			add_user(&writers.anywhere, user_of(touch));
			add_user(&writers.at[offset_of(touch)], user_of(touch));
		}
	}
	for (const struct xp_c2c_touch *touch = first; touch < end; touch++) {
		const uint64_t user = user_of(touch);
		const struct line_users *rivals =
			has_other(&writers.anywhere, user) ? &writers : &all;

		if (touch->classes >> c2c->options.ranked_by & 1 &&
		    has_other(&rivals->anywhere, user))
			sharing |= has_other(&rivals->at[offset_of(touch)], user)
					   ? XP_SHARING_TRUE
					   : XP_SHARING_FALSE;
	}
	return sharing;
}

static bool is_same_site(const struct xp_c2c *c2c, const struct xp_c2c_touch *a,
			 const struct xp_c2c_touch *b)
{
	return offset_of(a) == offset_of(b) && a->frame.object == b->frame.object &&
	       a->frame.offset == b->frame.offset &&
	       (!c2c->options.by_process || a->thread->pid == b->thread->pid) &&
	       (!c2c->options.by_thread || a->thread->tid == b->thread->tid);
}

static void add_line(struct xp_c2c *c2c, const struct xp_c2c_touch *first,
		     const struct xp_c2c_touch *end)
{
	struct xp_c2c_line *line = xp_vec_add(&c2c->lines);
	struct xp_c2c_site *site = NULL;
	uint64_t most = 0;

	line->address = first->address - offset_of(first);
	line->sharing = judge(c2c, first, end);
	for (const struct xp_c2c_touch *touch = first; touch < end; touch++) {
		if (!site || !is_same_site(c2c, touch - 1, touch)) {
			site = xp_vec_add(&line->sites);
			*site = (struct xp_c2c_site){ .offset = offset_of(touch),
						      .ip = touch->ip,
						      .frame = touch->frame,
						      .data = touch->data };
		}
		add_id(&site->pids, touch->thread->pid);
		add_id(&site->tids, touch->thread->tid);
		add_id(&site->cpus, touch->cpu);
		xp_access_counts_add(&site->counts, touch->classes, touch->samples, touch->cycles);
		xp_access_counts_add(&line->counts, touch->classes, touch->samples, touch->cycles);
		xp_access_counts_add(&c2c->on_lines, touch->classes, touch->samples, touch->cycles);
		if (site->counts.samples[c2c->options.ranked_by] > most) {
			most = site->counts.samples[c2c->options.ranked_by];
			line->data = site->data;
		}
	}
	line->contention = line->counts.samples[c2c->options.ranked_by];
}

/* The total is bounded: a damaged header can have many nodes that each list every CPU. */
static void read_nodes(struct xp_c2c *c2c, struct xp_notices *notices)
{
	size_t cpus = 0;

	XP_VEC_FOREACH(node, &c2c->profile->recording->env.nodes) {
		xp_notice_error(notices,
				xp_cpus_parse(node->cpus ?: "", xp_vec_add(&c2c->node_cpus)));
		cpus += xp_vec_last(&c2c->node_cpus).count;
		if (cpus > XP_CPU_LIMIT) {
			xp_notice(notices,
				  "the recording's nodes have more than %d CPUs; the rest "
				  "are left out",
				  XP_CPU_LIMIT);
			return;
		}
	}
}

struct xp_id_set xp_c2c_nodes(const struct xp_c2c *c2c, const struct xp_c2c_site *site)
{
	const struct xp_env *env = &c2c->profile->recording->env;
	struct xp_id_set nodes = { 0 };

	for (size_t node = 0; node < c2c->node_cpus.count; node++)
		XP_VEC_FOREACH(cpu, &site->cpus)
			if (xp_cpus_contain(&c2c->node_cpus.items[node], (int)*cpu))
				add_id(&nodes, env->nodes.items[node].number);
	return nodes;
}

void xp_c2c_finish(struct xp_c2c *c2c, struct xp_notices *notices)
{
	const struct xp_c2c_touch *touches = c2c->touches.items;

	/* This parts the map's values from its keys, which are not used again. */
	xp_vec_sort(&c2c->touches, compare_touches);
	for (size_t first = 0, end = 0; first < c2c->touches.count; first = end) {
		uint32_t classes = 0;

		for (; end < c2c->touches.count && touches[end].line == touches[first].line; end++)
			classes |= touches[end].classes;
		if (classes >> c2c->options.ranked_by & 1)
			add_line(c2c, touches + first, touches + end);
	}
	xp_vec_sort(&c2c->lines, compare_lines);
	read_nodes(c2c, notices);
}
