#include "binary.h"

#include "debug_info.h"
#include "decoded.h"
#include "demangle.h"
#include "jit_code.h"
#include "jit_follow.h"
#include "types/typing.h"

struct xp_binary *xp_binary_create(struct xp_symbolizer *symbolizer,
				   const struct xp_binary_identity *identity)
{
	const size_t path_size = strlen(identity->path) + 1;
	struct xp_binary *binary = xp_alloc(1, sizeof(*binary) + path_size);

	binary->symbolizer = symbolizer;
	binary->identity = *identity;
	binary->identity.path = memcpy(binary->path, identity->path, path_size);
	binary->loaded = identity->kind == XP_BINARY_ANONYMOUS;
	pthread_mutex_init(&binary->lock, NULL);
	pthread_mutex_init(&binary->supplied.lock, NULL);
	return binary;
}

struct xp_answers *xp_binary_answers(struct xp_binary *binary)
{
	if (!binary->answers) {
		binary->answers = XP_NEW(struct xp_answers);
		pthread_mutex_init(&binary->answers->frames_lock, NULL);
	}
	return binary->answers;
}

static void destroy_answers(struct xp_answers *answers)
{
	if (!answers)
		return;
	xp_map_deinit(&answers->sources[false]);
	xp_map_deinit(&answers->sources[true]);
	xp_strpool_deinit(&answers->texts);
	xp_map_deinit(&answers->frame_rules);
	xp_arena_deinit(&answers->frames_arena);
	pthread_mutex_destroy(&answers->frames_lock);
	free(answers);
}

void xp_binary_destroy(struct xp_binary *binary)
{
	xp_open_files_remove(&binary->symbolizer->open_files, binary);
	xp_jit_follower_destroy(binary->follower);
	xp_dumped_destroy(binary->dumped);
	xp_typing_destroy(binary->typing);
	xp_decoded_destroy(binary->decoded);
	dwarf_cfi_end(binary->eh_frame);
	xp_dwarf_destroy(binary->dwarf);
	if (binary->cached_kallsyms)
		xp_kallsyms_deinit(binary->cached_kallsyms);
	free(binary->cached_kallsyms);
	xp_arena_deinit(&binary->arena);
	xp_symbol_table_deinit(&binary->variables);
	xp_symbol_table_deinit(&binary->stubs);
	xp_symbol_table_deinit(&binary->functions);
	destroy_answers(binary->answers);
	xp_go_table_destroy(binary->go);
	xp_image_destroy(binary->debug);
	xp_image_destroy(binary->image);
	xp_error_destroy(binary->problem);
	xp_error_destroy(binary->source_problem);
	xp_error_destroy(binary->lost);
	xp_address_ranges_deinit(&binary->supplied.ranges);
	xp_map_deinit(&binary->supplied.given);
	xp_keyset_deinit(&binary->supplied.distinct);
	xp_vec_deinit(&binary->supplied.symbols);
	xp_arena_deinit(&binary->supplied.arena);
	pthread_mutex_destroy(&binary->supplied.lock);
	pthread_mutex_destroy(&binary->lock);
	free(binary);
}

void xp_binary_hold(struct xp_binary *binary)
{
	binary->holders++;
}

void xp_binary_release(struct xp_binary *binary)
{
	if (binary)
		binary->holders--;
}

const struct xp_binary_identity *xp_binary_identity(const struct xp_binary *binary)
{
	return &binary->identity;
}

void xp_binary_load(struct xp_binary *binary)
{
	static void (*const loaders[])(struct xp_binary *) = {
		[XP_BINARY_FILE] = xp_load_file,     [XP_BINARY_VDSO] = xp_load_vdso,
		[XP_BINARY_KERNEL] = xp_load_kernel, [XP_BINARY_MODULE] = xp_load_module,
		[XP_BINARY_JIT] = xp_load_perf_map,
	};

	if (XP_LIKELY(binary->loaded))
		return;
	pthread_mutex_lock(&binary->lock);
	if (!binary->loaded)
		loaders[binary->identity.kind](binary);
	binary->loaded = true;
	pthread_mutex_unlock(&binary->lock);
}

