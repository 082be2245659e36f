#include "xperf/profile/compaction.h"

static void copy_cmdline(struct xp_strpool *texts, struct xp_cmdline *to,
			 const struct xp_space *from)
{
	*to = *xp_space_cmdline(from);
	to->since = from->cmdline.since;
	to->text = to->text ? xp_strpool_copy(texts, to->text) : NULL;
	to->comm = from->cmdline.comm ? xp_strpool_copy(texts, from->cmdline.comm) : NULL;
}

struct xp_space *xp_compaction_space(struct xp_compaction *compaction, const struct xp_space *space)
{
	struct xp_threads *threads = compaction->threads;
	struct xp_space **copy = xp_map_get(&compaction->space_copies, space);

	if (!*copy) {
		*copy = xp_threads_new_space(threads, NULL, 0);
		xp_space_flatten(*copy, &threads->arena, space);
		copy_cmdline(&threads->comms, &(*copy)->cmdline, space);
		threads->size += (*copy)->changes;
	}
	return *copy;
}

static struct xp_thread *copy_thread(struct xp_compaction *compaction,
				     const struct xp_thread *thread)
{
	struct xp_threads *threads = compaction->threads;
	struct xp_thread *copy = compaction->thread_copies.items[thread->index];

	if (copy)
		return copy;
	copy = xp_arena_alloc(&threads->arena, sizeof(*copy));
	*copy = *thread;
	copy->index = (uint32_t)threads->all.count;
	copy->comm = xp_strpool_copy(&threads->comms, thread->comm);
	xp_vec_push(&threads->all, copy);
	compaction->thread_copies.items[thread->index] = copy;
	copy->process = copy_thread(compaction, thread->process);
	return copy;
}

uint32_t xp_compaction_thread(struct xp_compaction *compaction, uint32_t thread)
{
	return copy_thread(compaction, compaction->former.all.items[thread])->index;
}

uint32_t xp_compaction_comm(struct xp_compaction *compaction, uint32_t comm)
{
	return xp_strpool_intern(&compaction->threads->comms,
				 xp_strpool_text(&compaction->former.comms, comm));
}

void xp_compaction_begin(struct xp_compaction *compaction, struct xp_threads *threads, uint64_t now,
			 uint64_t reached)
{
	xp_threads_drop_ended(threads, now, reached);
	*compaction = (struct xp_compaction){ .threads = threads, .former = *threads, .now = now };
	*threads = (struct xp_threads){ 0 };
	xp_vec_resize(&compaction->thread_copies, compaction->former.all.count);
	XP_VEC_FOREACH(history, &compaction->former.by_id) {
		const struct xp_thread_state *state = history->newest;
		struct xp_thread *thread = copy_thread(compaction, state->thread);
		const uint32_t comm = xp_compaction_comm(compaction, state->comm);

		xp_threads_begin_state(threads, thread, comm,
				       xp_compaction_space(compaction, state->space), 0);
		xp_vec_last(&threads->by_id).life = history->life;
	}
}

void xp_compaction_end(struct xp_compaction *compaction)
{
	struct xp_threads *threads = compaction->threads;

	xp_sweep_done(&threads->by_id.sweep, threads->size, compaction->now);
	xp_threads_deinit(&compaction->former);
	xp_vec_deinit(&compaction->thread_copies);
	xp_map_deinit(&compaction->space_copies);
}
