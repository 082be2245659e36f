#include "xperf/profile/objects.h"
#include "xperf/arch/arch.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/profile/at_hand.h"
#include "xperf/profile/scope.h"
#include "xperf/system/jvm.h"

#define KERNEL_NAME "[kernel.kallsyms]"
/* A recording's two clocks were not read at the same instant. */
#define CLOCK_SLACK_NS (2 * XP_NS_PER_MS)
#define FILE_TIME_SLACK_NS (20 * XP_NS_PER_MS) /* file times go by the tick */
/* The kernel uses only the lower half of a generation. */
#define EARLIER_CONTENTS (UINT64_C(1) << 63)

static void copy_strings(struct xp_objects *objects, struct xp_object *object)
{
	struct xp_binary_identity *identity = &object->identity;

	object->name_index = xp_strpool_intern(&objects->names, object->name);
	object->name = xp_strpool_text(&objects->names, object->name_index);
	identity->path =
		identity->path ? xp_strpool_copy(&objects->names, identity->path) : object->name;
	if (identity->reference)
		identity->reference = xp_strpool_copy(&objects->names, identity->reference);
}

static uint32_t add_object(struct xp_objects *objects, struct xp_object object)
{
	copy_strings(objects, &object);
	objects->added++;
	if (!objects->free.count) {
		xp_vec_push(&objects->all, object);
		return (uint32_t)objects->all.count - 1;
	}
	const uint32_t index = objects->free.items[--objects->free.count];

	objects->all.items[index] = object;
	return index;
}

void xp_objects_init(struct xp_objects *objects, const struct xp_recording *recording,
		     struct xp_symbolizer *symbolizer)
{
	static const struct xp_object unmapped[XP_OBJECT_FIRST_MAPPED] = {
		[XP_OBJECT_UNKNOWN_USER] = { .name = "[unknown]", .level = '.' },
		[XP_OBJECT_UNKNOWN_KERNEL] = { .name = "[unknown]", .level = 'k' },
		[XP_OBJECT_HYPERVISOR] = { .name = "[unknown]", .level = 'H' },
		[XP_OBJECT_GUEST_KERNEL] = { .name = "[guest.kernel]", .level = 'g' },
		[XP_OBJECT_GUEST_USER] = { .name = "[unknown]", .level = 'u' },
		[XP_OBJECT_CUT] = { .name = "[cut]", .level = '.' },
		[XP_OBJECT_UNSAMPLED] = { .name = "[unsampled]", .level = '.' },
		[XP_OBJECT_SLEEPING] = { .name = "[sleeping]", .level = 'k' },
		[XP_OBJECT_PREEMPTED] = { .name = "[preempted]", .level = 'k' },
		[XP_OBJECT_QUEUED] = { .name = "[queued]", .level = 'k' },
		[XP_OBJECT_WAKER] = { .name = "[waker]", .level = 'k' },
	};

	*objects = (struct xp_objects){ .recording = recording, .symbolizer = symbolizer };
	xp_stored_init(&objects->stored, recording);
	for (size_t i = 0; i < XP_ARRAY_SIZE(unmapped); i++)
		add_object(objects, unmapped[i]);
}

void xp_objects_deinit(struct xp_objects *objects)
{
	xp_vec_deinit(&objects->all);
	xp_vec_deinit(&objects->free);
	xp_strpool_deinit(&objects->keys);
	xp_vec_deinit(&objects->by_key);
	xp_strpool_deinit(&objects->names);
	xp_strpool_deinit(&objects->listed_paths);
	xp_vec_deinit(&objects->listed_ids);
	xp_map_deinit(&objects->latest);
	xp_map_deinit(&objects->members);
	xp_member_search_deinit(&objects->member_search);
	xp_map_deinit(&objects->written_ns);
	xp_map_deinit(&objects->jvms);
	xp_stored_deinit(&objects->stored);
}

static void keep_keys(struct xp_objects *objects)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool former = objects->keys;
	size_t count = 0;

	objects->keys = (struct xp_strpool){ 0 };
	for (uint32_t i = 0; i < objects->by_key.count; i++) {
		if (!objects->all.items[objects->by_key.items[i]].kept)
			continue;
		xp_strpool_intern(&objects->keys, xp_strpool_text(&former, i));
		objects->by_key.items[count++] = objects->by_key.items[i];
	}
	objects->by_key.count = count;
}

/* The last of those at an object's path, from it back, that is kept; or 0. */
static uint32_t kept_at_path(const struct xp_objects *objects, uint32_t object)
{
	while (object && !objects->all.items[object].kept)
		object = objects->all.items[object].former;
	return object;
}

