/*
 * Every function that xperf calls in a library other than libc. One that is missing here still
 * links, but brings its library back into every start, and tests/project/libraries.bats says so.
 */
#define NCURSES_NOMACROS
#include <curses.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <jansson.h>
#include <libdeflate.h>
#include <lzma.h>
#include <math.h>
#include <sys/capability.h>
#include <zlib.h>
#include <zstd.h>

#include "on_demand/forward.h"

#define LIBRARY "libdw.so.1"
XP_FORWARD(Dwarf_Attribute *, dwarf_attr, Dwarf_Die *, unsigned int, Dwarf_Attribute *)
XP_FORWARD(Dwarf_Attribute *, dwarf_attr_integrate, Dwarf_Die *, unsigned int, Dwarf_Attribute *)
XP_FORWARD(Dwarf *, dwarf_begin_elf, Elf *, Dwarf_Cmd, Elf_Scn *)
XP_FORWARD(int, dwarf_bytesize, Dwarf_Die *)
XP_FORWARD(int, dwarf_cfi_addrframe, Dwarf_CFI *, Dwarf_Addr, Dwarf_Frame **)
XP_FORWARD_RELEASE(int, dwarf_cfi_end, Dwarf_CFI *)
XP_FORWARD(int, dwarf_child, Dwarf_Die *, Dwarf_Die *)
XP_FORWARD(int, dwarf_cu_info, Dwarf_CU *, Dwarf_Half *, uint8_t *, Dwarf_Die *, Dwarf_Die *,
	   uint64_t *, uint8_t *, uint8_t *)
XP_FORWARD(const char *, dwarf_decl_file, Dwarf_Die *)
XP_FORWARD(int, dwarf_decl_line, Dwarf_Die *, int *)
XP_FORWARD(Dwarf_Die *, dwarf_diecu, Dwarf_Die *, Dwarf_Die *, uint8_t *, uint8_t *)
XP_FORWARD(const char *, dwarf_diename, Dwarf_Die *)
XP_FORWARD_RELEASE(int, dwarf_end, Dwarf *)
XP_FORWARD(int, dwarf_entrypc, Dwarf_Die *, Dwarf_Addr *)
XP_FORWARD(const char *, dwarf_filesrc, Dwarf_Files *, size_t, Dwarf_Word *, Dwarf_Word *)
XP_FORWARD(int, dwarf_formaddr, Dwarf_Attribute *, Dwarf_Addr *)
XP_FORWARD(Dwarf_Die *, dwarf_formref_die, Dwarf_Attribute *, Dwarf_Die *)
XP_FORWARD(int, dwarf_formsdata, Dwarf_Attribute *, Dwarf_Sword *)
XP_FORWARD(const char *, dwarf_formstring, Dwarf_Attribute *)
XP_FORWARD(int, dwarf_formudata, Dwarf_Attribute *, Dwarf_Word *)
XP_FORWARD(int, dwarf_frame_cfa, Dwarf_Frame *, Dwarf_Op **, size_t *)
XP_FORWARD(int, dwarf_frame_info, Dwarf_Frame *, Dwarf_Addr *, Dwarf_Addr *, bool *)
XP_FORWARD(int, dwarf_frame_register, Dwarf_Frame *, int, Dwarf_Op *, Dwarf_Op **, size_t *)
XP_FORWARD(int, dwarf_get_units, Dwarf *, Dwarf_CU *, Dwarf_CU **, Dwarf_Half *, uint8_t *,
	   Dwarf_Die *, Dwarf_Die *)
XP_FORWARD(Dwarf_CFI *, dwarf_getcfi, Dwarf *)
XP_FORWARD(Dwarf_CFI *, dwarf_getcfi_elf, Elf *)
XP_FORWARD(int, dwarf_getlocation, Dwarf_Attribute *, Dwarf_Op **, size_t *)
XP_FORWARD(int, dwarf_getlocation_addr, Dwarf_Attribute *, Dwarf_Addr, Dwarf_Op **, size_t *,
	   size_t)
XP_FORWARD(int, dwarf_getlocation_attr, Dwarf_Attribute *, const Dwarf_Op *, Dwarf_Attribute *)
XP_FORWARD(ptrdiff_t, dwarf_getlocations, Dwarf_Attribute *, ptrdiff_t, Dwarf_Addr *, Dwarf_Addr *,
	   Dwarf_Addr *, Dwarf_Op **, size_t *)
