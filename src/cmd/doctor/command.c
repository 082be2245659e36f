#include <inttypes.h>
#include <sys/utsname.h>

#include "cli/options.h"
#include "cmd/doctor/checks.h"
#include "output/escape.h"
#include "output/json.h"
#include "xperf/base/strpool.h"
#include "xperf/system/cpus.h"

static const char *const verdict_names[] = {
	[XP_VERDICT_YES] = "yes",
	[XP_VERDICT_LIMITED] = "limited",
	[XP_VERDICT_NO] = "no",
};

struct host {
	struct utsname kernel;
	struct xp_topology topology;
	struct xp_privileges privileges;
};

static void print_text(const struct host *host, const struct xp_findings *findings)
{
	const struct xp_privileges *privileges = &host->privileges;
	XP_AUTO(xp_strpool_deinit) struct xp_strpool remedies = { 0 };

	xp_print_escaped(stdout, "Linux %s on %s; CPUs: %zu, cores: %zu, sockets: %zu, nodes: %zu",
			 host->kernel.release, host->kernel.machine, host->topology.cpus.count,
			 host->topology.cores, host->topology.sockets, host->topology.nodes);
	xp_print_escaped(stdout,
			 "perf_event_paranoid: %d; CAP_PERFMON: %s; descriptors: up to %" PRIu64
			 "%s%s",
			 privileges->paranoid, privileges->perfmon ? "yes" : "no",
			 privileges->descriptors, privileges->seccomp ? "; under seccomp" : "",
			 privileges->in_user_namespace ? "; in a user namespace" : "");
	putchar('\n');
	XP_VEC_FOREACH(finding, findings) {
		XP_AUTO_FREE char *mark =
			finding->remedy
				? xp_format(" [%u]",
					    xp_strpool_intern(&remedies, finding->remedy) + 1)
				: NULL;

		xp_print_escaped(stdout, "  %-16s %-8s %s%s", finding->topic,
				 verdict_names[finding->verdict], finding->detail, mark ?: "");
	}
	if (remedies.texts.count)
		putchar('\n');
	for (uint32_t i = 0; i < remedies.texts.count; i++)
		xp_print_escaped(stdout, "[%u] %s", i + 1, xp_strpool_text(&remedies, i));
}

static void print_json(const struct host *host, const struct xp_findings *findings)
{
	struct xp_json json = xp_json_to_stream(stdout);

	xp_json_begin_object(&json, NULL);
	xp_json_string(&json, "kernel", host->kernel.release);
	xp_json_string(&json, "architecture", host->kernel.machine);
	xp_json_u64(&json, "cpus", host->topology.cpus.count);
	xp_json_u64(&json, "cores", host->topology.cores);
	xp_json_u64(&json, "sockets", host->topology.sockets);
	xp_json_u64(&json, "nodes", host->topology.nodes);
	xp_json_i64(&json, "paranoid", host->privileges.paranoid);
	xp_json_bool(&json, "perfmon", host->privileges.perfmon);
	xp_json_u64(&json, "descriptors", host->privileges.descriptors);
	xp_json_bool(&json, "seccomp", host->privileges.seccomp);
	xp_json_bool(&json, "user_namespace", host->privileges.in_user_namespace);
	xp_json_begin_array(&json, "checks");
	XP_VEC_FOREACH(finding, findings) {
		xp_json_begin_object(&json, NULL);
		xp_json_string(&json, "topic", finding->topic);
		xp_json_string(&json, "works", verdict_names[finding->verdict]);
		xp_json_string(&json, "detail", finding->detail);
		xp_json_string(&json, "remedy", finding->remedy);
		xp_json_end_object(&json);
	}
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	bool json = false;
	const struct xp_option options[] = {
		XP_OPT_FLAG('j', "json", &json, "print one JSON object"),
		XP_OPT_END,
	};
	struct host host = { 0 };
	struct xp_findings findings;

	XP_TRY(xp_options_parse(options, XP_OPERANDS_NONE, invocation));
	uname(&host.kernel);
	xp_topology_init(&host.topology);
	xp_privileges_read(&host.privileges);
	xp_findings_init(&findings, &host.privileges);
	(json ? print_json : print_text)(&host, &findings);
	if (findings.items[0].verdict == XP_VERDICT_NO)
		invocation->status = XP_EXIT_FAILURE;
	xp_findings_deinit(&findings);
	xp_topology_deinit(&host.topology);
	return NULL;
}

const struct xp_command xp_command_doctor = {
	.name = "doctor",
	.summary = "Show what works on this machine, and what would change the rest",
	.usage = "[--json]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
