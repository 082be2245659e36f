/* Registers, a stack, and then the ELF file whose tables and symbols the unwinder goes by. */
#include "xperf/unwind/unwind.h"
#include "fuzz.h"
#include "xperf/symbol/member.h"
#include "xperf/symbol/source.h"

enum {
	/* The input has 16 bits for each, so that a change is likely to give an address. */
	REGISTER_COUNT = 64,
	STACK_WORDS = 64,
	STACK_START = 0x7000,
	FRAME_CAPACITY = 24,
	START_COUNT = 64,
	IS_32_BIT = 0x80,
	IN_ARCHIVE = 0x40,
};

struct process {
	struct xp_binary *binary;
	uint64_t size;
};

/* The file lies at address 0, and generated code behind it. */
static bool locate(void *context, uint64_t address, struct xp_code_address *out)
{
	const struct process *process = context;

	*out = (struct xp_code_address){ address < process->size ? process->binary : NULL, address,
					 0 };
	return address < STACK_START;
}

static void take_words(struct xp_cursor *in, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = (uint64_t)(int16_t)xp_cursor_u16(in);
}

static uint64_t *register_in(uint64_t *values, const struct xp_register_layout *layout, int number)
{
	for (int bit = 0; layout->dwarf_numbers[bit] != number; bit++)
		values += layout->unwind_mask >> bit & 1;
	return values;
}

static void name_frames(const struct xp_unwound_frame *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct xp_code_address *location = &frames[i].location;
		const struct xp_symbol *symbol =
			location->binary ? xp_binary_symbol(location->binary, location->offset)
					 : NULL;

		if (!symbol)
			continue;
		REQUIRE(location->offset - symbol->start < symbol->size);
		touch(xp_binary_symbol_name(location->binary, symbol));

		const struct xp_source_frames source =
			xp_binary_source(location->binary, location->offset);

		for (size_t j = 0; j < source.count; j++) {
			touch(source.frames[j].function ?: "");
			touch(source.frames[j].file ?: "");
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const struct xp_symbolizer_options options = { .symfs = "root-with-input",
							      .offline = true };
	struct xp_cursor in = xp_cursor_over(bytes, size);
	const uint8_t choice = xp_cursor_u8(&in);
	const struct xp_register_layout *layout = xp_arch_of_uname(choice & 1		? "aarch64"
								   : choice & IS_32_BIT ? "i686"
											: "x86_64")
							  ->registers;
	uint64_t registers[REGISTER_COUNT], stack[STACK_WORDS];
	struct xp_unwound_frame frames[FRAME_CAPACITY];
	struct xp_symbolizer *symbolizer;

	take_words(&in, registers, REGISTER_COUNT);
	take_words(&in, stack, STACK_WORDS);
	write_input(in.at, in.left);
	REQUIRE(accepted(xp_symbolizer_create(&options, &symbolizer)));

	XP_AUTO(xp_member_search_deinit) struct xp_member_search search = { 0 };
	const struct xp_archive_member member =
		xp_symbolizer_member(symbolizer, &search, "/program", 0,
				     choice & IN_ARCHIVE ? in.left / 4096 * 4096 : 0);
	XP_AUTO_FREE char *path =
		member.start ? xp_member_path("/program", &member) : xp_strdup("/program");
	const struct xp_binary_identity identity = { XP_BINARY_FILE, .path = path };
	struct process process = { xp_symbolizer_binary(symbolizer, &identity), in.left };
	struct xp_unwinder *unwinder = xp_unwinder_create(layout);
	const struct xp_unwind_input input = { .register_mask = layout->unwind_mask,
					       .registers = registers,
					       .stack = stack,
					       .stack_size = sizeof(stack),
					       .locate = locate,
					       .context = &process };

	*register_in(registers, layout, layout->sp) = STACK_START;
	for (int i = 0; i < START_COUNT; i++) {
		const size_t count = xp_unwind(unwinder, &input, frames, FRAME_CAPACITY).count;

		REQUIRE(count <= FRAME_CAPACITY);
		name_frames(frames, count);
		*register_in(registers, layout, layout->pc) += 1 + (choice >> 1 & 31);
	}
	xp_binary_variable(process.binary, stack[0]);
	xp_unwinder_destroy(unwinder);
	xp_symbolizer_destroy(symbolizer);
	return 0;
}
