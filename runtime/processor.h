/* The few instructions that the runtime needs by name, for each architecture. */
#pragma once

#include <stdint.h>

/* A thread's float mode is its rounding and flush-to-zero settings. It is read with every trap
 * turned off, so that passing it to another thread never makes that one fault. */

#if defined(__x86_64__)

enum { FLOAT_STICKY_FLAGS = 0x3f, FLOAT_TRAP_MASKS = 0x1f80 };

static inline uint32_t float_state(void) {
    return __builtin_ia32_stmxcsr();
}

static inline void set_float_state(uint32_t state) {
    __builtin_ia32_ldmxcsr(state);
}

static inline uint32_t float_mode(void) {
    return (float_state() & ~FLOAT_STICKY_FLAGS) | FLOAT_TRAP_MASKS;
}

static inline void spin_pause(void) {
    __builtin_ia32_pause();
}

#elif defined(__aarch64__)

enum { FLOAT_TRAP_ENABLES = 0x9f00 };

static inline uint32_t float_state(void) {
    uint64_t state;
    __asm__ volatile("mrs %0, fpcr" : "=r"(state));
    return (uint32_t)state;
}

static inline void set_float_state(uint32_t state) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)state));
}

static inline uint32_t float_mode(void) {
    return float_state() & ~FLOAT_TRAP_ENABLES;
}

/* `yield` takes no time on most cores; `isb` does. */
static inline void spin_pause(void) {
    __asm__ volatile("isb");
}

#else
#error "the runtime supports x86-64 and AArch64"
#endif
