#include "cmd/data/convert.h"

#include "output/json.h"
#include "output/payload.h"
#include "xperf/analysis/visitor.h"

struct event_format {
	bool sought;
	struct xp_payload_format *format; /* NULL if there is none */
};

struct converter {
	struct xp_visitor visitor;
	struct xp_payloads *payloads;
	XP_VEC(struct event_format) formats; /* by event */
	struct xp_buf out;
	struct xp_json json; /* writes to `out` */
	struct xp_notices *notices;
};

static void converter_deinit(struct converter *converter)
{
	xp_visitor_deinit(&converter->visitor);
	xp_payloads_destroy(converter->payloads);
	xp_vec_deinit(&converter->formats);
	xp_buf_deinit(&converter->out);
}

static void put_clock(struct xp_json *json, const struct xp_env *env)
{
	if (!env->clock.wall_ns)
		return;
	xp_json_i64(json, "clockid", env->clock.id);
	xp_json_u64(json, "clock-time", env->clock.clock_ns);
	xp_json_u64(json, "real-time", env->clock.wall_ns);
}

static void put_headers(struct xp_json *json, const struct xp_recording *recording)
{
	const struct xp_env *env = &recording->env;
	const time_t captured = recording->file.modified ?: time(NULL);
	struct tm parts = { 0 };
	char date[32] = "";

	gmtime_r(&captured, &parts);
	strftime(date, sizeof(date), "%FT%TZ", &parts);
	xp_json_begin_object(json, "headers");
	xp_json_u64(json, "header-version", 1);
	xp_json_string(json, "captured-on", date);
	xp_json_u64(json, "data-offset", recording->file.data_offset);
	xp_json_u64(json, "data-size", recording->file.data_size);
	xp_json_u64(json, "feat-offset", recording->file.data_offset + recording->file.data_size);
	xp_json_string(json, "hostname", env->hostname ?: "");
	xp_json_string(json, "os-release", env->os_release ?: "");
	xp_json_string(json, "arch", env->arch ?: "");
	xp_json_string(json, "cpu-desc", env->cpu_description ?: "");
	xp_json_string(json, "cpuid", env->cpu_id ?: "");
	xp_json_u64(json, "nrcpus-online", env->cpus_online);
	xp_json_u64(json, "nrcpus-avail", env->cpus_available);
	put_clock(json, env);
	xp_json_string(json, "perf-version", env->tool_version ?: "");
	xp_json_begin_array(json, "cmdline");
	XP_VEC_FOREACH(word, &env->command_line)
		xp_json_string(json, NULL, *word);
	xp_json_end_array(json);
	xp_json_end_object(json);
}

/* The members of a frame but its address, which differs between processes. */
static void describe(void *context, const struct xp_named_frame *frame, struct xp_buf *out)
{
	struct xp_json json = xp_json_fragment(out);

	(void)context;
	if (!frame->has_symbol)
		return;
	xp_json_string(&json, "symbol", xp_vec_last(&frame->functions).name);
	xp_json_string(&json, "dso", frame->object_name);
}

static void put_chain(struct converter *converter)
{
	struct xp_visitor *visitor = &converter->visitor;
	const struct xp_described_chain *names = xp_visitor_chain(visitor, XP_STYLE_SYMBOLS);
	struct xp_json *json = &converter->json;

	xp_json_begin_array(json, "callchain");
	for (size_t i = 0; i < names->frames.count - names->cut; i++) {
		xp_json_begin_object(json, NULL);
		xp_json_hex(json, "ip", xp_visitor_link_address(visitor, i));
		xp_json_splice(json, names->frames.items[i].bytes, names->frames.items[i].size);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
	if (names->cut)
		xp_json_bool(json, "cut", true);
}

static void put_fields(struct converter *converter)
{
	const struct xp_resolved_record *current = &converter->visitor.current;
	const uint32_t index = current->event->index;

	if (current->event->attr.type != PERF_TYPE_TRACEPOINT || !current->sample.raw.size)
		return;
	if (index >= converter->formats.count)
		xp_vec_resize(&converter->formats, index + 1);

	struct event_format *known = &converter->formats.items[index];

	if (!known->sought)
		xp_notice_error(converter->notices,
				xp_error_context(xp_payloads_format(converter->payloads,
								    current->event, &known->format),
						 "payloads are left out"));
	known->sought = true;
	if (known->format)
		xp_json_payload(&converter->json, "fields", known->format, current->sample.raw);
}

static void put_sample(struct converter *converter, const struct xp_delta *counted)
{
	const struct xp_resolved_record *current = &converter->visitor.current;
	const struct xp_sample_head *head = &current->sample.head;
	struct xp_json *json = &converter->json;

	xp_json_begin_object(json, NULL);
	xp_json_u64(json, "timestamp", head->time);
	xp_json_i64(json, "pid", (int32_t)head->pid);
	xp_json_i64(json, "tid", (int32_t)head->tid);
	if (head->cpu != XP_NO_ID)
		xp_json_u64(json, "cpu", head->cpu);
	xp_json_string(json, "comm", xp_visitor_comm(&converter->visitor));
	xp_json_string(json, "event", counted->event->name);
	xp_json_u64(json, "period", counted->period);
	put_chain(converter);
	if (counted->event == current->event)
		put_fields(converter);
	xp_json_end_object(json);
}

/* Each sample has a line. */
static void print(struct converter *converter, FILE *out)
{
	fwrite(converter->out.data, 1, converter->out.size, out);
	xp_buf_resize(&converter->out, 0);
	xp_buf_puts(&converter->out, "\n");
}

struct xp_error *xp_convert_to_json(struct xp_input *input, FILE *out, uint64_t *samples,
				    struct xp_notices *notices)
{
	const struct xp_visitor_options options = { .inline_frames = XP_INLINE_NEVER };
	XP_AUTO(converter_deinit) struct converter converter = { .notices = notices };
	struct xp_visitor *visitor = &converter.visitor;
	struct xp_json *json = &converter.json;

	XP_TRY(xp_visitor_init(visitor, input->stream, input->symbolizer, input->times, &options,
			       (struct xp_describer){ describe, NULL }));
	converter.payloads = xp_payloads_create(input->recording, NULL, NULL);
	converter.json = xp_json_to_buffer(&converter.out);
	xp_json_begin_object(json, NULL);
	xp_json_u64(json, "linux-perf-json-version", 1);
	put_headers(json, input->recording);
	xp_json_begin_array(json, "samples");
	for (bool more = true; more && !ferror(out);) {
		XP_TRY(xp_visitor_read(visitor, &more));
		while (xp_visitor_next(visitor)) {
			if (visitor->current.record->type != PERF_RECORD_SAMPLE)
				continue;
			for (size_t i = 0; i < visitor->period_count; i++, ++*samples) {
				print(&converter, out);
				put_sample(&converter, &visitor->periods[i]);
			}
		}
	}
	print(&converter, out);
	xp_json_end_array(json);
	xp_json_end_object(json);
	print(&converter, out);
	xp_visitor_notices(visitor, notices);
	return NULL;
}
