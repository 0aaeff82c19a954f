-- Whether a group's counts, subscripts and offsets can all be computed in 32 bits.

local expr = require("lib.expr")

local narrow = {}

-- Half of the range is left for the tiles that overhang an end.
local LIMIT = 2.0 ^ 30

---A bound on the magnitude of a count, and of each step toward it.
---@param e Expr
---@return number
local function magnitude(e)
    if e.op == "const" then
        return math.abs(e.value + 0.0)
    elseif e.op == "index" then
        return math.max(1, magnitude(e.index.start), magnitude(e.index.stop))
    elseif e.op == "add" or e.op == "sub" then
        return magnitude(e.args[1]) + magnitude(e.args[2])
    elseif e.op == "mul" then
        return math.max(1, magnitude(e.args[1])) * math.max(1, magnitude(e.args[2]))
    end
    return math.huge
end

---@param indices Index[]
---@return number
local function points(indices)
    local product = 1.0
    for _, index in ipairs(indices) do
        product = product * math.max(1, magnitude(index.start) + magnitude(index.stop))
    end
    return product
end

---A bound on the offset of a load, whether or not it is in its array.
---@param load Expr
---@return number
local function reach(load)
    local total = 0.0
    for d, subscript in ipairs(load.args) do
        local most = magnitude(load.array.extents[d])
        if subscript.op ~= "load" then -- which makes the sum that it is in a 64-bit one
            most = math.max(most, magnitude(subscript))
        end
        total = total + most * math.max(1, magnitude(load.array.strides[d]))
    end
    return total
end

---@param group Group
---@return boolean
function narrow.suffices(group)
    local most = 0.0
    for _, statement in ipairs(group.statements) do
        local terms = statement.scatter and points(statement.value.indices) or 1
        most = math.max(most, points(statement.indices) * terms)
    end
    expr.walk(expr.accesses(group.statements), function(e)
        most = math.max(most, e.op == "load" and reach(e) or points(e.indices or {}))
    end)
    return most < LIMIT
end

return narrow
