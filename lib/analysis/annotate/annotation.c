#include "disassembly.h"

#include <inttypes.h>

#include "xperf/base/sort.h"
#include "xperf/symbol/code.h"
#include "xperf/symbol/data_type.h"

static int compare_address(const void *address, const void *instruction)
{
	return XP_COMPARE(*(const uint64_t *)address,
			  ((const struct xp_annotated_instruction *)instruction)->address);
}

/* NULL unless one starts there. */
static struct xp_annotated_instruction *instruction_at(const struct xp_annotation *annotation,
						       uint64_t address)
{
	return bsearch(&address, annotation->instructions.items, annotation->instructions.count,
		       sizeof(*annotation->instructions.items), compare_address);
}

uint32_t xp_annotation_jump(const struct xp_annotation *annotation, uint32_t index)
{
	const uint64_t address = annotation->instructions.items[index].target;
	const struct xp_annotated_instruction *target =
		address ? instruction_at(annotation, address) : NULL;

	return target ? (uint32_t)(target - annotation->instructions.items) : XP_NOT_FOUND;
}

void xp_annotation_data_type(const struct xp_annotation *annotation, uint32_t index,
			     struct xp_buf *out)
{
	struct xp_binary *binary = annotation->function->binary;
	const uint64_t offset =
		xp_annotation_offset(annotation, annotation->instructions.items[index].address);

	if (!annotation->disassembled || !xp_succeeded(xp_binary_check_unchanged(binary)))
		return;
	const struct xp_data_access access =
		xp_binary_data_access(binary, xp_binary_instruction(binary, offset), 0);

	if (access.kind == XP_ACCESS_TYPED)
		xp_access_label(&access, out);
}

static void add_stalls(struct xp_annotation *annotation)
{
	const struct xp_sampled_function *function = annotation->function;

	XP_VEC_FOREACH(sampled, &function->offsets) {
		if (sampled->stall == XP_STALL_NONE)
			continue;
		const struct xp_code_place place = xp_binary_sampled_instruction(
			function->binary, sampled->offset,
			sampled->stall == XP_STALL_HERE ? XP_SAMPLED_AT : XP_SAMPLED_AFTER);
		struct xp_annotated_instruction *stalled =
			place.function
				? instruction_at(
					  annotation,
					  place.function->steps.items[place.index].step.address)
				: NULL;

		if (stalled)
			xp_sums_add(&stalled->stall, &sampled->sums);
	}
}

/* Without disassembly, each sampled address becomes an instruction. */
static void add_samples(struct xp_annotation *annotation)
{
	const struct xp_sampled_function *function = annotation->function;
	const size_t count = function->offsets.count;
	XP_AUTO_FREE struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, count);
	uint64_t inside = 0;
	size_t next = 0;

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct xp_sort_item){
			function->offsets.items[i].offset - function->symbol->start, i
		};
	xp_sort_items(order, count);
	for (size_t i = 0; i < count; i++) {
		const struct xp_sums *sums = &function->offsets.items[order[i].index].sums;
		const uint64_t address = annotation->address + order[i].key;

		if (!annotation->disassembled && (!i || order[i].key != order[i - 1].key))
			xp_vec_push(&annotation->instructions,
				    { .address = address, .line = XP_NOT_FOUND });
		while (next < annotation->instructions.count &&
		       annotation->instructions.items[next].address - annotation->address <=
			       order[i].key)
			next++;
		struct xp_annotated_instruction *instruction =
			&annotation->instructions.items[next - 1];

		xp_sums_add(&instruction->sums, sums);
		inside += instruction->address == address ? 0 : sums->samples;
	}
	if (inside)
		xp_notice(&annotation->notes,
			  "%" PRIu64 " samples of %s lie inside an instruction, and count for it: "
			  "the code that ran may differ from what is shown",
			  inside, function->name);
}

