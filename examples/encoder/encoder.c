#include "encoder.h"

#include "bert.h"
#include "tensors.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WIDTH = ENCODER_WIDTH, HEADS = ENCODER_HEADS, INNER = ENCODER_INNER };
enum { LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

typedef struct {
    void *weights; /* packed */
    const float *bias;
} dense;

typedef struct {
    const float *gain, *shift;
} norm;

typedef struct {
    dense qkv, out, up, down;
    norm after_attention, after_dense;
    float qkv_bias[3][WIDTH];
} block;

struct encoder {
    tensors file;
    int layers, vocabulary, most_tokens, segments;
    const float *words, *places, *segment;
    norm first_norm;
    block *blocks;
    char *memory, *unused; /* of the packed weights and the states */
    float *states[2];
};

/* Finds tensors under a prefix, and remembers a failure. */
typedef struct {
    encoder *encoder;
    char prefix[32];
    bool failed;
    fault *fault;
} loader;

static bool succeeded(int status, fault *f) {
    return status == 0 || fault_set(f, "%s", copt_strerror(status));
}

static bool read_config(encoder *e, const char *folder, fault *f) {
    mapping file;
    if (!mapping_open(&file, folder, "config.json", f)) {
        return false;
    }
    json_error_t error;
    json_t *config = json_loadb(file.data, file.size, 0, &error);
    mapping_close(&file);
    int width = 0, heads = 0, inner = 0;
    const char *activation = "";
    bool read =
        config && json_unpack_ex(config, &error, 0, "{si si si si si si si ss}", "hidden_size",
                                 &width, "num_attention_heads", &heads, "intermediate_size", &inner,
                                 "num_hidden_layers", &e->layers, "vocab_size", &e->vocabulary,
                                 "max_position_embeddings", &e->most_tokens, "type_vocab_size",
                                 &e->segments, "hidden_act", &activation) == 0;
    bool is_bert = strcmp(activation, "gelu") == 0 && e->layers > 0 && e->vocabulary > 0 &&
                   e->most_tokens >= 2 && e->segments > 0;
    json_decref(config);
    if (!read || !is_bert) {
        return fault_set(f, "config.json: %s", read ? "this is no BERT with GELU" : error.text);
    }
    return (width == WIDTH && heads == HEADS && inner == INNER) ||
           fault_set(f,
                     "config.json: for this model, build with -DENCODER_WIDTH=%d "
                     "-DENCODER_HEADS=%d -DENCODER_INNER=%d",
                     width, heads, inner);
}

static size_t round_up(size_t bytes, size_t step) {
    return (bytes + step - 1) / step * step;
}

static void *take(encoder *e, size_t bytes) {
    void *start = e->unused;
    e->unused += round_up(bytes, LINE_BYTES);
    return start;
}

/* Every sentence streams all the weights, which is quicker from huge pages. */
static bool reserve(encoder *e, fault *f) {
    size_t states = sizeof(float) * WIDTH * e->most_tokens;
    size_t weights = layer_pack_Wqkv_size() + layer_pack_Wo_size() + layer_pack_Wup_size() +
                     layer_pack_Wdown_size() + 4 * (size_t)LINE_BYTES;
    size_t bytes = round_up(weights * e->layers + 2 * (states + LINE_BYTES), HUGE_PAGE_BYTES);
    e->memory = e->unused = aligned_alloc(HUGE_PAGE_BYTES, bytes);
    e->blocks = calloc(e->layers, sizeof(block));
    if (!e->memory || !e->blocks) {
        return fault_set(f, "out of memory");
    }
    madvise(e->memory, bytes, MADV_HUGEPAGE);
    e->states[0] = take(e, states);
    e->states[1] = take(e, states);
    return true;
}

static const float *find(loader *l, const char *module, const char *part, int rows, int columns) {
    char name[128];
    snprintf(name, sizeof name, "%s.%s.%s", l->prefix, module, part);
    const float *found =
        l->failed ? NULL : tensors_find(&l->encoder->file, name, rows, columns, l->fault);
    l->failed = !found;
    return found;
}

static norm load_norm(loader *l, const char *module) {
    return (norm){find(l, module, "weight", WIDTH, 0), find(l, module, "bias", WIDTH, 0)};
}

static dense load_dense(loader *l, const char *module, int outputs, int inputs,
                        int (*pack)(const float *, void *), size_t packed_bytes) {
    const float *weights = find(l, module, "weight", outputs, inputs);
    dense d = {take(l->encoder, packed_bytes), find(l, module, "bias", outputs, 0)};
    l->failed = l->failed || !succeeded(pack(weights, d.weights), l->fault);
    return d;
}

/* The file has the queries' weights, the keys' and the values' apart. */
static void load_qkv(loader *l, block *b) {
    static const char *const modules[] = {"attention.self.query", "attention.self.key",
                                          "attention.self.value"};
    float(*joined)[WIDTH * WIDTH] = malloc(3 * sizeof *joined);
    l->failed = l->failed || !(joined || fault_set(l->fault, "out of memory"));
    for (int i = 0; i < 3 && joined; i++) {
        const float *weights = find(l, modules[i], "weight", WIDTH, WIDTH);
        const float *bias = find(l, modules[i], "bias", WIDTH, 0);
        if (weights && bias) {
            memcpy(joined[i], weights, sizeof joined[i]);
            memcpy(b->qkv_bias[i], bias, sizeof b->qkv_bias[i]);
        }
    }
    b->qkv = (dense){take(l->encoder, layer_pack_Wqkv_size()), b->qkv_bias[0]};
    l->failed = l->failed || !succeeded(layer_pack_Wqkv(joined[0], b->qkv.weights), l->fault);
    free(joined);
}

static bool load_weights(encoder *e, fault *f) {
    loader l = {e, "embeddings", .fault = f};
    e->words = find(&l, "word_embeddings", "weight", e->vocabulary, WIDTH);
    e->places = find(&l, "position_embeddings", "weight", e->most_tokens, WIDTH);
    e->segment = find(&l, "token_type_embeddings", "weight", e->segments, WIDTH);
    e->first_norm = load_norm(&l, "LayerNorm");
    for (int i = 0; i < e->layers && !l.failed; i++) {
        block *b = &e->blocks[i];
        snprintf(l.prefix, sizeof l.prefix, "encoder.layer.%d", i);
        load_qkv(&l, b);
        b->out = load_dense(&l, "attention.output.dense", WIDTH, WIDTH, layer_pack_Wo,
                            layer_pack_Wo_size());
        b->after_attention = load_norm(&l, "attention.output.LayerNorm");
        b->up = load_dense(&l, "intermediate.dense", INNER, WIDTH, layer_pack_Wup,
                           layer_pack_Wup_size());
        b->down =
            load_dense(&l, "output.dense", WIDTH, INNER, layer_pack_Wdown, layer_pack_Wdown_size());
        b->after_dense = load_norm(&l, "output.LayerNorm");
    }
    return !l.failed;
}

encoder *encoder_load(const char *folder, fault *f) {
    encoder *e = calloc(1, sizeof *e);
    if (!e) {
        fault_set(f, "out of memory");
    } else if (!read_config(e, folder, f) || !tensors_open(&e->file, folder, f) || !reserve(e, f) ||
               !load_weights(e, f)) {
        encoder_free(e);
        return NULL;
    }
    return e;
}

void encoder_free(encoder *e) {
    if (e) {
        tensors_close(&e->file);
        free(e->memory);
        free(e->blocks);
        free(e);
    }
}

int encoder_width(void) {
    return WIDTH;
}

int encoder_most_tokens(const encoder *e) {
    return e->most_tokens;
}

static int run_block(const block *b, int count, const float *from, float *to) {
    return layer(count, from, b->qkv.weights, b->qkv.bias, b->out.weights, b->out.bias,
                 b->after_attention.gain, b->after_attention.shift, b->up.weights, b->up.bias,
                 b->down.weights, b->down.bias, b->after_dense.gain, b->after_dense.shift, to);
}

bool encoder_run(encoder *e, const int32_t *tokens, int count, float *embedding, fault *f) {
    if (count < 1 || count > e->most_tokens) {
        return fault_set(f, "the model takes 1 to %d tokens, not %d", e->most_tokens, count);
    }
    for (int t = 0; t < count; t++) {
        if (tokens[t] < 0 || tokens[t] >= e->vocabulary) {
            return fault_set(f, "the model has no token %d", tokens[t]);
        }
    }
    int status = embed(count, e->vocabulary, tokens, e->words, e->places, e->segment,
                       e->first_norm.gain, e->first_norm.shift, e->states[0]);
    for (int i = 0; i < e->layers && status == 0; i++) {
        status = run_block(&e->blocks[i], count, e->states[i % 2], e->states[(i + 1) % 2]);
    }
    return succeeded(status ? status : pool(count, e->states[e->layers % 2], embedding), f);
}