static void keep_places(struct xp_objects *objects)
{
	__auto_type former = objects->latest;

	memset(&objects->latest, 0, sizeof(objects->latest));
	XP_VEC_FOREACH(latest, &former) {
		struct xp_file_place place = xp_map_key(&former, latest);
		const uint32_t kept = kept_at_path(objects, *latest);

		if (!kept)
			continue;
		place.path = xp_strpool_copy(&objects->names, place.path);
		*xp_map_get(&objects->latest, place) = kept;
	}
	xp_map_deinit(&former);
	XP_VEC_FOREACH(object, &objects->all)
		if (object->kept)
			object->former = kept_at_path(objects, object->former);
}

void xp_objects_sweep(struct xp_objects *objects)
{
	struct xp_strpool former_names = objects->names;

	objects->names = (struct xp_strpool){ 0 };
	keep_keys(objects);
	keep_places(objects);
	xp_map_clear(&objects->members);
	xp_map_clear(&objects->written_ns);
	objects->free.count = 0;
	for (uint32_t i = 0; i < objects->all.count; i++) {
		struct xp_object *object = &objects->all.items[i];

		if (!object->kept) {
			xp_binary_release(object->binary);
			*object = (struct xp_object){ .name = "", .forgotten = true };
			xp_vec_push(&objects->free, i);
		}
		object->kept = false;
		copy_strings(objects, object);
	}
	xp_strpool_deinit(&former_names);
}

/* Records that were made from /proc have no generation. */
static bool is_same_file(const struct xp_binary_identity *a, const struct xp_binary_identity *b)
{
	return a->inode == b->inode && (!a->inode_generation || !b->inode_generation ||
					a->inode_generation == b->inode_generation);
}

/* perf lists the build-id that a path has at the end, which is not that of earlier files there. */
static void note_replacement(struct xp_objects *objects, uint32_t index)
{
	const struct xp_binary_identity *identity = &objects->all.items[index].identity;
	const struct xp_file_place place = { identity->path, identity->device };

	if (identity->kind != XP_BINARY_FILE || !identity->inode)
		return;
	uint32_t *latest = xp_map_get_or_add(&objects->latest, place, index);
	struct xp_object *former = &objects->all.items[*latest];

	objects->all.items[index].former = *latest == index ? 0 : *latest;
	*latest = index;
	if (is_same_file(&former->identity, identity))
		return;
	for (; former > objects->all.items && !former->replaced;
	     former = &objects->all.items[former->former]) {
		former->replaced = true;
		if (former->id_is_listed && former->identity.build_id.size) {
			former->identity.build_id = (struct xp_build_id){ 0 };
			former->binary = NULL;
			former->messages_supplied = 0;
			objects->withdrawn_ids++;
		}
	}
}

static uint32_t intern_object(struct xp_objects *objects, struct xp_object object)
{
	const struct xp_binary_identity *identity = &object.identity;
	XP_AUTO_FREE char *key =
		xp_format("%d %d %d %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %s %s", identity->kind,
			  xp_is_compat_vdso(identity), object.has_symbols,
			  xp_build_id_format(&identity->build_id).text, identity->device,
			  identity->inode, identity->inode_generation, object.name, identity->path);
	const uint32_t number = xp_strpool_intern(&objects->keys, key);

	if (number == objects->by_key.count) {
		xp_vec_push(&objects->by_key, add_object(objects, object));
		note_replacement(objects, objects->by_key.items[number]);
	}
	struct xp_object *found = &objects->all.items[objects->by_key.items[number]];

	found->last_mapped = XP_MAX(found->last_mapped, object.last_mapped);
	return objects->by_key.items[number];
}

static struct xp_mapping map_range(uint64_t start, uint64_t size, uint64_t to_offset,
				   uint32_t object)
{
	return (struct xp_mapping){ .start = start,
				    .end = size > UINT64_MAX - start ? UINT64_MAX : start + size,
				    .to_offset = to_offset,
				    .object = object };
}

static struct xp_mapping map_kernel(struct xp_objects *objects, const struct xp_mmap_record *mmap,
				    struct xp_object object)
{
	const char *reference = xp_skip_prefix(mmap->path, KERNEL_NAME);

	object.name = object.identity.path = KERNEL_NAME;
	object.identity.kind = XP_BINARY_KERNEL;
	object.identity.reference = reference && *reference ? reference : NULL;
	object.identity.reference_address = mmap->offset;
	const uint32_t index = intern_object(objects, object);
	struct xp_object *outside = &objects->all.items[XP_OBJECT_UNKNOWN_KERNEL];

