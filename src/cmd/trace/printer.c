#include "cmd/trace/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/file.h"
#include "output/guard.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/io.h"

/* Unlike a report, a trace is read while it grows. So the former one is kept beside it. */
static struct xp_error *create_file(const char *path, int *fd)
{
	XP_AUTO_FREE char *old = xp_format("%s.old", path);
	struct stat status;

	XP_TRY(xp_guard_output(path, XP_OVERWRITE_KEEPS_OLD));
	if (!lstat(path, &status) && S_ISREG(status.st_mode) && status.st_size && rename(path, old))
		return NULL;
	return xp_output_open_in_place(path, O_TRUNC, fd);
}

/*
 * Opening a standard stream anew would cut its file short, and write over what others add.
 * Where a system call fails, `fd` stays negative and errno says why.
 */
static struct xp_error *open_output(const char *path, int *fd)
{
	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		*fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (!strcmp(path, "/dev/stderr"))
		*fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		return create_file(path, fd);
	return *fd < 0 ? NULL : xp_guard_descriptor(*fd, path ?: "standard output");
}

struct xp_error *xp_trace_printer_open(struct xp_trace_printer *printer,
				       const struct xp_trace_command_options *options,
				       struct xp_machine *machine, const struct xp_file_log *files,
				       struct xp_trace *trace)
{
	const bool to_file = options->output && strcmp(options->output, "-") != 0;
	XP_AUTO_CLOSE int fd = -1;

	*printer = (struct xp_trace_printer){ options, machine, files, .trace = trace };
	XP_TRY(open_output(options->output, &fd));
	printer->name = to_file ? options->output : "standard output";
	printer->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!printer->stream && !to_file)
		return xp_error_os(errno, "cannot write to %s", printer->name);
	if (!printer->stream)
		return xp_error_remedy(xp_error_os(errno, "cannot create %s", printer->name),
				       "name a file in a directory that you may write in");
	xp_take_fd(&fd);
	printer->json = xp_json_to_stream(printer->stream);
	return NULL;
}

void xp_trace_printer_deinit(struct xp_trace_printer *printer)
{
	if (printer->stream)
		fclose(XP_TAKE(printer->stream));
	xp_buf_deinit(&printer->line);
	xp_buf_deinit(&printer->scratch);
	xp_vec_deinit(&printer->readings);
}

bool xp_trace_printer_is_full(const struct xp_trace_printer *printer)
{
	return printer->options->most_entries && printer->shown >= printer->options->most_entries;
}

static void write_entry(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	(printer->options->json ? xp_trace_entry_json : xp_trace_entry_text)(printer, entry);
}

/* Losses with no line between them make one. */
static void show_loss(struct xp_trace_printer *printer)
{
	if (printer->loss.lost)
		write_entry(printer, &printer->loss);
	printer->loss.lost = 0;
}

static void show_reading(struct xp_trace_printer *printer, struct xp_poll_ref ref)
{
	const struct xp_poll *poll = xp_file_log_poll(printer->files, ref);
	const struct xp_series *series = &printer->files->series.items[ref.series];
	struct xp_poll *last = &printer->readings.items[ref.series];
	const bool is_level = series->kind == XP_FILE_LEVEL;

	printer->origin = printer->origin ?: poll->ended;
	if (!xp_poll_counts(poll, series->kind))
		return;
	const struct xp_trace_reading reading = {
		/* Files that are read side by side need not come in order. */
		.time = XP_MAX(poll->ended, printer->origin),
		.series = series,
		.value = is_level ? poll->number : xp_decimal_add(last->number, poll->number),
		.change = poll->number,
	};

	if (!xp_decimal_compare(reading.value, last->number) && (last->known || !is_level))
		return;
	*last = (struct xp_poll){ .number = reading.value, .known = true };
	show_loss(printer);
	(printer->options->json ? xp_trace_reading_json : xp_trace_reading_text)(printer, &reading);
}

static void show_readings(struct xp_trace_printer *printer, uint64_t time)
{
	const struct xp_file_log *files = printer->files;

	xp_vec_resize(&printer->readings, files->series.count);
	while (printer->polls_shown < files->polls.count &&
	       xp_file_log_poll(files, files->polls.items[printer->polls_shown])->ended < time)
		show_reading(printer, files->polls.items[printer->polls_shown++]);
}

static bool is_wanted(const struct xp_trace_command_options *options,
		      const struct xp_trace_entry *entry)
{
	const struct xp_traced_call *call = &entry->call;

	if (entry->kind == XP_TRACE_EVENT)
		return true;
	if (entry->kind == XP_TRACE_SPAN)
		return !options->only_failures;
	if (options->only_failures && !call->error)
		return false;
	return !options->least_ms ||
	       (entry->kind != XP_TRACE_RUNNING && call->has_start &&
		(double)(call->end - call->start) >= options->least_ms * XP_NS_PER_MS);
}

void xp_trace_printer_show(void *context, const struct xp_trace_entry *entry)
{
	struct xp_trace_printer *printer = context;

	if (xp_trace_printer_is_full(printer))
		return;
	show_readings(printer, entry->time);
	printer->origin = printer->origin ?: entry->time;
	if (entry->kind == XP_TRACE_LOSS && printer->loss.lost) {
		printer->loss.lost += entry->lost;
	} else if (entry->kind == XP_TRACE_LOSS) {
		printer->loss = *entry;
	} else if (is_wanted(printer->options, entry)) {
		printer->shown += entry->kind != XP_TRACE_RUNNING;
		show_loss(printer);
		write_entry(printer, entry);
	}
}

struct xp_error *xp_trace_printer_flush(struct xp_trace_printer *printer, uint64_t time)
{
	if (!printer->options->only_summary && !xp_trace_printer_is_full(printer))
		show_readings(printer, time);
	if (time == UINT64_MAX)
		show_loss(printer);
	if (fflush(printer->stream) || ferror(printer->stream))
		return xp_error_os(errno, "cannot write %s", printer->name);
	return NULL;
}

const char *xp_trace_frame_name(struct xp_trace_printer *printer, struct xp_frame frame)
{
	struct xp_objects *objects = &printer->machine->objects;
	const struct xp_symbol *symbol = xp_objects_symbol(objects, frame);
	const char *object = objects->all.items[frame.object].name;
	struct xp_buf *text = &printer->scratch;

	if (frame.object == XP_OBJECT_CUT)
		return object;
	xp_buf_resize(text, 0);
	if (symbol)
		xp_buf_printf(
			text, "%s+",
			xp_binary_symbol_name(xp_objects_binary(objects, frame.object), symbol));
	xp_buf_printf(text, "0x%" PRIx64 " (%s)", frame.offset - (symbol ? symbol->start : 0),
		      object);
	return text->data;
}

const char *xp_trace_errno_name(struct xp_trace_printer *printer, int code)
{
	if (xp_errno_name(code))
		return xp_errno_name(code);
	xp_buf_resize(&printer->scratch, 0);
	xp_buf_printf(&printer->scratch, "errno %d", code);
	return printer->scratch.data;
}
