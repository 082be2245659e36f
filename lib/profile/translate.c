#include "translate.h"

#include <inttypes.h>

#include "facets.h"
#include "wait_causes.h"
#include "xperf/profile/runtimes.h"

void xp_translation_deinit(struct xp_merger *merger)
{
	xp_map_deinit(&merger->objects);
	xp_map_deinit(&merger->threads);
	xp_map_deinit(&merger->cmdlines);
	xp_map_deinit(&merger->variables);
	xp_strpool_deinit(&merger->variable_names);
	xp_vec_deinit(&merger->part_objects);
	xp_vec_deinit(&merger->part_tasks);
	xp_vec_deinit(&merger->part_stacks);
}

static const char *copy_text(struct xp_strpool *pool, const char *text)
{
	return text ? xp_strpool_copy(pool, text) : NULL;
}

/* The copy has its binary, so it needs nothing more of the recording that it came from. */
static uint32_t add_object(struct xp_merger *merger, struct xp_object object)
{
	struct xp_machine *machine = merger->whole->machine;
	struct xp_objects *objects = &machine->objects;

	object.name_index = xp_strpool_intern(&objects->names, object.name);
	object.name = xp_strpool_text(&objects->names, object.name_index);
	object.identity.path = copy_text(&objects->names, object.identity.path);
	object.identity.reference = copy_text(&objects->names, object.identity.reference);
	object.identity.release = copy_text(&objects->names, object.identity.release);
	object.former = 0;
	if (object.loads)
		object.loads = xp_threads_new_space(&machine->threads, NULL, 0);
	if (xp_object_is_java(&merger->part->machine->objects, &object))
		*xp_map_get(&objects->jvms, object.identity.pid) = true;
	xp_vec_push(&objects->all, object);
	return (uint32_t)objects->all.count - 1;
}

static uint32_t find_object(struct xp_merger *merger, uint32_t index)
{
	struct xp_objects *objects = &merger->part->machine->objects;
	struct xp_strpool *names = &merger->whole->machine->objects.names;
	const struct xp_binary *binary = xp_objects_supplied_binary(objects, index);
	const struct xp_object *object = &objects->all.items[index];

	if (index < XP_OBJECT_FIRST_MAPPED && !binary)
		return index;

	const struct xp_object_key key = { binary, copy_text(names, object->name),
					   copy_text(names, object->identity.path),
					   (uint8_t)object->level };

	return *xp_map_get_or_add(&merger->objects, key, add_object(merger, *object));
}

uint64_t xp_translate_object(struct xp_merger *merger, uint64_t value)
{
	uint32_t *known = &merger->part_objects.items[value];

	if (XP_UNLIKELY(!*known))
		*known = find_object(merger, (uint32_t)value) + 1;
	return *known - 1;
}

static struct xp_thread *whole_thread(struct xp_merger *merger, const struct xp_thread *thread)
{
	struct xp_threads *threads = &merger->whole->machine->threads;
	const struct xp_thread_key key = { merger->host, thread->pid, thread->tid,
					   xp_strpool_intern(&threads->comms, thread->comm) };
	struct xp_thread **known = xp_map_get(&merger->threads, key);

	if (*known)
		return *known;

	struct xp_thread *copy = *known = xp_arena_alloc(&threads->arena, sizeof(*copy));

	*copy = (struct xp_thread){ .index = (uint32_t)threads->all.count,
				    .pid = thread->pid,
				    .tid = thread->tid,
				    .comm = xp_strpool_text(&threads->comms, key.comm) };
	xp_vec_push(&threads->all, copy);
	copy->process = whole_thread(merger, thread->process);
	return copy;
}

static uint32_t find_task_key(struct xp_merger *merger, uint32_t index)
{
	const struct xp_threads *threads = &merger->part->machine->threads;
	const uint64_t *key = xp_keyset_key(&merger->part->task_keys, index, XP_TASK_KEY_WORDS);
	const uint64_t facets = merger->whole->options.facets;
	uint32_t comm = 0, process = 0, thread = 0;

	if (facets & XP_FACET(COMM))
		comm = xp_strpool_intern(&merger->whole->machine->threads.comms,
					 xp_strpool_text(&threads->comms, (uint32_t)key[0]));
	if (facets & XP_FACET(PROCESS))
		process = whole_thread(merger, threads->all.items[key[1] >> 32])->index;
	if (facets & XP_FACET(THREAD))
		thread = whole_thread(merger, threads->all.items[(uint32_t)key[1]])->index;
	return xp_keyset_intern(&merger->whole->task_keys,
				(uint64_t[]){ comm, xp_pack32(process, thread) },
				XP_TASK_KEY_WORDS);
}

uint32_t xp_translate_task_key(struct xp_merger *merger, uint32_t index)
{
	uint32_t *known = &merger->part_tasks.items[index];

	if (XP_UNLIKELY(!*known))
		*known = find_task_key(merger, index) + 1;
	return *known - 1;
}

static struct xp_frame whole_frame(struct xp_merger *merger, struct xp_frame frame)
{
	if (XP_UNLIKELY(frame.object == XP_OBJECT_WAKER))
		frame.offset =
			xp_strpool_intern(&merger->whole->machine->objects.names,
					  xp_strpool_text(&merger->part->machine->objects.names,
							  (uint32_t)frame.offset));
	frame.object = (uint32_t)xp_translate_object(merger, frame.object);
	return frame;
}

