/* Instructions as text, from binutils' objdump. */
#pragma once

#include "xperf/analysis/annotation.h"

/* Fills in each annotation's instructions, or adds a note that says why it cannot. */
void xp_disassemble(struct xp_annotation *annotations, size_t count,
		    const struct xp_disassembler *disassembler);
