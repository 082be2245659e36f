/*
 * Loading a dozen libraries takes longer than all else that `stat true` does. So the program
 * defines their functions itself, and each loads its library when it is first called. No caller has
 * to know. Only build/xperf links this folder, and not with STATIC=1 or ON_DEMAND=0.
 */
#pragma once

/* The program defines it. The reason names the file, which may be one that the library needs. */
_Noreturn void xp_library_is_missing(const char *reason);

/* The address of a library's function or variable. */
void *xp_library_symbol(const char *library, const char *name);

/* The function `name` of LIBRARY, which is looked up once. */
#define XP_REAL(name)                                                     \
	({                                                                \
		static __typeof__(name) *_Atomic found;                   \
		__typeof__(name) *real = found;                           \
		if (!real)                                                \
			found = real = xp_library_symbol(LIBRARY, #name); \
		real;                                                     \
	})

/* Begins the definition that the linker takes for `name`. */
#define XP_IN_PLACE_OF(name, type, ...)                                                           \
	__attribute__((visibility("hidden"))) type xp_forward_##name(__VA_ARGS__) __asm__(#name); \
	type xp_forward_##name(__VA_ARGS__)

/* XP_FORWARD(RETURN_TYPE, NAME, PARAMETER_TYPE...), for up to eight parameters. */
#define XP_FORWARD(type, name, ...)                                          \
	XP_IN_PLACE_OF(name, type, XP_NUMBERED(XP_PARAMETER, __VA_ARGS__))   \
	{                                                                    \
		return XP_REAL(name)(XP_NUMBERED(XP_ARGUMENT, __VA_ARGS__)); \
	}

#define XP_FORWARD_VOID(type, name)      \
	XP_IN_PLACE_OF(name, type, void) \
	{                                \
		return XP_REAL(name)();  \
	}

/* For a function that frees its argument and returns 0. No library is loaded to free NULL. */
#define XP_FORWARD_RELEASE(type, name, pointer)            \
	XP_IN_PLACE_OF(name, type, pointer object)         \
	{                                                  \
		return object ? XP_REAL(name)(object) : 0; \
	}

#define XP_PARAMETER(type, number) __typeof__(type) p##number
#define XP_ARGUMENT(type, number) p##number
#define XP_NINTH(a, b, c, d, e, f, g, h, i, ...) i
#define XP_NUMBERED(f, ...) \
	XP_NINTH(__VA_ARGS__, XP_8, XP_7, XP_6, XP_5, XP_4, XP_3, XP_2, XP_1, )(f, __VA_ARGS__)
#define XP_1(f, type) f(type, 1)
#define XP_2(f, type, ...) f(type, 2), XP_1(f, __VA_ARGS__)
#define XP_3(f, type, ...) f(type, 3), XP_2(f, __VA_ARGS__)
#define XP_4(f, type, ...) f(type, 4), XP_3(f, __VA_ARGS__)
#define XP_5(f, type, ...) f(type, 5), XP_4(f, __VA_ARGS__)
#define XP_6(f, type, ...) f(type, 6), XP_5(f, __VA_ARGS__)
#define XP_7(f, type, ...) f(type, 7), XP_6(f, __VA_ARGS__)
#define XP_8(f, type, ...) f(type, 8), XP_7(f, __VA_ARGS__)
