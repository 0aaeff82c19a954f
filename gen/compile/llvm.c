#include "gen/compile/llvm.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <pthread.h>

static void register_back_ends(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser();
    LLVMInitializeX86Disassembler();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeAArch64AsmParser();
    LLVMInitializeAArch64Disassembler();
    /* What the C API cannot say: a named pipeline overrides its switches for the vectorisers, and
     * it has none that starts innermost loops on a 32-byte fetch block. */
    const char *const options[] = {"copt", "-vectorize-loops=false", "-vectorize-slp=false",
                                   "-x86-experimental-pref-innermost-loop-alignment=5"};
    LLVMParseCommandLineOptions(COUNT_OF(options), options, "");
}

void llvm_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_back_ends);
}

bool llvm_succeeded(LLVMErrorRef error, const char *action, diag *d) {
    if (!error) {
        return true;
    }
    char *message = LLVMGetErrorMessage(error);
    diag_fail(d, FAULT_INTERNAL, "cannot %s: %s", action, message);
    LLVMDisposeErrorMessage(message);
    return false;
}
