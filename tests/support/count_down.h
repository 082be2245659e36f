/* Machine code for the workloads that generate some. */
#pragma once

#include <elf.h>
#include <stdint.h>

/* Counts its argument down to 0. */
#ifdef __aarch64__
#define MACHINE EM_AARCH64
static const uint32_t loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
#define MACHINE EM_X86_64
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#endif
