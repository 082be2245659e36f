#include "tool_records.h"

#include "feature.h"

void xp_tool_records_deinit(struct xp_tool_records *state)
{
	xp_buf_deinit(&state->joiner.parts);
}

static bool apply_attr(struct xp_recording *recording, struct xp_cursor body)
{
	struct xp_cursor ahead = body;

	xp_cursor_u32(&ahead);

	const uint32_t size = xp_cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0;
	const struct xp_attr attr = xp_attr_take(&body, size);

	if (body.overrun || size < PERF_ATTR_SIZE_VER0)
		return false;
	if (recording->events.count == XP_MOST_EVENTS) {
		xp_recording_mark_incomplete(recording, "it has more than %d events",
					     XP_MOST_EVENTS);
		return false;
	}

	struct xp_recorded_event *event = xp_recording_add_event(recording, &attr, NULL);

	while (body.left >= sizeof(uint64_t))
		xp_recording_add_id(recording, event, xp_cursor_u64(&body));
	if (xp_event_is_distinct(recording, event))
		return true;
	xp_recording_mark_incomplete(recording, "its samples do not say which event is theirs");
	return false;
}

static void apply_feature(struct xp_recording *recording, struct xp_cursor body)
{
	const uint64_t number = xp_cursor_u64(&body);

	/* The last one is a marker: it has no payload, and a number past those of its writer. */
	if (body.left || number == XP_FEATURE_STAT || number == XP_FEATURE_BRANCH_STACK)
		xp_feature_read(recording, number, body);
}

static void apply_message(struct xp_tool_records *state, struct xp_recording *recording,
			  const struct xp_message *message)
{
	if (message->topic == XP_MESSAGE_BEGIN)
		state->begin_seen = true;
	else if (message->topic == XP_MESSAGE_END)
		state->end_seen = recording->symbols.final = true;
	else if (message->topic == XP_MESSAGE_SYMBOLS)
		xp_recording_add_symbols(recording, message);
	else if (message->topic == XP_MESSAGE_FEATURE && message->version == XP_FRAMING_VERSION)
		apply_feature(recording, xp_cursor_over(message->bytes, message->size));
	else if (message->topic == XP_MESSAGE_METRIC &&
		 message->version == XP_METRIC_MESSAGE_VERSION && message->size)
		xp_vec_push(&recording->metrics, xp_strndup(message->bytes, message->size));
	else if (message->topic == XP_MESSAGE_RECORDS || message->topic == XP_MESSAGE_OMISSION)
		xp_coverage_absorb(&recording->coverage, message);
	else if (!xp_file_log_absorb(&recording->file_log, message))
		recording->damaged_polls++;
}

static void apply_update(struct xp_tool_records *state, struct xp_recording *recording,
			 const struct xp_record *record)
{
	struct xp_cursor body = xp_record_body(record);
	struct xp_message message;

	if (xp_message_decode(&state->joiner, record, &message))
		apply_message(state, recording, &message);
	if (xp_cursor_u64(&body) != XP_UPDATE_NAME)
		return;

	struct xp_recorded_event *event = xp_recording_event(recording, xp_cursor_u64(&body));
	const char *name = xp_cursor_string(&body);

	if (event && *name)
		event->name = xp_arena_strdup(&recording->arena, name);
}

bool xp_tool_records_apply(struct xp_tool_records *state, struct xp_recording *recording,
			   const struct xp_record *record)
{
	const struct xp_cursor body = xp_record_body(record);

	switch (record->type) {
	case XP_RECORD_ATTR:
		return apply_attr(recording, body);
	case XP_RECORD_BUILD_ID:
		recording->damaged_features += !xp_build_id_read(recording, record->misc, body);
		break;
	case XP_RECORD_EVENT_UPDATE:
		apply_update(state, recording, record);
		break;
	case XP_RECORD_FEATURE:
		apply_feature(recording, body);
		break;
	/* perf's pipe of counts has no features. */
	case XP_RECORD_STAT_CONFIG:
		recording->file.counts_only = true;
		break;
	default:
		break;
	}
	return true;
}
