#include "libcopt/api/handle.h"

#include "gen/kernel/complex.h"
#include "tuner/schedule/job.h"

#include <stdlib.h>
#include <string.h>

static const char *const suffixes[ENTRY_KINDS] = {"", "_cl", "_variant"};

static copt_kernel *create(void) {
    arena *a = arena_create();
    copt_kernel *handle = ARENA_NEW(a, copt_kernel, 1);
    handle->arena = a;
    return handle;
}

/* Reads "spec:LINE:COLUMN: error: CAUSE", which the quoted line follows. */
static copt_error locate(arena *a, const char *message) {
    static const char place[] = SPEC_LABEL ":";
    static const char severity[] = "error: ";
    copt_error error = {.message = arena_strdup(a, message)};
    if (strncmp(message, place, strlen(place)) == 0) {
        char *end = NULL;
        error.line = (int)strtol(message + strlen(place), &end, 10);
        error.column = error.line ? (int)strtol(end + 1, NULL, 10) : 0;
    }
    const char *cause = strstr(message, severity) + strlen(severity);
    error.cause = arena_strndup(a, cause, error.line ? strcspn(cause, "\n") : strlen(cause) - 1);
    return error;
}

static copt_kernel *create_failure(int kind, const char *message) {
    copt_kernel *handle = create();
    copt_error error = locate(handle->arena, message);
    error.fault = kind;
    handle->error = arena_copy(handle->arena, &error, sizeof error);
    return handle;
}

copt_kernel *handle_of_fault(const diag *d) {
    return create_failure((int)d->fault, d->error.data);
}

copt_kernel *handle_of_cancelling(void) {
    return create_failure(COPT_FAULT_CANCELLED, "error: the compilation was cancelled\n");
}

/* A copy of `k` without all that its checking left behind. */
static const kernel *keep_kernel(arena *a, const kernel *k) {
    text encoded = text_new(arena_create());
    kernel_encode(k, &encoded);
    kernel *kept = kernel_decode(a, &(wire_reader){.rest = {encoded.data, encoded.size}});
    arena_destroy(encoded.arena);
    for (int i = 0; i < k->array_count; i++) {
        kept->arrays[i].is_packed = k->arrays[i].is_packed; /* which the encoding leaves out */
    }
    return kept;
}

/* `k` lives in the handle's arena. */
static void describe(copt_kernel *handle, const kernel *k) {
    arena *a = handle->arena;
    for (int i = 0; i < k->size_count; i++) {
        ARENA_PUSH(a, handle->parameters, handle->parameter_count,
                   (copt_parameter){k->size_names[i], "i64", .role = COPT_PARAMETER_SIZE});
    }
    for (const array *x = k->arrays; x < k->arrays + kernel_argument_count(k); x++) {
        int role = x->role == ROLE_INPUT ? COPT_PARAMETER_INPUT : COPT_PARAMETER_OUTPUT;
        ARENA_PUSH(a, handle->parameters, handle->parameter_count,
                   (copt_parameter){x->name, array_type_name(x), role, x->rank - x->is_complex,
                                    x->is_packed});
    }
    for (int kind = 0; kind < ENTRY_KINDS; kind++) {
        signature_prepare(a, k, (entry_kind)kind, &handle->signatures[kind]);
    }
}

static bool add_function(copt_kernel *handle, const char *suffix, copt_address address) {
    ARENA_PUSH(handle->arena, handle->functions, handle->function_count,
               (named_function){suffix, address});
    return address != NULL;
}

static bool find_function(copt_kernel *handle, const kernel *k, const char *suffix, diag *d) {
    const char *name = arena_format(handle->arena, "%s%s", k->name, suffix);
    return add_function(handle, suffix, code_find(handle->code, name, d));
}

static bool find_functions(copt_kernel *handle, const kernel *k, bool has_device, diag *d) {
    bool found = true;
    for (int kind = 0; found && kind < ENTRY_KINDS; kind++) {
        found = (kind == ENTRY_QUEUE && !has_device) || find_function(handle, k, suffixes[kind], d);
    }
    for (const array *x = k->arrays; found && x < k->arrays + k->array_count; x++) {
        if (x->is_packed) {
            const char *pack = arena_format(handle->arena, "_pack_%s", x->name);
            found = find_function(handle, k, pack, d) &&
                    find_function(handle, k, arena_format(handle->arena, "%s_size", pack), d);
        }
    }
    return found;
}

static copt_kernel *unless_failed(copt_kernel *handle, bool is_whole) {
    if (!is_whole) {
        copt_free(handle);
    }
    return is_whole ? handle : NULL;
}

copt_kernel *handle_of_library(const library *l, diag *d) {
    copt_kernel *handle = create();
    const tuned_kernel *k = &l->kernels[0];
    describe(handle, keep_kernel(handle->arena, k->kernel));
    program whole = driver_program(handle->arena, k, l->drivers[0], false);
    handle->code = code_load(whole.objects, whole.object_count, d);
    bool has_device = k->variants[0].target->device != NULL;
    return unless_failed(handle, handle->code && find_functions(handle, k->kernel, has_device, d));
}

