/*
 * The fields by which the entry and the return of one call find each other. A kernel function's
 * probes have none, since its calls always nest.
 */
#pragma once

/* Their sum is the caller's stack pointer, which is the same at both. */
#define XP_FRAME_BASE_FIELD "__frame_base"
#define XP_FRAME_OFFSET_FIELD "__frame_offset"
/* A goroutine moves between threads. Its stack moves too, so a frame counts from its top. */
#define XP_GOROUTINE_FIELD "__goroutine"
#define XP_STACK_TOP_FIELD "__stack_top"
