/*
 * A build-id is read when its mapping is seen and stored in that record, so that it survives a kill
 * and no pass over the file is needed at the end. A mapping whose file has changed or gone by then
 * keeps its device and inode. So does a file without an id; if that is rewritten in place, the
 * upper half of its inode's generation tells the versions apart. A mapping from an archive is
 * rewritten as one of the member, so that it is known when the archive is gone.
 */
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "stage.h"
#include "xperf/base/io.h"
#include "xperf/base/map.h"
#include "xperf/data/sideband.h"
#include "xperf/symbol/member.h"

#define MISC_BUILD_ID (1 << 14)

/* In an MMAP2 record, in place of the device and inode. */
#define STORED_ID_OFFSET 40
struct stored_id {
	uint8_t size;
	uint8_t reserved[3];
	uint8_t bytes[XP_BUILD_ID_MAX];
};

#define VERSION_OFFSET 60
#define UNKNOWN_VERSION UINT32_MAX

/* Then the files that were seen are forgotten, and read again if they come back. */
#define MOST_FILES 2048

struct inode {
	uint64_t device, number;
};

struct file_key {
	struct inode inode;
	uint64_t changed_ns;
	uint64_t offset; /* 0 for the file as a whole */
};

struct file {
	struct xp_build_id id;
	uint32_t version;
	struct xp_archive_member member;
};

struct build_id_stage {
	struct xp_stage stage;
	struct xp_stage_context context;
	XP_MAP(struct file_key, struct file) files;
	XP_MAP(struct inode, uint32_t) versions;    /* the next of each */
	uint32_t first_version;			    /* above all that were forgotten */
	XP_MAP(uint64_t, struct xp_build_id) vdsos; /* by whether the process is a 32-bit one */
	struct xp_buf copy;			    /* of the batch: a ring cannot be written to */
	/* By the offset of their record in that. */
	XP_MAP(uint64_t, struct xp_archive_member) members;
	struct xp_member_search member_search;
	struct xp_built_batch renamed;
};

/* Whether a time of day lies between the record and now. Records of what existed have no time. */
static bool is_since(const struct build_id_stage *ids, const struct xp_record *record,
		     struct timespec changed)
{
	const struct xp_recording *recording = ids->context.stored;
	struct xp_trailer trailer;

	if (!xp_trailer_decode(recording, record, &trailer) || !trailer.time)
		return false;

	const uint64_t now = xp_clock_ns(CLOCK_REALTIME);
	const uint64_t record_age = xp_clock_ns(recording->env.clock.id) - trailer.time;

	return xp_timespec_ns(changed) <= now && now - xp_timespec_ns(changed) < record_age;
}

static bool has_inode(const char *path, const struct xp_mmap_record *mapping, struct stat *status)
{
	return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       status->st_ino == mapping->inode;
}

/* A path to the mapped file, to be freed, or NULL. */
static char *find_file(const struct build_id_stage *ids, const struct xp_record *record,
		       const struct xp_mmap_record *mapping, struct stat *status)
{
	if (has_inode(mapping->path, mapping, status) &&
	    status->st_dev == makedev(mapping->major, mapping->minor) &&
	    !is_since(ids, record, status->st_ctim))
		return xp_strdup(mapping->path);

	/* Still mapped, so the inode was not reused, though it may have been renamed or deleted. */
	XP_AUTO_FREE char *mapped =
		xp_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
			  mapping->start + mapping->size);

	if (has_inode(mapped, mapping, status))
		return is_since(ids, record, status->st_mtim) ? NULL : XP_TAKE(mapped);

	/* That takes privilege, but a process's own user can reach the program itself. */
	XP_AUTO_FREE char *program = xp_format("/proc/%u/exe", mapping->pid);

	if (strstr(mapping->path, " (deleted)") && has_inode(program, mapping, status) &&
	    !status->st_nlink)
		return is_since(ids, record, status->st_mtim) ? NULL : XP_TAKE(program);

	/* In a container; or on btrfs or an overlay, where stat() gives another device. */
	XP_AUTO_FREE char *rooted = xp_format("/proc/%u/root%s", mapping->pid, mapping->path);
	const char *path = has_inode(rooted, mapping, status)	       ? rooted
			   : has_inode(mapping->path, mapping, status) ? mapping->path
								       : NULL;

	return path && !is_since(ids, record, status->st_ctim) ? xp_strdup(path) : NULL;
}

static struct file identify_member(struct build_id_stage *ids, const char *path, uint64_t offset,
				   struct file whole)
{
	const struct xp_archive_member member = xp_member_at(&ids->member_search, path, offset);

	return member.start ? (struct file){ xp_build_id_of_member(path, member.start),
					     whole.version, member }
			    : whole;
}

static void forget_files(struct build_id_stage *ids)
{
	XP_VEC_FOREACH(file, &ids->files)
		if (!file->id.size)
			ids->first_version = XP_MAX(ids->first_version, file->version + 1);
	xp_map_clear(&ids->files);
	xp_map_clear(&ids->versions);
}