void xp_binary_refuse(struct xp_binary *binary, enum xp_binary_status status,
		      struct xp_error *problem)
{
	if (binary->problem &&
	    (binary->status != XP_BINARY_MISSING || status == XP_BINARY_MISSING)) {
		xp_error_destroy(problem);
		return;
	}
	xp_error_destroy(binary->problem);
	binary->status = status;
	binary->problem = problem;
}

void xp_binary_accept(struct xp_binary *binary)
{
	xp_error_destroy(XP_TAKE(binary->problem));
	binary->status = XP_BINARY_NAMED;
}

enum xp_binary_status xp_binary_status(struct xp_binary *binary)
{
	xp_binary_load(binary);
	return binary->status;
}

const struct xp_error *xp_binary_problem(struct xp_binary *binary)
{
	xp_binary_load(binary);
	return binary->problem;
}

const struct xp_error *xp_binary_loss(const struct xp_binary *binary)
{
	return binary->lost;
}

static void add_supplied(struct xp_binary *binary, uint64_t start, uint64_t size, const char *name)
{
	struct xp_arena *arena = &binary->supplied.arena;
	struct xp_symbol *symbol = xp_arena_alloc(arena, sizeof(*symbol));

	*symbol = (struct xp_symbol){ start, size, xp_arena_strdup(arena, name), NULL };
	xp_address_ranges_add(&binary->supplied.ranges, start, start + size,
			      binary->supplied.symbols.count);
	xp_vec_push(&binary->supplied.symbols, symbol);
	binary->supplied.any = true;
}

void xp_binary_supply(struct xp_binary *binary, uint64_t start, uint64_t size, const char *name)
{
	pthread_mutex_lock(&binary->supplied.lock);
	add_supplied(binary, start, size, name);
	pthread_mutex_unlock(&binary->supplied.lock);
}

void xp_binary_supply_once(struct xp_binary *binary, uint64_t start, uint64_t size,
			   const char *name)
{
	const uint64_t hash = xp_hash_mix(xp_hash_mix(xp_hash_text(name), start), size);

	pthread_mutex_lock(&binary->supplied.lock);
	if (xp_keyset_insert(&binary->supplied.distinct, hash))
		add_supplied(binary, start, size, name);
	pthread_mutex_unlock(&binary->supplied.lock);
}

static int widest_first(const void *left, const void *right)
{
	const struct xp_symbol *a = *(const struct xp_symbol *const *)left;
	const struct xp_symbol *b = *(const struct xp_symbol *const *)right;

	return XP_COMPARE(b->size, a->size)
		       ?: XP_COMPARE(a->start, b->start) ?: strcmp(a->linkage_name, b->linkage_name);
}

void xp_binary_order_supplied(struct xp_binary *binary)
{
	pthread_mutex_lock(&binary->supplied.lock);
	xp_vec_sort(&binary->supplied.symbols, widest_first);
	xp_address_ranges_deinit(&binary->supplied.ranges);
	binary->supplied.ranges = (struct xp_address_ranges){ 0 };
	for (uint32_t i = 0; i < binary->supplied.symbols.count; i++) {
		const struct xp_symbol *symbol = binary->supplied.symbols.items[i];

		xp_address_ranges_add(&binary->supplied.ranges, symbol->start,
				      symbol->start + symbol->size, i);
	}
	pthread_mutex_unlock(&binary->supplied.lock);
}

bool xp_binary_is_given(const struct xp_binary *binary)
{
	const struct xp_symbolizer *symbolizer = binary->symbolizer;

	return binary->identity.kind == XP_BINARY_KERNEL &&
	       (symbolizer->options.vmlinux || symbolizer->options.kallsyms);
}

