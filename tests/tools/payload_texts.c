/*
 * payload_texts TRACEFS: prints made-up payloads of every tracepoint, by the evaluator and by
 * libtraceevent. A line has, with tabs between: the event and the two texts.
 * libtraceevent's text is "[FAILED TO PARSE]" if it gives none.
 */
#include <stdio.h>
#include <sys/socket.h>

#include "support/formats.h"
#include "xperf/base/text.h"
#include "xperf/data/traceevent.h"
#include "xperf/event/tracepoints.h"

enum {
	DYNAMIC_SIZE = 32,
};

/* What the numbers of a payload are. */
enum filling {
	ONES,
	SMALL, /* each its own */
	LARGE, /* in every byte, but positive */
	FILLINGS
};

static const char *name_address(void *context, uint64_t *address)
{
	(void)context;
	*address &= ~UINT64_C(0xf);
	return "function";
}

static void fill_field(char *bytes, size_t size, const struct xp_payload_field *field,
		       enum filling filling)
{
	const uint64_t small = 2 + field->offset / 4 % 7;

	if (field->is_text) {
		snprintf(bytes, size, "%s", field->name);
		return;
	}
	for (size_t at = 0; at + field->item_size <= size; at += field->item_size) {
		const uint64_t value = filling == ONES	  ? 1
				       : filling == SMALL ? small + at % 3
							  : 0x1727374757671707 + small;

		memcpy(bytes + at, &value, field->item_size);
	}
	/* Such an array may be a socket's address. */
	if (field->item_size == 1 && size >= sizeof(struct sockaddr))
		memcpy(bytes, &(sa_family_t){ filling == ONES ? AF_INET : AF_INET6 },
		       sizeof(sa_family_t));
}

static void make_payload(const struct xp_payload_fields *fields, enum filling filling,
			 struct xp_buf *payload)
{
	size_t size = sizeof(uint64_t);

	XP_VEC_FOREACH(field, fields)
		size = XP_MAX(size, (size_t)field->offset + (field->size ?: DYNAMIC_SIZE));
	xp_buf_repeat(payload, 0, size);
	XP_VEC_FOREACH(field, fields) {
		const size_t end = payload->size;

		if (field->is_dynamic) {
			const uint32_t location =
				DYNAMIC_SIZE << 16 |
				(end - (field->is_relative ? field->offset + field->size : 0));

			memcpy(payload->data + field->offset, &location, sizeof(location));
			xp_buf_repeat(payload, 0, DYNAMIC_SIZE);
			fill_field(payload->data + end, DYNAMIC_SIZE, field, filling);
		} else {
			fill_field(payload->data + field->offset, field->size ?: DYNAMIC_SIZE,
				   field, filling);
		}
	}
}

static void print_column(const struct xp_buf *text)
{
	putchar('\t');
	for (const char *at = xp_buf_text(text); *at; at++)
		printf(*at < ' ' || *at > '~' ? "\\x%02x" : "%c", (unsigned char)*at);
}

static void print_texts(const struct xp_tracepoint *tracepoint, struct xp_payloads *evaluator,
			struct xp_payloads *library, enum filling filling)
{
	const struct xp_recorded_event event = {
		.name = tracepoint->name,
		.attr = { .type = PERF_TYPE_TRACEPOINT, .config = tracepoint->id },
	};
	XP_AUTO_BUF struct xp_buf payload = { 0 }, ours = { 0 }, theirs = { 0 };
	struct xp_payload_format *our_format, *their_format;

	if (!xp_succeeded(xp_payloads_format(evaluator, &event, &our_format)) ||
	    !xp_succeeded(xp_payloads_format(library, &event, &their_format)))
		exit(EXIT_FAILURE);
	make_payload(xp_payload_fields(our_format), filling, &payload);

	const struct xp_bytes bytes = { (const uint8_t *)payload.data, payload.size };

	if (!xp_payload_print(our_format, bytes, &ours))
		exit(EXIT_FAILURE);
	if (!xp_traceevent_print(their_format, bytes, &theirs))
		xp_buf_puts(&theirs, "[FAILED TO PARSE]");
	fputs(tracepoint->name, stdout);
	print_column(&ours);
	print_column(&theirs);
	putchar('\n');
}

/* Other tests define probes, and remove them at any moment. */
static void drop_test_probes(struct xp_tracepoints *tracepoints)
{
	size_t kept = 0;

	XP_VEC_FOREACH(tracepoint, tracepoints) {
		if (xp_skip_prefix(tracepoint->name, "xperf_"))
			free(tracepoint->name);
		else
			tracepoints->items[kept++] = *tracepoint;
	}
	tracepoints->count = kept;
}

int main(int argc, char **argv)
{
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints tracepoints = { 0 };
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	XP_AUTO_STRINGS struct xp_strings paths = { 0 };

	if (argc == 2 && !strcmp(argv[1], XP_TRACEEVENT_ARGUMENT))
		return xp_traceevent_serve();
	if (argc != 2 || !xp_succeeded(xp_tracepoints_match(argv[1], "*", "*", &tracepoints)))
		return EXIT_FAILURE;
	drop_test_probes(&tracepoints);
	XP_VEC_FOREACH(tracepoint, &tracepoints) {
		char *path = xp_format("%s/events/%s/format", argv[1], tracepoint->name);

		*strrchr(path, ':') = '/';
		xp_vec_push(&paths, path);
	}
	/* Under another system's name, so no plugin rewords an event. */
	put_tracing_data(&recording.tracing_data, &paths);

	struct xp_payloads *evaluator = xp_payloads_create(&recording, name_address, NULL),
			   *library = xp_payloads_create(&recording, name_address, NULL);

	xp_traceevent_enable(library, (struct xp_traceevent_options){ .notices = &notices });
	XP_VEC_FOREACH(tracepoint, &tracepoints)
		for (enum filling filling = 0; filling < FILLINGS; filling++)
			print_texts(tracepoint, evaluator, library, filling);
	XP_VEC_FOREACH(text, &notices.texts)
		fprintf(stderr, "%s\n", *text);
	xp_payloads_destroy(evaluator);
	xp_payloads_destroy(library);
	return EXIT_SUCCESS;
}