	/* kallsyms also names code that no record maps, such as a module loaded later. */
	outside->identity = objects->all.items[index].identity;
	outside->has_symbols = true;
	/* A recorder that may not see the kernel's addresses writes an empty range. */
	return map_range(mmap->start, mmap->size ? mmap->size : UINT64_MAX, 0, index);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
	const char *base = xp_path_basename(path), *extension = strstr(base, ".ko");
	char *name =
		extension ? xp_format("[%.*s]", (int)(extension - base), base) : xp_strdup(base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static struct xp_mapping map_module(struct xp_objects *objects, const struct xp_mmap_record *mmap,
				    struct xp_object object)
{
	XP_AUTO_FREE char *name = module_name(mmap->path);

	object.name = name;
	object.identity.kind = XP_BINARY_MODULE;
	return map_range(mmap->start, mmap->size, -mmap->start, intern_object(objects, object));
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",	  "/anon_hugepage",
						"/SYSV",  "[heap]",	  "[stack",
						"[anon:", "[anon_shmem:", "/memfd:doublemapper" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(prefixes); i++)
		if (xp_skip_prefix(path, prefixes[i]))
			return true;
	return false;
}

enum xp_binary_kind xp_user_mmap_kind(const struct xp_mmap_record *mmap)
{
	if (is_anonymous(mmap->path))
		return mmap->prot & PROT_EXEC ? XP_BINARY_JIT : XP_BINARY_ANONYMOUS;
	return strcmp(mmap->path, "[vdso]") ? XP_BINARY_FILE : XP_BINARY_VDSO;
}

/* By the clock on the wall, rounded up; 0 if that is not known. */
static uint64_t time_of_day(const struct xp_recording *recording, uint64_t time)
{
	const uint64_t wall = recording->env.clock.wall_ns;

	return wall && time ? wall + (time - recording->env.clock.clock_ns) + CLOCK_SLACK_NS : 0;
}

char *xp_generated_name(uint32_t pid)
{
	return xp_format("[JIT] tid %" PRIu32, pid);
}

uint32_t xp_objects_generated(struct xp_objects *objects, uint32_t pid)
{
	XP_AUTO_FREE char *name = xp_generated_name(pid);
	const struct xp_object object = {
		.name = name,
		.level = '.',
		.has_symbols = true,
		.is_generated = true,
		.identity = { .kind = XP_BINARY_JIT, .path = name, .pid = (pid_t)pid },
	};

	return intern_object(objects, object);
}

uint32_t xp_objects_add_loads(struct xp_objects *objects, uint32_t generated)
{
	XP_AUTO_FREE char *path = xp_format("[jitdump %" PRIu64 "]", objects->added);
	const struct xp_object object = {
		.name = objects->all.items[generated].name,
		.level = '.',
		.has_symbols = true,
		.is_generated = true,
		.identity = { .kind = XP_BINARY_ANONYMOUS, .path = path },
	};

	return intern_object(objects, object);
}

static struct xp_mapping map_data(struct xp_objects *objects, const struct xp_mmap_record *mmap)
{
	const struct xp_object data = {
		.name = mmap->path,
		.level = '.',
		.identity = { .kind = XP_BINARY_ANONYMOUS, .path = mmap->path },
	};

