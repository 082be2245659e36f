#include "survivors.h"

#include "xperf/system/target.h"

#define NOW (UINT64_MAX - 1)

size_t xp_threads_weight(const struct xp_threads *threads)
{
	size_t weight = threads->state_count;

	XP_VEC_FOREACH(space, &threads->spaces)
		weight += (*space)->changes;
	return weight;
}

void xp_survivors_deinit(struct xp_survivors *survivors)
{
	xp_threads_deinit(&survivors->former);
	xp_vec_deinit(&survivors->threads);
	xp_keyset_deinit(&survivors->space_keys);
	xp_vec_deinit(&survivors->spaces);
}

/* What is visible now, inherited or not, as if it had always been there. */
static void flatten(struct xp_space *to, struct xp_arena *arena, const struct xp_space *from)
{
	to->program = from->program;
	for (uint64_t address = 0; address < UINT64_MAX;) {
		const struct xp_extent extent = xp_space_find(from, address, NOW);

		if (extent.mapping) {
			struct xp_mapping visible = *extent.mapping;

			visible.start = address;
			visible.end = extent.end;
			visible.time = 0;
			xp_space_map(to, arena, &visible);
		}
		address = extent.end;
	}
}

static void flatten_in_place(struct xp_space *space, struct xp_arena *arena)
{
	struct xp_space own = *space;

	*space = (struct xp_space){ .parent = own.parent, .fork_time = own.fork_time };
	own.parent = NULL;
	flatten(space, arena, &own);
	xp_space_deinit(&own);
}

static struct xp_space *move_space(struct xp_survivors *survivors, const struct xp_space *space)
{
	struct xp_threads *threads = &survivors->machine->threads;
	const uint64_t key = (uintptr_t)space;
	const uint32_t index = xp_keyset_intern(&survivors->space_keys, &key, 1);

	if (index >= survivors->spaces.count) {
		xp_vec_push(&survivors->spaces, xp_threads_new_space(threads, NULL, 0));
		flatten(xp_vec_last(&survivors->spaces), &threads->arena, space);
	}
	return survivors->spaces.items[index];
}

static struct xp_thread *move_thread(struct xp_survivors *survivors, const struct xp_thread *thread)
{
	struct xp_threads *threads = &survivors->machine->threads;
	struct xp_thread *copy = survivors->threads.items[thread->index];

	if (copy)
		return copy;
	copy = xp_arena_alloc(&threads->arena, sizeof(*copy));
	*copy = *thread;
	copy->index = (uint32_t)threads->all.count;
	copy->comm = xp_strpool_copy(&threads->comms, thread->comm);
	xp_vec_push(&threads->all, copy);
	survivors->threads.items[thread->index] = copy;
	copy->process = move_thread(survivors, thread->process);
	return copy;
}

uint32_t xp_survivors_thread(struct xp_survivors *survivors, uint32_t thread)
{
	return move_thread(survivors, survivors->former.all.items[thread])->index;
}

uint32_t xp_survivors_comm(struct xp_survivors *survivors, uint32_t comm)
{
	return xp_strpool_intern(&survivors->machine->threads.comms,
				 xp_strpool_text(&survivors->former.comms, comm));
}

void xp_survivors_move(struct xp_survivors *survivors)
{
	struct xp_machine *machine = survivors->machine;

	survivors->former = machine->threads;
	machine->threads = (struct xp_threads){ 0 };
	xp_vec_resize(&survivors->threads, survivors->former.all.count);
	XP_VEC_FOREACH(newest, &survivors->former.newest) {
		const struct xp_thread_state *state = *newest;

		if (state->thread->gone)
			continue;
		struct xp_thread *thread = move_thread(survivors, state->thread);

		/* The kernel is asked, since the record of an exit can be lost. */
		thread->gone =
			xp_task_is_gone((struct xp_task){ (pid_t)thread->pid, (pid_t)thread->tid });
		struct xp_space *space = move_space(survivors, state->space);

		xp_threads_begin_state(&machine->threads, thread,
				       xp_survivors_comm(survivors, state->comm), space, 0);
		if (!thread->gone)
			survivors->living_weight +=
				1 + (thread->pid == thread->tid ? space->changes : 0);
	}
	XP_VEC_FOREACH(object, &machine->objects.all)
		if (object->loads)
			object->loads = move_space(survivors, object->loads);
	flatten_in_place(&machine->kernel_image, &machine->threads.arena);
	flatten_in_place(&machine->kernel, &machine->threads.arena);
	machine->last_state = NULL;
	memset(machine->located, 0, sizeof(machine->located));
}
