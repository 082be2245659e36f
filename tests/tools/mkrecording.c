/*
 * mkrecording [--pipe] [-z] OUTPUT < SCRIPT
 *
 * Writes a perf.data that stock perf reads too; OUTPUT may be -. A line of the script is a verb and
 * KEY=VALUE words. Quote a value that has blanks ("..."); \xNN in it is that byte; # starts a
 * comment. Numbers are decimal or 0x hexadecimal. Lists have commas.
 *
 * First the description:
 *
 *   event name=N [type=1 config=0 period=1|freq= fields=LIST inherit=1 regs=MASK branch_type=
 *	   defer=1 config1= switches=1 on_exec=1 stack_size=]
 *	Fields, by default ip,tid,time,cpu,period: those and addr id identifier stream_id read
 *	callchain raw branches regs stack weight weight_struct data_src transaction phys_addr cgroup
 *	aux data_page_size code_page_size. "+LIST" adds to the default. With several events, each
 *	gets identifier. Events are numbered from 0, and event N has the id N + 1.
 *   group leader=N size=N [name=]
 *   build_id path=P id=HEX [kernel=1]
 *   formats files=LIST			of tracepoints, in the system `test`
 *   machine [host=1 hostname= release= arch= cpuid= cpus= booted=]
 *	host=1 describes this machine. `booted` is the second since 1970 at which times start.
 *
 * Then records. Each takes pid (default 1), tid (the pid), cpu (0), event (0) and time (1000 more
 * than the latest so far).
 *
 *   comm name=N [exec=1]
 *   cmdline name=N text=T [began= ppid=]
 *   mmap path=P start=A size=N [offset= build_id=HEX kernel=1 data=1 legacy=1 inode= shared=1]
 *   fork ppid=N [ptid= existing=1]		exit [ppid= ptid=]
 *   cgroup id=N path=P				ksymbol name=N address=A size=N [removed=1]
 *   lost count=N [samples=1]			throttle [lifted=1]
 *   switch [out=1 preempted=1]			round
 *   record type=N [words=LIST]			any other record
 *   sample ip=A [kernel=1 preempted=1 exact=1 period= addr= weight= weight2= weight3= data_src=
 *	    phys_addr= cgroup= data_page_size= code_page_size= transaction= raw=HEX stack=HEX
 *	    regs=LIST callchain=LIST branches=FROM,TO,FLAGS,... read=LIST repeat=N ip_step=N
 *	    ip_count=N]
 *	A call chain may hold the markers `kernel` and `user`. `read` has the totals of the group.
 *	Repeats are 1000 apart in time, and cycle over ip_count addresses that are ip_step apart.
 *	A wait, with the field aux, also takes
 *	[queued=1 uninterruptible=1 waker=TID|timer|interrupt aux=HEX].
 *   kill					stops there, as a recorder that is killed does
 */
#include <ctype.h>
#include <stdio.h>
#include <sys/mman.h>

#include "support/encoders.h"
#include "support/formats.h"
#include "support/script.h"
#include "xperf/base/io.h"
#include "xperf/data/cmdline.h"
#include "xperf/data/off_cpu.h"
#include "xperf/data/sideband.h"
#include "xperf/data/writer.h"

#define TIME_STEP 1000
#define DEFAULT_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct builder {
	struct xp_recording recording;
	struct xp_writer *writer;
	bool begun, killed;
	uint64_t latest_time;
	struct script_line line;
	/* Of the record being built: */
	const struct xp_recorded_event *event;
	struct xp_stamp stamp;
	struct xp_buf out;
};

/* In the order of their bits. */
static const char *const field_names[] = {
	"ip",
	"tid",
	"time",
	"addr",
	"read",
	"callchain",
	"id",
	"cpu",
	"period",
	"stream_id",
	"raw",
	"branches",
	"regs",
	"stack",
	"weight",
	"data_src",
	"identifier",
	"transaction",
	"regs_intr",
	"phys_addr",
	"aux",
	"cgroup",
	"data_page_size",
	"code_page_size",
	"weight_struct",
};

static uint64_t number(struct builder *builder, const char *key)
{
	return script_number(&builder->line, key, 0);
}

