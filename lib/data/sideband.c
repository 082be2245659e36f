#include "xperf/data/sideband.h"

#include <sys/mman.h>

#include "sample_layout.h"

enum {
	MISC_FILTERED = 1 << 15,
	/* Leaves room for the fields of any record here, and a trailer. */
	LONGEST_STRING = XP_RECORD_MAX_SIZE - 256,
};

/* The part of an MMAP2 that names the file. */
union file_identity {
	struct {
		uint32_t major, minor;
		uint64_t inode, inode_generation;
	};
	struct {
		uint8_t build_id_size;
		uint8_t reserved[3];
		uint8_t build_id[XP_BUILD_ID_MAX];
	};
};

static struct xp_recorded_event *trailer_event(const struct xp_recording *recording,
					       const struct xp_record *record)
{
	struct xp_recorded_event *first = recording->events.items[0];
	const size_t back = first->plan.trailer_id_back;
	const size_t size = record->size;

	if (!recording->id_offset || !back)
		return first;
	if (size < sizeof(*record) + back)
		return NULL;
	return xp_recording_event(recording, xp_load_u64((const uint8_t *)record + size - back));
}

struct xp_recorded_event *xp_trailer_decode(const struct xp_recording *recording,
					    const struct xp_record *record, struct xp_trailer *out)
{
	*out = (struct xp_trailer){ .pid = XP_NO_ID, .tid = XP_NO_ID, .cpu = XP_NO_ID };
	if (record->type >= XP_RECORD_FIRST_USER || !recording->events.count)
		return NULL;

	struct xp_recorded_event *event = trailer_event(recording, record);
	struct xp_cursor body = xp_record_body(record);

	if (!event || !event->plan.trailer_size || body.left < event->plan.trailer_size)
		return event;

	const uint64_t type = event->plan.sample_type;

	xp_cursor_bytes(&body, body.left - event->plan.trailer_size);
	if (type & PERF_SAMPLE_TID) {
		out->pid = xp_cursor_u32(&body);
		out->tid = xp_cursor_u32(&body);
	}
	if (type & PERF_SAMPLE_TIME)
		out->time = xp_cursor_u64(&body);
	if (type & PERF_SAMPLE_ID)
		out->id = xp_cursor_u64(&body);
	if (type & PERF_SAMPLE_STREAM_ID)
		xp_cursor_u64(&body);
	if (type & PERF_SAMPLE_CPU) {
		out->cpu = xp_cursor_u32(&body);
		xp_cursor_u32(&body);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		out->id = xp_cursor_u64(&body);
	return event;
}

void xp_record_end_with_trailer(struct xp_buf *out, size_t start, const struct xp_stamp *stamp)
{
	const uint64_t type = stamp->plan->trailer_size ? stamp->plan->sample_type : 0;
	const struct xp_trailer *trailer = &stamp->trailer;

	xp_put_pair_if(out, type & PERF_SAMPLE_TID, trailer->pid, trailer->tid);
	xp_put_word_if(out, type & PERF_SAMPLE_TIME, trailer->time);
	xp_put_word_if(out, type & PERF_SAMPLE_ID, trailer->id);
	xp_put_word_if(out, type & PERF_SAMPLE_STREAM_ID, trailer->id);
	xp_put_pair_if(out, type & PERF_SAMPLE_CPU, trailer->cpu, 0);
	xp_put_word_if(out, type & PERF_SAMPLE_IDENTIFIER, trailer->id);
	xp_record_end(out, start);
}

static void put_string(struct xp_buf *out, const char *text)
{
	const size_t length = strnlen(text, LONGEST_STRING);

	xp_buf_append(out, text, length);
	xp_buf_repeat(out, 0, XP_WORD_SIZE - length % XP_WORD_SIZE);
}

/* Some kernels set the flag on a device and inode while another session asks for build-ids. */
static bool holds_build_id(const struct xp_record *record, const union file_identity *file)
{
	return record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID &&
	       file->build_id_size >= XP_WORD_SIZE && file->build_id_size <= XP_BUILD_ID_MAX &&
	       !(file->reserved[0] | file->reserved[1] | file->reserved[2]);
}

static void take_mmap2_fields(const struct xp_record *record, struct xp_cursor *body,
			      struct xp_mmap_record *out)
{
	union file_identity file;

	xp_cursor_read(body, &file, sizeof(file));
	out->prot = xp_cursor_u32(body);
	out->flags = xp_cursor_u32(body);
	if (holds_build_id(record, &file)) {
		out->build_id.size = file.build_id_size;
		memcpy(out->build_id.bytes, file.build_id, file.build_id_size);
		return;
	}
	out->major = file.major;
	out->minor = file.minor;
	out->inode = file.inode;
	out->inode_generation = file.inode_generation;
}

bool xp_mmap_decode(const struct xp_record *record, struct xp_mmap_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	*out = (struct xp_mmap_record){
		.cpumode = xp_record_cpumode(record),
		.data = record->misc & PERF_RECORD_MISC_MMAP_DATA,
		.legacy = record->type == PERF_RECORD_MMAP,
	};
	out->pid = xp_cursor_u32(&body);
	out->tid = xp_cursor_u32(&body);
	out->start = xp_cursor_u64(&body);
	out->size = xp_cursor_u64(&body);
	out->offset = xp_cursor_u64(&body);
	if (out->legacy)
		out->prot = out->data ? PROT_READ : PROT_READ | PROT_EXEC;
	else
		take_mmap2_fields(record, &body, out);
	out->path = xp_cursor_string(&body);
	return !body.overrun;
}

static void put_mmap2_fields(struct xp_buf *out, const struct xp_mmap_record *mmap)
{
	union file_identity file = { .major = mmap->major,
				     .minor = mmap->minor,
				     .inode = mmap->inode,
				     .inode_generation = mmap->inode_generation };

	if (mmap->build_id.size) {
		file = (union file_identity){ .build_id_size = mmap->build_id.size };
		memcpy(file.build_id, mmap->build_id.bytes, mmap->build_id.size);
	}
	xp_buf_append(out, &file, sizeof(file));
	xp_buf_u32(out, mmap->prot);
	xp_buf_u32(out, mmap->flags);
}

void xp_mmap_encode(struct xp_buf *out, const struct xp_mmap_record *mmap,
		    const struct xp_stamp *stamp)
{
	const bool has_id = !mmap->legacy && mmap->build_id.size;
	const size_t start =
		xp_record_begin(out, mmap->legacy ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
				mmap->cpumode | (mmap->data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
					(has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	xp_buf_u32(out, mmap->pid);
	xp_buf_u32(out, mmap->tid);
	xp_buf_u64(out, mmap->start);
	xp_buf_u64(out, mmap->size);
	xp_buf_u64(out, mmap->offset);
	if (!mmap->legacy)
		put_mmap2_fields(out, mmap);
	put_string(out, mmap->path);
	xp_record_end_with_trailer(out, start, stamp);
}

bool xp_comm_decode(const struct xp_record *record, struct xp_comm_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	out->pid = xp_cursor_u32(&body);
	out->tid = xp_cursor_u32(&body);
	out->name = xp_cursor_string(&body);
	return !body.overrun;
}

void xp_comm_encode(struct xp_buf *out, const struct xp_comm_record *comm,
		    const struct xp_stamp *stamp)
{
	const size_t start =
		xp_record_begin(out, PERF_RECORD_COMM, comm->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);

	xp_buf_u32(out, comm->pid);
	xp_buf_u32(out, comm->tid);
	put_string(out, comm->name);
	xp_record_end_with_trailer(out, start, stamp);
}

bool xp_task_decode(const struct xp_record *record, struct xp_task_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->exit = record->type == PERF_RECORD_EXIT;
	out->existing = !out->exit && record->misc & PERF_RECORD_MISC_FORK_EXEC;
	out->pid = xp_cursor_u32(&body);
	out->parent_pid = xp_cursor_u32(&body);
	out->tid = xp_cursor_u32(&body);
	out->parent_tid = xp_cursor_u32(&body);
	out->time = xp_cursor_u64(&body);
	return !body.overrun;
}

bool xp_lost_decode(const struct xp_record *record, struct xp_lost_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->samples = record->type == PERF_RECORD_LOST_SAMPLES;
	out->filtered = out->samples && record->misc & MISC_FILTERED;
	out->id = out->samples ? 0 : xp_cursor_u64(&body);
	out->count = xp_cursor_u64(&body);
	return !body.overrun;
}

void xp_lost_encode(struct xp_buf *out, const struct xp_lost_record *lost,
		    const struct xp_stamp *stamp)
{
	const size_t start =
		xp_record_begin(out, lost->samples ? PERF_RECORD_LOST_SAMPLES : PERF_RECORD_LOST,
				lost->filtered ? MISC_FILTERED : 0);

	xp_put_word_if(out, !lost->samples, lost->id);
	xp_buf_u64(out, lost->count);
	xp_record_end_with_trailer(out, start, stamp);
}

bool xp_cgroup_decode(const struct xp_record *record, struct xp_cgroup_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->id = xp_cursor_u64(&body);
	out->path = xp_cursor_string(&body);
	return !body.overrun;
}

void xp_cgroup_encode(struct xp_buf *out, const struct xp_cgroup_record *cgroup,
		      const struct xp_stamp *stamp)
{
	const size_t start = xp_record_begin(out, PERF_RECORD_CGROUP, 0);

	xp_buf_u64(out, cgroup->id);
	put_string(out, cgroup->path);
	xp_record_end_with_trailer(out, start, stamp);
}

bool xp_switch_decode(const struct xp_record *record, struct xp_switch_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	out->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	out->cpu_wide = record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	out->other_pid = out->cpu_wide ? xp_cursor_u32(&body) : XP_NO_ID;
	out->other_tid = out->cpu_wide ? xp_cursor_u32(&body) : XP_NO_ID;
	return !body.overrun;
}

bool xp_ksymbol_decode(const struct xp_record *record, struct xp_ksymbol_record *out)
{
	struct xp_cursor body = xp_record_body(record);

	out->address = xp_cursor_u64(&body);
	out->size = xp_cursor_u32(&body);
	out->type = xp_cursor_u16(&body);
	out->removed = xp_cursor_u16(&body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	out->name = xp_cursor_string(&body);
	return !body.overrun;
}

void xp_ksymbol_encode(struct xp_buf *out, const struct xp_ksymbol_record *symbol,
		       const struct xp_stamp *stamp)
{
	const size_t start = xp_record_begin(out, PERF_RECORD_KSYMBOL, 0);
	const uint16_t type_and_flags[] = { symbol->type,
					    symbol->removed ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
							    : 0 };

	xp_buf_u64(out, symbol->address);
	xp_buf_u32(out, symbol->size);
	xp_buf_append(out, type_and_flags, sizeof(type_and_flags));
	put_string(out, symbol->name);
	xp_record_end_with_trailer(out, start, stamp);
}
