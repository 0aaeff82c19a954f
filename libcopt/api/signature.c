#include "libcopt/api/signature.h"

#include "gen/kernel/complex.h"

#include <string.h>

/* NAME_cl has a queue before the kernel's parameters, and three for events after them. */
enum { QUEUE_PARAMETERS = 4 };

static ffi_type *passed_type(const array *x) {
    static ffi_type *const integers[][2] = {[1] = {&ffi_type_uint8, &ffi_type_sint8},
                                            [2] = {&ffi_type_uint16, &ffi_type_sint16},
                                            [4] = {&ffi_type_uint32, &ffi_type_sint32},
                                            [8] = {&ffi_type_uint64, &ffi_type_sint64}};
    const type_info *type = &type_table[x->type];
    if (!is_passed_by_value(x)) {
        return &ffi_type_pointer;
    }
    if (x->type == TYPE_F32) {
        return x->is_complex ? &ffi_type_complex_float : &ffi_type_float;
    }
    if (x->type == TYPE_F64) {
        return x->is_complex ? &ffi_type_complex_double : &ffi_type_double;
    }
    return integers[type->bytes][type->is_signed && !type->is_float];
}

void signature_prepare(arena *a, const kernel *k, entry_kind kind, signature *s) {
    int array_count = kind == ENTRY_VARIANT ? 0 : kernel_argument_count(k);
    ffi_type **types = ARENA_NEW(a, ffi_type *, k->size_count + array_count + QUEUE_PARAMETERS);
    unsigned count = 0;
    if (kind == ENTRY_QUEUE) {
        types[count++] = &ffi_type_pointer;
    }
    for (int i = 0; i < k->size_count; i++) {
        types[count++] = &ffi_type_sint64;
    }
    for (int i = 0; i < array_count; i++) {
        types[count++] = passed_type(&k->arrays[i]);
    }
    if (kind == ENTRY_QUEUE) {
        types[count++] = &ffi_type_uint32;
        types[count++] = &ffi_type_pointer;
        types[count++] = &ffi_type_pointer;
    }
    *s = (signature){.kernel = k, .kind = kind};
    ffi_prep_cif(&s->form, FFI_DEFAULT_ABI, count,
                 kind == ENTRY_VARIANT ? &ffi_type_pointer : &ffi_type_sint, types);
}

int signature_call(const signature *s, void (*function)(void), const table_call *call) {
    const kernel *k = s->kernel;
    const void *values[s->form.nargs];
    const void **next = values;
    if (s->kind == ENTRY_QUEUE) {
        *next++ = (const void *)&call->order.queue;
    }
    for (int i = 0; i < k->size_count; i++) {
        *next++ = &call->sizes[i];
    }
    for (int i = 0, count = kernel_argument_count(k); i < count; i++) {
        *next++ =
            is_passed_by_value(&k->arrays[i]) ? call->arrays[i] : (const void *)&call->arrays[i];
    }
    if (s->kind == ENTRY_QUEUE) {
        *next++ = &call->order.wait_count;
        *next++ = (const void *)&call->order.wait_list;
        *next++ = (const void *)&call->order.event;
    }
    ffi_sarg status = 0;
    ffi_call((ffi_cif *)&s->form, function, &status, (void **)values);
    return (int)status;
}

table_call signature_gather(const signature *s, void *const *values, int64_t *sizes,
                            void **arrays) {
    const kernel *k = s->kernel;
    table_call call = {.sizes = sizes, .arrays = arrays};
    if (s->kind == ENTRY_QUEUE) {
        call.order.queue = *(void **)*values++;
    }
    for (int i = 0; i < k->size_count; i++) {
        sizes[i] = *(const int64_t *)*values++;
    }
    for (int i = 0; s->kind != ENTRY_VARIANT && i < kernel_argument_count(k); i++, values++) {
        arrays[i] = is_passed_by_value(&k->arrays[i]) ? *values : *(void **)*values;
    }
    if (s->kind == ENTRY_QUEUE) {
        call.order.wait_count = *(const uint32_t *)values[0];
        call.order.wait_list = *(void **)values[1];
        call.order.event = *(void **)values[2];
    }
    return call;
}