static const char *text(struct builder *builder, const char *key)
{
	return script_required(&builder->line, key);
}

static uint8_t cpumode(struct builder *builder)
{
	return number(builder, "kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static struct xp_build_id build_id(struct builder *builder, const char *key)
{
	const struct xp_bytes hex = script_hex(&builder->line, key);

	return hex.size ? xp_build_id_from_bytes(hex.bytes, hex.size) : (struct xp_build_id){ 0 };
}

static uint64_t sample_type(struct script_line *line)
{
	const char *list = script_text(line, "fields");
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	uint64_t type = !list || *list == '+' ? DEFAULT_FIELDS : 0;

	if (list)
		xp_strings_split(&names, list + (*list == '+'), ',');
	XP_VEC_FOREACH(name, &names) {
		size_t bit = 0;

		while (bit < XP_ARRAY_SIZE(field_names) && strcmp(field_names[bit], *name) != 0)
			bit++;
		if (bit == XP_ARRAY_SIZE(field_names))
			script_fail(line, "unknown field", *name);
		type |= UINT64_C(1) << bit;
	}
	return type;
}

static void do_event(struct builder *builder)
{
	struct script_line *line = &builder->line;
	const uint64_t frequency = number(builder, "freq");
	struct xp_attr attr = {
		.type = script_number(line, "type", PERF_TYPE_SOFTWARE),
		.config = number(builder, "config"),
		.config1 = number(builder, "config1"),
		.sample_period = frequency ?: script_number(line, "period", 1),
		.freq = frequency != 0,
		.sample_type = sample_type(line),
		.read_format = PERF_FORMAT_ID,
		.inherit = number(builder, "inherit"),
		.sample_regs_user = number(builder, "regs"),
		.sample_stack_user = number(builder, "stack_size"),
		.branch_sample_type = number(builder, "branch_type"),
		.sample_id_all = 1,
	};

	attr.context_switch = script_number(line, "switches", 0);
	attr.enable_on_exec = script_number(line, "on_exec", 0);
	attr.defer_callchain = script_number(line, "defer", 0);
	if (attr.sample_type & PERF_SAMPLE_READ)
		attr.read_format |= PERF_FORMAT_GROUP;

	struct xp_recorded_event *event =
		xp_recording_add_event(&builder->recording, &attr, text(builder, "name"));

	xp_recording_add_id(&builder->recording, event, event->index + 1);
}

static void do_group(struct builder *builder)
{
	if (!xp_recording_set_group(&builder->recording, number(builder, "leader"),
				    number(builder, "size"), script_text(&builder->line, "name")))
		script_fail(&builder->line, "too few events for", "group");
}

static void do_build_id(struct builder *builder)
{
	const struct xp_build_id id = build_id(builder, "id");

	xp_recording_add_binary(&builder->recording, text(builder, "path"), cpumode(builder), &id);
}

static void do_formats(struct builder *builder)
{
	XP_AUTO_STRINGS struct xp_strings paths = { 0 };

	xp_strings_split(&paths, text(builder, "files"), ',');
	put_tracing_data(&builder->recording.tracing_data, &paths);
}

static void set_text(struct builder *builder, const char *key, const char **field)
{
	const char *value = script_text(&builder->line, key);

	if (value)
		*field = xp_arena_strdup(&builder->recording.env.arena, value);
}

static void do_machine(struct builder *builder)
{
	struct xp_env *env = &builder->recording.env;

	if (number(builder, "host")) {
		xp_env_describe_host(env, (char *[]){ "mkrecording", NULL });
		xp_env_set_clock(env, CLOCK_MONOTONIC);
	} else {
		env->cpus_available = env->cpus_online = number(builder, "cpus");
	}
	if (number(builder, "booted")) {
		env->clock.id = CLOCK_MONOTONIC;
		env->clock.wall_ns = number(builder, "booted") * XP_NS_PER_SEC;
		env->clock.clock_ns = 0;
	}
	set_text(builder, "hostname", &env->hostname);
	set_text(builder, "release", &env->os_release);
	set_text(builder, "arch", &env->arch);
	set_text(builder, "cpuid", &env->cpu_id);
}

static void do_comm(struct builder *builder)
{
	const struct xp_comm_record comm = { builder->stamp.trailer.pid, builder->stamp.trailer.tid,
					     text(builder, "name"), number(builder, "exec") };

	xp_comm_encode(&builder->out, &comm, &builder->stamp);
}

static void do_mmap(struct builder *builder)
{
	const bool kernel = number(builder, "kernel");
	const struct xp_mmap_record mmap = {
		.pid = kernel ? XP_NO_ID : builder->stamp.trailer.pid,
		.tid = kernel ? 0 : builder->stamp.trailer.tid,
		.start = number(builder, "start"),
		.size = number(builder, "size"),
		.offset = number(builder, "offset"),
		.path = text(builder, "path"),
		.cpumode = cpumode(builder),
		.data = number(builder, "data"),
		.legacy = number(builder, "legacy"),
		.prot = PROT_READ | (number(builder, "data") ? PROT_WRITE : PROT_EXEC),
		.flags = number(builder, "shared") ? MAP_SHARED : MAP_PRIVATE,
		.inode = number(builder, "inode"),
		.build_id = build_id(builder, "build_id"),
	};

	xp_mmap_encode(&builder->out, &mmap, &builder->stamp);
}

static void do_task(struct builder *builder)
{
	const struct xp_task_record task = {
		.pid = builder->stamp.trailer.pid,
		.tid = builder->stamp.trailer.tid,
		.parent_pid = number(builder, "ppid"),
		.parent_tid = script_number(&builder->line, "ptid", number(builder, "ppid")),
		.time = builder->stamp.trailer.time,
		.exit = strcmp(builder->line.verb, "exit") == 0,
		.existing = number(builder, "existing"),
	};

	xp_task_encode(&builder->out, &task, &builder->stamp);
}

static void do_cmdline(struct builder *builder)
{
	const struct xp_trailer *at = &builder->stamp.trailer;
	const struct xp_cmdline_record cmdline = {
		.began = script_number(&builder->line, "began", at->time),
		.time = at->time,
		.pid = at->pid,
		.parent_pid = number(builder, "ppid"),
		.status = XP_CMDLINE_READ,
		.comm = text(builder, "name"),
		.text = text(builder, "text"),
	};

	xp_cmdline_encode(&builder->out, &cmdline);
}

static void do_cgroup(struct builder *builder)
{
	const struct xp_cgroup_record cgroup = { number(builder, "id"), text(builder, "path") };

	xp_cgroup_encode(&builder->out, &cgroup, &builder->stamp);
}

static void do_ksymbol(struct builder *builder)
{
	const struct xp_ksymbol_record symbol = {
		number(builder, "address"), number(builder, "size"), PERF_RECORD_KSYMBOL_TYPE_BPF,
		number(builder, "removed"), text(builder, "name")
	};

	xp_ksymbol_encode(&builder->out, &symbol, &builder->stamp);
}

static void do_lost(struct builder *builder)
{
	const struct xp_lost_record lost = { .count = number(builder, "count"),
					     .id = builder->stamp.trailer.id,
					     .samples = number(builder, "samples") };

	xp_lost_encode(&builder->out, &lost, &builder->stamp);
}

static void do_throttle(struct builder *builder)
{
	const struct xp_trailer *trailer = &builder->stamp.trailer;
	const struct xp_throttle_record throttle = { trailer->time, trailer->id, trailer->id,
						     number(builder, "lifted") };

	xp_throttle_encode(&builder->out, &throttle, &builder->stamp);
}

static void do_switch(struct builder *builder)
{
	const struct xp_switch_record change = { .out = number(builder, "out"),
						 .preempted = number(builder, "preempted") };

	xp_switch_encode(&builder->out, &change, &builder->stamp);
}

static void do_record(struct builder *builder)
{
	const size_t start = xp_record_begin(&builder->out, number(builder, "type"), 0);
	const struct xp_words words = script_list(&builder->line, "words");

	xp_buf_append(&builder->out, words.items, words.count * sizeof(uint64_t));
	xp_record_end(&builder->out, start);
}

static void check(struct builder *builder, struct xp_error *error)
{
	if (error)
		script_fail(&builder->line, "cannot go on:", error->message);
}

static void do_round(struct builder *builder)
{
	check(builder, xp_writer_end_round(builder->writer));
}

static void do_kill(struct builder *builder)
{
	builder->killed = true;
}

static void add_built(struct builder *builder)
{
	check(builder, xp_writer_add(builder->writer, builder->out.data, builder->out.size));
	xp_buf_resize(&builder->out, 0);
}

static struct xp_read_values read_values(struct builder *builder)
{
	const struct xp_words totals = script_list(&builder->line, "read");
	uint64_t *words = xp_arena_alloc(&builder->line.arena, 2 * totals.count * sizeof(*words));

	for (size_t i = 0; i < totals.count; i++) {
		words[2 * i] = totals.items[i];
		words[2 * i + 1] = builder->event->leader + i + 1;
	}
	return (struct xp_read_values){
		.first = words, .count = totals.count, .stride = 2, .id_word = 1
	};
}

static struct xp_sample parse_sample(struct builder *builder)
{
	struct script_line *line = &builder->line;
	const struct xp_trailer *trailer = &builder->stamp.trailer;
	const struct xp_words branches = script_list(line, "branches");
	const struct xp_words registers = script_list(line, "regs");

	return (struct xp_sample){
		.head = { .ip = number(builder, "ip"),
			  .time = trailer->time,
			  .addr = number(builder, "addr"),
			  .id = trailer->id,
			  .period =
				  script_number(line, "period", builder->event->attr.sample_period),
			  .pid = trailer->pid,
			  .tid = trailer->tid,
			  .cpu = trailer->cpu,
			  .cpumode = cpumode(builder) },
		.stream_id = trailer->id,
		.read = read_values(builder),
		.callchain = script_list(line, "callchain"),
		.raw = script_hex(line, "raw"),
		.branches = (const struct xp_branch *)branches.items,
		.branch_count = branches.count / 3,
		.user_registers = { registers.count ? PERF_SAMPLE_REGS_ABI_64 : 0, registers },
		.user_stack = script_hex(line, "stack"),
		.weight = number(builder, "weight"),
		.weight2 = number(builder, "weight2"),
		.weight3 = number(builder, "weight3"),
		.data_src = number(builder, "data_src"),
		.transaction = number(builder, "transaction"),
		.phys_addr = number(builder, "phys_addr"),
		.cgroup = number(builder, "cgroup"),
		.aux = script_hex(line, "aux"),
		.data_page_size = number(builder, "data_page_size"),
		.code_page_size = number(builder, "code_page_size"),
	};
}

static struct xp_waker parse_waker(const char *text)
{
	const uint32_t tid = (uint32_t)strtoul(text, NULL, 10);

	return (struct xp_waker){ .pid = tid,
				  .tid = tid,
				  .kind = isdigit(*text)	   ? XP_WAKER_THREAD
					  : !strcmp(text, "timer") ? XP_WAKER_TIMER
								   : XP_WAKER_INTERRUPT };
}

static void do_sample(struct builder *builder)
{
	struct xp_sample sample = parse_sample(builder);
	const uint64_t first_ip = sample.head.ip;
	const bool preempted = number(builder, "preempted");
	const bool queued = number(builder, "queued");
	const bool uninterruptible = number(builder, "uninterruptible");
	const char *waker = script_text(&builder->line, "waker");
	const struct xp_wait_causes causes = { .waker = waker ? parse_waker(waker)
							      : (struct xp_waker){ 0 } };
	const bool exact = number(builder, "exact");
	const uint64_t repeat = script_number(&builder->line, "repeat", 1);
	const uint64_t step = number(builder, "ip_step");
	const uint64_t addresses = number(builder, "ip_count") ?: UINT64_MAX;

	if (!sample.aux.size)
		sample.aux = (struct xp_bytes){ (const uint8_t *)&causes, sizeof(causes) };
	for (uint64_t i = 0; i < repeat; i++, sample.head.time += TIME_STEP) {
		sample.head.ip = first_ip + i % addresses * step;
		builder->latest_time = XP_MAX(builder->latest_time, sample.head.time);
		if (!xp_sample_encode(&builder->out, &builder->event->plan, &sample))
			script_fail(&builder->line, "too long a", "sample");
		if (preempted)
			((struct xp_record *)builder->out.data)->misc |= XP_MISC_PREEMPTED;
		if (queued)
			((struct xp_record *)builder->out.data)->misc |= XP_MISC_QUEUED;
		if (uninterruptible)
			((struct xp_record *)builder->out.data)->misc |= XP_MISC_UNINTERRUPTIBLE;
		if (exact)
			((struct xp_record *)builder->out.data)->misc |= PERF_RECORD_MISC_EXACT_IP;
		add_built(builder);
	}
}

static const struct verb {
	const char *name;
	void (*run)(struct builder *builder);
	bool describes;
} verbs[] = {
	{ "event", do_event, true },	   { "group", do_group, true },
	{ "build_id", do_build_id, true }, { "machine", do_machine, true },
	{ "comm", do_comm, false },	   { "mmap", do_mmap, false },
	{ "fork", do_task, false },	   { "exit", do_task, false },
	{ "cgroup", do_cgroup, false },	   { "ksymbol", do_ksymbol, false },
	{ "lost", do_lost, false },	   { "throttle", do_throttle, false },
	{ "switch", do_switch, false },	   { "record", do_record, false },
	{ "round", do_round, false },	   { "kill", do_kill, false },
	{ "sample", do_sample, false },	   { "formats", do_formats, true },
	{ "cmdline", do_cmdline, false },
};

static void begin(struct builder *builder)
{
	struct xp_recording *recording = &builder->recording;

	if (builder->begun)
		return;
	if (!recording->events.count)
		script_fail(&builder->line, "a script starts with an", "event");
	XP_VEC_FOREACH(event, &recording->events) {
		if (recording->events.count > 1)
			(*event)->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		xp_sample_plan_init(&(*event)->plan, &(*event)->attr);
	}
	builder->begun = true;
	check(builder, xp_writer_begin(builder->writer, recording));
	check(builder, xp_writer_end_startup(builder->writer));
}

static void stamp_record(struct builder *builder)
{
	struct script_line *line = &builder->line;
	const uint64_t index = number(builder, "event");
	const uint32_t pid = script_number(line, "pid", 1);

	if (index >= builder->recording.events.count)
		script_fail(line, "no such", "event");
	builder->event = builder->recording.events.items[index];
	builder->stamp = (struct xp_stamp){
		.plan = &builder->event->plan,
		.trailer = { .time = script_number(line, "time", builder->latest_time + TIME_STEP),
			     .id = index + 1,
			     .pid = pid,
			     .tid = script_number(line, "tid", pid),
			     .cpu = number(builder, "cpu") },
	};
	builder->latest_time = XP_MAX(builder->latest_time, builder->stamp.trailer.time);
}

static void run_line(struct builder *builder)
{
	for (const struct verb *verb = verbs; verb < verbs + XP_ARRAY_SIZE(verbs); verb++) {
		if (strcmp(verb->name, builder->line.verb) != 0)
			continue;
		if (!verb->describes) {
			begin(builder);
			stamp_record(builder);
		} else if (builder->begun) {
			script_fail(&builder->line, "records may not come before", verb->name);
		}
		verb->run(builder);
		add_built(builder);
		return;
	}
	script_fail(&builder->line, "unknown verb", builder->line.verb);
}

int main(int argc, char **argv)
{
	static struct builder builder;
	struct xp_writer_options options = { .path = argv[argc - 1] };

	for (int i = 1; i < argc - 1; i++) {
		options.pipe |= strcmp(argv[i], "--pipe") == 0;
		options.compression_level |= strcmp(argv[i], "-z") == 0;
	}
	if (argc != 2 + options.pipe + options.compression_level)
		script_fail(&builder.line, "usage:", "mkrecording [--pipe] [-z] OUTPUT < SCRIPT");
	check(&builder, xp_writer_create(&options, &builder.writer));
	while (!builder.killed && script_next_line(&builder.line, stdin))
		run_line(&builder);
	begin(&builder);
	check(&builder, (builder.killed ? xp_writer_commit : xp_writer_finish)(builder.writer));
	xp_writer_destroy(builder.writer);
	return 0;
}
