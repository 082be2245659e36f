#include "xperf/data/series.h"

#define LAYOUT_VERSION 1
#define POLL_RESUMES 1U

static void put_string(struct xp_buf *out, const char *text)
{
	xp_buf_append(out, text, strlen(text) + 1);
}

void xp_file_log_encode_series(const struct xp_file_log *log, struct xp_buf *out)
{
	XP_VEC_FOREACH(series, &log->series) {
		XP_AUTO_BUF struct xp_buf body = { 0 };

		xp_buf_u32(&body, series->kind == XP_FILE_DELTA);
		put_string(&body, series->name);
		put_string(&body, series->formula_name);
		put_string(&body, series->unit);
		xp_message_encode(out, &(struct xp_message){ XP_MESSAGE_SERIES, LAYOUT_VERSION,
							     body.data, body.size });
	}
}

void xp_file_log_encode_polls(const struct xp_file_log *log, struct xp_buf *out)
{
	for (size_t i = 0; i < log->polls.count; i++) {
		const struct xp_poll *poll = &log->polls.items[i];
		XP_AUTO_BUF struct xp_buf body = { 0 };

		xp_buf_u64(&body, poll->began);
		xp_buf_u64(&body, poll->ended);
		xp_buf_u32(&body, poll->resumes ? POLL_RESUMES : 0);
		XP_VEC_FOREACH(series, &log->series) {
			const struct xp_polled_value *value = &series->values.items[i];

			put_string(&body,
				   value->known ? xp_decimal_format(value->number).text : "");
		}
		xp_message_encode(out, &(struct xp_message){ XP_MESSAGE_POLL, LAYOUT_VERSION,
							     body.data, body.size });
	}
}

static bool absorb_series(struct xp_file_log *log, struct xp_cursor body)
{
	const uint32_t is_total = xp_cursor_u32(&body);
	const char *name = xp_cursor_string(&body);
	const char *formula_name = xp_cursor_string(&body);
	const char *unit = xp_cursor_string(&body);

	if (body.overrun || log->polls.count)
		return false;
	xp_file_log_declare(log, is_total ? XP_FILE_DELTA : XP_FILE_LEVEL, name, formula_name,
			    unit);
	return true;
}

static bool holds_strings(struct xp_cursor body, size_t count)
{
	for (size_t i = 0; i < count && !body.overrun; i++)
		xp_cursor_string(&body);
	return !body.overrun && !body.left;
}

static bool absorb_poll(struct xp_file_log *log, struct xp_cursor body)
{
	struct xp_poll poll;

	poll.began = xp_cursor_u64(&body);
	poll.ended = xp_cursor_u64(&body);
	poll.resumes = xp_cursor_u32(&body) & POLL_RESUMES || !log->polls.count;
	if (!holds_strings(body, log->series.count) || poll.ended < poll.began ||
	    (log->polls.count && poll.began < xp_vec_last(&log->polls).ended))
		return false;
	xp_vec_push(&log->polls, poll);
	XP_VEC_FOREACH(series, &log->series) {
		struct xp_polled_value *value = xp_vec_add(&series->values);
		const char *rest = xp_decimal_parse(xp_cursor_string(&body), &value->number);

		value->known = rest && !*rest;
	}
	return true;
}

bool xp_file_log_absorb(struct xp_file_log *log, const struct xp_message *message)
{
	const struct xp_cursor body = xp_cursor_over(message->bytes, message->size);

	if (message->version != LAYOUT_VERSION)
		return true;
	if (message->topic == XP_MESSAGE_SERIES)
		return absorb_series(log, body);
	return message->topic != XP_MESSAGE_POLL || absorb_poll(log, body);
}
