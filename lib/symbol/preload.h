/* Threads that load binaries ahead of need. They start with the first request. */
#pragma once

#include <pthread.h>

#include "xperf/symbol/symbolizer.h"

#define XP_PRELOAD_THREADS 4

struct xp_preloader {
	pthread_mutex_t lock;
	pthread_cond_t wake, progress;
	XP_VEC(struct xp_binary *) queue;
	size_t next;
	pthread_t threads[XP_PRELOAD_THREADS];
	size_t thread_count;
	size_t idle;
	_Atomic bool stopping;
};

void xp_preloader_init(struct xp_preloader *preloader);
/* Drops what is queued and waits for loads under way. */
void xp_preloader_deinit(struct xp_preloader *preloader);
