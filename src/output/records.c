#include "output/records.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "output/escape.h"
#include "xperf/data/sideband.h"

enum {
	NAMESPACES_PER_ROW = 4
};

/* The ids are those of the task that the record describes, or XP_NO_ID. */
static void begin_about(const struct xp_record_line *line, const char *type, uint32_t pid,
			uint32_t tid)
{
	if (line->lead)
		line->lead(line->context, type, pid, tid);
	if (line->json)
		return;
	xp_buf_puts(line->out, "PERF_RECORD_");
	xp_buf_puts(line->out, xp_record_type_name(line->record->type));
}

static void begin(const struct xp_record_line *line, const char *type)
{
	begin_about(line, type, XP_NO_ID, XP_NO_ID);
}

XP_PRINTF(2) static void put_text(const struct xp_record_line *line, const char *format, ...)
{
	XP_AUTO_FREE char *text = XP_FORMAT_ARGUMENTS(format);

	xp_escape_terminal(line->out, text);
}

/* Each of these is false for a damaged record, and has then written nothing. */
static bool put_comm(const struct xp_record_line *line)
{
	struct xp_comm_record comm;

	if (!xp_comm_decode(line->record, &comm))
		return false;
	begin_about(line, "comm", comm.pid, comm.tid);
	if (!line->json) {
		put_text(line, "%s: %s:%d/%d", comm.exec ? " exec" : "", comm.name, (int)comm.pid,
			 (int)comm.tid);
		return true;
	}
	xp_json_string(line->json, "name", comm.name);
	xp_json_bool(line->json, "exec", comm.exec);
	return true;
}

static bool put_task(const struct xp_record_line *line)
{
	struct xp_task_record task;

	if (!xp_task_decode(line->record, &task))
		return false;
	begin_about(line, task.exit ? "exit" : "fork", task.pid, task.tid);
	if (!line->json) {
		put_text(line, "(%d:%d):(%d:%d)", (int)task.pid, (int)task.tid,
			 (int)task.parent_pid, (int)task.parent_tid);
		return true;
	}
	xp_json_i64(line->json, "child_pid", (int32_t)task.pid);
	xp_json_i64(line->json, "child_tid", (int32_t)task.tid);
	xp_json_i64(line->json, "parent_pid", (int32_t)task.parent_pid);
	xp_json_i64(line->json, "parent_tid", (int32_t)task.parent_tid);
	return true;
}

static void put_mmap_text(const struct xp_record_line *line, const struct xp_mmap_record *mmap,
			  const char *protection)
{
	put_text(line, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int)mmap->pid,
		 (int)mmap->tid, mmap->start, mmap->size, mmap->offset);
	if (mmap->build_id.size)
		put_text(line, " <%s>", xp_build_id_format(&mmap->build_id).text);
	else if (!mmap->legacy)
		put_text(line, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor,
			 mmap->inode, mmap->inode_generation);
	put_text(line, "]: %s %s", protection, mmap->path);
}

static bool put_mmap(const struct xp_record_line *line)
{
	struct xp_mmap_record mmap;

	if (!xp_mmap_decode(line->record, &mmap))
		return false;
	const char flags[] = { mmap.prot & PROT_READ ? 'r' : '-',
			       mmap.prot & PROT_WRITE ? 'w' : '-',
			       mmap.prot & PROT_EXEC ? 'x' : '-',
			       mmap.flags & MAP_SHARED ? 's' : 'p', '\0' };
	const char *protection = !mmap.legacy ? flags : mmap.data ? "r" : "x";

	begin_about(line, "mmap", mmap.pid, mmap.tid);
	if (!line->json) {
		put_mmap_text(line, &mmap, protection);
		return true;
	}
	xp_json_hex(line->json, "start", mmap.start);
	xp_json_u64(line->json, "size", mmap.size);
	xp_json_hex(line->json, "offset", mmap.offset);
	xp_json_string(line->json, "protection", protection);
	xp_json_string(line->json, "path", mmap.path);
	if (mmap.build_id.size)
		xp_json_string(line->json, "build_id", xp_build_id_format(&mmap.build_id).text);
	return true;
}

