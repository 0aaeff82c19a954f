#include "gen/compile/device.h"

#include "runtime/opencl/api.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char prefix[] = "opencl";

static const struct {
    const char *word, *mark; /* the mark is part of the device's identity */
} vendors[] = {
    {"oclgrind", "Oclgrind"},  {"pocl", "pocl"},         {"nvidia", "NVIDIA"},
    {"amd", "Advanced Micro"}, {"intel", "Intel"},       {"arm", "ARM"},
    {"apple", "Apple"},        {"qualcomm", "QUALCOMM"}, {"other", ""},
};

bool device_is_named(const char *target_name) {
    return strcspn(target_name, ":+") == strlen(prefix) && starts_with(target_name, prefix);
}

static const char *vendor_word(cl_device_id device) {
    copt_cl_identity identity = copt_cl_identify(device);
    int i = 0;
    while (!strcasestr(identity.text, vendors[i].mark)) {
        i++;
    }
    return vendors[i].word;
}

static device_facts ask_driver(cl_device_id device, int index) {
    size_t items[16] = {1, 1, 1};
    copt_cl.GetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    return (device_facts){
        .index = index,
        .vendor = vendor_word(device),
        .capability = copt_cl_capability(device),
        .is_gpu = copt_cl_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
        .compute_units = (int64_t)copt_cl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_work_group = (int64_t)copt_cl_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .max_work_items = {(int64_t)items[0], (int64_t)items[1], (int64_t)items[2]},
        .local_bytes = (int64_t)copt_cl_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .has_f64 = copt_cl_number(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
        .has_fma = copt_cl_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA,
    };
}

static const char *full_name(arena *a, const device_facts *f) {
    return arena_format(
        a,
        "%s%s+%s%s%s+units%" PRId64 "+group%" PRId64 "+items%" PRId64 "x%" PRId64 "x%" PRId64
        "+local%" PRId64 "%s%s",
        prefix, f->index < 0 ? "" : arena_format(a, ":%d", f->index), f->vendor,
        f->is_gpu ? "+gpu" : "", f->capability ? arena_format(a, "+sm%d", f->capability) : "",
        f->compute_units, f->max_work_group, f->max_work_items[0], f->max_work_items[1],
        f->max_work_items[2], f->local_bytes, f->has_f64 ? "+f64" : "", f->has_fma ? "+fma" : "");
}

static bool take_word(const char **at, const char *word) {
    bool present = starts_with(*at, word);
    *at += present ? strlen(word) : 0;
    return present;
}

/* The number that follows `word`, or -1. */
static int64_t take_number(const char **at, const char *word) {
    enum { MOST_DIGITS = 9 };
    size_t digits = take_word(at, word) ? strspn(*at, "0123456789") : 0;
    int64_t value = digits > 0 && digits <= MOST_DIGITS ? strtoll(*at, NULL, 10) : -1;
    *at += digits;
    return value;
}

static bool take_facts(const char *at, device_facts *f) {
    for (int i = 0; i < COUNT_OF(vendors) && !f->vendor; i++) {
        f->vendor = take_word(&at, vendors[i].word) ? vendors[i].word : NULL;
    }
    f->is_gpu = take_word(&at, "+gpu");
    f->capability = starts_with(at, "+sm") ? (int)take_number(&at, "+sm") : 0;
    f->compute_units = take_number(&at, "+units");
    f->max_work_group = take_number(&at, "+group");
    bool sound = f->vendor && f->capability >= 0 && f->compute_units > 0 && f->max_work_group > 0;
    for (int i = 0; i < COUNT_OF(f->max_work_items); i++) {
        f->max_work_items[i] = take_number(&at, i == 0 ? "+items" : "x");
        sound = sound && f->max_work_items[i] > 0;
    }
    f->local_bytes = take_number(&at, "+local");
    f->has_f64 = take_word(&at, "+f64");
    f->has_fma = take_word(&at, "+fma");
    return sound && f->local_bytes >= 0 && !*at;
}

static bool ask_host(arena *a, device_facts *facts, diag *d) {
    cl_device_id device = copt_cl_device(copt_cl_find_device(facts->index));
    if (device) {
        *facts = ask_driver(device, facts->index);
        return true;
    }
    if (copt_cl_device_count() == 0) {
        return diag_fail(d, FAULT_ENVIRONMENT, "there is no OpenCL device: %s",
                         copt_cl_open() ? "no installed driver offers one"
                                        : "the ICD loader, libOpenCL.so.1, is not installed");
    }
    text list = text_new(a);
    for (int i = 0; i < copt_cl_device_count(); i++) {
        text_format(&list, "\n  %s:%d  %s", prefix, i, copt_cl_identify(copt_cl_device(i)).text);
    }
    return diag_fail(d, FAULT_ENVIRONMENT, "there is no OpenCL device %d; these are at hand:%s",
                     facts->index, list.data);
}

const char *device_resolve(arena *a, const char *target_name, device_facts *facts, diag *d) {
    const char *at = target_name + strlen(prefix);
    bool has_index = *at == ':';
    *facts = (device_facts){.index = (int)take_number(&at, ":")};
    bool has_facts = take_word(&at, "+");
    if ((has_index && facts->index < 0) || (has_facts ? !take_facts(at, facts) : *at != '\0')) {
        diag_fail(d, FAULT_USAGE,
                  "unknown target '%s'; give opencl, opencl:INDEX or the name in a lock",
                  target_name);
        return NULL;
    }
    return has_facts || ask_host(a, facts, d) ? full_name(a, facts) : NULL;
}

/* A name may ask less of a device than it has. */
const char *device_identity(arena *a, const device_facts *facts) {
    cl_device_id device = copt_cl_device(copt_cl_find_device(facts->index));
    if (!device) {
        return NULL;
    }
    device_facts here = ask_driver(device, facts->index);
    bool suffices = strcmp(here.vendor, facts->vendor) == 0 && here.has_f64 >= facts->has_f64 &&
                    here.max_work_group >= facts->max_work_group &&
                    here.local_bytes >= facts->local_bytes &&
                    (!facts->capability || here.capability == facts->capability);
    return suffices ? arena_strdup(a, copt_cl_identify(device).text) : NULL;
}
