# shellcheck shell=bash
# Runs commands in a real terminal: a tmux of the test's own.

in_tmux() {
	tmux -u -f /dev/null -S "$TMUX_FOLDER/socket" "$@"
}

# open_terminal COLUMNS ROWS: starts an interactive shell, whose prompt is "$ ".
open_terminal() {
	need tmux
	TMUX_FOLDER=$(mktemp -d)
	trap 'in_tmux kill-server; rm -rf "$TMUX_FOLDER"' EXIT
	in_tmux new-session -d -x "$1" -y "$2" "env -u NO_COLOR PS1='$ ' PATH='$PATH' bash --norc --noprofile"
	see '$'
}

# see TEXT: waits until it shows, or the command has ended. The file `screen` then
# has all, with the lines that have scrolled off.
see() {
	local tries
	for ((tries = 0; tries < 1200; tries++)); do
		in_tmux capture-pane -p -S - >screen
		! grep -qF -- "$1" screen || return 0
		[ "${OUTLASTS_COMMAND:-}" ] || ! grep -q '^ended with' screen || break
		sleep 0.05
	done
	die "the screen never showed '$1': $(cat screen)"
}

# press KEY...
press() {
	in_tmux send-keys "$@"
}

# start COMMAND: on a cleared screen. "ended with STATUS" follows it.
start() {
	press clear Enter
	until [ "$(in_tmux capture-pane -p | xargs -0 | tr -d ' \n')" = '$' ]; do sleep 0.05; done
	in_tmux clear-history
	press -l "$1; echo ended with \$?"
	press Enter
}

# shown COMMAND [STATUS]: runs it to its end, and leaves its lines in `out`.
shown() {
	start "$1"
	see "ended with ${2:-0}"
	sed -n '/echo ended with/,/^ended with/p' screen | sed '1d;$d' >out
	[ -s out ] || die "$1 showed nothing"
}

# fits COMMAND [STATUS]: with the line that was typed and the next prompt, and
# without a line that the terminal had to wrap.
fits() {
	shown "$@"
	between "$(wc -l <out)" 1 $(($(in_tmux display -p '#{pane_height}') - 2))
	same "$(in_tmux capture-pane -p -J -S - | grep -c .)" "$(in_tmux capture-pane -p -S - | grep -c .)"
}
