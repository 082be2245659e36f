#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "cli/options.h"
#include "output/dialect.h"
#include "xperf/arch/instruction.h"
#include "xperf/data/traceevent.h"

#define PFM_LIBRARY "libpfm.so.4"
#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"

static bool is_static(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Phdr) *headers = (const void *)getauxval(AT_PHDR);

	for (size_t i = getauxval(AT_PHNUM); i--;)
		if (headers[i].p_type == PT_INTERP)
			return false;
	return true;
}

static void print_feature(int width, const char *name, bool on, const char *remark)
{
	printf("%*s: [ %-3s ]  # %s\n", width, name, on ? "on" : "OFF", remark);
}

/* Clients ask what they may use, so a feature is on where xperf does that job, by whatever means.
 */
static void print_perf_features(void)
{
	const struct {
		const char *name;
		bool on;
		const char *remark;
	} features[] = {
		{ "aio", true, "record accepts --aio, and needs none" },
		{ "auxtrace", false, "hardware traces" },
		{ "bpf", false, "loading BPF programs" },
		{ "bpf_skeletons", false, "--off-cpu and lock contention work without" },
		{ "debuginfod", dlopen(DEBUGINFOD_LIBRARY, RTLD_LAZY), "debug files from servers" },
		{ "dwarf", true, "lines, inline frames and types" },
		{ "dwarf-unwind", true, "--call-graph dwarf" },
		{ "libbfd", false, "binaries other than ELF" },
		{ "libdw-dwarf-unwind", true, "call-frame tables are read with libdw" },
		{ "libelf", true, "symbols" },
		{ "libopencsd", false, "CoreSight traces" },
		{ "libperl", false, "scripts" },
		{ "libpfm4", dlopen(PFM_LIBRARY, RTLD_LAZY), "-e takes its names" },
		{ "libpython", false, "scripts" },
		{ "libtraceevent", true, "tracepoints, also without the library" },
		{ "libunwind", false, "xperf has an unwinder of its own" },
		{ "lzma", true, "compressed symbols and modules" },
		{ "syscall_table", true, "trace" },
		{ "zlib", true, "compressed symbols and modules" },
		{ "zstd", true, "record -z" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(features); i++)
		print_feature(22, features[i].name, features[i].on, features[i].remark);
}

static void print_build_options(void)
{
	const struct xp_instruction_set *decoder = xp_arch_host()->instructions;
	const struct {
		const char *name, *file, *use;
	} libraries[] = {
		{ "libpfm4", PFM_LIBRARY, "vendor events where no table is installed" },
		{ "libdebuginfod", DEBUGINFOD_LIBRARY, "debug files from DEBUGINFOD_URLS" },
		{ "libtraceevent", XP_TRACEEVENT_LIBRARY,
		  "payloads of tracepoints with unusual formats" },
		{ decoder ? decoder->library : NULL, decoder ? decoder->file : NULL,
		  "decoding instructions: mem-time, data types, annotate" },
	};

	printf("%15s: %s\n", "linked", is_static() ? "statically" : "dynamically");
	for (size_t i = 0; i < XP_ARRAY_SIZE(libraries) && libraries[i].name; i++)
		print_feature(15, libraries[i].name, dlopen(libraries[i].file, RTLD_LAZY),
			      libraries[i].use);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	bool build_options = false;
	const struct xp_option options[] = {
		XP_OPT_FLAG(0, "build-options", &build_options,
			    "also how it is linked, and which optional libraries it finds"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_NONE, invocation));
	printf("%s version %s\n", xp_dialect()->program, xp_dialect()->version);
	if (build_options && xp_dialect()->perf_features)
		print_perf_features();
	else if (build_options)
		print_build_options();
	return NULL;
}

const struct xp_command xp_command_version = {
	.name = "version",
	.summary = "Show the version",
	.usage = "[--build-options]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
