#include "c2c_touch.h"
#include "xperf/data/data_source.h"

#define LINE_WORDS 2
#define NO_LINE (XP_CLASS(NO_ACCESS) | XP_CLASS(LOAD_NO_ADDRESS) | XP_CLASS(STORE_NO_ADDRESS))

/* Whose memory it is, and where: the kernel's, a file's that is mapped shared, or a process's. */
static void line_key(const struct xp_resolved_record *access, uint64_t key[LINE_WORDS])
{
	uint64_t address = access->sample.head.addr;

	key[0] = 0;
	if (xp_address_cpumode(address) == PERF_RECORD_MISC_USER) {
		const struct xp_mapping *mapping =
			xp_space_find(access->state->space, address, access->time).mapping;
		const bool shared = mapping && mapping->shared_file;

		key[0] = shared ? mapping->shared_file | UINT64_C(1) << 63
				: access->state->thread->process->index + 1;
		address += shared ? mapping->to_file_offset : 0;
	}
	key[1] = address / XP_CACHE_LINE_SIZE;
}

/* A line's position in its page rules most accesses out before any mapping is looked up. */
static uint64_t page_bit(const struct xp_resolved_record *access)
{
	return UINT64_C(1) << (access->sample.head.addr / XP_CACHE_LINE_SIZE % 64);
}

void xp_c2c_find_lines(void *context, const struct xp_resolved_record *access)
{
	struct xp_c2c *c2c = context;
	uint64_t key[LINE_WORDS];

	if (!(xp_access_classes(&access->sample) >> c2c->options.ranked_by & 1))
		return;
	line_key(access, key);
	xp_keyset_intern(&c2c->line_keys, key, LINE_WORDS);
	c2c->slots_in_page |= page_bit(access);
}

void xp_c2c_start_collecting(struct xp_c2c *c2c, struct xp_profile *profile, bool after_first_pass)
{
	c2c->profile = profile;
	c2c->lines_known = after_first_pass;
}

static uint32_t line_of(struct xp_c2c *c2c, const struct xp_resolved_record *access)
{
	uint64_t key[LINE_WORDS];

	if (c2c->lines_known && !(c2c->slots_in_page & page_bit(access)))
		return XP_NOT_FOUND;
	line_key(access, key);
	return c2c->lines_known ? xp_keyset_find(&c2c->line_keys, key, LINE_WORDS)
				: xp_keyset_intern(&c2c->line_keys, key, LINE_WORDS);
}

static struct xp_c2c_touch *touch_of(struct xp_c2c *c2c, const struct xp_resolved_record *access,
				     uint32_t line, uint32_t classes)
{
	const struct xp_sample_head *head = &access->sample.head;
	const struct xp_frame frame = xp_access_frame(c2c->profile, access);
	const struct xp_c2c_touch_key key = { xp_pack32(line, classes), head->addr,
					      xp_pack32(access->state->thread->index, head->cpu),
					      frame.object, frame.offset };
	struct xp_c2c_touch *touch = xp_map_get(&c2c->touches, key);

	if (touch->samples)
		return touch;
	/* The load of a locked instruction is all that Intel samples of its write. */
	const bool writes = classes & XP_CLASS(LOCKED) ||
			    xp_data_source_decode(access->sample.data_src).op & PERF_MEM_OP_STORE;

	*touch = (struct xp_c2c_touch){ .line = line,
					.classes = classes,
					.cpu = head->cpu,
					.writes = writes,
					.address = head->addr,
					.ip = head->ip,
					.frame = frame,
					.data = xp_data_location_at(&c2c->profile->data_locations,
								    access->state, head->addr,
								    access->time),
					.thread = access->state->thread };
	return touch;
}

void xp_c2c_collect(void *context, const struct xp_resolved_record *access)
{
	struct xp_c2c *c2c = context;
	const uint32_t classes = xp_access_classes(&access->sample);
	const uint32_t line = classes & NO_LINE ? XP_NOT_FOUND : line_of(c2c, access);

	xp_access_counts_add(&c2c->all, classes, 1, access->sample.weight);
	if (line == XP_NOT_FOUND)
		return;
	struct xp_c2c_touch *touch = touch_of(c2c, access, line, classes);

	touch->samples++;
	touch->cycles += access->sample.weight;
}

void xp_c2c_init(struct xp_c2c *c2c, const struct xp_c2c_options *options)
{
	*c2c = (struct xp_c2c){ .options = *options };
}

void xp_c2c_deinit(struct xp_c2c *c2c)
{
	XP_VEC_FOREACH(line, &c2c->lines) {
		XP_VEC_FOREACH(site, &line->sites) {
			xp_vec_deinit(&site->pids);
			xp_vec_deinit(&site->tids);
			xp_vec_deinit(&site->cpus);
		}
		xp_vec_deinit(&line->sites);
	}
	xp_vec_deinit(&c2c->lines);
	xp_keyset_deinit(&c2c->line_keys);
	xp_map_deinit(&c2c->touches);
	XP_VEC_FOREACH(cpus, &c2c->node_cpus)
		xp_vec_deinit(cpus);
	xp_vec_deinit(&c2c->node_cpus);
}
