#include "xperf/data/env.h"

void xp_env_deinit(struct xp_env *env)
{
	xp_vec_deinit(&env->command_line);
	xp_vec_deinit(&env->sockets);
	xp_vec_deinit(&env->dies);
	xp_vec_deinit(&env->cores);
	xp_vec_deinit(&env->cpu_ids);
	xp_vec_deinit(&env->nodes);
	xp_vec_deinit(&env->caches);
	xp_vec_deinit(&env->pmus);
	xp_vec_deinit(&env->hybrid_pmus);
	xp_vec_deinit(&env->capabilities);
	xp_arena_deinit(&env->arena);
	*env = (struct xp_env){ 0 };
}
