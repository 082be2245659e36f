#include "xperf/base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "xperf/base/alloc.h"
#include "xperf/base/thread.h"

/* A thread's stack reserves 8 MiB, which must stay a small part of a limit. */
#define LIMIT_PER_THREAD ((size_t)256 << 20)

size_t xp_worker_count(void)
{
	const char *chosen = getenv("XPERF_THREADS");
	long count = chosen ? strtol(chosen, NULL, 10) : 0;
	cpu_set_t allowed;

	/* The call fails only on a machine with more CPUs than the set holds. */
	if (count < 1)
		count = sched_getaffinity(0, sizeof(allowed), &allowed) ? XP_MOST_WORKERS
									: CPU_COUNT(&allowed);

	const size_t affordable = 1 + xp_memory_limit() / LIMIT_PER_THREAD;
	const size_t most = XP_MIN(affordable, (size_t)XP_MOST_WORKERS);

	return XP_MIN((size_t)count, most);
}

struct worker {
	struct crew *crew;
	pthread_t thread;
};

struct crew {
	const struct xp_jobs *jobs;
	sigset_t blocked;	/* in the calling thread */
	pthread_mutex_t taking; /* guards the next four */
	struct worker workers[XP_MOST_WORKERS];
	size_t started;
	size_t taken;
	bool ended;
	pthread_mutex_t finishing;
	pthread_cond_t turn_over;
	size_t finished;
};

static void run_worker(const struct worker *self);

/* A write to a closed pipe must have the same end, whichever worker makes it. */
static void *run_thread(void *context)
{
	const struct worker *self = context;
	sigset_t closed_pipe;

	sigemptyset(&closed_pipe);
	sigaddset(&closed_pipe, SIGPIPE);
	if (!sigismember(&self->crew->blocked, SIGPIPE))
		pthread_sigmask(SIG_UNBLOCK, &closed_pipe, NULL);
	run_worker(self);
	return NULL;
}

static void start_worker(struct crew *crew)
{
	struct worker *worker = &crew->workers[crew->started];

	worker->crew = crew;
	if (!xp_start_thread(&worker->thread, run_thread, worker))
		crew->started++;
}

static bool take(struct crew *crew, size_t worker, size_t *turn)
{
	const struct xp_jobs *jobs = crew->jobs;

	pthread_mutex_lock(&crew->taking);
	crew->ended = crew->ended || !jobs->take(jobs->context, worker);

	const bool took = !crew->ended;

	*turn = crew->taken++;
	if (took && crew->started < XP_MIN(jobs->workers, (size_t)XP_MOST_WORKERS))
		start_worker(crew);
	pthread_mutex_unlock(&crew->taking);
	return took;
}

static void finish(struct crew *crew, size_t worker, size_t turn)
{
	pthread_mutex_lock(&crew->finishing);
	while (crew->finished != turn)
		pthread_cond_wait(&crew->turn_over, &crew->finishing);
	crew->jobs->finish(crew->jobs->context, worker);
	crew->finished++;
	pthread_cond_broadcast(&crew->turn_over);
	pthread_mutex_unlock(&crew->finishing);
}

static void run_worker(const struct worker *self)
{
	struct crew *crew = self->crew;
	const size_t worker = (size_t)(self - crew->workers);

	for (size_t turn; take(crew, worker, &turn);) {
		crew->jobs->work(crew->jobs->context, worker);
		if (crew->jobs->finish)
			finish(crew, worker, turn);
	}
}

void xp_jobs_run(const struct xp_jobs *jobs)
{
	struct crew crew = { .jobs = jobs,
			     .taking = PTHREAD_MUTEX_INITIALIZER,
			     .started = 1,
			     .finishing = PTHREAD_MUTEX_INITIALIZER,
			     .turn_over = PTHREAD_COND_INITIALIZER };

	pthread_sigmask(SIG_BLOCK, NULL, &crew.blocked);
	crew.workers[0].crew = &crew;
	run_worker(&crew.workers[0]);
	/* The jobs have ended, so no worker starts another. */
	for (size_t i = 1; i < crew.started; i++)
		pthread_join(crew.workers[i].thread, NULL);
}

struct loop {
	size_t count, next;
	size_t index_of[XP_MOST_WORKERS];
	void (*work)(void *context, size_t index);
	void *context;
};

static bool take_index(void *context, size_t worker)
{
	struct loop *loop = context;

	loop->index_of[worker] = loop->next;
	return loop->next++ < loop->count;
}

static void work_on_index(void *context, size_t worker)
{
	const struct loop *loop = context;

	loop->work(loop->context, loop->index_of[worker]);
}

void xp_parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct loop loop = { .count = count, .work = work, .context = context };

	xp_jobs_run(&(struct xp_jobs){ .context = &loop,
				       .workers = count > 1 ? XP_MIN(count, xp_worker_count()) : 1,
				       .take = take_index,
				       .work = work_on_index });
}
