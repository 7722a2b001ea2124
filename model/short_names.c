#include "model/short_names.h"

#include <ctype.h>

#include "base/utf8.h"
#include "model/names.h"

struct name_choice {
	str_id id;
	struct span whole;
	// Its short form without indent. Names with the same one collide.
	str_id preferred;
};

struct chooser {
	struct short_names *names;
	enum shortening how;
	// The room for a name without indent, and for the name at hand.
	size_t most_width, width;
	VEC(struct name_choice) candidates;
	struct strings preferred_forms;
	// By id in `chosen`: how many later names wanted it too.
	u32_vec collisions;
	struct buffer plain, suffix, text;
};

static void chooser_clear(struct chooser *c)
{
	vec_clear(&c->candidates);
	strings_clear(&c->preferred_forms);
	vec_clear(&c->collisions);
	buffer_clear(&c->plain);
	buffer_clear(&c->suffix);
	buffer_clear(&c->text);
}

void short_names_clear(struct short_names *names)
{
	strings_clear(&names->whole);
	strings_clear(&names->chosen);
	vec_clear(&names->choices);
	vec_clear(&names->indents);
}

void short_names_add_indented(struct short_names *names, const char *name,
			      size_t indent)
{
	const str_id id = strings_intern(&names->whole, span_of(name));

	vec_extend(&names->indents, (size_t)id + 1);
	names->indents.at[id] = MAX(names->indents.at[id], (uint32_t)indent);
}

void short_names_add(struct short_names *names, const char *name)
{
	short_names_add_indented(names, name, 0);
}

const char *short_name(const struct short_names *names, const char *name)
{
	const str_id id = strings_find(&names->whole, span_of(name));

	return id && id < names->choices.len
		       ? strings_get(&names->chosen, names->choices.at[id]).at
		       : name;
}

// The bytes of the "::", "." or "/" that starts a text; zero if none does.
static size_t separator_length(struct span text)
{
	return span_starts(text, "::")
		       ? 2
		       : span_starts(text, ".") || span_starts(text, "/");
}

// A text from its first separator on; empty if it has none.
static struct span from_separator(struct span text)
{
	while (text.len && !separator_length(text))
		text = span_after(text, 1);
	return text;
}

// Whether a text that starts with a separator has another.
static bool has_scope(struct span tail)
{
	return from_separator(span_after(tail, separator_length(tail))).len;
}

// What is kept on each side of the mark, in `room` columns. A name's end
// says what it is, and its start whose. Whole scopes are cut out where that
// leaves the innermost, since "run" alone says little.
static void choose_ends(struct span name, size_t room, struct span *head_out,
			struct span *tail_out)
{
	const struct span inner = from_separator(name);
	const struct span head = span_first(
		name, name.len - inner.len + separator_length(inner));
	const struct span shared = from_separator(
		text_tail(name, subtract_saturating(room, text_width(head))));

	*head_out = span_first(name, 0);
	*tail_out = text_tail(name, room);
	if (has_scope(shared)) {
		*head_out = head;
		*tail_out = shared;
	} else if (has_scope(from_separator(*tail_out))) {
		*tail_out = from_separator(*tail_out);
	} else if (!inner.len) {
		*head_out = text_head(name, room / 3);
		*tail_out = text_tail(name, room - room / 3);
	}
}

// Sets the text to a name and the suffix. If they are too wide the name loses
// its middle.
static struct span fit(struct chooser *c, struct span name)
{
	const size_t room = c->width - text_width(buffer_span(&c->suffix));
	struct span head;

	c->text.len = 0;
	if (text_width(name) > room) {
		choose_ends(name, room - 1, &head, &name);
		buffer_put_span(&c->text, head);
		buffer_puts(&c->text, CUT_MARK);
	}
	buffer_put_span(&c->text, name);
	buffer_put_span(&c->text, buffer_span(&c->suffix));
	return buffer_span(&c->text);
}

static bool fits(const struct chooser *c, struct span name)
{
	return text_width(name) <= c->width;
}

static struct span preferred_form(struct chooser *c, struct span whole)
{
	if (c->how == SHORTEN_LONG && fits(c, whole))
		return whole;
	plain_name(whole, &c->plain);
	c->suffix.len = 0;
	if (c->how == SHORTEN_LONG &&
	    !span_equal(buffer_span(&c->plain), whole))
		buffer_puts(&c->suffix, "(" CUT_MARK ")");
	return fit(c, buffer_span(&c->plain));
}

