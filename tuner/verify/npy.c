#include "tuner/verify/npy.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC_BYTES = 6, MAX_HEADER = 16384 };

/* Each of the static functions that give a string gives what is wrong, or NULL. */

const char *data_file_map(const char *path, bytes *mapping) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return strerror(errno);
    }
    struct stat status;
    const char *fault_text = NULL;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        fault_text = "it is not a regular file";
    } else if (status.st_size == 0) {
        fault_text = "it is empty";
    } else {
        void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (data == MAP_FAILED) {
            fault_text = strerror(errno);
        } else {
            *mapping = (bytes){data, (size_t)status.st_size};
        }
    }
    close(descriptor);
    return fault_text;
}

static const char *skip_spaces(const char *at) {
    return at + strspn(at, " \t\r\n");
}

/* The header is a Python dictionary. This gives the text from a key's value on, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at || !at[strlen(key)]) {
        return "";
    }
    at = skip_spaces(at + strlen(key) + 1);
    return *at == ':' ? skip_spaces(at + 1) : "";
}

static bool parse_complex_type(const char *at, npy_file *file) {
    if (strlen(at) < 5 || !strchr("'\"", at[0]) || !strchr("<>=", at[1]) || at[2] != 'c') {
        return false;
    }
    const bool is_double = strncmp(at + 3, "16", 2) == 0 && at[5] == at[0];
    file->is_big_endian = at[1] == '>';
    file->is_complex = is_double || (at[3] == '8' && at[4] == at[0]);
    file->layout.type = is_double ? TYPE_F64 : TYPE_F32;
    return file->is_complex;
}

static const char *split_parts(layout *l) {
    if (l->rank == MAX_RANK) {
        return "it has too many dimensions";
    }
    for (int d = 0; d < l->rank; d++) {
        l->strides[d] = l->count ? 2 * l->strides[d] : 0;
    }
    l->extents[l->rank] = 2;
    l->strides[l->rank++] = 1;
    l->span = l->count *= 2;
    return NULL;
}

static const char *parse_type(const char *at, npy_file *file) {
    if (parse_complex_type(at, file)) {
        return NULL;
    }
    if (strlen(at) >= 5 && strchr("'\"", at[0]) && strchr("<>|=", at[1]) && at[4] == at[0]) {
        file->is_big_endian = at[1] == '>';
        for (int type = 0; type < TYPE_COUNT; type++) {
            /* The type's name starts with NumPy's letter for its kind. */
            if (type != TYPE_BF16 && at[2] == type_table[type].name[0] &&
                at[3] - '0' == type_table[type].bytes) {
                file->layout.type = (value_type)type;
                return NULL;
            }
        }
    }
    return "its 'descr' is not float16, float32, float64, complex64, complex128, an integer type "
           "or bool";
}

static const char *parse_shape(const char *at, layout *l) {
    const char *const malformed = "its 'shape' is not a tuple of whole numbers";
    if (*at != '(') {
        return malformed;
    }
    for (at = skip_spaces(at + 1); *at != ')'; at = skip_spaces(at + (*at == ','))) {
        if (!isdigit((unsigned char)*at)) {
            return malformed;
        }
        if (l->rank == MAX_RANK) {
            return "it has too many dimensions";
        }
        char *end = NULL;
        l->extents[l->rank++] = strtoll(at, &end, 10);
        at = skip_spaces(end + (*end == 'L'));
        if (*at != ',' && *at != ')') {
            return malformed;
        }
    }
    return NULL;
}

static const char *lay_out(const char *order, layout *l, size_t available) {
    const bool is_fortran = strncmp(order, "True", 4) == 0;
    if (!is_fortran && strncmp(order, "False", 5) != 0) {
        return "its 'fortran_order' is neither True nor False";
    }
    l->count = 1;
    for (int i = 0; i < l->rank; i++) {
        const int d = is_fortran ? i : l->rank - 1 - i;
        l->strides[d] = l->count;
        if (__builtin_mul_overflow(l->count, l->extents[d], &l->count)) {
            return "its 'shape' is too large";
        }
    }
    l->span = l->count;
    if ((uint64_t)l->count > available / (size_t)type_table[l->type].bytes) {
        return "it is cut short: it has fewer elements than its 'shape' says";
    }
    return NULL;
}

static const char *parse(npy_file *file) {
    const unsigned char *data = file->mapping.data;
    const size_t size = file->mapping.size;
    if (size < MAGIC_BYTES + 6 || memcmp(data, "\x93NUMPY", MAGIC_BYTES) != 0) {
        return "it is not a .npy file";
    }
    const int version = data[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return "its format version is not 1, 2 or 3";
    }
    const size_t start = MAGIC_BYTES + (version == 1 ? 4 : 6);
    size_t length = 0;
    for (size_t i = start; i > MAGIC_BYTES + 2; i--) {
        length = (length << 8) | data[i - 1];
    }
    if (length >= MAX_HEADER || length > size - start) {
        return "its header is cut short or too long";
    }
    char header[MAX_HEADER] = {0};
    memcpy(header, data + start, length);
    file->elements = data + start + length;
    const char *wrong = parse_type(value_of(header, "descr"), file);
    wrong = wrong ? wrong : parse_shape(value_of(header, "shape"), &file->layout);
    const size_t available = (size - start - length) / (file->is_complex ? 2 : 1);
    wrong = wrong ? wrong : lay_out(value_of(header, "fortran_order"), &file->layout, available);
    return wrong || !file->is_complex ? wrong : split_parts(&file->layout);
}

bool npy_open(const char *path, position at, npy_file *file, diag *d) {
    *file = (npy_file){0};
    const char *wrong = data_file_map(path, &file->mapping);
    wrong = wrong ? wrong : parse(file);
    if (wrong) {
        npy_close(file);
        return diag_fail_at(d, at, "cannot read %s: %s", path, wrong);
    }
    return true;
}

void npy_close(npy_file *file) {
    if (file->mapping.data) {
        munmap((void *)file->mapping.data, file->mapping.size);
    }
    *file = (npy_file){0};
}

interval npy_element(const npy_file *file, int64_t offset) {
    const int width = type_table[file->layout.type].bytes;
    const unsigned char *from = file->elements + (offset * width);
    const bool swaps = file->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    _Alignas(uint64_t) unsigned char native[sizeof(uint64_t)];
    for (int i = 0; i < width; i++) {
        native[i] = from[swaps ? width - 1 - i : i];
    }
    return element_read(file->layout.type, native, 0);
}
