# Turns Markdown into a manual page. It knows as much of it as our pages use:
# headings, paragraphs, lists, fenced code, tables, `code`, **bold** and links.
#   awk -v name=NAME -v section=N -v summary=TEXT -v version=V -f THIS PAGE.md

function literal(text,    out, i, c) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c in escapes ? escapes[c] : c)
	}
	return (out ~ /^\./ ? "\\&" : "") out
}

function prose(text,    parts, count, i, out) {
	gsub(/\]\([^)]*\)/, "]\002", text)
	while (match(text, /\[[^]]*\]\002/))
		text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 3) \
			substr(text, RSTART + RLENGTH)
	count = split(text, parts, "`")
	for (i = 1; i <= count; i++) {
		if (i % 2)
			gsub(/\*/, "", parts[i])
		out = out (i % 2 ? literal(parts[i]) : "\\fB" literal(parts[i]) "\\fR")
	}
	return out
}

# A row becomes a tagged paragraph, since its cells are too long for a terminal.
function table_row(line,    cells, count, i) {
	gsub(/\\\|/, "\001", line)
	gsub(/^\| *| *\| *$/, "", line)
	count = split(line, cells, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(/\001/, "|", cells[i])
	if (++table_lines == 1)
		for (i = 1; i <= count; i++)
			headings[i] = cells[i]
	if (table_lines <= 2)
		return
	# A row's number goes with its name.
	i = cells[1] ~ /^[0-9]+$/ && count > 2 ? 2 : 1
	print ".TP\n" prose(cells[1] (i == 2 ? ". " cells[2] : ""))
	for (first = ++i; i <= count; i++)
		if (cells[i] != "")
			print (i > first ? ".br\n" : "") \
				prose((count > first ? headings[i] ": " : "") cells[i])
}

BEGIN {
	escapes["\\"] = "\\e"
	escapes["-"] = "\\-"
	escapes["'"] = "\\(aq"
	escapes["^"] = "\\(ha"
	escapes["~"] = "\\(ti"
	escapes["\""] = "\\(dq"
	print ".nr HY 0\n.TH " toupper(name) " " section " \"\" \"profkit " version "\" \"profkit manual\""
	print ".nh\n.ad l\n.SH NAME\n" literal(name) " \\- " summary "\n.SH DESCRIPTION"
}

/^ *```/ { print (in_code ? ".EE\n.RE" : ".PP\n.RS 2\n.EX"); in_code = !in_code; next }
in_code { print literal($0); next }
/^\|/ { table_row($0); next }
{ table_lines = 0 }
/^# / { next }
/^## / { gsub(/`/, ""); print ".SH " literal(toupper(substr($0, 4))); has_text = 0; next }
/^###+ / { sub(/^#+ /, ""); print ".SS " prose($0); has_text = 0; next }
/^ *$/ { after_gap = 1; next }
/^ *[-*] / { sub(/^ *[-*] /, ""); print ".IP \\(bu 2"; after_gap = 0 }
{
	if (after_gap && has_text)
		print ".PP"
	sub(/^ +/, "")
	print prose($0)
	after_gap = 0
	has_text = 1
}

END { print ".SH SEE ALSO\n.BR profkit (1)" }
