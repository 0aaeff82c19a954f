/* BERT's uncased tokeniser. It drops accents and case, splits at spaces and around punctuation and
 * ideographs, and cuts each word into the longest pieces that vocab.txt has. */
#pragma once

#include "files.h"

#include <stdint.h>

typedef struct wordpiece wordpiece;

wordpiece *wordpiece_load(const char *folder, fault *f);
void wordpiece_free(wordpiece *w);

/* Writes [CLS], as many of the text's tokens as fit, and [SEP], and gives their count. `most` is at
 * least 2. Gives 0 if the text is not UTF-8. */
int wordpiece_split(const wordpiece *w, const char *text, size_t length, int32_t *tokens, int most,
                    fault *f);
