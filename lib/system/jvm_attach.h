/* One JVM, and the conversation with it. It is used by a thread that does nothing else. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/system/jvm.h"

struct xp_jvm {
	pid_t pid;
	int process; /* a pidfd, which never comes to mean another process */
	int stop;    /* becomes readable when the run ends */

	pid_t own_pid; /* in its namespace */
	uid_t user;
	gid_t group;
	int tmp, counters;    /* its /tmp and its hsperfdata, or -1 */
	bool has_listened;    /* so a signal would now bring a thread dump */
	uint64_t deadline_ns; /* 0 until the run ends */
};

/* Finds its user and its /tmp. */
XP_MUST_USE struct xp_error *xp_jvm_locate(struct xp_jvm *jvm);
void xp_jvm_close(struct xp_jvm *jvm);
bool xp_jvm_has_ended(const struct xp_jvm *jvm);
/* Sleeps, but not beyond the end of the JVM or of the run, or until `fd` is readable. */
void xp_jvm_wait(struct xp_jvm *jvm, int fd, uint64_t ns);
/* When its map was last written, since 1970; 0 without one. */
uint64_t xp_jvm_map_time(const struct xp_jvm *jvm);
/* As a string. False if it cannot be read. */
bool xp_jvm_read_map(const struct xp_jvm *jvm, struct xp_buf *text);
struct xp_jvm_counters xp_jvm_read_counters(const struct xp_jvm *jvm);

/* Returns once the map is written. The code EAGAIN says that a later call may succeed. */
XP_MUST_USE struct xp_error *xp_jvm_request_map(struct xp_jvm *jvm);
