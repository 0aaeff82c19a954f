/* The Linux system calls of a program with no C library. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)
enum { CALL_READ = 0, CALL_WRITE = 1, CALL_CLOSE = 3, CALL_MMAP = 9, CALL_MPROTECT = 10 };
enum { CALL_MUNMAP = 11, CALL_PRCTL = 157, CALL_SETRLIMIT = 160, CALL_EXIT_GROUP = 231 };

static inline int64_t system_call(int64_t number, const int64_t arguments[6]) {
    register int64_t r10 __asm__("r10") = arguments[3];
    register int64_t r8 __asm__("r8") = arguments[4];
    register int64_t r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* The system starts a program with a stack that is not aligned as after a call. */
#define ENTRY_POINT __attribute__((force_align_arg_pointer))
#else
enum { CALL_CLOSE = 57, CALL_READ = 63, CALL_WRITE = 64, CALL_EXIT_GROUP = 94 };
enum { CALL_SETRLIMIT = 164, CALL_PRCTL = 167, CALL_MUNMAP = 215, CALL_MMAP = 222 };
enum { CALL_MPROTECT = 226 };

static inline int64_t system_call(int64_t number, const int64_t arguments[6]) {
    register int64_t x8 __asm__("x8") = number;
    register int64_t x0 __asm__("x0") = arguments[0];
    register int64_t x1 __asm__("x1") = arguments[1];
    register int64_t x2 __asm__("x2") = arguments[2];
    register int64_t x3 __asm__("x3") = arguments[3];
    register int64_t x4 __asm__("x4") = arguments[4];
    register int64_t x5 __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#define ENTRY_POINT
#endif

#define SYSTEM_CALL(number, ...) system_call(number, (const int64_t[6]){__VA_ARGS__})

/* These are the same on both architectures. */
enum { NO_ACCESS = 0, READ_ONLY = 1, READ_AND_WRITE = 3, PRIVATE_ANONYMOUS = 0x22 };
enum { SET_PARENT_DEATH_SIGNAL = 1, KILL_SIGNAL = 9, CORE_LIMIT = 4, STANDARD_ERROR = 2 };
