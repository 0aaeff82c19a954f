-- What a maths routine is written against: one float type at a width that fits a register.
--
-- A routine is C text with `$words` in it. `$F`, `$I` and `$U` are the float, signed and unsigned
-- vector types and `$scalar` is the element. Any other word is one of the routine's own values, a
-- field of the format, a derived constant, or another routine, which is then defined too.

local Unit = require("lib.unit")
local constants = require("lib.maths.constants")

---@class MathsRoutine
---@field parameters string[]? by default only `x`. A bare name has the type `$F`.
---@field result string? by default `$F`
---@field outline boolean? for rare cases, kept out of the caller's loop
---@field body string|fun(scope: MathsScope): string, table<string, string|number>?

---@class MathsFormat
---@field bytes integer
---@field fraction_bits integer
---@field bias integer
---@field sign_bit string
---@field smallest_normal number
---@field whole number floats from here up have no fraction
---@field rounder number a sum with this holds the other term, rounded, in its low bits

---@type table<string, MathsFormat>
local FORMATS = {
    f32 = {
        bytes = 4,
        fraction_bits = 23,
        bias = 127,
        sign_bit = "0x80000000u",
        smallest_normal = 0x1p-126,
        whole = 0x1p23,
        rounder = 0x1.8p23,
    },
    f64 = {
        bytes = 8,
        fraction_bits = 52,
        bias = 1023,
        sign_bit = "0x8000000000000000u",
        smallest_normal = 0x1p-1022,
        whole = 0x1p52,
        rounder = 0x1.8p52,
    },
}

---@class MathsScope
---@field unit Unit
---@field type "f32"|"f64"
---@field lanes integer
---@field format MathsFormat
---@field constants table<string, any> this type's part of constants.lua
---@field features table<string, true>
---@field neon boolean
---@field avx512 boolean with its instructions at every width
---@field fused boolean whether `a * b + c` rounds once
---@field private routines table<string, MathsRoutine>
local Scope = { FORMATS = FORMATS }
Scope.__index = Scope

---@param unit Unit
---@param routines table<string, MathsRoutine>
---@param element "f32"|"f64"
---@param lanes integer
---@return MathsScope
function Scope.new(unit, routines, element, lanes)
    local features = unit.target.features
    local neon = unit.target.architecture == "aarch64"
    return setmetatable({
        unit = unit,
        routines = routines,
        type = element,
        lanes = lanes,
        format = FORMATS[element],
        constants = constants[element],
        features = features,
        neon = neon,
        avx512 = features.avx512vl or false,
        fused = neon or features.fma or false,
    }, Scope)
end

---The bits in one vector.
---@return integer
function Scope:width()
    return self.lanes * self.format.bytes * 8
end

---@generic T
---@param single T for f32
---@param double T for f64
---@return T
function Scope:by_type(single, double)
    return self.type == "f32" and single or double
end

---A float as C text. `%a` writes the locale's decimal point, so that is put right.
---@param value number
---@return string
function Scope:literal(value)
    if value == math.huge then
        return self:by_type("__builtin_inff()", "__builtin_inf()")
    end
    return ("%a"):format(value):gsub("[^%w+-]+", ".") .. self:by_type("f", "")
end

---@param factor string
---@param power string
---@param term string
---@return string
local function multiply_add(factor, power, term)
    return ("(%s * %s\n        + %s)"):format(factor, power, term)
end

---The C expression of a polynomial in the variable `x`. Estrin's scheme sums it as a tree, since
---these routines wait more for chains of dependent steps than for free execution units.
---@param x string
---@param coefficients number[] the lowest power first
---@param chained integer? how many low terms are added one by one instead, which rounds less
---@return string
function Scope:polynomial(x, coefficients, chained)
    chained = chained or 0
    local terms, power = {}, x
    for place = chained + 1, #coefficients do
        terms[#terms + 1] = self:literal(coefficients[place])
    end
    while #terms > 1 do
        -- Three terms take two steps either way, and a chain needs no further power.
        if #terms == 3 then
            terms = { terms[1], multiply_add(terms[3], power, terms[2]) }
        end
        local sums = {}
        for low = 1, #terms, 2 do
            local high = terms[low + 1]
            sums[#sums + 1] = high and multiply_add(high, power, terms[low]) or terms[low]
        end
        terms, power = sums, ("(%s * %s)"):format(power, power)
    end
    for place = chained, 1, -1 do
        terms[1] = multiply_add(terms[1], x, self:literal(coefficients[place]))
    end
    return terms[1]
end

---@private
---@param word string
---@return string|number
function Scope:lookup(word)
    local kind = ({ F = "f", I = "i", U = "u" })[word]
    if kind then
        return self.unit:type(kind .. self.type:sub(2), self.lanes)
    elseif self.routines[word] then
        return self:routine(word)
    end
    local basics = { scalar = self.type, lanes = self.lanes, inf = math.huge }
    return basics[word] or self.format[word] or self.constants[word]
end

---Replaces the `$words` of `text`. Lua floats become literals of this type.
---@param text string
---@param values table<string, string|number>?
---@return string
function Scope:fill(text, values)
    local function resolve(_, word)
        local value = values and values[word] or self:lookup(word)
        return math.type(value) == "float" and self:literal(value --[[@as number]]) or value
    end
    return Unit.fill(text, setmetatable({}, { __index = resolve }))
end

---Defines a routine, once, and gives its C name.
---@param word string
---@return string
function Scope:routine(word)
    local routine = self.routines[word]
    local name = ("maths_%s_%sx%d"):format(word, self.type, self.lanes)
    return self.unit:need(name, function()
        local parameters = {}
        for place, parameter in ipairs(routine.parameters or { "x" }) do
            parameters[place] = parameter:find(" ") and parameter or "$F " .. parameter
        end
        local body, values = routine.body, nil
        if type(body) == "function" then
            body, values = body(self)
        end
        local indent = body:match("^ *")
        local text = ("%s %s %s(%s) {%s\n}"):format(
            routine.outline and "OUTLINE" or "INLINE",
            routine.result or "$F",
            name,
            table.concat(parameters, ", "),
            (("\n" .. body):gsub("%s+$", ""):gsub("\n" .. indent, "\n    "))
        )
        return self:fill(text, values)
    end)
end

return Scope
