# The last release, which tests/release and scripts/bench --release hold this build to.
# shellcheck shell=bash

RELEASE_COMMIT=4709f517ae9f4eb433e60e4a0d744dc7f871f2f7

# With the default flags, whatever the caller builds this checkout with.
build_released_commit() (
	mkdir -p "${1%/*}" && work=$(mktemp -d "$1.XXXXXX") || exit
	trap 'rm -rf "$work"' EXIT
	say "building the release in $1"
	git -C "$ROOT" archive "$RELEASE_COMMIT" | tar -x -C "$work" &&
		env -u WERROR -u SANITIZE -u STATIC -u CFLAGS -u MAKEFLAGS \
			make -s --no-print-directory -C "$work" BUILD=build all </dev/null >&2 || exit
	# Another run may have got there first.
	mv -T "$work" "$1" 2>/dev/null || [[ -x $1/build/xperf ]]
)

# Exports XPERF_RELEASE, a tree of the release in which make has run, unless the caller gave one.
# It stays unset where the history lacks the commit, as in a source tarball or a shallow clone.
require_release() {
	local tree=$CACHE/release/$RELEASE_COMMIT
	if [[ ${XPERF_RELEASE-} ]]; then
		[[ -x $XPERF_RELEASE/build/xperf ]] || die "XPERF_RELEASE: there is no $XPERF_RELEASE/build/xperf"
		tree=$(realpath "$XPERF_RELEASE")
	elif ! git -C "$ROOT" cat-file -e "$RELEASE_COMMIT^{commit}" 2>/dev/null; then
		say "the history here lacks the released commit, $RELEASE_COMMIT"
		return
	elif ! "$tree/build/xperf" version &>/dev/null; then
		# One that is there but does not start was linked with libraries that are gone.
		rm -rf "$tree"
		build_released_commit "$tree" || die "cannot build the release"
	fi
	export XPERF_RELEASE=$tree
}