static struct file identify(struct build_id_stage *ids, const struct xp_record *record)
{
	struct xp_mmap_record mapping;
	struct stat status;

	if (!xp_mmap_decode(record, &mapping))
		return (struct file){ 0 };
	if (strcmp(mapping.path, "[vdso]") == 0) {
		const uint64_t compat = mapping.start <= UINT32_MAX;

		return (struct file){ .id = *xp_map_get_or_add(&ids->vdsos, compat,
							       xp_build_id_of_vdso(compat)) };
	}
	if (!mapping.inode)
		return (struct file){ 0 };

	XP_AUTO_FREE char *path = find_file(ids, record, &mapping, &status);

	if (!path)
		return (struct file){ .version = UNKNOWN_VERSION };

	if (ids->files.count >= MOST_FILES)
		forget_files(ids);

	struct file_key key = { .inode = { status.st_dev, status.st_ino },
				.changed_ns = xp_timespec_ns(status.st_ctim) };
	uint32_t *versions = xp_map_get_or_add(&ids->versions, key.inode, ids->first_version);

	const struct file whole = *xp_map_get_or_add(
		&ids->files, key, { .id = xp_build_id_of_file(path), .version = (*versions)++ });

	key.offset = mapping.data ? 0 : mapping.offset;
	return *xp_map_get_or_add(&ids->files, key, identify_member(ids, path, key.offset, whole));
}

static void rewrite(struct build_id_stage *ids, struct xp_record *record)
{
	/*
	 * No id was asked of the kernel: this flag has spilled over from another profiler's event.
	 */
	record->misc &= ~MISC_BUILD_ID;

	if (ids->context.options->no_build_ids)
		return;

	const struct file file = identify(ids, record);
	struct stored_id stored = { .size = file.id.size };

	if (file.member.start)
		*xp_map_get(&ids->members, (uint64_t)((char *)record - ids->copy.data)) =
			file.member;
	if (!file.id.size) {
		/* Files of data change all the time, and have no names to get wrong. */
		if (file.version && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
			memcpy((uint8_t *)record + VERSION_OFFSET, &file.version,
			       sizeof(file.version));
		return;
	}
	memcpy(stored.bytes, file.id.bytes, file.id.size);
	memcpy((uint8_t *)record + STORED_ID_OFFSET, &stored, sizeof(stored));
	record->misc |= MISC_BUILD_ID;
}

static bool append_as_member(struct build_id_stage *ids, const struct xp_record *record,
			     const struct xp_archive_member *member)
{
	struct xp_mmap_record mapping;
	struct xp_stamp stamp;
	const struct xp_recorded_event *event =
		xp_trailer_decode(ids->context.stored, record, &stamp.trailer);

	if (!event || !xp_mmap_decode(record, &mapping))
		return false;
	XP_AUTO_FREE char *path = xp_member_path(mapping.path, member);

	mapping.path = path;
	mapping.offset -= member->start;
	stamp.plan = &event->plan;
	xp_mmap_encode(&ids->renamed.records, &mapping, &stamp);
	return true;
}

static struct xp_error *pass_with_members(struct build_id_stage *ids, const struct xp_batch *batch)
{
	const struct xp_record *record;

	for (uint64_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_archive_member *member = xp_map_find(&ids->members, at);

		if (!member || !append_as_member(ids, record, member))
			xp_buf_append(&ids->renamed.records, record, record->size);
	}
	xp_map_deinit(&ids->members);
	return xp_stage_pass_built(&ids->stage, &ids->renamed);
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct build_id_stage *ids = (struct build_id_stage *)stage;
	struct xp_batch passed = *batch;

	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = (const struct xp_record *)(batch->bytes + *offset);

		if (record->type != PERF_RECORD_MMAP2 ||
		    xp_record_cpumode(record) != PERF_RECORD_MISC_USER)
			continue;
		if (passed.bytes == batch->bytes) {
			xp_buf_resize(&ids->copy, 0);
			xp_buf_append(&ids->copy, batch->bytes, batch->size);
			passed.bytes = (const uint8_t *)ids->copy.data;
		}
		rewrite(ids, (struct xp_record *)(ids->copy.data + *offset));
	}
	return ids->members.count ? pass_with_members(ids, &passed) : xp_stage_pass(stage, &passed);
}

static void destroy(struct xp_stage *stage)
{
	struct build_id_stage *ids = (struct build_id_stage *)stage;

	xp_map_deinit(&ids->files);
	xp_map_deinit(&ids->versions);
	xp_map_deinit(&ids->vdsos);
	xp_member_search_deinit(&ids->member_search);
	xp_buf_deinit(&ids->copy);
	xp_built_batch_deinit(&ids->renamed);
	free(ids);
}

struct xp_stage *xp_build_id_stage_create(const struct xp_stage_context *context)
{
	struct build_id_stage *ids = XP_NEW(struct build_id_stage);

	ids->stage = (struct xp_stage){ .add = add, .destroy = destroy };
	ids->context = *context;
	return &ids->stage;
}