static void check_file(struct xp_annotation *annotation, struct xp_annotated_line *line,
		       uint64_t built_ns)
{
	const struct xp_source_file *file = line->file;

	line->stale = built_ns && file->modified_ns > built_ns;
	if (file->error)
		xp_notice(&annotation->notes,
			  "no source text: %s; --prefix and --prefix-strip look elsewhere",
			  file->error->message);
	else if (line->stale)
		xp_notice(&annotation->notes,
			  "%s is newer than %s, so its text may not be that of the lines sampled",
			  file->path, annotation->function->object);
	else if (line->number > file->lines.count)
		xp_notice(&annotation->notes, "%s is shorter than the file that was compiled",
			  file->path);
}

static void add_lines(struct xp_annotation *annotation, struct xp_source_files *files)
{
	struct xp_binary *binary = annotation->function->binary;
	XP_AUTO(xp_keyset_deinit) struct xp_keyset known = { 0 };
	const uint64_t built_ns = xp_binary_built_ns(binary);
	const char *directory =
		xp_binary_source_directory(binary, annotation->function->symbol->start);

	XP_VEC_FOREACH(instruction, &annotation->instructions) {
		instruction->source = xp_binary_source(
			binary, xp_annotation_offset(annotation, instruction->address));
		const struct xp_source_frame *frame = instruction->source.frames;

		instruction->line = XP_NOT_FOUND;
		if (!instruction->source.count || !frame->file || !frame->line)
			continue;
		const struct xp_source_file *file =
			xp_source_files_get(files, directory, frame->file);

		instruction->line =
			xp_keyset_intern(&known, (uint64_t[]){ (uintptr_t)file, frame->line }, 2);
		if (instruction->line == annotation->lines.count) {
			xp_vec_push(
				&annotation->lines,
				{ .number = frame->line,
				  .inlined = instruction->source.count > 1 ? frame->function : NULL,
				  .file = file });
			check_file(annotation, &xp_vec_last(&annotation->lines), built_ns);
		}
		xp_sums_add(&annotation->lines.items[instruction->line].sums, &instruction->sums);
	}
}

static void rank_lines(struct xp_annotation *annotation)
{
	const struct xp_sampled_function *function = annotation->function;
	XP_AUTO_VEC XP_VEC(struct xp_sort_item) order = { 0 };
	uint64_t without_line = function->sums.samples;

	for (uint32_t i = 0; i < annotation->lines.count; i++) {
		const struct xp_sums *sums = &annotation->lines.items[i].sums;

		without_line -= sums->samples;
		if (sums->samples || sums->period)
			xp_vec_push(&order, { ~sums->period, i });
	}
	xp_sort_items(order.items, order.count);
	XP_VEC_FOREACH(item, &order)
		xp_vec_push(&annotation->hot_lines, item->index);
	const struct xp_error *problem =
		function->binary ? xp_binary_source_problem(function->binary) : NULL;

	if (problem)
		xp_notice(&annotation->notes, "%s; %s", problem->message, problem->remedy);
	if (annotation->lines.count && without_line)
		xp_notice(&annotation->notes, "%" PRIu64 " samples of %s belong to no source line",
			  without_line, function->name);
	else if (!annotation->lines.count && annotation->disassembled)
		xp_notice(&annotation->notes,
			  "no source lines for code in %s; build it with -g, or install its debug "
			  "package",
			  function->object);
}

void xp_annotations_init(struct xp_annotation *annotations,
			 const struct xp_sampled_function *functions, size_t count,
			 const struct xp_disassembler *disassembler, struct xp_source_files *files)
{
	for (size_t i = 0; i < count; i++)
		annotations[i] = (struct xp_annotation){
			.function = &functions[i],
			.address =
				xp_binary_address(functions[i].binary, functions[i].symbol->start),
		};
	xp_disassemble(annotations, count, disassembler);
	for (size_t i = 0; i < count; i++) {
		add_samples(&annotations[i]);
		if (!annotations[i].unchanged)
			continue;
		if (annotations[i].disassembled)
			add_stalls(&annotations[i]);
		add_lines(&annotations[i], files);
		rank_lines(&annotations[i]);
	}
}

void xp_annotation_deinit(struct xp_annotation *annotation)
{
	xp_vec_deinit(&annotation->instructions);
	xp_vec_deinit(&annotation->lines);
	xp_vec_deinit(&annotation->hot_lines);
	xp_notices_deinit(&annotation->notes);
	xp_arena_deinit(&annotation->texts);
}
