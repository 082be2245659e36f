#include <inttypes.h>

#include "names.h"
#include "xperf/base/text.h"

enum {
	KEY_WORDS = 3,
	TYPE_BITS = 64,
};

/* What is worked out once for each distinct stack. */
struct stack_facts {
	bool known;
	bool wanted;
	uint32_t caller; /* a stack, or XP_NO_STACK */
	const char *name;
};

struct fold {
	struct xp_lock_rows *rows;
	struct xp_machine *machine;
	const struct xp_stacks *chains;
	const struct xp_lock_query *query;
	struct xp_notices *notices;
	struct xp_keyset keys;
	XP_VEC(struct stack_facts) stacks;
	bool sought_variable, found_variable;
};

void xp_lock_query_deinit(struct xp_lock_query *query)
{
	xp_strings_deinit(&query->locks);
	xp_strings_deinit(&query->functions);
	xp_strings_deinit(&query->cgroups);
	xp_vec_deinit(&query->pids);
	xp_vec_deinit(&query->tids);
}

struct xp_lock_facets xp_lock_query_facets(const struct xp_lock_query *query)
{
	return (struct xp_lock_facets){
		.stack = query->grouping == XP_LOCKS_BY_CALLER || query->functions.count,
		.thread = query->grouping == XP_LOCKS_BY_THREAD || query->pids.count ||
			  query->tids.count,
		.lock = query->grouping == XP_LOCKS_BY_LOCK || query->locks.count,
		.cgroup = query->grouping == XP_LOCKS_BY_CGROUP || query->cgroups.count,
	};
}

void xp_lock_rows_deinit(struct xp_lock_rows *rows)
{
	xp_vec_deinit(&rows->all);
	xp_strpool_deinit(&rows->names);
}

char *xp_lock_frame_name(struct xp_machine *machine, struct xp_frame frame)
{
	struct xp_objects *objects = &machine->objects;
	const struct xp_symbol *symbol = xp_objects_symbol(objects, frame);
	const uint64_t place = frame.offset + 1;

	if (!symbol && xp_address_cpumode(place) == PERF_RECORD_MISC_KERNEL)
		return xp_format("%#" PRIx64, place);
	if (!symbol)
		return xp_format("%s+%#" PRIx64, objects->all.items[frame.object].name, place);
	return xp_format("%s+%#" PRIx64,
			 xp_binary_symbol_name(xp_objects_binary(objects, frame.object), symbol),
			 place - symbol->start);
}

static void notice_unnamed(const struct fold *fold, uint32_t object)
{
	struct xp_binary *binary = xp_objects_binary(&fold->machine->objects, object);
	const struct xp_error *problem = binary ? xp_binary_problem(binary) : NULL;

	if (problem)
		xp_notice(fold->notices, "names are missing: %s%s%s", problem->message,
			  problem->remedy ? "; " : "", problem->remedy ?: "");
}

static const char *function_of(const struct fold *fold, struct xp_frame frame)
{
	const struct xp_symbol *symbol = xp_objects_symbol(&fold->machine->objects, frame);

	if (!symbol)
		notice_unnamed(fold, frame.object);
	return symbol ? symbol->linkage_name : NULL;
}

static bool contains_any(const char *name, const struct xp_strings *parts)
{
	XP_VEC_FOREACH(part, parts)
		if (strstr(name, *part))
			return true;
	return false;
}

/* The innermost frame is the tracepoint's, and so is no caller whatever its name. */
static const struct stack_facts *facts_of(struct fold *fold, uint32_t innermost)
{
	const struct xp_stacks *stacks = fold->chains;
	struct stack_facts *facts = &fold->stacks.items[innermost];
	int skip = XP_MAX(fold->query->stack_skip, 1);

	if (facts->known)
		return facts;
	*facts = (struct stack_facts){ .known = true, .caller = XP_NO_STACK };
	for (uint32_t at = innermost; at != XP_NO_STACK; at = xp_stacks_get(stacks, at).caller) {
		const char *name = function_of(fold, xp_stacks_get(stacks, at).frame);

		facts->wanted |= name && contains_any(name, &fold->query->functions);
		if (skip-- <= 0 && facts->caller == XP_NO_STACK &&
		    !(name && xp_is_lock_function(name)))
			facts->caller = at;
	}
	if (facts->caller == XP_NO_STACK) {
		xp_notice(fold->notices,
			  "some call chains end before the caller; record deeper ones "
			  "(--max-stack), or lower --stack-skip");
	} else {
		XP_AUTO_FREE char *name = xp_lock_frame_name(
			fold->machine, xp_stacks_get(stacks, facts->caller).frame);

		facts->name = xp_strpool_copy(&fold->rows->names, name);
	}
	return facts;
}

