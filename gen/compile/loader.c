#include "gen/compile/loader.h"

#include "gen/compile/llvm.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char *start;
    size_t size;
    int protection; /* once it is linked */
} section;

/* The sections of one object, which ORC finishes together. */
typedef struct {
    image *image;
    int section_count;
    section *sections;
} loaded_object;

struct image {
    arena *arena;
    LLVMOrcLLJITRef jit;
    char *memory;
    size_t capacity, used;
    symbol_resolver resolve;
    text link_errors;
};

static size_t whole_pages(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size / page + 1) * page;
}

static uint8_t *add_section(loaded_object *o, size_t size, int protection) {
    image *loaded = o->image;
    section added = {loaded->memory + loaded->used, whole_pages(size), protection};
    if (added.size > loaded->capacity - loaded->used) {
        return NULL;
    }
    loaded->used += added.size;
    ARENA_PUSH(loaded->arena, o->sections, o->section_count, added);
    return (uint8_t *)added.start;
}

static void *begin_object(void *context) {
    image *loaded = context;
    loaded_object *o = ARENA_NEW(loaded->arena, loaded_object, 1);
    o->image = loaded;
    return o;
}

static uint8_t *allocate_code(void *o, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name) {
    (void)alignment, (void)id, (void)name;
    return add_section(o, size, PROT_READ | PROT_EXEC);
}

static uint8_t *allocate_data(void *o, uintptr_t size, unsigned alignment, unsigned id,
                              const char *name, LLVMBool read_only) {
    (void)alignment, (void)id, (void)name;
    return add_section(o, size, read_only ? PROT_READ : PROT_READ | PROT_WRITE);
}

static LLVMBool protect_sections(void *context, char **message) {
    const loaded_object *o = context;
    for (int i = 0; i < o->section_count; i++) {
        const section *s = &o->sections[i];
        if (mprotect(s->start, s->size, s->protection) != 0) {
            *message = strdup("the system does not let this process run generated code");
            return true;
        }
        __builtin___clear_cache(s->start, s->start + s->size);
    }
    return false;
}

/* The image's arena and mapping go at once, in image_unload. */
static void release_nothing(void *context) {
    (void)context;
}

static LLVMOrcObjectLayerRef create_layer(void *loaded, LLVMOrcExecutionSessionRef session,
                                          const char *triple) {
    (void)triple;
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
        session, loaded, begin_object, release_nothing, allocate_code, allocate_data,
        protect_sections, release_nothing);
}

static void note_link_error(void *link_errors, LLVMErrorRef error) {
    char *message = LLVMGetErrorMessage(error);
    text_format(link_errors, ": %s", message);
    LLVMDisposeErrorMessage(message);
}

static LLVMErrorRef define_address(LLVMOrcJITDylibRef library, LLVMOrcSymbolStringPoolEntryRef name,
                                   const void *address) {
    LLVMOrcRetainSymbolStringPoolEntry(name);
    LLVMOrcCSymbolMapPair pair = {name,
                                  {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&pair, 1);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(library, unit);
    if (error) {
        LLVMOrcDisposeMaterializationUnit(unit);
    }
    return error;
}

static LLVMErrorRef supply_symbols(LLVMOrcDefinitionGeneratorRef generator, void *context,
                                   LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                   LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet wanted, size_t count) {
    (void)generator, (void)state, (void)kind, (void)flags;
    const image *loaded = context;
    LLVMErrorRef error = NULL;
    for (size_t i = 0; loaded->resolve && !error && i < count; i++) {
        const void *address = loaded->resolve(LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name));
        error = address ? define_address(library, wanted[i].Name, address) : NULL;
    }
    return error;
}

static bool start_jit(image *loaded, diag *d) {
    llvm_start();
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, loaded);
    if (!llvm_succeeded(LLVMOrcCreateLLJIT(&loaded->jit, builder), "start LLVM's loader", d)) {
        return false;
    }
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(loaded->jit),
                                            note_link_error, &loaded->link_errors);
    LLVMOrcJITDylibAddGenerator(
        LLVMOrcLLJITGetMainJITDylib(loaded->jit),
        LLVMOrcCreateCustomCAPIDefinitionGenerator(supply_symbols, loaded, NULL));
    return true;
}

static bool add_object(image *loaded, bytes code, diag *d) {
    LLVMMemoryBufferRef copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(code.data, code.size, "");
    LLVMErrorRef error =
        LLVMOrcLLJITAddObjectFile(loaded->jit, LLVMOrcLLJITGetMainJITDylib(loaded->jit), copy);
    return llvm_succeeded(error, "load an object", d);
}

static bool reserve_memory(image *loaded, const object *objects, int count, diag *d) {
    /* Each section takes whole pages, and linking adds stubs and a table of addresses. */
    enum { SPARE_PAGES = 32 };
    for (int i = 0; i < count; i++) {
        loaded->capacity += whole_pages(2 * objects[i].code.size) + SPARE_PAGES * whole_pages(0);
    }
    /* One mapping, since objects reach each other by 32-bit offsets. They reach this program
     * through stubs and tables, so it may lie anywhere. */
    void *memory = mmap(NULL, loaded->capacity, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    loaded->memory = memory == MAP_FAILED ? NULL : memory;
    return loaded->memory || diag_fail(d, FAULT_ENVIRONMENT, "no memory to load generated code");
}

image *image_load(const object *objects, int count, symbol_resolver resolve, diag *d) {
    arena *a = arena_create();
    image *loaded = ARENA_NEW(a, image, 1);
    *loaded = (image){.arena = a, .resolve = resolve, .link_errors = text_new(a)};
    bool ready = reserve_memory(loaded, objects, count, d) && start_jit(loaded, d);
    for (int i = 0; ready && i < count; i++) {
        ready = add_object(loaded, objects[i].code, d);
    }
    if (!ready) {
        image_unload(loaded);
        return NULL;
    }
    return loaded;
}

void image_unload(image *loaded) {
    if (!loaded) {
        return;
    }
    if (loaded->jit) {
        LLVMConsumeError(LLVMOrcDisposeLLJIT(loaded->jit));
    }
    if (loaded->memory) {
        munmap(loaded->memory, loaded->capacity);
    }
    arena_destroy(loaded->arena);
}

bytes image_memory(const image *loaded) {
    return (bytes){loaded->memory, loaded->capacity};
}

image_function image_find(image *loaded, const char *name, diag *d) {
    LLVMOrcExecutorAddress address = 0;
    LLVMErrorRef error = LLVMOrcLLJITLookup(loaded->jit, &address, name);
    if (error) {
        /* The cause went to note_link_error already; this error tells only its effect. */
        note_link_error(&loaded->link_errors, error);
        diag_fail(d, FAULT_INTERNAL, "cannot link %s%s", name, loaded->link_errors.data);
        return NULL;
    }
    return (image_function)address;
}
