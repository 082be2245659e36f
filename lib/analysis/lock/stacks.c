#include "stacks.h"

static uint32_t resolve(struct xp_lock_stacks *stacks, struct xp_moment *moment)
{
	struct xp_sample sample = moment->sample;

	sample.user_registers.abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample.branch_count = 0;
	xp_chain_resolve(&stacks->chain, moment->event, &sample, moment->state, moment->time);
	stacks->chain.cut = false;
	return xp_stacks_intern(stacks->stacks, &stacks->chain);
}

uint32_t xp_lock_stack(struct xp_lock_stacks *stacks, struct xp_moment *moment)
{
	const struct xp_machine *machine = stacks->chain.machine;
	const uint64_t changes = machine->kernel.changes + machine->kernel_image.changes;
	struct xp_words *chain = &moment->sample.callchain;
	uint64_t hash = 0;

	for (size_t i = 1; i < chain->count; i++) {
		if (chain->items[i] >= (uint64_t)PERF_CONTEXT_MAX)
			chain->count = i;
		else
			hash = (hash << 7 | hash >> 57) ^ chain->items[i];
	}
	if (chain->count < 2 || chain->count > XP_LOCK_CACHED_WORDS ||
	    chain->items[0] != (uint64_t)PERF_CONTEXT_KERNEL)
		return resolve(stacks, moment);

	struct xp_cached_chain *cached =
		&stacks->cache[xp_hash_mix(0, hash) % XP_LOCK_CACHED_CHAINS];
	const size_t size = chain->count * sizeof(uint64_t);

	if (cached->count != chain->count || cached->changes != changes ||
	    memcmp(cached->words, chain->items, size) != 0) {
		memcpy(cached->words, chain->items, size);
		cached->count = (uint32_t)chain->count;
		cached->changes = changes;
		cached->stack = resolve(stacks, moment);
	}
	return cached->stack;
}
