#!/usr/bin/env bats

load ../cli/common
load checkout

setup() {
	common_setup
	make_checkout
}

@test "make honours CC, CFLAGS and LDFLAGS, and rebuilds when they change" {
	mock my-cc "echo \"\$*\" >>'$PWD/cc.log'; exec cc \"\$@\""
	make -C checkout
	make -C checkout CC=my-cc CFLAGS='-O0 -DMINE'
	grep -e '-O0 -DMINE.* -c src/main.c' cc.log
	make -C checkout CC=my-cc CFLAGS='-O0 -DMINE' LDFLAGS=-Wl,--build-id=0xfeedface
	assert_contains "$(readelf -n checkout/build/xperf)" 'Build ID: feedface'
}

@test "make rebuilds after a header changes, and otherwise does nothing" {
	make -C checkout
	assert_lacks "$(make -C checkout)" build/xperf
	sed -i s/hello/changed/ checkout/include/greeting.h
	touch -d '1 minute' checkout/include/greeting.h
	make -C checkout
	assert_contains "$(checkout/build/xperf)" changed
}

@test "make names every missing library and how to get it" {
	run -2 make -C checkout PACKAGES='zlib libabsent' HEADERS='stdio.h absent.h'
	assert_contains "$output" $'cannot be built without: libabsent absent.h\n'
	assert_contains "$output" libdw-dev
	assert_lacks "$output" src/main.c
}

@test "make install honours DESTDIR and PREFIX, and installs man pages" {
	require_command lowdown
	printf '%s\n' '# xperf-x(1)' '' '## NAME' '' 'xperf-x - takes --long options' \
		>checkout/Documentation/xperf-x.md
	touch checkout/scripts/xperf-wrapper
	make -C checkout install DESTDIR="$PWD/with a space" PREFIX=/opt/x
	mv 'with a space' stage
	assert_empty "$(find stage -type f ! -path 'stage/opt/x/*')"
	assert_contains "$(stage/opt/x/bin/xperf)" hello
	[[ -x stage/opt/x/libexec/xperf/xperf-wrapper ]]
	page=$(<stage/opt/x/share/man/man1/xperf-x.1)
	assert_contains "$page" '.TH "xperf-x" "1"'
	assert_matches "$page" '\.SH[[:space:]]NAME'
	assert_matches "$page" '-\\?-long'
}

@test "without lowdown, make install says so and installs the Markdown" {
	echo '# xperf-x(1)' >checkout/Documentation/xperf-x.md
	run -0 make -C checkout install DESTDIR="$PWD/stage" LOWDOWN=absent
	assert_contains "$output" 'as Markdown only'
	[[ -f stage/usr/local/share/doc/xperf/Documentation/xperf-x.md ]]
}

@test "make uninstall removes what make install put there, and nothing else" {
	echo '# xperf-x(1)' | tee checkout/Documentation/xperf-x.md >checkout/Documentation/topic.md
	make -C checkout install PREFIX="$PWD/a prefix"
	[[ -f 'a prefix/share/bash-completion/completions/xperf' && -f 'a prefix/share/zsh/site-functions/_xperf' ]]
	touch 'a prefix/libexec/xperf/xperf-mine'
	make -C checkout clean
	make -C checkout uninstall PREFIX="$PWD/a prefix"
	assert_equal "$(find 'a prefix' -type f -o -name '*xperf*')" $'a prefix/libexec/xperf\na prefix/libexec/xperf/xperf-mine'
	[[ ! -e checkout/build ]]
}

@test "make dist packs the last commit, which then builds without git" {
	require_command git
	run -2 make -C checkout dist
	assert_contains "$output" 'needs a git checkout'
	git -C checkout init -q
	git -C checkout add -A
	git -C checkout -c user.name=test -c user.email=test@localhost commit -qm test
	echo broken >checkout/src/main.c
	run -0 make -C checkout dist
	assert_contains "$output" 'not committed are left out'
	tar -xf checkout/build/xperf-*.tar.gz
	make -C xperf-[0-9]* install PREFIX="$PWD/prefix"
	assert_contains "$(prefix/bin/xperf)" hello
}
