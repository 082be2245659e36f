/* The sort keys of every profile: who ran, where and when. */
#include <inttypes.h>
#include <stdio.h>

#include "fields.h"
#include "xperf/profile/merge.h"

XP_KEY_FUNCTION(comm_key, bucket->comm)
XP_KEY_FUNCTION(time_key, bucket->extra[XP_FACET_TIME])

static struct xp_cell comm_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_text(xp_strpool_text(&hist->machine->threads.comms, (uint32_t)key));
}

/* A thread's label is its number and ":COMM"; the key's high half keeps that text. */
static uint64_t task_key(struct xp_hist *hist, uint32_t thread)
{
	char suffix[64];

	snprintf(suffix, sizeof(suffix), ":%s", hist->machine->threads.all.items[thread]->comm);
	return xp_pack32(xp_strpool_intern(&hist->texts, suffix), thread);
}

XP_KEY_FUNCTION(pid_key, task_key(hist, bucket->process))
XP_KEY_FUNCTION(tid_key, task_key(hist, bucket->thread))

static struct xp_cell task_label(const struct xp_hist *hist, uint64_t key)
{
	enum {
		ID_WIDTH = 7
	};
	const int32_t id = (int32_t)hist->machine->threads.all.items[(uint32_t)key]->tid;
	const int digits = snprintf(NULL, 0, "%" PRId32, id);
	struct xp_cell cell = xp_cell_integer(id);

	cell.indent = digits < ID_WIDTH ? (uint8_t)(ID_WIDTH - digits) : 0;
	cell.suffix = xp_strpool_text(&hist->texts, (uint32_t)(key >> 32));
	return cell;
}

XP_KEY_FUNCTION(cpu_key, bucket->extra[XP_FACET_CPU] == XP_NO_ID
				 ? XP_NO_KEY
				 : xp_cpu_number(bucket->extra[XP_FACET_CPU]))

static uint64_t socket_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_env *env = &hist->machine->objects.recording->env;
	const uint64_t cpu = bucket->extra[XP_FACET_CPU];

	if (xp_cpu_socket(cpu) >= 0)
		return (uint64_t)xp_cpu_socket(cpu);
	if (cpu >= env->cpu_ids.count || env->cpu_ids.items[cpu].socket < 0)
		return XP_NO_KEY;
	return (uint64_t)env->cpu_ids.items[cpu].socket;
}

uint64_t xp_cgroup_key(struct xp_hist *hist, uint64_t id)
{
	const uint32_t path = xp_machine_cgroup(hist->machine, id);
	char unknown[48];

	if (path != XP_NOT_FOUND)
		return xp_strpool_intern(&hist->texts,
					 xp_strpool_text(&hist->machine->cgroup_paths, path));
	snprintf(unknown, sizeof(unknown), XP_UNKNOWN_CGROUP, id);
	return id ? xp_strpool_intern(&hist->texts, unknown) : XP_NO_KEY;
}

XP_KEY_FUNCTION(cgroup_key, xp_cgroup_key(hist, bucket->extra[XP_FACET_CGROUP]))

static struct xp_cell time_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_real((double)key / (double)XP_NS_PER_SEC,
			    hist->profile->options.time_quantum_ns % XP_NS_PER_US ? 9 : 6);
}

const struct xp_field xp_task_fields[] = {
	XP_KEY("pid", "    Pid:Command", XP_FACET(PROCESS), pid_key, task_label, .alias = "tgid"),
	XP_KEY("tid", "    Tid:Command", XP_FACET(THREAD), tid_key, task_label),
	XP_KEY("comm", "Command", XP_FACET(COMM), comm_key, comm_label),
	XP_KEY("cpu", "CPU", XP_FACET(CPU), cpu_key, xp_number_label, .right_aligned = true),
	XP_KEY("socket", "Socket", XP_FACET(CPU), socket_key, xp_number_label,
	       .right_aligned = true),
	XP_KEY("cgroup", "Cgroup", XP_FACET(CGROUP), cgroup_key, xp_text_label),
	XP_KEY("time", "Time", XP_FACET(TIME), time_key, time_label, .right_aligned = true),
	{ 0 },
};
