#include "cli/session_cache.h"

#include "analysis/events.h"

static void selected_clear(struct selected *selected)
{
	graph_clear(&selected->graph);
	profile_free(selected->view);
	free(selected->words);
}

void session_cache_clear(struct session_cache *cache)
{
	for (size_t i = 0; i < ARRAY_LEN(cache->selected); i++)
		selected_clear(&cache->selected[i]);
	vec_each (view, &cache->renamed)
		profile_free(*view);
	vec_clear(&cache->renamed);
	session_clear(&cache->first);
}

static bool frames_serve(const struct detail *have, const struct detail *wanted)
{
	return have->inlines == wanted->inlines &&
	       have->addresses == wanted->addresses &&
	       have->objects >= wanted->objects &&
	       (!wanted->lines || wanted->only_sampled_lines ||
		(have->lines && !have->only_sampled_lines &&
		 (have->inlines || have->own_lines == wanted->own_lines)));
}

const struct profile *session_cache_profile(struct session_cache *cache,
					    struct detail wanted)
{
	const struct loaded *first = &cache->first.loaded;

	if (frames_serve(&first->prof->detail, &wanted))
		return first->prof;
	vec_each (view, &cache->renamed)
		if (frames_serve(&(*view)->detail, &wanted))
			return *view;
	vec_push(&cache->renamed,
		 symbolizer_with_detail(first->sym, first->prof, &wanted));
	return vec_last(&cache->renamed);
}

void session_cache_lend(struct session_cache *cache, const struct query *query,
			struct session *session)
{
	session->loaded = cache->first.loaded;
	session->loaded.prof =
		session_cache_profile(cache, query_detail(query));
	session->times = cache->first.times;
	vec_each (path, &cache->first.profiles)
		vec_push(&session->profiles, *path);
	vec_each (path, &cache->first.programs)
		vec_push(&session->programs, *path);
}

struct selected *session_cache_selected(struct session_cache *cache,
					const struct session *session,
					const char *words)
{
	const text_vec *events = &session->opts->query.events;
	const struct profile *base = session->loaded.prof;
	const uint32_t event =
		events->len ? events_choose(base, events->at[0]) : 0;
	struct selected *selected = cache->selected;

	for (; selected < cache->selected + SELECTIONS_KEPT; selected++)
		if (selected->base == base && selected->event == event &&
		    !strcmp(selected->words, words))
			return selected;
	selected = &cache->selected[cache->selections++ % SELECTIONS_KEPT];
	selected_clear(selected);
	*selected = (struct selected){ base, xstrdup(words), event,
				       .left_out = -1 };
	return selected;
}
