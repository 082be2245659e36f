#include "formats.h"

#include <ctype.h>

#include "xperf/base/text.h"
#include "xperf/data/event_name.h"

enum {
	COMMON_SIZE = 8 /* of what every tracepoint's data starts with */
};

struct search {
	const struct xp_payload_format *fields;
	struct xp_sched_format *format;
	const char *missing;
};

static uint32_t offset_of(struct search *search, const char *name, uint32_t size)
{
	const struct xp_payload_field *field = xp_payload_field(search->fields, name);

	if (!field || field->size < size || field->offset > UINT16_MAX) {
		search->missing = name;
		return 0;
	}
	search->format->size = XP_MAX(search->format->size, field->offset + size);
	return field->offset;
}

static struct xp_sched_subject subject_of(struct search *search, const char *comm, const char *tid,
					  const char *priority)
{
	const struct xp_sched_subject subject = {
		.comm = xp_payload_field(search->fields, comm),
		.tid = offset_of(search, tid, sizeof(uint32_t)),
		.priority = priority ? offset_of(search, priority, sizeof(uint32_t)) : 0,
	};

	if (!subject.comm)
		search->missing = comm;
	return subject;
}

static void find_fields(struct search *search)
{
	struct xp_sched_format *format = search->format;

	if (format->kind == XP_SCHED_SWITCHED) {
		format->task = subject_of(search, "prev_comm", "prev_pid", "prev_prio");
		format->next = subject_of(search, "next_comm", "next_pid", "next_prio");
		format->state = offset_of(search, "prev_state", sizeof(uint32_t));
		return;
	}
	format->task = subject_of(search, "comm", "pid", NULL);
	if (format->kind == XP_SCHED_RAN)
		format->runtime = offset_of(search, "runtime", sizeof(uint64_t));
	if (format->kind == XP_SCHED_MIGRATED) {
		format->from_cpu = offset_of(search, "orig_cpu", sizeof(uint32_t));
		format->to_cpu = offset_of(search, "dest_cpu", sizeof(uint32_t));
	}
}

static struct xp_error *add_format(struct xp_sched_formats *formats,
				   const struct xp_recorded_event *event, enum xp_sched_kind kind)
{
	struct xp_sched_format *format = &formats->by_event.items[event->index];
	struct xp_payload_format *fields;

	XP_TRY(xp_check_pairable(event, event->name));
	if (!(event->attr.sample_type & PERF_SAMPLE_CPU))
		return xp_error_new("the samples of %s lack CPUs", event->name);
	XP_TRY(xp_payloads_format(formats->payloads, event, &fields));
	*format = (struct xp_sched_format){ .kind = kind, .size = COMMON_SIZE };
	if (kind == XP_SCHED_SWITCHED)
		formats->switches = fields;

	struct search search = { .fields = fields, .format = format };

	find_fields(&search);
	return search.missing ? xp_error_new("%s lacks the field %s", event->name, search.missing)
			      : NULL;
}

struct xp_error *xp_sched_find_formats(struct xp_sched *sched)
{
	const struct xp_recording *recording = sched->machine->objects.recording;
	const struct {
		const struct xp_recorded_event *event;
		enum xp_sched_kind kind;
		bool *found;
	} wanted[] = {
		{ xp_find_tracepoint(recording, XP_SCHED_SWITCH), XP_SCHED_SWITCHED, NULL },
		{ xp_find_tracepoint(recording, XP_SCHED_WAKING)
			  ?: xp_find_tracepoint(recording, XP_SCHED_WAKEUP),
		  XP_SCHED_WOKEN, &sched->has_wakeups },
		{ xp_find_tracepoint(recording, XP_SCHED_WAKEUP_NEW), XP_SCHED_WOKEN, NULL },
		{ xp_find_tracepoint(recording, XP_SCHED_MIGRATE), XP_SCHED_MIGRATED,
		  &sched->has_migrations },
		{ xp_find_tracepoint(recording, XP_SCHED_RUNTIME), XP_SCHED_RAN,
		  &sched->has_runtimes },
	};

	if (!wanted[0].event)
		return xp_check_pairable(NULL, XP_SCHED_SWITCH);
	sched->formats = XP_NEW(struct xp_sched_formats);
	sched->formats->payloads = xp_payloads_create(recording, NULL, NULL);
	xp_vec_resize(&sched->formats->by_event, recording->events.count);
	for (size_t i = 0; i < XP_ARRAY_SIZE(wanted); i++) {
		if (wanted[i].event)
			XP_TRY(add_format(sched->formats, wanted[i].event, wanted[i].kind));
		if (wanted[i].found)
			*wanted[i].found = wanted[i].event;
	}
	return NULL;
}

void xp_sched_formats_destroy(struct xp_sched_formats *formats)
{
	if (!formats)
		return;
	xp_vec_deinit(&formats->by_event);
	xp_payloads_destroy(formats->payloads);
	free(formats);
}

/* Kernels number the states differently, so this prints a payload that has nothing but the state.
 */
char xp_sched_find_letter(struct xp_sched_formats *formats, const struct xp_sched_format *format,
			  uint32_t state)
{
	static const char label[] = "prev_state=";
	const size_t size = format->size + sizeof(uint64_t);
	XP_AUTO_FREE uint8_t *payload = XP_NEW_ARRAY(uint8_t, size);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	memcpy(payload + format->state, &state, sizeof(state));
	xp_payload_print(formats->switches, (struct xp_bytes){ payload, size }, &text);

	const char *found = strstr(xp_buf_text(&text), label);

	if (found && isalpha((uint8_t)found[strlen(label)]))
		return found[strlen(label)];
	/* A print format that is not understood: these bits have been the same since Linux 4.14. */
	return (char)(state & 0xff ? "SDTtXZPI"[__builtin_ctz(state)] : 'R');
}
