# _profkit_look_up, which is generated, sets `specs` for a command.
local -a specs

if [[ $service == gmon-inspect ]]; then
	_profkit_look_up inspect
elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	_profkit_look_up --commands
	_describe command specs
	return
else
	_profkit_look_up $words[2]
	shift words
	((CURRENT--))
fi
_arguments -s -S $specs
