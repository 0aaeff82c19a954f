#include "gen/compile/nvptx.h"

#include "gen/compile/clang.h"
#include "runtime/call.h"

#include <llvm-c/Core.h>
#include <string.h>

static const char source_name[] = "copt_opencl";

static const char *string_named(arena *a, LLVMModuleRef module, const char *name) {
    LLVMValueRef global = LLVMGetNamedGlobal(module, name);
    LLVMValueRef value = global ? LLVMGetInitializer(global) : NULL;
    if (!value || !LLVMIsAConstantDataArray(value) || !LLVMIsConstantString(value)) {
        return NULL;
    }
    size_t size = 0;
    const char *characters = LLVMGetAsString(value, &size);
    return arena_strndup(a, characters, size);
}

/* A string of another length has another type, so it needs a new variable. */
static void replace_source(LLVMModuleRef module, const char *content) {
    LLVMValueRef old = LLVMGetNamedGlobal(module, source_name);
    LLVMValueRef value =
        LLVMConstStringInContext2(LLVMGetModuleContext(module), content, strlen(content), false);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), "");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMReplaceAllUsesWith(old, global);
    LLVMDeleteGlobal(old);
    LLVMSetValueName2(global, source_name, strlen(source_name));
}

bool nvptx_embed(arena *a, const char *clang, LLVMModuleRef module, const char **source, diag *d) {
    *source = string_named(a, module, source_name);
    const char *card = string_named(a, module, "copt_ptx_target");
    if (!*source || !card) {
        return true;
    }
    bytes listing;
    if (!clang_ptx(a, clang, card, *source, &listing, d)) {
        return false;
    }
    *source = strstr(listing.data, COPT_PTX_START);
    if (!*source || strstr(*source, "\n.extern ")) {
        return diag_fail(d, FAULT_INTERNAL, "the PTX is empty, or needs an outside symbol");
    }
    replace_source(module, *source);
    return true;
}
