/* The process that runs libtraceevent. Its standard input is the socket to xperf. */
#include <dlfcn.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include "packet.h"
#include "xperf/data/traceevent.h"

enum {
	/* A payload takes microseconds. CPU time does not depend on the machine's load. */
	CPU_SECONDS_PER_REQUEST = 1,
	/* Beyond what the 16-bit offsets and sizes of a payload's fields can reach. */
	PADDED_PAYLOAD = 4 << 16,
};

#define FUNCTIONS(EACH)                 \
	EACH(tep_alloc)                 \
	EACH(tep_find_event)            \
	EACH(tep_load_plugins)          \
	EACH(tep_parse_event)           \
	EACH(tep_parse_printk_formats)  \
	EACH(tep_print_event)           \
	EACH(tep_set_file_bigendian)    \
	EACH(tep_set_function_resolver) \
	EACH(tep_set_long_size)         \
	EACH(trace_seq_init)            \
	EACH(trace_seq_reset)           \
	EACH(trace_seq_terminate)

struct child {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(name) __typeof__(name) *name;
	FUNCTIONS(DECLARE)
	struct tep_handle *tep;
	struct trace_seq text;
	struct xp_buf request, name;
	uint8_t payload[PADDED_PAYLOAD];
};

static bool answer(uint64_t number, const char *text)
{
	return xp_packet_send(STDIN_FILENO, XP_PACKET_ANSWER, number, text, strlen(text));
}

static char *name_kernel_address(void *context, unsigned long long *address, char **module)
{
	struct child *child = context;
	struct xp_packet reply;

	if (!xp_packet_send(STDIN_FILENO, XP_PACKET_NAME, *address, NULL, 0) ||
	    !xp_packet_receive(STDIN_FILENO, SIZE_MAX, &reply, &child->name) || !reply.size)
		return NULL;
	*address = reply.number;
	*module = NULL;
	return child->name.data;
}

static bool load_library(struct child *child)
{
	/* Global, since plugins call into it. */
	void *library = dlopen(XP_TRACEEVENT_LIBRARY, RTLD_LAZY | RTLD_GLOBAL);

#define FIND(name) &&(child->name = dlsym(library, #name))
	return library FUNCTIONS(FIND);
}

static bool start(struct child *child, int long_size)
{
	if (!load_library(child))
		return answer(false, dlerror() ?: "this build of xperf loads no libraries");
	child->tep = child->tep_alloc();
	if (!child->tep)
		return false;
	child->tep_set_long_size(child->tep, long_size);
	child->tep_set_file_bigendian(child->tep, TEP_LITTLE_ENDIAN);
	child->tep_set_function_resolver(child->tep, name_kernel_address, child);
	child->tep_parse_printk_formats(child->tep, child->request.data);
	child->tep_load_plugins(child->tep);
	child->trace_seq_init(&child->text);
	return answer(true, "");
}

static enum xp_traceevent_support add_format(struct child *child, uint16_t id)
{
	const char *system = child->request.data, *file = system + strlen(system) + 1;

	child->tep_parse_event(child->tep, file, strlen(file), system);

	const struct tep_event *event = child->tep_find_event(child->tep, id);

	if (event && event->handler)
		return XP_TRACEEVENT_BY_PLUGIN;
	return event && !(event->flags & TEP_EVENT_FL_FAILED) ? XP_TRACEEVENT_BY_FORMAT
							      : XP_TRACEEVENT_NONE;
}

/* What the library prints for a format, a %c or a %*pb that it cannot handle. */
static bool has_failure_mark(const char *text)
{
	return strstr(text, "[FAILED TO PARSE]") || strstr(text, ">c<") || strstr(text, "(nil)b");
}

static enum xp_traceevent_support print_record(struct child *child, struct tep_event *event,
					       struct tep_record *record)
{
	const int flags = event->flags;

	/* A plugin that returns more than 0 only adds to what the format gives. */
	child->trace_seq_reset(&child->text);
	if (event->handler && !event->handler(&child->text, record, event, event->context))
		return XP_TRACEEVENT_BY_PLUGIN;
	child->trace_seq_reset(&child->text);
	child->tep_print_event(child->tep, &child->text, record, "%s", TEP_PRINT_INFO);

	/* A failure marks the event, which would cost the payloads after this one their text. */
	const bool failed = event->flags != flags;

	event->flags = flags;
	return failed ? XP_TRACEEVENT_NONE : XP_TRACEEVENT_BY_FORMAT;
}

static bool print_payload(struct child *child, uint16_t id)
{
	const size_t size = XP_MIN(child->request.size, (size_t)UINT16_MAX);
	struct tep_record record = { .data = child->payload, .size = (int)size };

	memcpy(child->payload, child->request.data, size);
	/* The library picks the format by the payload's first field. */
	memcpy(child->payload, &id, sizeof(id));

	const enum xp_traceevent_support printed =
		print_record(child, child->tep_find_event(child->tep, id), &record);

	memset(child->payload, 0, size);
	child->trace_seq_terminate(&child->text);
	return answer(has_failure_mark(child->text.buffer) ? XP_TRACEEVENT_NONE : printed,
		      child->text.buffer);
}

static bool serve_request(struct child *child)
{
	const struct itimerval limit = { .it_value.tv_sec = CPU_SECONDS_PER_REQUEST };
	struct xp_packet request;

	if (!xp_packet_receive(STDIN_FILENO, SIZE_MAX, &request, &child->request))
		return false;
	setitimer(ITIMER_PROF, &limit, NULL);
	if (!child->tep)
		return request.kind == XP_PACKET_START && start(child, (int)request.number);
	if (request.kind == XP_PACKET_FORMAT)
		return answer(add_format(child, (uint16_t)request.number), "");
	return print_payload(child, (uint16_t)request.number);
}

/* The user chooses the plugins, so they must not get the privileges of xperf's file. */
static bool drop_privileges(void)
{
	cap_t none = cap_init();
	const bool dropped = (getegid() == getgid() || !setregid(getgid(), getgid())) &&
			     (geteuid() == getuid() || !setreuid(getuid(), getuid())) && none &&
			     !cap_set_proc(none);

	cap_free(none);
	return dropped;
}

int xp_traceevent_serve(void)
{
	XP_AUTO_FREE struct child *child = XP_NEW(struct child);

	if (!drop_privileges())
		return EXIT_FAILURE;
	prctl(PR_SET_NAME, "xperf-tep");
	prctl(PR_SET_DUMPABLE, 0); /* a crash leaves no core file */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (serve_request(child))
		;
	xp_buf_deinit(&child->request);
	xp_buf_deinit(&child->name);
	return EXIT_SUCCESS;
}