static const char *variable_at(struct fold *fold, uint64_t address, uint64_t *offset)
{
	struct xp_binary *kernel =
		xp_objects_binary(&fold->machine->objects, XP_OBJECT_UNKNOWN_KERNEL);
	const struct xp_symbol *symbol = kernel ? xp_binary_variable(kernel, address) : NULL;

	fold->sought_variable = true;
	fold->found_variable |= symbol != NULL;
	if (!symbol) {
		notice_unnamed(fold, XP_OBJECT_UNKNOWN_KERNEL);
		return NULL;
	}
	*offset = address - symbol->start;
	return xp_binary_symbol_name(kernel, symbol);
}

static const char *lock_name(struct fold *fold, uint64_t address)
{
	uint64_t offset = 0;
	const char *variable = variable_at(fold, address, &offset);

	if (!offset)
		return variable;

	XP_AUTO_FREE char *name = xp_format("%s+%#" PRIx64, variable, offset);

	return xp_strpool_copy(&fold->rows->names, name);
}

/* A name such as "dead" is a number too, but no kernel has a lock at so low an address. */
static bool lock_is_wanted(struct fold *fold, uint64_t address)
{
	XP_VEC_FOREACH(item, &fold->query->locks) {
		char *end;
		const uint64_t given = strtoull(*item, &end, 16);
		uint64_t offset;

		if (*end || !(given >> 32)
			    ? !strcmp(*item, variable_at(fold, address, &offset) ?: "")
			    : given == address)
			return true;
	}
	return false;
}

static const char *cgroup_path(const struct xp_machine *machine, uint64_t id)
{
	const uint32_t path = xp_machine_cgroup(machine, id);

	return path == XP_NOT_FOUND ? NULL : xp_strpool_text(&machine->cgroup_paths, path);
}

static bool lies_under(const char *path, const char *ancestor)
{
	path += strspn(path, "/");
	ancestor += strspn(ancestor, "/");

	size_t length = strlen(ancestor);

	while (length && ancestor[length - 1] == '/')
		length--;
	return !length || (!strncmp(path, ancestor, length) && strchr("/", path[length]));
}

static const char *cgroup_name(const struct fold *fold, uint64_t id)
{
	const char *path = cgroup_path(fold->machine, id);

	if (path)
		return path;

	XP_AUTO_FREE char *name = xp_format("[id %" PRIu64 "]", id);

	xp_notice(fold->notices,
		  "the recording lacks the paths of some cgroups, so they go by their ids");
	return xp_strpool_copy(&fold->rows->names, name);
}

static bool cgroup_is_wanted(const struct fold *fold, uint64_t id)
{
	XP_VEC_FOREACH(ancestor, &fold->query->cgroups)
		if (lies_under(cgroup_name(fold, id), *ancestor))
			return true;
	return false;
}

static void notice_absent_cgroups(const struct fold *fold)
{
	XP_VEC_FOREACH(name, &fold->query->cgroups) {
		bool found = false;

		XP_VEC_FOREACH(path, &fold->machine->cgroup_paths.texts)
			found |= lies_under(*path, *name);
		if (!found)
			xp_notice(fold->notices,
				  "there was no cgroup '%s'; give its path below the mount", *name);
	}
}

static bool has_id(const struct xp_lock_ids *ids, uint32_t wanted)
{
	XP_VEC_FOREACH(id, ids)
		if (*id == wanted)
			return true;
	return false;
}

static bool thread_is_wanted(const struct fold *fold, uint32_t index)
{
	const struct xp_thread *thread = fold->machine->threads.all.items[index];

	return has_id(&fold->query->pids, thread->pid) || has_id(&fold->query->tids, thread->tid);
}

static bool is_wanted(struct fold *fold, const struct xp_lock_key *key)
{
	const struct xp_lock_query *query = fold->query;

	return (!query->types || (key->flags < TYPE_BITS && query->types >> key->flags & 1)) &&
	       (!(query->pids.count || query->tids.count) || thread_is_wanted(fold, key->thread)) &&
	       (!query->locks.count || lock_is_wanted(fold, key->lock)) &&
	       (!query->cgroups.count || cgroup_is_wanted(fold, key->cgroup)) &&
	       (!query->functions.count || facts_of(fold, key->stack)->wanted);
}

