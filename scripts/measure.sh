# shellcheck shell=bash
# What scripts/bench and scripts/compare share. Source this from the module's root.

source scripts/install.sh

# measure ARGS... builds seckill and the program in compare/bench, and runs the latter.
measure() {
	[[ -n ${SECKILL_TEST_MYSQLD:-} ]] || install_programs mariadbd:mariadb-server
	built=$(mktemp -d)
	trap 'rm -rf "$built"' EXIT
	say "Building"
	go build -o "$built/" . ./compare/bench

	# In a process group of their own, the stores miss a Ctrl-C, and stay up for the clean-up.
	set -m
	"$built/bench" --binary "$built/seckill" "$@" </dev/null &
	set +m
	trap 'kill $! && wait $!; exit 130' INT TERM HUP
	wait $!
}