XP_FORWARD(Dwarf_Line *, dwarf_getsrc_die, Dwarf_Die *, Dwarf_Addr)
XP_FORWARD(int, dwarf_getsrcfiles, Dwarf_Die *, Dwarf_Files **, size_t *)
XP_FORWARD(int, dwarf_getsrclines, Dwarf_Die *, Dwarf_Lines **, size_t *)
XP_FORWARD(int, dwarf_hasattr, Dwarf_Die *, unsigned int)
XP_FORWARD(int, dwarf_hasattr_integrate, Dwarf_Die *, unsigned int)
XP_FORWARD(int, dwarf_haschildren, Dwarf_Die *)
XP_FORWARD(int, dwarf_haspc, Dwarf_Die *, Dwarf_Addr)
XP_FORWARD(int, dwarf_lineaddr, Dwarf_Line *, Dwarf_Addr *)
XP_FORWARD(int, dwarf_linebeginstatement, Dwarf_Line *, bool *)
XP_FORWARD(int, dwarf_lineendsequence, Dwarf_Line *, bool *)
XP_FORWARD(int, dwarf_lineno, Dwarf_Line *, int *)
XP_FORWARD(int, dwarf_lineprologueend, Dwarf_Line *, bool *)
XP_FORWARD(const char *, dwarf_linesrc, Dwarf_Line *, Dwarf_Word *, Dwarf_Word *)
XP_FORWARD(int, dwarf_lowpc, Dwarf_Die *, Dwarf_Addr *)
XP_FORWARD(int, dwarf_next_cfi, const unsigned char *, Elf_Data *, bool, Dwarf_Off, Dwarf_Off *,
	   Dwarf_CFI_Entry *)
XP_FORWARD(int, dwarf_nextcu, Dwarf *, Dwarf_Off, Dwarf_Off *, size_t *, Dwarf_Off *, uint8_t *,
	   uint8_t *)
XP_FORWARD(Dwarf_Line *, dwarf_onesrcline, Dwarf_Lines *, size_t)
XP_FORWARD(int, dwarf_peel_type, Dwarf_Die *, Dwarf_Die *)
XP_FORWARD(ptrdiff_t, dwarf_ranges, Dwarf_Die *, ptrdiff_t, Dwarf_Addr *, Dwarf_Addr *,
	   Dwarf_Addr *)
XP_FORWARD(void, dwarf_setalt, Dwarf *, Dwarf *)
XP_FORWARD(int, dwarf_siblingof, Dwarf_Die *, Dwarf_Die *)
XP_FORWARD(int, dwarf_srclang, Dwarf_Die *)
XP_FORWARD(int, dwarf_tag, Dwarf_Die *)
XP_FORWARD(ssize_t, dwelf_dwarf_gnu_debugaltlink, Dwarf *, const char **, const void **)
#undef LIBRARY

#define LIBRARY "libelf.so.1"
XP_FORWARD(Elf *, elf_begin, int, Elf_Cmd, Elf *)
XP_FORWARD(int, elf_cntl, Elf *, Elf_Cmd)
XP_FORWARD(int, elf_compress, Elf_Scn *, int, unsigned int)
XP_FORWARD_RELEASE(int, elf_end, Elf *)
XP_FORWARD(const char *, elf_errmsg, int)
XP_FORWARD(unsigned int, elf_flagelf, Elf *, Elf_Cmd, unsigned int)
XP_FORWARD(Elf_Data *, elf_getdata, Elf_Scn *, Elf_Data *)
XP_FORWARD(Elf_Data *, elf_getdata_rawchunk, Elf *, int64_t, size_t, Elf_Type)
XP_FORWARD(Elf_Scn *, elf_getscn, Elf *, size_t)
XP_FORWARD(int, elf_getshdrnum, Elf *, size_t *)
XP_FORWARD(int, elf_getshdrstrndx, Elf *, size_t *)
XP_FORWARD(Elf *, elf_memory, char *, size_t)
XP_FORWARD(Elf_Data *, elf_newdata, Elf_Scn *)
XP_FORWARD(Elf_Scn *, elf_newscn, Elf *)
XP_FORWARD(Elf_Scn *, elf_nextscn, Elf *, Elf_Scn *)
XP_FORWARD(char *, elf_rawfile, Elf *, size_t *)
XP_FORWARD(char *, elf_strptr, Elf *, size_t, size_t)
XP_FORWARD(int64_t, elf_update, Elf *, Elf_Cmd)
XP_FORWARD(unsigned int, elf_version, unsigned int)
XP_FORWARD(size_t, gelf_fsize, Elf *, Elf_Type, size_t, unsigned int)
XP_FORWARD(GElf_Chdr *, gelf_getchdr, Elf_Scn *, GElf_Chdr *)
XP_FORWARD(int, gelf_getclass, Elf *)
XP_FORWARD(GElf_Dyn *, gelf_getdyn, Elf_Data *, int, GElf_Dyn *)
XP_FORWARD(GElf_Ehdr *, gelf_getehdr, Elf *, GElf_Ehdr *)
XP_FORWARD(size_t, gelf_getnote, Elf_Data *, size_t, GElf_Nhdr *, size_t *, size_t *)
XP_FORWARD(GElf_Phdr *, gelf_getphdr, Elf *, int, GElf_Phdr *)
XP_FORWARD(GElf_Rel *, gelf_getrel, Elf_Data *, int, GElf_Rel *)
XP_FORWARD(GElf_Rela *, gelf_getrela, Elf_Data *, int, GElf_Rela *)
XP_FORWARD(GElf_Shdr *, gelf_getshdr, Elf_Scn *, GElf_Shdr *)
XP_FORWARD(GElf_Sym *, gelf_getsym, Elf_Data *, int, GElf_Sym *)
XP_FORWARD(GElf_Versym *, gelf_getversym, Elf_Data *, int, GElf_Versym *)
XP_FORWARD(void *, gelf_newehdr, Elf *, int)
XP_FORWARD(void *, gelf_newphdr, Elf *, size_t)
XP_FORWARD(int, gelf_update_ehdr, Elf *, GElf_Ehdr *)
XP_FORWARD(int, gelf_update_phdr, Elf *, int, GElf_Phdr *)
XP_FORWARD(int, gelf_update_shdr, Elf_Scn *, GElf_Shdr *)
XP_FORWARD(int, gelf_update_sym, Elf_Data *, int, GElf_Sym *)
#undef LIBRARY

