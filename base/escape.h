// Keeps a name from an input mere text at its destination.
#pragma once

#include "base/buffer.h"

// Each appends the text. What it escapes is written \xNN.

// Control characters, those that reorder text, and bytes that are not UTF-8.
void escape_for_terminal(struct buffer *out, const char *text);
// The same and blanks, so that awk sees one field.
void escape_as_word(struct buffer *out, const char *text);
// Only the bytes that are not UTF-8, which JSON and XML cannot hold.
void escape_to_utf8(struct buffer *out, const char *text);
// A CSV field that no spreadsheet takes for a formula.
void escape_for_csv(struct buffer *out, const char *text);
// A code span of GitHub's Markdown. Unlike backslashes, that also keeps
// @name and #1 from notifying anyone.
void escape_for_markdown(struct buffer *out, const char *text);
// The same inside a table.
void escape_for_markdown_cell(struct buffer *out, const char *text);

// As one word of a command that is offered for copying.
void escape_word_for_shell(struct buffer *out, const char *word);
void escape_path_for_shell(struct buffer *out, const char *path);
