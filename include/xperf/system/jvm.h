/*
 * Has a running HotSpot JVM write /tmp/perf-PID.map, through its attach socket. The JVM opens that
 * socket when it gets SIGQUIT and finds a trigger file. Without the file it prints a thread dump,
 * and without a handler it dies, so all that can be checked is checked first.
 */
#pragma once

#include <sys/types.h>

#include "xperf/base/error.h"

#define XP_JVM_MAP_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

bool xp_is_jvm_library(const char *path);

/* What a JVM publishes in its hsperfdata file. */
struct xp_jvm_counters {
	bool started;
	bool accepts_attaching;
	bool omits_frame_pointers; /* false also where its options are not all shown */
	uint64_t version;	   /* 17 for JDK 17; 1 up to JDK 8 */
	uint64_t compilations;
};

/* All zero for what is no such file, or not yet. */
struct xp_jvm_counters xp_jvm_counters_parse(const void *bytes, size_t size);
/* NULL if the reply to a command tells of success. */
XP_MUST_USE struct xp_error *xp_jvm_reply_parse(const char *bytes, size_t size);

/* Keeps the maps of some JVMs up to date, with a thread for each. One thread makes the calls. */
struct xp_jvm_watch;

struct xp_jvm_watch_options {
	bool attaches;		   /* without it, it only tells of maps that are out of date */
	bool needs_frame_pointers; /* it tells of JVMs that keep none */
};

XP_ALLOCATES struct xp_jvm_watch *xp_jvm_watch_create(struct xp_jvm_watch_options options);
void xp_jvm_watch_destroy(struct xp_jvm_watch *watch);
/* The process has mapped the JVM's library. Does not wait. */
void xp_jvm_watch_add(struct xp_jvm_watch *watch, pid_t pid);
/* Tells which JVMs could not be asked. Does not wait. */
void xp_jvm_watch_check(struct xp_jvm_watch *watch, struct xp_notices *notices);
/* Asks each for a last map, and waits for that, but not for long. */
void xp_jvm_watch_finish(struct xp_jvm_watch *watch, struct xp_notices *notices);