/* Unlike the other translations, these are all made at once, as a stack follows its caller's. */
static void translate_stacks(struct xp_merger *merger)
{
	const struct xp_stacks *stacks = &merger->part->stacks;

	merger->part_stacks.count = 0;
	for (uint32_t i = 0; i < stacks->keys.count; i++) {
		const struct xp_stack stack = xp_stacks_get(stacks, i);
		const struct xp_frame frame =
			stack.cut ? (struct xp_frame){ XP_OBJECT_CUT, stack.cut }
				  : whole_frame(merger, stack.frame);

		xp_vec_push(&merger->part_stacks,
			    xp_stacks_push(&merger->whole->stacks,
					   (uint32_t)xp_translate_stack(merger, stack.caller),
					   frame));
	}
}

uint64_t xp_translate_stack(struct xp_merger *merger, uint64_t value)
{
	return value < merger->part_stacks.count ? merger->part_stacks.items[value] : XP_NO_STACK;
}

static void forget(struct xp_translations *translations, size_t count)
{
	translations->count = 0;
	xp_vec_resize(translations, count);
}

void xp_translation_begin(struct xp_merger *merger, struct xp_profile *part)
{
	struct xp_strpool *origins = &merger->whole->origins;

	merger->part = part;
	merger->file = xp_strpool_intern(origins, part->recording->file.path) + 1;
	merger->host = xp_strpool_intern(origins, part->recording->env.hostname ?: "") + 1;
	forget(&merger->part_objects, part->machine->objects.all.count);
	forget(&merger->part_tasks, part->task_keys.count);
	translate_stacks(merger);
}

uint64_t xp_translate_frame(struct xp_merger *merger, uint64_t value)
{
	const struct xp_frame frame = whole_frame(merger, xp_profile_frame(merger->part, value));

	return xp_keyset_intern(&merger->whole->frames, (uint64_t[]){ frame.object, frame.offset },
				2);
}

uint64_t xp_translate_cpu(struct xp_merger *merger, uint64_t value)
{
	const struct xp_env *env = &merger->part->recording->env;

	if (value >= env->cpu_ids.count || env->cpu_ids.items[value].socket < 0)
		return value;
	return xp_pack32((uint32_t)env->cpu_ids.items[value].socket + 1, (uint32_t)value);
}

/* Each host numbers its cgroups by itself, so the whole numbers their paths. */
uint64_t xp_translate_cgroup(struct xp_merger *merger, uint64_t value)
{
	const struct xp_machine *part = merger->part->machine;
	struct xp_machine *whole = merger->whole->machine;
	const uint32_t known = xp_machine_cgroup(part, value);

	if (known == XP_NOT_FOUND && !value)
		return 0;

	XP_AUTO_FREE char *unknown =
		known == XP_NOT_FOUND ? xp_format(XP_UNKNOWN_CGROUP, value) : NULL;
	const uint32_t path = xp_strpool_intern(
		&whole->cgroup_paths, unknown ?: xp_strpool_text(&part->cgroup_paths, known));

	*xp_map_get(&whole->cgroups, path + 1) = path;
	return path + 1;
}

uint64_t xp_translate_time(struct xp_merger *merger, uint64_t value)
{
	return value + merger->part->options.time_shift_ns;
}

/* The first build's variable stands for those of its name in the others. */
uint64_t xp_translate_data(struct xp_merger *merger, uint64_t value)
{
	struct xp_data_location location =
		xp_data_locations_get(&merger->part->data_locations, (uint32_t)value);

	location.object = (uint32_t)xp_translate_object(merger, location.object);
	if (location.symbol) {
		const struct xp_variable_key key = {
			merger->whole->machine->objects.all.items[location.object].name_index,
			xp_strpool_copy(&merger->variable_names, location.symbol->linkage_name),
		};
		const struct xp_data_location *first =
			xp_map_get_or_add(&merger->variables, key, location);

		location.object = first->object;
		location.symbol = first->symbol;
	}
	return xp_data_locations_intern(&merger->whole->data_locations, location);
}

uint64_t xp_translate_waker(struct xp_merger *merger, uint64_t value)
{
	if (!value)
		return 0;
	return 1 + xp_strpool_intern(
			   &merger->whole->causes.wakers,
			   xp_strpool_text(&merger->part->causes.wakers, (uint32_t)value - 1));
}

uint64_t xp_translate_blocker(struct xp_merger *merger, uint64_t value)
{
	if (!value)
		return 0;

	struct xp_blocker blocker = merger->part->causes.blockers.items[value - 1];

	blocker.cgroup = xp_translate_cgroup(merger, blocker.cgroup);
	return xp_blocker_value(&merger->whole->causes, blocker);
}

/* A space of the whole holds nothing but a command line. */
uint64_t xp_translate_cmdline(struct xp_merger *merger, uint64_t value)
{
	struct xp_threads *threads = &merger->whole->machine->threads;
	const struct xp_space *space = merger->part->machine->threads.spaces.items[value];
	const struct xp_cmdline *cmdline = xp_space_cmdline(space);
	const struct xp_cmdline_key key = { cmdline->status,
					    copy_text(&threads->comms, cmdline->text),
					    copy_text(&threads->comms, space->cmdline.comm) };
	struct xp_space *copy =
		*xp_map_get_or_add(&merger->cmdlines, key, xp_threads_new_space(threads, NULL, 0));

	copy->cmdline = (struct xp_cmdline){ .status = cmdline->status,
					     .text = key.text,
					     .comm = key.comm };
	return copy->index;
}

uint64_t xp_translate_file(struct xp_merger *merger, uint64_t value)
{
	(void)value;
	return merger->file;
}

uint64_t xp_translate_host(struct xp_merger *merger, uint64_t value)
{
	(void)value;
	return merger->host;
}