/* Each of these describes a bucket's row, and returns what tells it from others of that name. */
static uint64_t by_caller(struct fold *fold, const struct xp_lock_key *key, struct xp_lock_row *row)
{
	const struct stack_facts *facts = facts_of(fold, key->stack);

	row->name = facts->name;
	row->type = xp_lock_type_name(key->flags, true);
	if (fold->query->whole_stacks)
		row->stack = facts->caller;
	return row->stack;
}

static uint64_t by_thread(struct fold *fold, const struct xp_lock_key *key, struct xp_lock_row *row)
{
	const struct xp_thread *thread = fold->machine->threads.all.items[key->thread];

	row->number = thread->tid;
	row->name = thread->comm;
	return key->thread;
}

static uint64_t by_lock(struct fold *fold, const struct xp_lock_key *key, struct xp_lock_row *row)
{
	row->number = key->lock;
	row->name = lock_name(fold, key->lock);
	row->type = xp_lock_type_name(key->flags, false);
	return key->lock;
}

static uint64_t by_cgroup(struct fold *fold, const struct xp_lock_key *key, struct xp_lock_row *row)
{
	row->name = cgroup_name(fold, key->cgroup);
	return 0;
}

static uint64_t text_number(const struct fold *fold, const char *text)
{
	return text ? xp_strpool_intern(&fold->rows->names, text) : XP_NOT_FOUND;
}

static void add_bucket(struct fold *fold, const struct xp_lock_bucket *bucket)
{
	static uint64_t (*const describers[])(struct fold *, const struct xp_lock_key *,
					      struct xp_lock_row *) = {
		[XP_LOCKS_BY_CALLER] = by_caller,
		[XP_LOCKS_BY_THREAD] = by_thread,
		[XP_LOCKS_BY_LOCK] = by_lock,
		[XP_LOCKS_BY_CGROUP] = by_cgroup,
	};
	struct xp_lock_row row = { .stack = XP_NO_STACK };
	const uint64_t identity = describers[fold->query->grouping](fold, &bucket->key, &row);
	const uint64_t key[KEY_WORDS] = { identity, text_number(fold, row.name),
					  text_number(fold, row.type) };
	const uint32_t index = xp_keyset_intern(&fold->keys, key, KEY_WORDS);

	if (index == fold->rows->all.count)
		xp_vec_push(&fold->rows->all, row);
	xp_lock_sums_add(&fold->rows->all.items[index].sums, &bucket->sums);
}

static void notice_unnamed_locks(const struct fold *fold)
{
	if (fold->sought_variable && !fold->found_variable)
		xp_notice(fold->notices, "no lock has a name: only static ones can, and only with "
					 "CONFIG_KALLSYMS_ALL or --vmlinux");
}

static int compare_rows(const void *left, const void *right)
{
	const struct xp_lock_row *a = left, *b = right;

	return XP_COMPARE(b->rank, a->rank)   ?:
	       XP_COMPARE(a->number, b->number)	    ?:
	       strcmp(a->name ?: "", b->name ?: "") ?:
	       strcmp(a->type ?: "", b->type ?: "") ?:
						      XP_COMPARE(a->stack, b->stack);
}

void xp_lock_rows_build(struct xp_lock_rows *rows, const struct xp_lock_waits *waits,
			const struct xp_lock_query *query, struct xp_notices *notices)
{
	struct fold fold = { .rows = rows,
			     .machine = waits->machine,
			     .chains = &waits->stacks,
			     .query = query,
			     .notices = notices };

	xp_vec_resize(&fold.stacks, waits->stacks.keys.count);
	notice_absent_cgroups(&fold);
	XP_VEC_FOREACH(bucket, &waits->buckets)
		if (is_wanted(&fold, &bucket->key))
			add_bucket(&fold, bucket);
	XP_VEC_FOREACH(row, &rows->all)
		row->rank = query->sort->value(&row->sums);
	xp_vec_sort(&rows->all, compare_rows);
	notice_unnamed_locks(&fold);
	if (!rows->all.count)
		xp_notice(notices,
			  waits->buckets.count || waits->options.times || waits->options.cpus
				  ? "no wait passes the filters"
				  : "no wait for a lock was recorded");
	xp_keyset_deinit(&fold.keys);
	xp_vec_deinit(&fold.stacks);
}
