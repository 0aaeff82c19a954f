#include "gen/package/device.h"

#include "gen/package/signature.h"
#include "runtime/opencl/device.h"
#include "runtime/public.h"

#include <inttypes.h>

static const char prelude[] =
    "typedef struct {\n"
    "    void *data;\n"
    "    int use, element_bytes, rank;\n"
    "    const int64_t *extents, *strides;\n"
    "} copt_operand;\n"
    "typedef struct {\n"
    "    void (*entry)(const copt_call *);\n"
    "    int64_t (*scratch_size)(const copt_call *);\n"
    "    int array_count;\n"
    "    const int *operands;\n"
    "} copt_step;\n"
    "typedef struct {\n"
    "    const int64_t *sizes;\n"
    "    int operand_count, step_count;\n"
    "    const copt_operand *operands;\n"
    "    const copt_step *steps;\n"
    "} copt_device_work;\n"
    "typedef struct {\n"
    "    int kind, device_index;\n"
    "    void *queue;\n"
    "    uint32_t wait_count;\n"
    "    const void *wait_list;\n"
    "    void *event;\n"
    "} copt_device_order;\n"
    "typedef struct {\n"
    "    int index, is_gpu, compute_units;\n"
    "} copt_device_wish;\n"
    "HIDDEN int copt_device_run(const copt_device_work *, const copt_device_order *)\n"
    "    __asm__(\"%s\");\n"
    "HIDDEN int copt_device_choose(const copt_device_wish *, int pays, int *index)\n"
    "    __asm__(\"%s\");\n"
    "static const copt_device_wish copt_wish = {%d, %d, %" PRId64 "};\n";

const device_facts *driver_device(const tuned_kernel *k) {
    return k->variants[0].target->device;
}

void device_write_prelude(const tuned_kernel *k, text *out) {
    const device_facts *device = driver_device(k);
    text_format(out, prelude, COPT_INNER_NAME(copt_device_run), COPT_INNER_NAME(copt_device_choose),
                device->index, device->is_gpu, device->compute_units);
}

static const char *listed(text *out, const tuned_kernel *k, list_form form) {
    form.style = NAMES_DRIVER;
    return parameter_list(out->arena, k->kernel, form);
}

static void write_switch(const tuned_kernel *k, text *out) {
    text_format(out, "    switch (copt_choose_device(%s%s0)) {\n",
                listed(out, k, (list_form){.sizes_only = true, .as_call = true}),
                k->kernel->size_count ? ", " : "");
}

static void write_dispatch(const tuned_kernel *k, text *out) {
    text_format(out, "\nstatic int copt_on_device(const copt_device_order *order, %s) {\n",
                listed(out, k, (list_form){0}));
    write_switch(k, out);
    for (int i = 0; i < k->variant_count && k->variants[i].target->device; i++) {
        text_format(out, "    case %d: return copt_variant_%d(order, %s);\n", i, i,
                    listed(out, k, (list_form){.as_call = true}));
    }
    text_format(out, "    default: return %d;\n    }\n}\n", COPT_ERROR_SIZE);
}

static void write_pays(const tuned_kernel *k, text *out) {
    text_format(out, "\nINLINE int copt_pays(%s) {\n",
                listed(out, k, (list_form){.sizes_only = true}));
    write_switch(k, out);
    for (int i = 0; i < k->variant_count; i++) {
        const shape *least = k->variants[i].offload_from;
        if (!least) {
            continue;
        }
        text_format(out, "    case %d: return 1", i);
        for (int n = 0; n < k->kernel->size_count; n++) {
            text_format(
                out, " && %s >= %" PRId64,
                parameter_name(out->arena, k->kernel, k->kernel->size_names[n], NAMES_DRIVER),
                least->sizes[n]);
        }
        text_add(out, ";\n");
    }
    text_add(out, "    default: return 0;\n    }\n}\n");
}

void device_write_entries(const tuned_kernel *k, text *out) {
    write_dispatch(k, out);
    write_pays(k, out);
    const char *head = arena_format(out->arena,
                                    "int copt_enqueue(void *queue, %s, uint32_t wait_count, const "
                                    "void *wait_list, void *event)",
                                    listed(out, k, (list_form){0}));
    text_format(
        out,
        "\n%s __asm__(\"%s_cl\");\n%s {\n"
        "    const copt_device_order order = {%d, 0, queue, wait_count, wait_list, event};\n"
        "    return copt_on_device(&order, %s);\n}\n",
        head, k->kernel->name, head, COPT_ORDER_QUEUE,
        listed(out, k, (list_form){.as_call = true}));
}

/* Opens a block that runs, with `status`, if the outcome is the device's to tell. */
static void write_attempt(const tuned_kernel *k, copt_order_kind kind, const char *arguments,
                          text *out) {
    text_format(out,
                "    int index, side = copt_device_choose(&copt_wish, copt_pays(%s), &index);\n"
                "    int status = %d;\n"
                "    if (side != %d && index >= 0)\n"
                "        status = copt_on_device(&(copt_device_order){%d, index}, %s);\n"
                "    if (side == %d || (status != %d && status != %d)) {\n",
                listed(out, k, (list_form){.sizes_only = true, .as_call = true}),
                COPT_ERROR_NO_DEVICE, COPT_ON_CPU, kind, arguments, COPT_ON_DEVICE_ONLY,
                COPT_ERROR_NO_DEVICE, COPT_ERROR_MEMORY);
}

void device_write_offload(const tuned_kernel *k, text *out) {
    write_attempt(k, COPT_ORDER_HOST, listed(out, k, (list_form){.as_call = true}), out);
    text_add(out, "        return status;\n    }\n");
}

/* Scalars are taken for 0, and arrays for lying at an address that keeps any `align` promise. */
void device_write_inquiry(const tuned_kernel *k, text *out) {
    text arguments = text_new(out->arena);
    text_add(&arguments, listed(out, k, (list_form){.sizes_only = true, .as_call = true}));
    for (int i = 0; i < kernel_argument_count(k->kernel); i++) {
        text_format(&arguments, "%s%s", arguments.size ? ", " : "",
                    is_passed_by_value(&k->kernel->arrays[i]) ? "0" : "(void *)(1L << 40)");
    }
    write_attempt(k, COPT_ORDER_INQUIRY, arguments.data, out);
    text_format(out,
                "    if (status == %d) return \"refused: no OpenCL device can run it\";\n"
                "    if (status == %d) return \"refused: too large for the OpenCL device\";\n",
                COPT_ERROR_NO_DEVICE, COPT_ERROR_MEMORY);
    write_switch(k, out);
}
