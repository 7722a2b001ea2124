#include "tests/support/pprof_sample.h"

static void init_code(struct pprof_sample *s)
{
	pprof__mapping__init(s->mapping_list[0] = &s->mapping);
	s->mapping.id = 9;
	s->mapping.memory_start = 0x5000;
	s->mapping.file_offset = 0x1000;
	s->mapping.filename = NAME_PATH;
	for (unsigned i = 0; i < 3; i++) {
		pprof__function__init(s->function_list[i] = &s->functions[i]);
		pprof__line__init(s->line_list[i] = &s->lines[i]);
		s->functions[i].id = s->lines[i].function_id = 100 + i;
		s->functions[i].name = NAME_STIR - i;
		s->lines[i].line = 7 + i;
	}
	for (size_t i = 0; i < 2; i++) {
		pprof__location__init(s->location_list[i] = &s->locations[i]);
		s->locations[i].id = s->stack[i] = 50 - i;
		s->locations[i].mapping_id = s->mapping.id;
		s->locations[i].address = 0x5140 + i;
		s->locations[i].line = &s->line_list[2 * i];
		s->locations[i].n_line = 2 - i;
	}
}

static void init_values(struct pprof_sample *s)
{
	for (unsigned i = 0; i < 2; i++) {
		pprof__value_type__init(s->type_list[i] = &s->types[i]);
		s->types[i].type = i ? NAME_CPU : NAME_SAMPLES;
		s->types[i].unit = i ? NAME_MICROSECONDS : NAME_COUNT;
		s->values[i] = i ? 30000 : 3;
		pprof__label__init(s->label_list[i] = &s->labels[i]);
		s->labels[i].key = i ? NAME_STATE : NAME_THREAD;
		s->labels[i].str = i ? NAME_BLOCKED : NAME_MAIN;
	}
	pprof__sample__init(s->sample_list[0] = &s->sample);
	s->sample.location_id = s->stack;
	s->sample.value = s->values;
	s->sample.label = s->label_list;
	s->sample.n_location_id = s->sample.n_value = s->sample.n_label = 2;
}

void pprof_sample_init(struct pprof_sample *s)
{
	static const char *const names[PPROF_NAMES] = {
		"",	 "samples", "count", "cpu",	 "microseconds",
		"main",	 "grind",   "stir",  "/no/mill", "thread",
		"state", "blocked",
	};
	Pprof__Profile *p = &s->profile;

	init_code(s);
	init_values(s);
	for (size_t i = 0; i < PPROF_NAMES; i++)
		s->names[i] = (ProtobufCBinaryData){ strlen(names[i]),
						     (uint8_t *)names[i] };
	pprof__profile__init(p);
	p->sample_type = s->type_list;
	p->sample = s->sample_list;
	p->mapping = s->mapping_list;
	p->location = s->location_list;
	p->function = s->function_list;
	p->string_table = s->names;
	p->n_sample = p->n_mapping = 1;
	p->n_sample_type = p->n_location = 2;
	p->n_function = 3;
	p->n_string_table = PPROF_NAMES;
	p->period_type = &s->types[1];
	p->period = 10000;
	p->duration_nanos = 50000000;
}

void pprof_sample_pack(const struct pprof_sample *s, struct buffer *bytes)
{
	char *room = buffer_room(bytes,
				 pprof__profile__get_packed_size(&s->profile));

	bytes->len += pprof__profile__pack(&s->profile, (uint8_t *)room);
}
