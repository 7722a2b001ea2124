# shellcheck shell=bash
# _profkit_look_up, which is generated, sets `offer` and `words` for a place on
# the command line. With no reply, bash offers file names.
_profkit() {
	local current=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} offer='' words='' head=''

	[[ ${COMP_WORDS[0]} == *gmon-inspect ]] && command=inspect
	# bash splits --name=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $before == = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if [[ $command == help || ($COMP_CWORD == 1 && ${COMP_WORDS[0]} != *gmon-inspect) ]]; then
		_profkit_look_up commands
		[[ $current == -* ]] && words='--help --version'
	elif [[ $before == -* ]] && _profkit_look_up "$command $before" && [[ $offer ]]; then
		[[ $offer == list && $current == *,* ]] && head=${current%,*},
	elif [[ $current == -* ]]; then
		_profkit_look_up "$command options"
	elif [[ $before == -- || $before == "$command" ]]; then
		_profkit_look_up "$command arguments"
	fi

	case $offer in
	folder | command)
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -A "${offer/folder/directory}" -- "$current")
		;;
	*) mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${current#"$head"}") ;;
	esac
}

complete -o default -F _profkit profkit gmon-inspect
