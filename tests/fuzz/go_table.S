/* A seed with a table as Go writes it, since a real program is too large: `outer` inlines `inner`. */
	.text
code:	.fill 64, 1, 0

	.section .gopclntab, "a"
	.balign 8
header:	.long MAGIC
	.byte 0, 0, 1, 8
	.quad 2, 1, 0, names - header, units - header, files - header, values - header, functions - header
names:	.asciz "runtime.asyncPreempt"
outer:	.asciz "outer"
inner:	.asciz "inner"
units:	.long 0
files:	.asciz "a.go"
values:	.byte 0
sizes:	.byte 2, 4, 32, 28, 0
zeros:	.byte 2, 32, 0
indexes: .byte 0, 8, 2, 24, 0
	.balign 8
functions:
	.long 0, first - functions, 32, second - functions, 64

	.macro function start, name, flags
	.long \start, \name - names, 0, 0, sizes - values, zeros - values, sizes - values, 3, 0
	.fill MAGIC & 1, 4, 1
	.byte 0, \flags, 0, 4
	.long 0, 0, indexes - values, -1, -1, -1, 0
	.endm
first:	function 0, names, 0
second:	function 32, outer, 2
calls:	.fill 3 - 2 * (MAGIC & 1), 4, 0
	.long inner - names, 2, 0

	.data
	.balign 8
	.quad header, names
	.fill 12, 8, 0
	.quad calls - functions
	.fill 6, 8, 0
	.quad code + 64, code
	.fill 15 + 2 * (MAGIC & 1), 8, 0
	.quad calls