static bool put_switch(const struct xp_record_line *line)
{
	struct xp_switch_record change;

	if (!xp_switch_decode(line->record, &change))
		return false;
	begin(line, "switch");
	if (!line->json) {
		xp_buf_puts(line->out, !change.out	  ? " IN         "
				       : change.preempted ? " OUT preempt"
							  : " OUT        ");
		if (change.cpu_wide)
			xp_buf_printf(line->out, "  %s pid/tid: %5d/%-5d",
				      change.out ? "next" : "prev", (int)change.other_pid,
				      (int)change.other_tid);
		return true;
	}
	xp_json_bool(line->json, "out", change.out);
	xp_json_bool(line->json, "preempted", change.preempted);
	if (change.cpu_wide) {
		xp_json_i64(line->json, "other_pid", (int32_t)change.other_pid);
		xp_json_i64(line->json, "other_tid", (int32_t)change.other_tid);
	}
	return true;
}

static bool put_lost(const struct xp_record_line *line)
{
	struct xp_lost_record lost;

	if (!xp_lost_decode(line->record, &lost))
		return false;
	begin(line, lost.samples ? "lost_samples" : "lost");
	if (line->json)
		xp_json_u64(line->json, "count", lost.count);
	else
		put_text(line, " lost %" PRIu64, lost.count);
	return true;
}

static bool put_throttle(const struct xp_record_line *line)
{
	begin(line, line->record->type == PERF_RECORD_THROTTLE ? "throttle" : "unthrottle");
	return true;
}

static void put_namespace(const struct xp_record_line *line, struct xp_cursor *links, size_t index,
			  size_t count)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	const char *name = index < XP_ARRAY_SIZE(names) ? names[index] : "UNKNOWN";
	const uint64_t device = xp_cursor_u64(links), inode = xp_cursor_u64(links);

	if (line->json) {
		if (index < XP_ARRAY_SIZE(names))
			xp_json_u64(line->json, name, inode);
		return;
	}
	if (index % NAMESPACES_PER_ROW == 0)
		xp_buf_puts(line->out, index ? "\n\t\t " : "\n\t\t[");
	put_text(line, "%zu/%s: %" PRIu64 "/%#" PRIx64 "%s", index, name, device, inode,
		 index + 1 < count ? ", " : "]");
}

static bool put_namespaces(const struct xp_record_line *line)
{
	struct xp_cursor body = xp_record_body(line->record);
	const uint32_t pid = xp_cursor_u32(&body), tid = xp_cursor_u32(&body);
	const uint64_t count = xp_cursor_u64(&body);

	if (body.overrun || count > body.left / (2 * sizeof(uint64_t)))
		return false;
	begin_about(line, "namespaces", pid, tid);
	if (line->json)
		xp_json_begin_object(line->json, "inodes");
	else
		put_text(line, " %d/%d - nr_namespaces: %" PRIu64, (int)pid, (int)tid, count);
	for (size_t i = 0; i < count; i++)
		put_namespace(line, &body, i, count);
	if (line->json)
		xp_json_end_object(line->json);
	return true;
}

static bool put_cgroup(const struct xp_record_line *line)
{
	struct xp_cgroup_record cgroup;

	if (!xp_cgroup_decode(line->record, &cgroup))
		return false;
	begin(line, "cgroup");
	if (!line->json) {
		put_text(line, " cgroup: %" PRIu64 " %s", cgroup.id, cgroup.path);
		return true;
	}
	xp_json_u64(line->json, "id", cgroup.id);
	xp_json_string(line->json, "path", cgroup.path);
	return true;
}

static bool put_ksymbol(const struct xp_record_line *line)
{
	struct xp_ksymbol_record symbol;

	if (!xp_ksymbol_decode(line->record, &symbol))
		return false;
	begin(line, "ksymbol");
	if (!line->json) {
		put_text(line, " addr %" PRIx64 " len %u type %u flags 0x%x name %s",
			 symbol.address, symbol.size, symbol.type, symbol.removed, symbol.name);
		return true;
	}
	xp_json_hex(line->json, "start", symbol.address);
	xp_json_u64(line->json, "size", symbol.size);
	xp_json_string(line->json, "name", symbol.name);
	xp_json_bool(line->json, "removed", symbol.removed);
	return true;
}

