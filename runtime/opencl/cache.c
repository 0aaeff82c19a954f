#include "runtime/opencl/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CAPACITY = 256 << 20, KEY_DIGITS = 16 };

static const uint64_t HASH_START = 0xcbf29ce484222325;

/* The binary follows. */
typedef struct {
    char format[8];
    uint64_t key, size, checksum;
} file_head;

typedef struct {
    char text[PATH_MAX];
} file_path;

/* FNV-1a. */
static uint64_t hash_more(uint64_t hash, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    }
    return hash;
}

COPT_WEAK uint64_t copt_cl_cache_key(cl_device_id device, const char *options, const char *source) {
    copt_cl_identity identity = copt_cl_identify(device);
    uint64_t hash = hash_more(HASH_START, identity.text, strlen(identity.text) + 1);
    return hash_more(hash_more(hash, options, strlen(options) + 1), source, strlen(source));
}

static file_head head_of(uint64_t key, const unsigned char *binary, size_t size) {
    return (file_head){"coptcl1", key, size, hash_more(HASH_START, binary, size)};
}

static bool find_path(uint64_t key, const char *suffix, file_path *path) {
    static const struct {
        char variable[16], below[16];
    } places[] = {{"COPT_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/copt"}, {"HOME", "/.cache/copt"}};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        const char *root = secure_getenv(places[i].variable);
        if (root && (i == 0 ? *root != '\0' : *root == '/')) {
            return snprintf(path->text, sizeof path->text, "%s%s/opencl/%016" PRIx64 ".bin%s", root,
                            places[i].below, key, suffix) < (int)sizeof path->text;
        }
    }
    return false;
}

static unsigned char *read_binary(FILE *file, uint64_t key, size_t *size) {
    file_head head;
    if (fread(&head, sizeof head, 1, file) != 1 || head.size == 0 || head.size > CAPACITY) {
        return NULL;
    }
    unsigned char *binary = malloc(head.size);
    if (binary && fread(binary, head.size, 1, file) == 1) {
        file_head expected = head_of(key, binary, head.size);
        if (memcmp(&head, &expected, sizeof head) == 0) {
            *size = head.size;
            return binary;
        }
    }
    free(binary);
    return NULL;
}

COPT_WEAK unsigned char *copt_cl_cache_load(uint64_t key, size_t *size) {
    file_path path;
    FILE *file = find_path(key, "", &path) ? fopen(path.text, "rbe") : NULL;
    if (!file) {
        return NULL;
    }
    unsigned char *binary = read_binary(file, key, size);
    futimens(fileno(file), NULL);
    (void)fclose(file);
    return binary;
}

static void make_folders(file_path path) {
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, S_IRWXU);
        *slash = '/';
    }
}

/* Deletes the oldest file if there are too many bytes, and tells whether it did. */
static bool drop_oldest(DIR *folder) {
    struct dirent oldest = {0};
    time_t oldest_time = 0;
    int64_t total = 0;
    rewinddir(folder);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct stat facts;
        if (strspn(entry->d_name, "0123456789abcdef") != KEY_DIGITS ||
            fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        if (total == 0 || facts.st_mtime < oldest_time) {
            memcpy(oldest.d_name, entry->d_name, strlen(entry->d_name) + 1);
            oldest_time = facts.st_mtime;
        }
        total += facts.st_size;
    }
    return total > CAPACITY && unlinkat(dirfd(folder), oldest.d_name, 0) == 0;
}

static void prune_beside(file_path path) {
    *strrchr(path.text, '/') = '\0';
    DIR *folder = opendir(path.text);
    if (folder) {
        while (drop_oldest(folder)) {
        }
        closedir(folder);
    }
}

COPT_WEAK void copt_cl_cache_save(uint64_t key, const unsigned char *binary, size_t size) {
    file_path path;
    file_path draft;
    if (!find_path(key, "", &path) || !find_path(key, ".XXXXXX", &draft)) {
        return;
    }
    make_folders(path);
    int file = mkostemp(draft.text, O_CLOEXEC);
    if (file < 0) {
        return;
    }
    file_head head = head_of(key, binary, size);
    bool whole = write(file, &head, sizeof head) == (ssize_t)sizeof head &&
                 write(file, binary, size) == (ssize_t)size;
    if (close(file) != 0 || !whole || rename(draft.text, path.text) != 0) {
        unlink(draft.text);
    }
    prune_beside(path);
}