static const struct xp_symbol *find_supplied(struct xp_binary *binary, uint64_t offset)
{
	pthread_mutex_lock(&binary->supplied.lock);
	const uint32_t index = xp_address_ranges_find(&binary->supplied.ranges, offset);
	const struct xp_symbol *symbol =
		index == XP_NOT_FOUND ? NULL : binary->supplied.symbols.items[index];

	if (symbol && binary->identity.kind == XP_BINARY_JIT && binary->symbolizer->live)
		*xp_map_get(&binary->supplied.given, offset) = symbol->linkage_name;
	pthread_mutex_unlock(&binary->supplied.lock);
	return symbol;
}

const struct xp_symbol *xp_binary_symbol(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_symbol *symbol =
		binary->supplied.any ? find_supplied(binary, offset) : NULL;

	if (symbol)
		return symbol;
	xp_binary_load(binary);
	symbol = xp_symbol_table_find(&binary->stubs, offset)
			 ?: xp_symbol_table_find(binary->kallsyms ? &binary->kallsyms->functions
								  : &binary->functions,
						 offset);
	return symbol || !binary->same_boot ? symbol : xp_kernel_loaded_symbol(binary, offset);
}

const char *xp_binary_show(struct xp_binary *binary, const char *name)
{
	XP_AUTO_FREE char *plain =
		binary->symbolizer->options.no_demangle ? NULL : xp_demangle(name);

	if (!plain)
		return name;
	pthread_mutex_lock(&binary->supplied.lock);
	const char *shown = xp_arena_strdup(&binary->supplied.arena, plain);

	pthread_mutex_unlock(&binary->supplied.lock);
	return shown;
}

const char *xp_binary_symbol_name(const struct xp_binary *binary, const struct xp_symbol *symbol)
{
	if (!xp_may_be_mangled(symbol->linkage_name))
		return symbol->linkage_name;
	const char **cache = &((struct xp_symbol *)symbol)->shown_name;
	const char *shown = __atomic_load_n(cache, __ATOMIC_ACQUIRE);

	if (!shown) {
		shown = xp_binary_show((struct xp_binary *)binary, symbol->linkage_name);
		__atomic_store_n(cache, shown, __ATOMIC_RELEASE);
	}
	return shown;
}

bool xp_binary_load_bias(struct xp_binary *binary, uint64_t mapping_start, uint64_t mapping_offset,
			 uint64_t *bias)
{
	*bias = 0;
	if (binary->identity.kind == XP_BINARY_KERNEL)
		return true;
	xp_binary_load(binary);
	if (!binary->image)
		return false;
	XP_VEC_FOREACH(segment, &binary->image->segments) {
		if (segment->executable && mapping_offset < segment->offset + segment->size) {
			*bias = mapping_start - mapping_offset -
				(segment->address - segment->offset);
			return true;
		}
	}
	return false;
}

void xp_binary_keep_names(struct xp_binary *binary, struct xp_symbol_table *table)
{
	const struct xp_symbolizer_options *options = &binary->symbolizer->options;

	if (!binary->closable && !options->copy_names &&
	    !(options->for_recorder && binary->image->view))
		return;
	XP_VEC_FOREACH(symbol, &table->symbols)
		symbol->linkage_name = xp_arena_strdup(&binary->arena, symbol->linkage_name);
}

void xp_binary_load_variables(struct xp_binary *binary)
{
	struct xp_candidates candidates = { 0 };
	if (binary->image && !binary->variables_loaded) {
		xp_binary_collect(binary, XP_VARIABLES, &candidates);
		XP_VEC_FOREACH(candidate, &candidates)
			candidate->start += binary->shift;
		xp_symbol_table_build(&binary->variables, &candidates);
		xp_binary_keep_names(binary, &binary->variables);
	}
	binary->variables_loaded = true;
}

const struct xp_symbol *xp_binary_variable(struct xp_binary *binary, uint64_t link_address)
{
	xp_binary_load(binary);
	if (binary->kallsyms)
		return xp_symbol_table_find(&binary->kallsyms->variables, link_address);
	if (!binary->variables_loaded) {
		xp_binary_lock_open(binary);
		xp_binary_load_variables(binary);
		pthread_mutex_unlock(&binary->lock);
	}
	return xp_symbol_table_find(&binary->variables, link_address);
}