static size_t common_length(struct span a, struct span b)
{
	size_t len = 0;

	while (len < a.len && len < b.len && a.at[len] == b.at[len])
		len++;
	return len;
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

// The word in which a name differs from similar ones at that byte, or the next
// one. A qualified name gives its last part, where there is no room for all.
static struct span differing_word(struct span name, size_t at, size_t room)
{
	size_t start = at, end = 0;

	if (at < name.len && is_in_word(name.at[at]))
		while (start && at - start < room / 2 &&
		       is_in_word(name.at[start - 1]))
			start--;
	while (start < name.len &&
	       (!is_in_word(name.at[start]) || utf8_continues(name.at[start])))
		start++;
	for (end = start; end < name.len &&
			  (is_in_word(name.at[end]) || name.at[end] == ':');)
		end++;

	struct span word = { name.at + start, end - start };

	if (word.len > room && span_find_last(word, ':') < word.len - 1)
		word = span_after(word, span_find_last(word, ':') + 1);
	return text_head(word, room);
}

// `differs` is the first byte that no colliding name shares.
static struct span told_apart(struct chooser *c, struct span whole,
			      size_t differs)
{
	if (fits(c, whole))
		return whole;

	const struct span word = differing_word(whole, differs, c->width / 3);

	plain_name(whole, &c->plain);
	c->suffix.len = 0;
	buffer_printf(&c->suffix, "(" CUT_MARK "%.*s%s)", (int)word.len,
		      word.at, word.len ? CUT_MARK : "");
	return fit(c, buffer_span(&c->plain));
}

// Gives a name that text or, if it is taken, the text with a number.
static void assign(struct chooser *c, str_id id, struct span text)
{
	struct strings *chosen = &c->names->chosen;
	const str_id taken = strings_find(chosen, text);
	AUTO_FREE char *base = span_dup(text);

	vec_extend(&c->collisions, (size_t)taken + 1);
	while (strings_find(chosen, text)) {
		c->suffix.len = 0;
		buffer_printf(&c->suffix, "#%u", ++c->collisions.at[taken] + 1);
		text = fit(c, span_of(base));
	}
	c->names->choices.at[id] = strings_intern(chosen, text);
}

static int by_preferred_form(const void *left, const void *right,
			     void *preferred_forms)
{
	const struct name_choice *a = left, *b = right;

	return a->preferred == b->preferred
		       ? strcmp(a->whole.at, b->whole.at)
		       : strcmp(strings_get(preferred_forms, a->preferred).at,
				strings_get(preferred_forms, b->preferred).at);
}

static void choose_for(struct chooser *c, size_t index)
{
	const struct name_choice *all = c->candidates.at, *own = &all[index];
	bool collides = false;
	size_t differs = 0;

	c->width = MAX(subtract_saturating(c->most_width,
					   c->names->indents.at[own->id]),
		       SHORT_NAME_LEAST_WIDTH);
	// Sorted, the most similar names are its neighbours.
	for (size_t i = index ? index - 1 : 1;
	     i <= index + 1 && i < c->candidates.len; i += 2)
		if (all[i].preferred == own->preferred) {
			collides = true;
			differs = MAX(differs,
				      common_length(own->whole, all[i].whole));
		}
	assign(c, own->id,
	       collides ? told_apart(c, own->whole, differs)
			: preferred_form(c, own->whole));
}

void short_names_choose(struct short_names *names, enum shortening how,
			size_t width)
{
	SCOPED(chooser_clear)
	struct chooser c = { .names = names,
			     .how = how,
			     .most_width = width,
			     .width = MAX(width, SHORT_NAME_LEAST_WIDTH) };

	strings_clear(&names->chosen);
	vec_extend(&names->choices, strings_count(&names->whole));
	for (str_id id = 1; id < strings_count(&names->whole); id++) {
		const struct span whole = strings_get(&names->whole, id);

		vec_push(&c.candidates,
			 (struct name_choice){
				 id, whole,
				 strings_intern(&c.preferred_forms,
						preferred_form(&c, whole)) });
	}
	vec_sort(&c.candidates, by_preferred_form, &c.preferred_forms);
	for (size_t i = 0; i < c.candidates.len; i++)
		choose_for(&c, i);
}
