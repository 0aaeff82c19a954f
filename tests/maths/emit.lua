-- Prints a C source with a loop for each operation, type and width: see subject.h.
-- Usage: lua emit.lua TEMPLATES ARCHITECTURE FEATURE,... [OPERATION]

package.path = arg[1] .. "/?.lua"
local Unit = require("lib.unit")
local maths = require("lib.maths.init")

local OPERATIONS = [[floor ceil round sqrt rsqrt exp expm1 log log1p sin cos tan tanh sigmoid erf
    min max floordiv mod pow atan2 relu cap rsqrt_of_normal
    pow_1 pow_minus_1 pow_minus_2 pow_3 pow_minus_3 pow_14 pow_minus_12 pow_31 pow_minus_31]]
local BINARY = { min = true, max = true, floordiv = true, mod = true, pow = true, atan2 = true }

-- min and max take a shorter path when either operand is a constant.
local WITH_CONSTANT = { relu = { "max", "a, 0" }, cap = { "min", "1, a" } }
WITH_CONSTANT.rsqrt_of_normal = { "rsqrt_of_normal", "__builtin_elementwise_abs(a) + 0.25f" }

local features = {}
for feature in arg[3]:gmatch("[^,]+") do
    features[feature] = true
end
local vector_bytes = features.avx512f and 64 or features.avx and 32 or 16
local unit = Unit.new({
    name = "checked",
    architecture = arg[2],
    features = features,
    vector_bytes = vector_bytes,
    vector_registers = 16,
})

local LOOP = [[
static void $name(const void *first, const void *second, void *results, i64 count) {
    for (i64 at = 0; at < count * $bytes; at += sizeof($vector)) {
        $vector a, b;
        __builtin_memcpy(&a, first + at, sizeof a);
        __builtin_memcpy(&b, second + at, sizeof b);
        a = $call($arguments);
        __builtin_memcpy(results + at, &a, sizeof a);
    }
}]]

---@param op string
---@param element "f32"|"f64"
---@param bytes integer
---@return string row of the table of subjects
local function subject(op, element, bytes)
    local native, names = vector_bytes // bytes, {}
    local use = WITH_CONSTANT[op] or { op, BINARY[op] and "a, b" or "a" }
    for place, lanes in ipairs({ native, false, 2, 2 * native }) do
        names[place] = unit:fresh(op .. "_loop")
        unit:line(Unit.fill(LOOP, {
            name = names[place],
            bytes = bytes,
            vector = unit:type(element, lanes or nil),
            call = maths.call(unit, use[1], element, lanes or nil),
            arguments = use[2],
        }))
    end
    return ('{"%s", %d, {%s}},'):format(op, bytes, table.concat(names, ", "))
end

local rows = {}
for op in (arg[4] or OPERATIONS):gmatch("%S+") do
    rows[#rows + 1] = subject(op, "f32", 4)
    rows[#rows + 1] = subject(op, "f64", 8)
end
unit:line('#include "subject.h"')
unit:line("const subject subjects[] = {\n%s\n{0}};", table.concat(rows, "\n"))
io.write(unit:source(), "\n")
