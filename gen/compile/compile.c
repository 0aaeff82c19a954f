#include "gen/compile/compile.h"

#include "gen/compile/clang.h"
#include "gen/compile/llvm.h"
#include "gen/compile/nvptx.h"
#include "gen/compile/symbols.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <string.h>

/* Raise the number with any change of options or passes that changes the code. */
const char *compiler_identity(void) {
    return "LLVM " LLVM_VERSION_STRING ", options 1";
}

/* One compilation's LLVM handles. */
typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetMachineRef machine;
    text complaints;
} session;

/* With no handler LLVM prints, and exits on an error. Of its warnings only one matters. */
static void note_diagnostic(LLVMDiagnosticInfoRef info, void *complaints) {
    LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
    if (severity != LLVMDSError && severity != LLVMDSWarning) {
        return;
    }
    char *description = LLVMGetDiagInfoDescription(info);
    if (severity == LLVMDSError || strstr(description, "stack frame size")) {
        text_format(complaints, "\n%s", description);
    }
    LLVMDisposeMessage(description);
}

static bool read_bitcode(session *s, const compile_job *job, bytes bitcode, diag *d) {
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode.data, bitcode.size, "", false);
    bool failed = LLVMParseBitcodeInContext2(s->context, buffer, &s->module);
    LLVMDisposeMemoryBuffer(buffer);
    if (failed) {
        return diag_fail(d, FAULT_ENVIRONMENT, "cannot read what %s wrote; it must be clang %d%s",
                         job->clang, LLVM_VERSION_MAJOR, s->complaints.data);
    }
    LLVMSetSourceFileName(s->module, "", 0);
    return true;
}

static bool create_machine(session *s, const target *t, diag *d) {
    LLVMTargetRef back_end = NULL;
    char *message = NULL;
    if (LLVMGetTargetFromTriple(t->triple, &back_end, &message)) {
        diag_fail(d, FAULT_ENVIRONMENT, "LLVM cannot compile for %s: %s", t->name, message);
        LLVMDisposeMessage(message);
        return false;
    }
    /* Each function names its own features and tuning. */
    s->machine = LLVMCreateTargetMachine(back_end, t->triple, baseline_cpu(t->architecture), "",
                                         LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
    return true;
}

/* For a source that defines `copt_hasty`: straight vector code, in which little is left to find. */
static const char hasty_passes[] = "always-inline,globaldce,function(sroa,early-cse,instcombine<"
                                   "no-verify-fixpoint>,simplifycfg)";

static bool optimise(session *s, diag *d) {
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    /* Off means: only where a pragma asks. The vectorisers are off too: see llvm.c. */
    LLVMPassBuilderOptionsSetLoopUnrolling(options, false);
    LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
    LLVMPassBuilderOptionsSetCallGraphProfile(options, false);
    const char *passes = LLVMGetNamedGlobal(s->module, "copt_hasty") ? hasty_passes : "default<O2>";
    LLVMErrorRef error = LLVMRunPasses(s->module, passes, s->machine, options);
    LLVMDisposePassBuilderOptions(options);
    return llvm_succeeded(error, "optimise generated code", d);
}

/* Code then lies the same way across cache lines where it is timed and where it is linked. */
static void align_functions(LLVMModuleRef module) {
    for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
        if (!LLVMIsDeclaration(f)) {
            LLVMSetAlignment(f, 64);
        }
    }
}

static bytes keep(arena *a, const char *data, size_t size) {
    char *copy = arena_alloc(a, size + 1);
    memcpy(copy, data, size);
    return (bytes){copy, size};
}

static bool emit(arena *a, session *s, compile_stage stage, bytes *code, diag *d) {
    if (stage == STAGE_LLVM) {
        char *listing = LLVMPrintModuleToString(s->module);
        *code = keep(a, listing, strlen(listing));
        LLVMDisposeMessage(listing);
        return true;
    }
    LLVMCodeGenFileType type = stage == STAGE_OBJECT ? LLVMObjectFile : LLVMAssemblyFile;
    LLVMSetTargetMachineAsmVerbosity(s->machine, stage == STAGE_ASSEMBLY);
    LLVMMemoryBufferRef buffer = NULL;
    char *message = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(s->machine, s->module, type, &message, &buffer)) {
        text_format(&s->complaints, "\n%s", message);
        LLVMDisposeMessage(message);
    } else {
        *code = keep(a, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
        LLVMDisposeMemoryBuffer(buffer);
    }
    return s->complaints.size == 0 ||
           diag_fail(d, FAULT_INTERNAL, "generated C does not compile:%s", s->complaints.data);
}

static bool run_back_end(arena *a, session *s, const compile_job *job, object *result, diag *d) {
    if (!nvptx_embed(a, job->clang, s->module, &result->opencl, d)) {
        return false;
    }
    bool is_group = job->label != NULL;
    if ((is_group && !symbols_hide(s->module, result, d)) || !optimise(s, d) ||
        (is_group && !symbols_publish(a, s->module, job->label, result, d))) {
        return false;
    }
    align_functions(s->module);
    return emit(a, s, job->stage, &result->code, d) &&
           (!is_group || job->stage != STAGE_OBJECT || symbols_check_imports(result->code, d));
}

void object_set_target(object *o, const target *t) {
    o->for_device = t->device != NULL;
    o->device_index = t->device ? t->device->index : 0;
}

bool compile_ahead(arena *a, const compile_job *job, standby *next, object *result, diag *d) {
    *result = (object){0};
    object_set_target(result, job->target);
    bytes bitcode;
    if (!clang_bitcode(a, job, next, &bitcode, d)) {
        return false;
    }
    llvm_start();
    session s = {.context = LLVMContextCreate(), .complaints = text_new(a)};
    LLVMContextSetDiscardValueNames(s.context, true);
    LLVMContextSetDiagnosticHandler(s.context, note_diagnostic, &s.complaints);
    bool compiled = read_bitcode(&s, job, bitcode, d) && create_machine(&s, job->target, d) &&
                    run_back_end(a, &s, job, result, d);
    LLVMDisposeTargetMachine(s.machine);
    LLVMDisposeModule(s.module);
    LLVMContextDispose(s.context);
    return compiled;
}

bool compile(arena *a, const compile_job *job, object *result, diag *d) {
    return compile_ahead(a, job, NULL, result, d);
}
