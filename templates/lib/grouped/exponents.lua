-- x86's bf16 products flush subnormals, in their operands and in their sums. The operands' least
-- exponents tell when none can arise.

local Unit = require("lib.unit")
local memory = require("lib.memory")

local exponents = {}

local LANES = 32

-- Doubling drops the sign, and subtracting 1 puts zeros last.
local LINES = [[INLINE $V least_of_lines($V least, const u16 *p, i64 lines, i64 stride) {
#pragma unroll 8
    for (; lines > 0; lines--, p += stride) least = __builtin_elementwise_min(least, $line * 2 - 1);
    return least;
}]]
local RUNS = [[OUTLINE i32 least_exponent(const u16 *first, i64 runs, i64 stride, i64 length) {
    $V least = 0xffff;
    for (; runs > 0; runs--, first += stride) {
        least = $lines(least, first, length / 32, 32);
        const u16 *p = first + length / 32 * 32;
        least = __builtin_elementwise_min(least, $rest * 2 - 1);
    }
    return $exponent;
}]]

---@param unit Unit
---@return string
local function least_of_lines(unit)
    return unit:need("least_of_lines", function()
        local line = memory.load(unit, "u16", LANES, "p")
        return Unit.fill(LINES, { V = unit:type("u16", LANES), line = line })
    end)
end

---Declares a variable that has seen no value yet.
---@param unit Unit
---@param seen string
function exponents.declare(unit, seen)
    unit:line("%s %s = 0xffff;", unit:type("u16", LANES), seen)
end

---Shows lines of 32 values to such a variable.
---@param unit Unit
---@param seen string
---@param pointer Count
---@param lines Count
---@param stride Count
function exponents.take_lines(unit, seen, pointer, lines, stride)
    unit:line("%s = %s(%s, %s, %s, %s);", seen, least_of_lines(unit), seen, pointer, lines, stride)
end

---The least biased exponent that a variable has seen, leaving out zeros.
---@param seen string
---@return string
function exponents.least(seen)
    return ("(__builtin_reduce_min(%s) + 1) >> 8"):format(seen)
end

---The same of some contiguous runs.
---@param unit Unit
---@param pointer string
---@param runs Count
---@param stride Count
---@param length Count of a run
---@return string
function exponents.of_runs(unit, pointer, runs, stride, length)
    local helper = unit:need("least_exponent", function()
        return Unit.fill(RUNS, {
            V = unit:type("u16", LANES),
            lines = least_of_lines(unit),
            rest = memory.load(unit, "u16", LANES, "p", "length % 32"),
            exponent = exponents.least("least"),
        })
    end)
    return ("%s(%s, %s, %s, %s)"):format(helper, pointer, runs, stride, length)
end

---Whether a product of operands with these least exponents meets no subnormal. A bf16 of exponent e
---is a multiple of 2^(e - 134). So every term, and every rounded sum of terms, is a multiple of
---2^(a + b - 268), and thus 0 or normal if that is at least 2^-126.
---@param a string
---@param b string
---@return string
function exponents.stay_normal(a, b)
    return Unit.fill("$a > 0 && $b > 0 && $a + $b >= 142", { a = a, b = b })
end

return exponents