static void answer_typed_call(ffi_cif *form, void *result, void **values, void *context) {
    const copt_kernel *handle = context;
    const signature *s = handle->signatures;
    while (&s->form != form) {
        s++;
    }
    int64_t sizes[MAX_SIZES];
    void *arrays[s->kernel->array_count];
    table_call call = signature_gather(s, values, sizes, arrays);
    if (s->kind == ENTRY_VARIANT) {
        *(const char **)result = routine_variant(handle->routine, sizes);
    } else {
        *(ffi_sarg *)result = routine_run(handle->routine, s->kind, &call);
    }
}

static bool add_closure(copt_kernel *handle, entry_kind kind, diag *d) {
    void *address = NULL;
    handle->closures[kind] = ffi_closure_alloc(sizeof(ffi_closure), &address);
    if (!handle->closures[kind] ||
        ffi_prep_closure_loc(handle->closures[kind], &handle->signatures[kind].form,
                             answer_typed_call, handle, address) != FFI_OK) {
        return diag_fail(d, FAULT_ENVIRONMENT, "the system gives no memory for a typed function");
    }
    return add_function(handle, suffixes[kind], (copt_address)address);
}

static bool find_steps(routine *r, const object *objects, loaded_code *code, diag *d) {
    for (int g = 0; g < r->step_count && !d->fault; g++) {
        r->steps[g].entry = (copt_entry)code_find(code, objects[g].entry, d);
        if (objects[g].scratch) {
            r->steps[g].scratch_size = (copt_scratch_size)code_find(code, objects[g].scratch, d);
        }
    }
    return !d->fault;
}

copt_kernel *handle_of_batch(const batched_kernel *k, loaded_code *code, diag *d) {
    copt_kernel *handle = create();
    kernel planned = *k->kernel;
    planned.arrays = (array *)k->plan->arrays;
    planned.array_count = k->plan->array_count;
    planned.statement_count = 0;
    const kernel *kept = keep_kernel(handle->arena, &planned);
    describe(handle, kept);
    routine *r = routine_create(handle->arena, kept, k);
    handle->routine = r;
    handle->code = code_hold(code);
    bool whole = find_steps(r, k->objects, code, d);
    for (int kind = 0; whole && kind < ENTRY_KINDS; kind++) {
        whole = (kind == ENTRY_QUEUE && !r->on_device) || add_closure(handle, (entry_kind)kind, d);
    }
    return unless_failed(handle, whole);
}

void copt_free(copt_kernel *handle) {
    if (!handle) {
        return;
    }
    for (int kind = 0; kind < ENTRY_KINDS; kind++) {
        if (handle->closures[kind]) {
            ffi_closure_free(handle->closures[kind]);
        }
    }
    code_release(handle->code);
    arena_destroy(handle->arena);
}

const copt_error *copt_kernel_error(const copt_kernel *handle) {
    return handle->error;
}

copt_address copt_function(const copt_kernel *handle, const char *suffix) {
    for (int i = 0; i < handle->function_count; i++) {
        if (strcmp(handle->functions[i].suffix, suffix ? suffix : "") == 0) {
            return handle->functions[i].address;
        }
    }
    return NULL;
}

const copt_parameter *copt_kernel_parameter(const copt_kernel *handle, int number) {
    return number >= 0 && number < handle->parameter_count ? &handle->parameters[number] : NULL;
}

static bool tables_are_whole(const kernel *k, const table_call *call) {
    bool whole = call->arrays && (call->sizes || k->size_count == 0);
    for (int i = 0; whole && i < k->array_count; i++) {
        whole = !is_passed_by_value(&k->arrays[i]) || call->arrays[i];
    }
    return whole;
}

static int invoke(const copt_kernel *handle, entry_kind kind, const table_call *call) {
    if (!handle || handle->error || !tables_are_whole(handle->signatures[kind].kernel, call)) {
        return COPT_ERROR_POINTER;
    }
    copt_address typed = copt_function(handle, suffixes[kind]);
    if (!typed) {
        return COPT_ERROR_NO_DEVICE;
    }
    return handle->routine ? routine_run(handle->routine, kind, call)
                           : signature_call(&handle->signatures[kind], typed, call);
}

int copt_invoke(const copt_kernel *handle, const int64_t *sizes, void *const *arrays) {
    return invoke(handle, ENTRY_HOST, &(table_call){.sizes = sizes, .arrays = arrays});
}

int copt_invoke_cl(const copt_kernel *handle, struct _cl_command_queue *queue, const int64_t *sizes,
                   void *const *arrays, uint32_t wait_count, struct _cl_event *const *wait_list,
                   struct _cl_event **event) {
    copt_device_order order = {.queue = queue,
                               .wait_count = wait_count,
                               .wait_list = (const void *)wait_list,
                               .event = (void *)event};
    return invoke(handle, ENTRY_QUEUE, &(table_call){sizes, arrays, order});
}
