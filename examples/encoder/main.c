/* usage: encode [--tokens] FOLDER < sentences
 * For each line of its input, prints the embedding, or the tokens. */
#include "encoder.h"
#include "wordpiece.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool encode_line(encoder *e, const wordpiece *w, const char *line, size_t length,
                        bool shows_tokens, fault *f) {
    int32_t tokens[encoder_most_tokens(e)];
    float embedding[encoder_width()];
    int count = wordpiece_split(w, line, length, tokens, encoder_most_tokens(e), f);
    if (count == 0 || (!shows_tokens && !encoder_run(e, tokens, count, embedding, f))) {
        return false;
    }
    for (int i = 0; i < (shows_tokens ? count : encoder_width()); i++) {
        printf("%s%.9g", i > 0 ? " " : "", shows_tokens ? (double)tokens[i] : embedding[i]);
    }
    putchar('\n');
    return true;
}

int main(int argc, char **argv) {
    bool shows_tokens = argc == 3 && strcmp(argv[1], "--tokens") == 0;
    if (argc != 2 + shows_tokens || argv[argc - 1][0] == '-') {
        fputs("usage: encode [--tokens] FOLDER < sentences\n", stderr);
        return 2;
    }
    fault f;
    encoder *e = encoder_load(argv[argc - 1], &f);
    wordpiece *w = e ? wordpiece_load(argv[argc - 1], &f) : NULL;
    bool good = w != NULL;
    if (!good) {
        fprintf(stderr, "encode: %s\n", f.message);
    }
    char *line = NULL;
    size_t room = 0;
    ssize_t length = 0;
    for (long number = 1; good && (length = getline(&line, &room, stdin)) >= 0; number++) {
        good = encode_line(e, w, line, length, shows_tokens, &f);
        if (!good) {
            fprintf(stderr, "encode: line %ld: %s\n", number, f.message);
        }
    }
    free(line);
    wordpiece_free(w);
    encoder_free(e);
    return good && fflush(stdout) == 0 ? 0 : 1;
}