#define LIBRARY "libcap.so.2"
XP_FORWARD(int, cap_free, void *)
XP_FORWARD(int, cap_get_flag, cap_t, cap_value_t, cap_flag_t, cap_flag_value_t *)
XP_FORWARD_VOID(cap_t, cap_get_proc)
XP_FORWARD_VOID(cap_t, cap_init)
XP_FORWARD(int, cap_set_proc, cap_t)
#undef LIBRARY

#define LIBRARY "libzstd.so.1"
XP_FORWARD(size_t, ZSTD_CCtx_reset, ZSTD_CCtx *, ZSTD_ResetDirective)
XP_FORWARD(size_t, ZSTD_CCtx_setParameter, ZSTD_CCtx *, ZSTD_cParameter, int)
XP_FORWARD(size_t, ZSTD_compressStream2, ZSTD_CCtx *, ZSTD_outBuffer *, ZSTD_inBuffer *,
	   ZSTD_EndDirective)
XP_FORWARD_VOID(ZSTD_CCtx *, ZSTD_createCCtx)
XP_FORWARD_VOID(ZSTD_DStream *, ZSTD_createDStream)
XP_FORWARD(size_t, ZSTD_decompressStream, ZSTD_DStream *, ZSTD_outBuffer *, ZSTD_inBuffer *)
XP_FORWARD_RELEASE(size_t, ZSTD_freeCCtx, ZSTD_CCtx *)
XP_FORWARD_RELEASE(size_t, ZSTD_freeDStream, ZSTD_DStream *)
XP_FORWARD(unsigned int, ZSTD_isError, size_t)
#undef LIBRARY

#define LIBRARY "liblzma.so.5"
XP_FORWARD(lzma_ret, lzma_code, lzma_stream *, lzma_action)
XP_FORWARD(void, lzma_end, lzma_stream *)
XP_FORWARD(lzma_ret, lzma_stream_decoder, lzma_stream *, uint64_t, uint32_t)
#undef LIBRARY

#define LIBRARY "libz.so.1"
XP_FORWARD(uLong, crc32_z, uLong, const Bytef *, z_size_t)
XP_FORWARD(int, gzclose, gzFile)
XP_FORWARD(gzFile, gzdopen, int, const char *)
XP_FORWARD(z_size_t, gzfwrite, voidpc, z_size_t, z_size_t, gzFile)
XP_FORWARD(int, gzread, gzFile, voidp, unsigned int)
XP_FORWARD(int, inflate, z_streamp, int)
XP_FORWARD(int, inflateEnd, z_streamp)
XP_FORWARD(int, inflateInit2_, z_streamp, int, const char *, int)
#undef LIBRARY

#define LIBRARY "libdeflate.so.0"
XP_FORWARD_VOID(struct libdeflate_decompressor *, libdeflate_alloc_decompressor)
XP_FORWARD(void, libdeflate_free_decompressor, struct libdeflate_decompressor *)
XP_FORWARD(enum libdeflate_result, libdeflate_zlib_decompress, struct libdeflate_decompressor *,
	   const void *, size_t, void *, size_t, size_t *)
#undef LIBRARY

