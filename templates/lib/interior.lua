-- The interior of a loop nest: the box of kept indices in which reads need no boundary checks.

local count = require("lib.count")
local expr = require("lib.expr")
local operations = require("lib.operations")

---@class Interior
---@field indices Index[] those that it bounds
---@field from table<integer, Count> by index id
---@field to table<integer, Count> excluded
---@field covers fun(load: Expr, dimension: integer): boolean for `Scope.inside`

local interior = {}

---The one index of `kept` in a subscript, if the subscript is linear with constant steps, and its
---other indices are bound already or have ranges of their own.
---@param scope Scope
---@param subscript Expr
---@param kept table<integer, true>
---@return Index?
local function mover(scope, subscript, kept)
    local found
    for id, step in pairs(subscript.steps) do
        local index = scope.group.indices[id]
        if not step or step.op ~= "const" or kept[id] and (found or step.value == 0) then
            return nil
        elseif kept[id] then
            found = index
        elseif not scope.bound[id] and not index.uniform then
            return nil
        end
    end
    return #expr.find({ subscript }, "load") == 0 and found or nil
end

---The least or the greatest value of a subscript when `index` is 0.
---@param scope Scope
---@param subscript Expr
---@param index Index
---@param sign integer -1 for the least
---@return Count
local function extreme(scope, subscript, index, sign)
    local at = scope:at(index, 0)
    for id, step in pairs(subscript.steps) do
        local other = scope.group.indices[id]
        if not at.bound[id] then
            local high = step and step.value * sign > 0
            at = at:at(
                other,
                high and count.sub(scope:count(other.stop), 1) or scope:count(other.start)
            )
        end
    end
    return at:count(subscript)
end

---@param unit Unit
---@param a Count of either sign
---@param b integer positive
---@return Count
local function floor_div(unit, a, b)
    if count.known(a) or b == 1 then
        return count.div(a, b)
    end
    return operations.apply(unit, "floordiv", "i64", nil, { tostring(a), tostring(b) })
end

---@param scope Scope
---@param roots Expr[]
---@param indices Index[] the kept ones that are not bound yet
---@return Interior
function interior.of(scope, roots, indices)
    local unit, kept, covered, seen = scope.unit, {}, {}, {}
    ---@type Interior
    local box = {
        indices = {},
        from = {},
        to = {},
        covers = function(load, dimension)
            return covered[load.id .. " " .. dimension] == true
        end,
    }
    local function narrow(index, from, to)
        local key = ("%d %s %s"):format(index.id, from, to)
        if not box.from[index.id] then
            box.indices[#box.indices + 1] = index
        elseif seen[key] then
            return
        end
        seen[key] = true
        box.from[index.id] = unit:count("inside_from", count.max(box.from[index.id] or from, from))
        box.to[index.id] = unit:count("inside_to", count.min(box.to[index.id] or to, to))
    end
    for _, index in ipairs(indices) do
        kept[index.id] = true
    end
    for _, load in ipairs(expr.find(roots, "load")) do
        for d, subscript in ipairs(load.args) do
            local index = load.outside[d] and mover(scope, subscript, kept)
            if index then
                -- 0 <= step * index + rest <= last, for every rest.
                local step = math.tointeger(subscript.steps[index.id].value) --[[@as integer]]
                local last = count.sub(scope:count(load.array.extents[d]), 1)
                local below = extreme(scope, subscript, index, -1)
                local above = count.sub(last, extreme(scope, subscript, index, 1))
                if step < 0 then
                    step, below, above = -step, above, below
                end
                narrow(
                    index,
                    count.sub(0, floor_div(unit, below, step)),
                    count.add(floor_div(unit, above, step), 1)
                )
                covered[load.id .. " " .. d] = true
            end
        end
    end
    return box
end

return interior
