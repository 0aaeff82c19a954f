#include "gen/compile/symbols.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <string.h>

static LLVMValueRef defined_function(LLVMModuleRef module, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    return function && !LLVMIsDeclaration(function) ? function : NULL;
}

static void make_internal(LLVMValueRef value) {
    if (!LLVMIsDeclaration(value) && LLVMGetLinkage(value) != LLVMPrivateLinkage &&
        LLVMGetLinkage(value) != LLVMAppendingLinkage) {
        LLVMSetLinkage(value, LLVMInternalLinkage);
    }
}

bool symbols_hide(LLVMModuleRef module, object *result, diag *d) {
    LLVMValueRef entry = defined_function(module, "copt_run");
    LLVMValueRef scratch = defined_function(module, "copt_scratch");
    if (!entry) {
        return diag_fail(d, FAULT_INTERNAL, "generated C does not define copt_run, or hides it");
    }
    LLVMValueRef threaded = LLVMGetNamedGlobal(module, "copt_threaded");
    result->threaded =
        threaded && !LLVMIsDeclaration(threaded) && !LLVMIsNull(LLVMGetInitializer(threaded));
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        if (f != entry && f != scratch) {
            make_internal(f);
        }
    }
    for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g)) {
        make_internal(g);
    }
    return true;
}

static digest module_digest(LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    digest result = digest_of(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return result;
}

/* A template's name is a file's, which may hold what a C name may not. */
static const char *as_identifier(arena *a, const char *label) {
    char *name = arena_strdup(a, label);
    for (char *c = name; *c; c++) {
        bool is_letter = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z');
        if (!is_letter && (*c < '0' || *c > '9')) {
            *c = '_';
        }
    }
    return name;
}

static const char *publish(LLVMValueRef function, const char *name) {
    if (!function) {
        return NULL;
    }
    LLVMSetValueName2(function, name, strlen(name));
    LLVMSetLinkage(function, LLVMWeakODRLinkage);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    return name;
}

bool symbols_publish(arena *a, LLVMModuleRef module, const char *label, object *result, diag *d) {
    for (LLVMValueRef g = LLVMGetFirstGlobal(module); g; g = LLVMGetNextGlobal(g)) {
        if (!LLVMIsDeclaration(g) && !LLVMIsGlobalConstant(g)) {
            size_t length = 0;
            return diag_fail(d, FAULT_INTERNAL,
                             "generated C has the writable data '%s', which calls from several "
                             "threads would share; use scratch memory",
                             LLVMGetValueName2(g, &length));
        }
    }
    digest code = module_digest(module);
    const char *name = arena_format(a, "copt_%s_%.16s", as_identifier(a, label), code.hex);
    result->entry = publish(defined_function(module, "copt_run"), name);
    result->scratch =
        publish(defined_function(module, "copt_scratch"), arena_format(a, "%s_scratch", name));
    return true;
}

static bool may_import(const char *name) {
    static const char *const allowed[] = {"", "memcpy", "memmove", "memset",
                                          "_GLOBAL_OFFSET_TABLE_"};
    for (int i = 0; i < COUNT_OF(allowed); i++) {
        if (strcmp(name, allowed[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool check_symbols(LLVMBinaryRef binary, diag *d) {
    bool allowed = true;
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
    for (; allowed && !LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol);
         LLVMMoveToNextSymbol(symbol)) {
        const char *name = LLVMGetSymbolName(symbol);
        LLVMMoveToContainingSection(section, symbol);
        if (LLVMObjectFileIsSectionIteratorAtEnd(binary, section) && !may_import(name)) {
            allowed = diag_fail(d, FAULT_INTERNAL,
                                "generated code needs the outside symbol '%s'; only memcpy, "
                                "memmove and memset are at hand",
                                name);
        }
    }
    LLVMDisposeSymbolIterator(symbol);
    LLVMDisposeSectionIterator(section);
    return allowed;
}

bool symbols_check_imports(bytes code, diag *d) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(code.data, code.size, "", false);
    char *message = NULL;
    LLVMBinaryRef binary = LLVMCreateBinary(buffer, NULL, &message);
    bool allowed = binary ? check_symbols(binary, d)
                          : diag_fail(d, FAULT_INTERNAL, "LLVM made a faulty object: %s", message);
    LLVMDisposeMessage(message);
    LLVMDisposeBinary(binary);
    LLVMDisposeMemoryBuffer(buffer);
    return allowed;
}
