-- The values that integer expressions can take, and the narrowest types that hold them.

local element = require("lib.element")

---@class Ranges
---@field private known table<integer, number[]> by expression id
local Ranges = {}
Ranges.__index = Ranges

local EXACT = 2.0 ^ 52 -- bounds are floats, so past this they count as unknown

---@return Ranges
function Ranges.new()
    return setmetatable({ known = {} }, Ranges)
end

---@param name TypeName
---@return number, number
local function limits(name)
    if name == "bool" then
        return 0, 1
    elseif element.is_float(name) or element.bytes(name) == 8 then
        return name == "u64" and 0 or -math.huge, math.huge
    end
    local low, high = element.limits(name)
    return low + 0.0, high + 0.0
end

---@param ... number
---@return number, number
local function span(...)
    return math.min(...), math.max(...)
end

---@param a number
---@param b number
---@param c number
---@param d number
---@return number?, number?
local function bitwise(a, b, c, d)
    local ones = 0.0
    while ones < math.max(b, d) do
        ones = 2 * ones + 1
    end
    return a >= 0 and c >= 0 and 0 or nil, ones
end

-- The result for a first operand in a..b and a second in c..d, before it wraps; nil if unknown.
---@type table<string, fun(a: number, b: number, c: number, d: number): number?, number?>
local RULES = {
    bitor = bitwise,
    bitxor = bitwise,
    neg = function(a, b)
        return -b, -a
    end,
    abs = function(a, b)
        return 0, math.max(-a, b)
    end,
    add = function(a, b, c, d)
        return a + c, b + d
    end,
    sub = function(a, b, c, d)
        return a - d, b - c
    end,
    mul = function(a, b, c, d)
        if math.max(-a, b, -c, d) < EXACT then
            return span(a * c, a * d, b * c, b * d)
        end
    end,
    min = function(a, b, c, d)
        return math.min(a, c), math.min(b, d)
    end,
    max = function(a, b, c, d)
        return math.max(a, c), math.max(b, d)
    end,
    bitand = function(a, b, c, d)
        local high = math.min(a >= 0 and b or math.huge, c >= 0 and d or math.huge)
        return high < math.huge and 0 or nil, high
    end,
    shl = function(a, b, c, d)
        if c >= 0 and d < 32 then
            return math.min(0, a * 2 ^ d), math.max(0, b * 2 ^ d)
        end
    end,
    shr = function(a, b, c)
        local divisor = 2 ^ math.min(31, math.max(0, c))
        return math.min(0, a // divisor), math.max(0, b // divisor)
    end,
    floordiv = function(a, b, c)
        if c >= 1 then
            return math.min(0, a // c), math.max(0, b // c)
        end
    end,
    mod = function(_, _, c, d)
        return c >= 0 and 0 or nil, math.max(0, d - 1)
    end,
}

---@private
---@param e Expr
---@return number?, number?
function Ranges:of_reduction(e)
    local terms = 1.0
    for _, index in ipairs(e.indices) do
        terms = terms * (index.extent or math.huge)
    end
    if terms > 0 and terms < EXACT then
        local low, high = self:of(e.args[1])
        if e.reduction == "sum" then -- of every partial sum too
            return math.min(0, low * terms), math.max(0, high * terms)
        elseif e.reduction == "min" or e.reduction == "max" then
            return low, high
        end
    end
end

---@private
---@param e Expr
---@return number?, number?
function Ranges:unwrapped(e)
    if e.op == "const" then
        return e.value + 0.0, e.value + 0.0
    elseif e.op == "index" then
        local low = self:of(e.index.start)
        return low, math.max(low, select(2, self:of(e.index.stop)) - 1)
    elseif e.op == "reduce" then
        return self:of_reduction(e)
    elseif e.op == "cast" then
        local least, most = limits(e.type)
        local low, high = self:of(e.args[1])
        return math.min(most, math.max(least, low)), math.max(least, math.min(most, high))
    elseif e.op == "where" then
        local low, high = self:of(e.args[2])
        return span(low, high, self:of(e.args[3]))
    elseif RULES[e.op] then
        local a, b = self:of(e.args[1])
        return RULES[e.op](a, b, self:of(e.args[#e.args]))
    end
end

---The least and the greatest value of `e` where its indices are in range; infinite if unknown.
---@param e Expr
---@return number, number
function Ranges:of(e)
    if not self.known[e.id] then
        local least, most = limits(e.type)
        local low, high
        if not element.is_float(e.type) and e.type ~= "bool" then
            low, high = self:unwrapped(e)
        end
        local holds = low and low >= math.max(least, -EXACT) and high <= math.min(most, EXACT)
        self.known[e.id] = holds and { low, high } or { least, most }
    end
    return self.known[e.id][1], self.known[e.id][2]
end

---The narrowest type of at most 32 bits that holds all these.
---@param list Expr[]
---@param bytes integer at least this wide
---@return TypeName?
function Ranges:holding(list, bytes)
    local low, high = math.huge, -math.huge
    for _, e in ipairs(list) do
        local a, b = self:of(e)
        low, high = math.min(low, a), math.max(high, b)
    end
    for _, name in ipairs({ "u8", "i8", "u16", "i16", "i32", "u32" }) do
        local least, most = limits(name)
        if element.bytes(name) >= bytes and low >= least and high <= most then
            return name
        end
    end
    return nil
end

return Ranges
