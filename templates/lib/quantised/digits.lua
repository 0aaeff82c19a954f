-- A row of the f32 operand as integers, for lib/quantised/fields.lua.
--
-- The terms of a long run share a power of two, its *unit*, and each is a 32-bit multiple of that,
-- written as four signed bytes. That is exact down to 2^-7 of the run's largest term. A smaller
-- term that would be off by more than a product may be is a *stray*, as is one that is not finite:
-- it counts as 0 here, and is multiplied as a float afterwards.
--
-- A step's record has a vector for each word, each term of a byte and each digit, in that order.
-- Then come the sums of the lower and of the upper two digits, and the units.

local Unit = require("lib.unit")
local count = require("lib.count")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class DigitSplit
---@field terms string how many are split: none if there are too many strays
---@field strays string how many of those

local digits = {}

-- With more strays than one in so many terms, floats are faster.
local TERMS_A_STRAY = 64

-- The unit leaves room for the carries of signed digits, and is far from the subnormals.
local UNITS = [[INLINE $F units_of($U peak) {
    return ($F)((__builtin_elementwise_max((peak + 0x20000) >> 23, ($U)57) - 30) << 23);
}]]

-- Sets `strays` in the lanes that it gives as 0 for want of bits. It allows three roundings.
local MULTIPLES = [[INLINE $I multiples_of($F x, $F unit, $I *strays) {
    const $F near = $round(x * ($F)(0x7f000000 - ($U)unit)), size = __builtin_elementwise_abs(x);
    *strays = ~(__builtin_elementwise_abs(near * unit - x) <= size * 0x3p-24f);
    return __builtin_convertvector(*strays ? ($F)0 : near, $I);
}]]

local RECORD = [[$I signed_digits[$run], low = 0, high = 0;
const $F unit = $units(peak);
for (int n = 0; n < $run; n++) {
    $I strays;
    const $I q = $multiples(ordered[n], unit, &strays), upper = (q + 0x8080) >> 16;
    signed_digits[n] = ($I)((($U)q + 0x808080) ^ 0x808080);
    low += q - upper * 65536, high += upper;
    if (!__builtin_reduce_or(strays)) continue;
    for (int lane = 0; lane < $lanes; lane++) {
        const int run = lane % $words * $squares + lane / $words;
        stray_terms[lesser($count, $most)] = $k + run * $run + n;
        $count -= strays[lane];
    }
}
for (int n = 0; n < $run; n++) {
    const $I *const four = signed_digits + n / $length * $length + n % $length / 4;
    $U bytes = 0;
    for (int b = 0; b < 4; b++) bytes |= (($U)four[b * $sharing] >> n % 4 * 8 & 255) << b * 8;
    record[n] = ($I)bytes;
}
record[$run] = low * $weight, record[$run + 1] = high * $weight, record[$run + 2] = ($I)unit;]]

---@param p RunProduct
---@return integer # the terms in a vector of long runs
function digits.step(p)
    return p.fields.words * p.step
end

---@param p RunProduct
---@return integer # the vectors of a step's record that hold digits
local function run_of(p)
    return p.fields.words * p.runs.length
end

---@param p RunProduct
---@return Buffer[]
function digits.buffers(p)
    local steps, most = count.div(p.terms, digits.step(p)), count.div(p.terms, TERMS_A_STRAY)
    return {
        { name = "records", type = "i32", shape = { steps, run_of(p) + 3, p.lanes } },
        { name = "stray_terms", type = "i64", shape = { count.add(most, 1) } },
    }
end

---@param p RunProduct
---@param k Count the step's first term
---@return string # a pointer to the vectors of its record
function digits.record(p, k)
    local before = count.mul(count.div(k, digits.step(p)), run_of(p) + 3)
    return ("(%s *)records + %s"):format(p.unit:type("i32", p.lanes), before)
end

---Declares `ordered`, a vector for each term of a long run, and the bits of their `peak`.
---@param p RunProduct
---@param k Count
local function order_terms(p, k)
    local unit, length, bits = p.unit, p.runs.length, p.unit:type("u32", p.lanes)
    unit:line("%s ordered[%d];", unit:type("f32", p.lanes), run_of(p))
    unit:line("%s peak = 0;", bits)
    unit:loop("phase", 0, length, 1, function(phase)
        local vectors = {}
        for w = 1, p.fields.words do
            vectors[w] = p.panel:load(0, count.add(k, (w - 1) * p.step), phase)
        end
        for w, vector in ipairs(shuffle.transpose(unit, "f32", p.lanes, vectors)) do
            unit:line("ordered[%s] = %s;", count.add(phase, (w - 1) * length), vector)
            unit:line("peak = __builtin_elementwise_max(peak, (%s)%s & 0x7fffffff);", bits, vector)
        end
    end)
end

---@param p RunProduct
---@return table<string, string|integer> # what the patterns above take, but for the step's own
local function names_of(p)
    local unit, lanes, words = p.unit, p.lanes, p.fields.words
    ---@type table<string, string|integer>
    local names = { lanes = lanes, words = words, squares = lanes // words, run = run_of(p) }
    names.F, names.I, names.U =
        unit:type("f32", lanes), unit:type("i32", lanes), unit:type("u32", lanes)
    names.length, names.sharing = p.runs.length, p.runs.length // 4
    names.weight = p.fields.zero and 1 or p.fields.offset
    names.most = count.div(p.terms, TERMS_A_STRAY)
    names.round = operations.apply(unit, "round", "f32", lanes, { "" }):sub(1, -3)
    for name, pattern in pairs({ units = UNITS, multiples = MULTIPLES }) do
        names[name] = unit:need(name .. "_of", function()
            return Unit.fill(pattern, names)
        end)
    end
    return names
end

---Splits the whole steps of the panel's first row.
---@param p RunProduct
---@return DigitSplit
function digits.split(p)
    local unit, step, names = p.unit, digits.step(p), names_of(p)
    local terms, strays = unit:fresh("split"), unit:fresh("strays")
    unit:line("i64 %s = %s, %s = 0;", terms, count.mul(count.div(p.terms, step), step), strays)
    unit:loop("k", 0, terms, step, function(k)
        names.k, names.count = k, strays
        order_terms(p, k)
        unit:line("%s *const record = %s;", names.I, digits.record(p, k))
        for line in Unit.fill(RECORD, names):gmatch("[^\n]+") do
            unit:line(line)
        end
    end)
    unit:line("if (%s > %s) %s = %s = 0;", strays, names.most, terms, strays)
    return { terms = terms, strays = strays }
end

---@param unit Unit
---@param split DigitSplit
---@param body fun(k: Count)
function digits.each_stray(unit, split, body)
    unit:line("#pragma clang loop vectorize(disable) unroll(disable)")
    unit:loop("stray", 0, split.strays, 1, function(n)
        body(unit:count("k", ("stray_terms[%s]"):format(n)))
    end)
end

return digits
