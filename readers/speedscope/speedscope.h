// speedscope's JSON, which py-spy, rbspy, pyinstrument and others write.
#pragma once

#include "readers/reader.h"

extern const struct reader speedscope_reader;
