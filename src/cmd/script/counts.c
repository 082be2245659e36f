/* A file of `stat record` has no samples. Its raw counts are listed, a line for each and round. */
#include <inttypes.h>

#include "cmd/script/script.h"
#include "output/escape.h"
#include "xperf/data/counts.h"

static void print_count(const struct xp_count_reader *reader, const struct xp_raw_count *raw,
			const char *name, bool as_json)
{
	const int tid = reader->tids.items[raw->place.thread];
	const struct xp_count *count = &raw->now;
	struct xp_json json = xp_json_to_stream(stdout);

	if (!as_json) {
		xp_print_escaped(stdout,
				 "%3d %8d %15" PRIu64 " %15" PRIu64 " %15" PRIu64 " %15" PRIu64
				 " %s",
				 raw->place.cpu, tid, count->value, count->enabled_ns,
				 count->running_ns, reader->round_ns, name);
		return;
	}
	xp_json_begin_object(&json, NULL);
	xp_json_string(&json, "type", "count");
	xp_json_string(&json, "event", name);
	xp_json_i64(&json, "cpu", raw->place.cpu);
	xp_json_i64(&json, "tid", tid);
	xp_json_u64(&json, "value", count->value);
	xp_json_u64(&json, "enabled_ns", count->enabled_ns);
	xp_json_u64(&json, "running_ns", count->running_ns);
	xp_json_u64(&json, "time_ns", reader->round_ns);
	xp_json_end_object(&json);
}

struct xp_error *xp_script_list_counts(struct xp_script *script)
{
	const struct xp_script_options *options = script->options;
	const struct xp_recording *recording = script->input.recording;
	XP_AUTO_EVLIST struct xp_evlist events = { 0 };
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };
	XP_AUTO(xp_meter_options_deinit) struct xp_meter_options meter = { 0 };
	XP_AUTO(xp_count_reader_close) struct xp_count_reader reader = { 0 };

	XP_TRY(xp_check_event_name(options->event, recording));
	XP_TRY(xp_count_reader_open(&reader, script->input.stream,
				    &(struct xp_count_setup){ &events, &metrics, &meter, 0 }));
	reader.keeps_every_count = true;
	if (!options->json)
		printf("%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
		       "TIME", "EVENT");
	for (bool found = true; found;) {
		XP_TRY(xp_count_reader_next(&reader, &found));
		for (size_t i = 0; reader.has_round && found && i < reader.counts.count; i++) {
			const struct xp_raw_count *raw = &reader.counts.items[i];
			const struct xp_recorded_event *event =
				recording->events.items[raw->place.event];

			if (!raw->unsupported &&
			    (!options->event || xp_event_is_called(event, options->event)))
				print_count(&reader, raw, event->name, options->json);
		}
	}
	xp_recording_damage_notices(recording, script->notices);
	return NULL;
}
