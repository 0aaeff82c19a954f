-- Takes a value into a word of global or local memory that other work-items may change at once.

local Unit = require("lib.unit")
local dialect = require("lib.opencl.dialect")
local element = require("lib.element")

local atomic = {}

local NATIVE = { sum = "add", min = "min", max = "max", any = "or", all = "and" }

-- Whoever makes the low half wrap adds its carry, so the sum is right once all have finished.
local WIDE_SUM = [[#ifdef __ENDIAN_LITTLE__
    const int low = 0;
#else
    const int low = 1;
#endif
    volatile $space uint *halves = (volatile $space uint *)p;
    const uint carry = atomic_add(halves + low, (uint)x) + (uint)x < (uint)x;
    const uint high = (uint)((ulong)x >> 32) + carry;
    if (high) atomic_add(halves + 1 - low, high);]]

-- The first round only guesses what the word holds, since a plain read would race.
local EXCHANGE = [[volatile $space $bits *word = (volatile $space $bits *)p;
    for ($bits seen = 0;;) {
        const $T old = $seen;
        const $bits wanted = as_$bits(($T)($combined)), found = $exchange(word, seen, wanted);
        if (found == seen) return;
        seen = found;
    }]]

---Adds the line that does it. 64-bit words but integer sums need cl_khr_int64_base_atomics.
---@param accumulator Accumulator a scalar one with only a value, which is what is taken in
---@param space "__global"|"__local"
---@param pointer string to a word of the accumulator's type
function atomic.merge(accumulator, space, pointer)
    local unit, name, kind = accumulator.unit, element.computed(accumulator.type), accumulator.kind
    local helper, wide =
        ("atomic_%s_%s_%s"):format(kind, name, space:sub(3)), element.bytes(name) == 8
    unit:need(helper, function()
        local v = { F = helper, T = name, space = space, seen = dialect.reinterpret(name, "seen") }
        local head, body = "INLINE void $F($space $T *p, $T x) {\n    ", EXCHANGE
        if not element.is_float(name) and not wide and NATIVE[kind] then
            body = ("atomic_%s(p, x);"):format(NATIVE[kind])
        elseif not element.is_float(name) and kind == "sum" then
            body = WIDE_SUM
        else
            v.combined = accumulator:combine("old", "x")
            v.bits, v.exchange =
                wide and "ulong" or "uint", wide and "atom_cmpxchg" or "atomic_cmpxchg"
            head = (wide and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n" or "")
                .. head
        end
        return Unit.fill(head .. body .. "\n}", v)
    end)
    unit:line("%s(%s, %s);", helper, pointer, accumulator.value)
end

return atomic
