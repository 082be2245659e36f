#include "cmd/mem/dump.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/input_set.h"
#include "export/formats.h"
#include "output/escape.h"
#include "output/pager.h"
#include "view/reading.h"
#include "xperf/data/data_source.h"
#include "xperf/hist/locations.h"

struct dump {
	const struct xp_report_options *options;
	struct xp_input input;
	struct xp_profile *profile;
	struct xp_locations locations;
	struct xp_cpus cpus;
	uint8_t ops; /* PERF_MEM_OP_*, or 0 for all */
	bool only_faults;
	struct xp_buf line, name;
};

static void dump_deinit(struct dump *dump)
{
	xp_locations_deinit(&dump->locations);
	xp_profile_destroy(dump->profile);
	xp_input_close(&dump->input);
	xp_vec_deinit(&dump->cpus);
	xp_buf_deinit(&dump->line);
	xp_buf_deinit(&dump->name);
}

static void append_numbers(struct dump *dump, const struct xp_sample *sample)
{
	const struct xp_memory_options *memory = &dump->options->memory;
	const char *gap = dump->options->separator ?: " ";
	const int width = dump->options->separator ? 0 : 5, digits = width ? 16 : 0;
	struct xp_buf *line = &dump->line;

	xp_buf_printf(line, "%*d%s%*d%s0x%0*" PRIx64 "%s0x%0*" PRIx64 "%s", width,
		      (int)sample->head.pid, gap, width, (int)sample->head.tid, gap, digits,
		      sample->head.ip, gap, digits, sample->head.addr, gap);
	if (memory->physical)
		xp_buf_printf(line, "0x%016" PRIx64 "%s", sample->phys_addr, gap);
	if (memory->page_sizes)
		xp_buf_printf(line, "%s%s", xp_page_size_label(sample->data_page_size).text, gap);
	xp_buf_printf(line, "%*" PRIu64 "%s0x%0*" PRIx64 "%s", width, sample->weight, gap,
		      width ? 6 : 0, sample->data_src, gap);
}

static bool lists_event(const struct dump *dump, const struct xp_recorded_event *event)
{
	if (dump->options->event)
		return xp_event_is_called(event, dump->options->event);
	return !dump->only_faults || xp_event_access_source(event) == XP_ACCESSES_FAULTS;
}

static void print_access(void *context, const struct xp_resolved_record *access)
{
	struct dump *dump = context;
	const struct xp_sample *sample = &access->sample;
	const struct xp_time_spans *times = dump->input.times;

	if (!lists_event(dump, access->event) ||
	    (times && !xp_time_spans_contain(times, sample->head.time)) ||
	    (dump->ops && xp_event_access_source(access->event) != XP_ACCESSES_FAULTS &&
	     !(xp_data_source_decode(sample->data_src).op & dump->ops)) ||
	    (dump->cpus.count && !xp_cpus_contain(&dump->cpus, (int)sample->head.cpu)))
		return;
	const struct xp_frame frame = xp_access_frame(dump->profile, access);
	const struct xp_location *location = xp_locations_at(&dump->locations, frame);
	const struct xp_object *object = &dump->locations.objects->all.items[frame.object];

	if (!location->named && dump->options->filters.hide_unnamed)
		return;
	xp_buf_resize(&dump->line, 0);
	xp_buf_resize(&dump->name, 0);
	append_numbers(dump, sample);
	xp_buf_printf(&dump->name, "%s:%s", object->identity.path ?: object->name,
		      location->named ? location->name : "???");
	if (dump->options->separator)
		xp_escape_csv(&dump->line, dump->name.data, dump->options->separator);
	else
		xp_escape_terminal(&dump->line, dump->name.data);
	puts(dump->line.data);
}

static bool asks_for_other_view(const struct xp_report_options *options)
{
	return (options->format && options->format != &xp_text_format) || options->sort ||
	       options->fields || options->hierarchy || options->branches || options->wall ||
	       options->metrics.specs.count || options->graphs.asked || options->header ||
	       options->header_only || options->stats || options->memory.data_types;
}

static bool asks_for_other_filter(const struct xp_report_options *options)
{
	const struct xp_filter_options *filters = &options->filters;

	return filters->comms.count || filters->dsos.count || filters->symbols.count ||
	       filters->pids.count || filters->tids.count || filters->symbol_part ||
	       filters->hosts.count || filters->socket || options->percent_limit > 0 ||
	       options->graphs.exclude_other;
}

static struct xp_error *check_options(const struct xp_report_options *options,
				      const struct xp_recording *recording)
{
	const struct xp_filter_options *filters = &options->filters;

	if (asks_for_other_view(options) || asks_for_other_filter(options))
		return xp_error_remedy(
			xp_error_new(
				"-D has fixed columns, and only -t, -C, -U, --event, --time and "
				"--when choose its samples"),
			"'xperf script' lists samples with other fields and filters");
	XP_TRY(xp_check_event_name(options->event, recording));
	if (!xp_recording_is_unmeasured(recording))
		XP_TRY(xp_accesses_check(recording, XP_FACET(DATA_SOURCE),
					 "xperf mem record -- COMMAND"));
	return xp_facets_check(recording,
			       (filters->cpus ? XP_FACET(CPU) : 0) |
				       (options->memory.physical ? XP_FACET(PHYSICAL_ADDRESS) : 0));
}

struct xp_error *xp_mem_dump(const struct xp_report_options *options, struct xp_notices *notices)
{
	const struct xp_memory_options *memory = &options->memory;
	struct xp_input_names names = options->input.names;
	XP_AUTO(dump_deinit)
	struct dump dump = {
		.options = options,
		.ops = (memory->types & XP_MEMORY_LOADS ? PERF_MEM_OP_LOAD : 0) |
		       (memory->types & XP_MEMORY_STORES ? PERF_MEM_OP_STORE : 0),
	};

	XP_TRY(xp_cpus_parse(options->filters.cpus ?: "", &dump.cpus));
	XP_TRY(xp_input_names_keep_last(&names, "-D", notices));
	XP_TRY(xp_input_open_all(&dump.input, &options->input, &names, notices));
	XP_TRY(check_options(options, dump.input.recording));
	XP_TRY(xp_input_choose_times(&dump.input, &options->times, notices));
	/* A line does not name its event, and scripts take those of mem record for faults. */
	dump.only_faults = !options->event && xp_recording_access_sources(dump.input.recording) ==
						      (XP_ACCESSES_FAULTS | XP_ACCESSES_TIMED);
	if (dump.only_faults)
		xp_notice(notices, "this lists only the page faults; --event mem-time lists the "
				   "timer's samples");
	xp_memory_notice_types(memory, dump.input.recording, notices);
	dump.profile = xp_profile_create(dump.input.stream, dump.input.symbolizer,
					 &(struct xp_profile_options){ .facets = XP_FACETS_FRAME });
	xp_locations_init(&dump.locations, &dump.profile->machine->objects);
	xp_pager_start();
	if (!options->quiet)
		printf("# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		       memory->physical ? "PHYS ADDR, " : "",
		       memory->page_sizes ? "DATA PAGE SIZE, " : "");
	return xp_read_accesses(dump.profile, false, print_access, &dump, notices);
}
