#include "xperf/data/cmdline.h"

#include "xperf/data/message.h"

enum {
	VERSION = 1,
	FLAG_RECORDERS_CHILD = 1,
};

void xp_cmdline_encode(struct xp_buf *out, const struct xp_cmdline_record *cmdline)
{
	XP_AUTO_BUF struct xp_buf bytes = { 0 };

	xp_buf_u64(&bytes, cmdline->began);
	xp_buf_u64(&bytes, cmdline->time);
	xp_buf_u32(&bytes, cmdline->pid);
	xp_buf_u32(&bytes, cmdline->parent_pid);
	xp_buf_u32(&bytes, cmdline->status);
	xp_buf_u32(&bytes, cmdline->is_recorders_child ? FLAG_RECORDERS_CHILD : 0);
	xp_buf_append(&bytes, cmdline->comm, strlen(cmdline->comm) + 1);
	xp_buf_append(&bytes, cmdline->text, strlen(cmdline->text) + 1);
	xp_message_encode(
		out, &(struct xp_message){ XP_MESSAGE_CMDLINE, VERSION, bytes.data, bytes.size });
}

bool xp_cmdline_decode(const struct xp_record *record, struct xp_cmdline_record *out)
{
	struct xp_message message;

	if (!xp_message_peek(record, &message) || message.topic != XP_MESSAGE_CMDLINE ||
	    message.version != VERSION)
		return false;

	struct xp_cursor body = xp_cursor_over(message.bytes, message.size);

	out->began = xp_cursor_u64(&body);
	out->time = xp_cursor_u64(&body);
	out->pid = xp_cursor_u32(&body);
	out->parent_pid = xp_cursor_u32(&body);

	const uint32_t status = xp_cursor_u32(&body);

	out->status = status < XP_CMDLINE_STATUS_COUNT ? status : XP_CMDLINE_UNREAD;
	out->is_recorders_child = xp_cursor_u32(&body) & FLAG_RECORDERS_CHILD;
	out->comm = xp_cursor_string(&body);
	out->text = xp_cursor_string(&body);
	return !body.overrun && out->status != XP_CMDLINE_UNREAD;
}