	return map_range(mmap->start, mmap->size, 0, intern_object(objects, data));
}

uint32_t xp_objects_generated_since(struct xp_objects *objects, uint32_t pid, uint64_t mapped_ns)
{
	const uint64_t known = objects->added;
	const uint32_t index = xp_objects_generated(objects, pid);

	if (objects->added > known)
		objects->all.items[index].identity.mapped_ns = mapped_ns;
	return index;
}

/* A recorder that gave the mapping a build-id has named the member too. */
static struct xp_archive_member member_of(struct xp_objects *objects,
					  const struct xp_mmap_record *mmap)
{
	if (!mmap->offset || mmap->data || mmap->build_id.size || mmap->path[0] != '/' ||
	    !objects->symbolizer)
		return (struct xp_archive_member){ 0 };
	const struct xp_file_offset key = { xp_strpool_copy(&objects->names, mmap->path),
					    mmap->inode, mmap->offset };

	return *xp_map_get_or_add(&objects->members, key,
				  xp_symbolizer_member(objects->symbolizer, &objects->member_search,
						       mmap->path, (pid_t)mmap->pid, mmap->offset));
}

/* A path that is listed with two ids was rebuilt during the run: neither id is sure, so none is. */
static struct xp_build_id listed_build_id(struct xp_objects *objects, const char *path)
{
	while (objects->listed_count < objects->recording->binaries.count) {
		const struct xp_recorded_binary *binary =
			&objects->recording->binaries.items[objects->listed_count++];
		const struct xp_build_id id = binary->build_id;

		if (binary->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    binary->cpumode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		const bool is_vmlinux = binary->cpumode == PERF_RECORD_MISC_KERNEL &&
					strstr(xp_path_basename(binary->path), "vmlinux");
		const uint32_t index = xp_strpool_intern(&objects->listed_paths,
							 is_vmlinux ? KERNEL_NAME : binary->path);

		if (index == objects->listed_ids.count)
			xp_vec_push(&objects->listed_ids, id);
		else if (!xp_build_id_equal(&objects->listed_ids.items[index], &id))
			objects->listed_ids.items[index].size = 0;
	}
	const uint32_t index = xp_strpool_find(&objects->listed_paths, path);

	return index == XP_NOT_FOUND ? (struct xp_build_id){ 0 } : objects->listed_ids.items[index];
}

/* A pipe is taken to be recorded just now. File times are cut to seconds, so round up. */
static uint64_t recording_end_ns(const struct xp_recording *recording)
{
	const time_t end = recording->file.modified ? recording->file.modified : time(NULL);

	return ((uint64_t)end + 1) * XP_NS_PER_SEC;
}

static bool is_of_this_host(const struct xp_recording *recording)
{
	struct utsname system;

	return recording->env.hostname && !uname(&system) &&
	       !strcmp(recording->env.hostname, system.nodename);
}

/* Rounded down, where recording_end_ns() rounds up. */
static uint64_t earliest_end_ns(const struct xp_recording *recording)
{
	return recording_end_ns(recording) - XP_NS_PER_SEC +
	       (uint64_t)recording->file.modified_nsec;
}

/* The latest time of day that a record can be of: the file was written after its last sample. */
static uint64_t latest_time_of_day(const struct xp_recording *recording, uint64_t time)
{
	const uint64_t end = recording->file.modified_nsec ? earliest_end_ns(recording)
							   : recording_end_ns(recording);
	const uint64_t last = recording->last_sample_time;

	return time_of_day(recording, time)
		       ?: end + FILE_TIME_SLACK_NS - (last - XP_MIN(time, last));
}

/* When the mapped inode was last written, if that was before the recording ended; else 0. */
static uint64_t written_ns(const struct xp_recording *recording, const struct xp_mmap_record *mmap)
{
	struct stat status;

	if (!is_of_this_host(recording) || stat(mmap->path, &status) ||
	    status.st_ino != mmap->inode)
		return 0;
	return xp_timespec_ns(status.st_mtim) <= earliest_end_ns(recording)
		       ? xp_timespec_ns(status.st_mtim)
		       : 0;
}

/* cp keeps the inode, so only times tell its earlier contents from those whose id perf lists. */
static void note_rewriting(struct xp_objects *objects, const struct xp_mmap_record *mmap,
			   uint64_t time, struct xp_object *object)
{
	if (mmap->build_id.size || !time || !listed_build_id(objects, mmap->path).size)
		return;
	const struct xp_file_offset file = { xp_strpool_copy(&objects->names, mmap->path),
					     mmap->inode, 0 };
	const uint64_t mapped_ns = latest_time_of_day(objects->recording, time);

	if (mapped_ns >=
	    *xp_map_get_or_add(&objects->written_ns, file, written_ns(objects->recording, mmap)))
		return;
	object->replaced = true;
	object->identity.mapped_ns = mapped_ns;
	object->identity.inode_generation |= EARLIER_CONTENTS;
}

static struct xp_mapping map_file(struct xp_objects *objects, const struct xp_mmap_record *mmap,
				  struct xp_object object)
{
	const struct xp_archive_member member = member_of(objects, mmap);
	XP_AUTO_FREE char *path = member.start ? xp_member_path(mmap->path, &member) : NULL;