#define LIBRARY "libjansson.so.4"
XP_FORWARD(json_t *, json_array_get, const json_t *, size_t)
XP_FORWARD(size_t, json_array_size, const json_t *)
XP_FORWARD(void, json_delete, json_t *)
XP_FORWARD(char *, json_dumps, const json_t *, size_t)
XP_FORWARD(json_int_t, json_integer_value, const json_t *)
XP_FORWARD(json_t *, json_loadb, const char *, size_t, size_t, json_error_t *)
XP_FORWARD(json_t *, json_loads, const char *, size_t, json_error_t *)
XP_FORWARD(int, json_object_del, json_t *, const char *)
XP_FORWARD(json_t *, json_object_get, const json_t *, const char *)
XP_FORWARD(void *, json_object_iter, json_t *)
XP_FORWARD(const char *, json_object_iter_key, void *)
XP_FORWARD(void *, json_object_iter_next, json_t *, void *)
XP_FORWARD(json_t *, json_object_iter_value, void *)
XP_FORWARD(void *, json_object_key_to_iter, const char *)
XP_FORWARD(int, json_object_set_new, json_t *, const char *, json_t *)
XP_FORWARD(size_t, json_object_size, const json_t *)
XP_FORWARD(int, json_object_update_missing, json_t *, json_t *)
XP_FORWARD(json_t *, json_string, const char *)
XP_FORWARD(int, json_string_set_nocheck, json_t *, const char *)
XP_FORWARD(const char *, json_string_value, const json_t *)

XP_IN_PLACE_OF(json_pack, json_t *, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	json_t *packed = XP_REAL(json_vpack_ex)(NULL, 0, format, values);

	va_end(values);
	return packed;
}

XP_IN_PLACE_OF(json_unpack_ex, int, json_t *root, json_error_t *error, size_t flags,
	       const char *format, ...)
{
	va_list targets;

	va_start(targets, format);
	const int failed = XP_REAL(json_vunpack_ex)(root, error, flags, format, targets);

	va_end(targets);
	return failed;
}
#undef LIBRARY

#define LIBRARY "libm.so.6"
XP_FORWARD(double, ceil, double)
XP_FORWARD(double, erfc, double)
XP_FORWARD(double, expm1, double)
XP_FORWARD(double, floor, double)
XP_FORWARD(double, fmax, double, double)
XP_FORWARD(double, fmin, double, double)
XP_FORWARD(double, fmod, double, double)
XP_FORWARD(double, hypot, double, double)
XP_FORWARD(double, ldexp, double, int)
XP_FORWARD(long long, llround, double)
XP_FORWARD(double, log, double)
XP_FORWARD(double, log10, double)
XP_FORWARD(double, nextafter, double, double)
XP_FORWARD(double, round, double)
XP_FORWARD(double, sqrt, double)
XP_FORWARD(double, trunc, double)
#undef LIBRARY

#define LIBRARY "libncursesw.so.6"
XP_FORWARD(int, COLOR_PAIR, int)
XP_FORWARD_VOID(int, cbreak)
XP_FORWARD(int, curs_set, int)
XP_FORWARD(void, delscreen, SCREEN *)
XP_FORWARD_VOID(int, endwin)
XP_FORWARD(int, getmaxx, const WINDOW *)
XP_FORWARD(int, getmaxy, const WINDOW *)
XP_FORWARD_VOID(bool, has_colors)
XP_FORWARD(int, init_pair, short, short, short)
XP_FORWARD(int, keypad, WINDOW *, bool)
XP_FORWARD(int, mvwaddch, WINDOW *, int, int, chtype)
XP_FORWARD(int, nodelay, WINDOW *, bool)
XP_FORWARD_VOID(int, noecho)
XP_FORWARD(int, set_escdelay, int)
XP_FORWARD_VOID(int, start_color)
XP_FORWARD(char *, tigetstr, const char *)
XP_FORWARD_VOID(int, use_default_colors)
XP_FORWARD(int, waddnstr, WINDOW *, const char *, int)
XP_FORWARD(int, wattrset, WINDOW *, int)
XP_FORWARD(int, wgetch, WINDOW *)
XP_FORWARD(int, whline, WINDOW *, chtype, int)
XP_FORWARD(int, wmove, WINDOW *, int, int)

/* A variable cannot be forwarded, so this is a copy. Some builds of ncurses have a function
 * instead. */
#ifndef stdscr
WINDOW *xp_forward_stdscr __asm__("stdscr") __attribute__((visibility("hidden")));

XP_IN_PLACE_OF(newterm, SCREEN *, char *type, FILE *output, FILE *input)
{
	SCREEN *screen = XP_REAL(newterm)(type, output, input);

	xp_forward_stdscr = *(WINDOW **)xp_library_symbol(LIBRARY, "stdscr");
	return screen;
}
#endif
#undef LIBRARY
