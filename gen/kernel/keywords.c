#include "gen/kernel/keywords.h"

#include <string.h>

/* Each stands between blanks. */
static const char keywords[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue contract_assert decltype default defined delete do double dynamic_cast"
    " else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile"
    " wchar_t while xor xor_eq size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t"
    " uint64_t ";

bool is_c_keyword(arena *a, const char *name) {
    return strstr(keywords, arena_format(a, " %s ", name)) != NULL;
}
