# Probes in the kernel, with the registers of x86-64.
# shellcheck shell=bash
load probe

# on vm/6.12
test_kernel_arguments_come_from_btf_and_registers() {
	probe_setup
	check_kernel_function rdx
}

# on vm/6.12
test_kernel_probes_need_no_defining() {
	check_kernel_without_defining
}