	if (path) {
		object.identity.path = path;
		object.name = xp_path_basename(path);
	}
	return map_range(mmap->start, mmap->size, mmap->offset - member.start - mmap->start,
			 intern_object(objects, object));
}

struct xp_mapping xp_objects_map(struct xp_objects *objects, const struct xp_mmap_record *mmap,
				 uint64_t time)
{
	const bool in_kernel = mmap->cpumode == PERF_RECORD_MISC_KERNEL;
	struct xp_object object = {
		.name = xp_path_basename(mmap->path),
		.level = in_kernel ? 'k' : '.',
		.has_symbols = true,
		.last_mapped = time,
		.identity = { .path = mmap->path,
			      .build_id = mmap->build_id,
			      .pid = in_kernel ? 0 : (pid_t)mmap->pid,
			      .start = mmap->start,
			      .device = xp_pack32(mmap->major, mmap->minor),
			      .inode = mmap->inode,
			      .inode_generation = mmap->inode_generation,
			      .mapped_ns = time_of_day(objects->recording, time) },
	};

	if (in_kernel && (xp_skip_prefix(mmap->path, "[kernel.") || strstr(object.name, "vmlinux")))
		return map_kernel(objects, mmap, object);
	if (in_kernel)
		return map_module(objects, mmap, object);
	if (xp_is_jvm_library(mmap->path))
		xp_map_get_or_add(&objects->jvms, object.identity.pid, true);
	object.identity.kind = xp_user_mmap_kind(mmap);
	if (object.identity.kind == XP_BINARY_ANONYMOUS)
		return map_data(objects, mmap);
	if (object.identity.kind == XP_BINARY_JIT)
		return map_range(
			mmap->start, mmap->size, 0,
			xp_objects_generated_since(objects, mmap->pid, object.identity.mapped_ns));
	/* Old kernels give its address as its offset. */
	if (object.identity.kind == XP_BINARY_VDSO)
		return map_range(mmap->start, mmap->size, -mmap->start,
				 intern_object(objects, object));
	object.has_symbols = mmap->path[0] == '/';
	note_rewriting(objects, mmap, time, &object);
	return map_file(objects, mmap, object);
}

struct xp_mapping xp_objects_map_ksymbol(struct xp_objects *objects,
					 const struct xp_ksymbol_record *symbol)
{
	const struct xp_object object = {
		.name = symbol->name,
		.level = 'k',
		.has_symbols = true,
		.identity = { .kind = XP_BINARY_ANONYMOUS, .path = symbol->name },
	};
	const uint32_t index = intern_object(objects, object);

	xp_binary_supply_once(xp_objects_binary(objects, index), 0, symbol->size, symbol->name);
	return map_range(symbol->address, symbol->size, -symbol->address, index);
}

const struct xp_arch *xp_objects_arch(const struct xp_objects *objects)
{
	const char *name = objects->recording->env.arch;

	/* Only a recorder that was killed names none, and its file has hardly moved. */
	return name ? xp_arch_of_uname(name) : xp_arch_host();
}

static void take_listed_id(struct xp_objects *objects, struct xp_object *object)
{
	struct xp_binary_identity *identity = &object->identity;
	/* A 32-bit perf, as on a 32-bit machine, lists the vdso under its plain name. */
	const bool is_second_vdso = xp_is_compat_vdso(identity) && xp_objects_arch(objects)->compat;
	const struct xp_build_id id =
		listed_build_id(objects, is_second_vdso ? "[vdso32]" : identity->path);

	/* The later file's mapping may be yet to come, or it may never have run. */
	if (id.size && identity->inode && !object->replaced &&
	    is_of_this_host(objects->recording) &&
	    xp_was_replaced_by(identity, &id, earliest_end_ns(objects->recording)))
		identity->successor = id;
	else
		*(object->replaced ? &identity->successor : &identity->build_id) = id;
	object->id_is_listed = true;
}

struct xp_binary *xp_objects_binary(struct xp_objects *objects, uint32_t object)
{
	struct xp_object *entry = &objects->all.items[object];

	if (entry->binary || !entry->has_symbols)
		return entry->binary;
	entry->identity.recorded_ns = recording_end_ns(objects->recording);
	if (!entry->identity.build_id.size)
		take_listed_id(objects, entry);
	entry->identity.release = objects->recording->env.os_release;
	entry->identity.scope = xp_object_scope(objects->recording, entry);
	entry->binary = xp_symbolizer_binary(objects->symbolizer, &entry->identity);
	return entry->binary;
}

struct xp_binary *xp_objects_supplied_binary(struct xp_objects *objects, uint32_t index)
{
	struct xp_binary *binary = xp_objects_binary(objects, index);
	struct xp_object *object = &objects->all.items[index];

	if (!binary)
		return NULL;
	xp_stored_update(&objects->stored);
	if (object->messages_supplied < objects->stored.messages_read) {
		object->messages_supplied = objects->stored.messages_read;
		xp_stored_supply(&objects->stored, binary);
	}
	return binary;
}

const struct xp_symbol *xp_objects_symbol(struct xp_objects *objects, struct xp_frame frame)
{
	struct xp_binary *binary = xp_objects_have(objects, frame, XP_NEED_NAMES)
					   ? xp_objects_supplied_binary(objects, frame.object)
					   : NULL;

	return binary ? xp_binary_symbol(binary, frame.offset) : NULL;
}