static bool put_bpf_event(const struct xp_record_line *line)
{
	struct xp_cursor body = xp_record_body(line->record);
	const uint16_t type = xp_cursor_u16(&body), flags = xp_cursor_u16(&body);
	const uint32_t id = xp_cursor_u32(&body);

	if (body.overrun)
		return false;
	begin(line, "bpf_event");
	if (!line->json) {
		put_text(line, " type %u, flags %u, id %u", type, flags, id);
		return true;
	}
	xp_json_u64(line->json, "id", id);
	xp_json_bool(line->json, "removed", type == PERF_BPF_EVENT_PROG_UNLOAD);
	return true;
}

static void put_poked(const struct xp_record_line *line, bool is_new, struct xp_cursor bytes)
{
	if (line->json) {
		xp_json_bytes(line->json, is_new ? "new" : "old", bytes.at, bytes.left);
		return;
	}
	if (bytes.left)
		xp_buf_printf(line->out, "\n            %s bytes:", is_new ? "New" : "Old");
	while (bytes.left)
		xp_buf_printf(line->out, " %02x", xp_cursor_u8(&bytes));
}

static bool put_text_poke(const struct xp_record_line *line)
{
	struct xp_cursor body = xp_record_body(line->record);
	const uint64_t address = xp_cursor_u64(&body);
	const uint16_t old_size = xp_cursor_u16(&body), new_size = xp_cursor_u16(&body);
	const struct xp_cursor before = xp_cursor_part(&body, old_size);
	const struct xp_cursor after = xp_cursor_part(&body, new_size);

	if (body.overrun)
		return false;
	begin(line, "text_poke");
	if (line->json)
		xp_json_hex(line->json, "addr", address);
	else
		put_text(line, " %" PRIx64 "  old len %u new len %u", address, old_size, new_size);
	put_poked(line, false, before);
	put_poked(line, true, after);
	return true;
}

static const struct {
	enum xp_record_kind kind;
	bool (*put)(const struct xp_record_line *line);
} types[] = {
	[PERF_RECORD_COMM] = { XP_RECORDS_TASK, put_comm },
	[PERF_RECORD_FORK] = { XP_RECORDS_TASK, put_task },
	[PERF_RECORD_EXIT] = { XP_RECORDS_TASK, put_task },
	[PERF_RECORD_MMAP] = { XP_RECORDS_MMAP, put_mmap },
	[PERF_RECORD_MMAP2] = { XP_RECORDS_MMAP, put_mmap },
	[PERF_RECORD_SWITCH] = { XP_RECORDS_SWITCH, put_switch },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { XP_RECORDS_SWITCH, put_switch },
	[PERF_RECORD_LOST] = { XP_RECORDS_LOST, put_lost },
	[PERF_RECORD_LOST_SAMPLES] = { XP_RECORDS_OTHER, put_lost },
	[PERF_RECORD_THROTTLE] = { XP_RECORDS_OTHER, put_throttle },
	[PERF_RECORD_UNTHROTTLE] = { XP_RECORDS_OTHER, put_throttle },
	[PERF_RECORD_NAMESPACES] = { XP_RECORDS_NAMESPACE, put_namespaces },
	[PERF_RECORD_CGROUP] = { XP_RECORDS_CGROUP, put_cgroup },
	[PERF_RECORD_KSYMBOL] = { XP_RECORDS_BPF, put_ksymbol },
	[PERF_RECORD_BPF_EVENT] = { XP_RECORDS_BPF, put_bpf_event },
	[PERF_RECORD_TEXT_POKE] = { XP_RECORDS_TEXT_POKE, put_text_poke },
};

enum xp_record_kind xp_record_kind_of(uint32_t type)
{
	return type < XP_ARRAY_SIZE(types) && types[type].put ? types[type].kind : XP_RECORD_KINDS;
}

bool xp_put_record(const struct xp_record_line *line)
{
	return xp_record_kind_of(line->record->type) != XP_RECORD_KINDS &&
	       types[line->record->type].put(line);
}
