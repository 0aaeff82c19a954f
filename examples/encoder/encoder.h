/* A BERT sentence encoder, such as all-MiniLM-L6-v2. All of its arithmetic is in the three specs.
 */
#pragma once

#include "files.h"

#include <stdint.h>

typedef struct encoder encoder;

/* From a folder with config.json and model.safetensors. */
encoder *encoder_load(const char *folder, fault *f);
void encoder_free(encoder *e);

int encoder_width(void);
int encoder_most_tokens(const encoder *e);

/* Writes `encoder_width` floats, a vector of length 1. An encoder serves one call at a time. */
bool encoder_run(encoder *e, const int32_t *tokens, int count, float *embedding, fault *f);
