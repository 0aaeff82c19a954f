-- The interior of a loop nest: the box of kept indices in which reads need no boundary checks.

local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local operations = require("lib.operations")

---@class Interior
---@field indices Index[] those that it bounds
---@field from table<integer, Count> by index id
---@field to table<integer, Count> excluded
---@field covers fun(load: Expr, dimension: integer, but: Index?): boolean for `Scope.inside`;
--- `but` is an index that may be outside the box

local interior = {}

---The one index of `kept` in a subscript, if the subscript is linear with constant steps, and its
---other indices are bound already or have ranges of their own.
---@param scope Scope
---@param subscript Expr
---@param kept table<integer, Index>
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
            local value = high and count.sub(scope:count(other.stop), 1) or scope:count(other.start)
            at = at:at(other, value)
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

---@param branch Expr
---@return Expr[] # its loads that may leave an array with no boundary word
local function guarded_loads(branch)
    local loads = {}
    for _, load in ipairs(expr.find({ branch }, "load")) do
        loads[#loads + 1] = load.array.boundary == "none" and expr.may_leave(load) and load or nil
    end
    return loads
end

---The loads in the two sides of a `where` that joins pieces end to end, as a concatenation does.
---No box has both sides in range, so they keep their checks.
---@param roots Expr[]
---@return table<integer, true> # by id
local function pieces_of(roots)
    local ids = {}
    for _, choice in ipairs(expr.find(roots, "where")) do
        local op, x, y =
            choice.args[1].op, guarded_loads(choice.args[2]), guarded_loads(choice.args[3])
        if #x > 0 and #y > 0 and op ~= "eq" and op ~= "ne" then
            for _, load in ipairs(table.move(y, 1, #y, #x + 1, x)) do
                ids[load.id] = true
            end
        end
    end
    return ids
end

---@param scope Scope
---@param roots Expr[]
---@param indices Index[] the kept ones that are not bound yet
---@param leaders table<integer, Index>? by the id of a further index, the kept one that it follows
---@return Interior
function interior.of(scope, roots, indices, leaders)
    local unit, kept, covered, seen = scope.unit, choices.with(leaders or {}, {}), {}, {}
    ---@type Interior
    local box = {
        indices = {},
        from = {},
        to = {},
        covers = function(load, dimension, but)
            local index = covered[load.id .. " " .. dimension]
            return index ~= nil and index ~= but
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
        kept[index.id] = index
    end
    local pieces = pieces_of(roots)
    for _, load in ipairs(expr.find(roots, "load")) do
        for d, subscript in ipairs(load.args) do
            local index = load.outside[d] and not pieces[load.id] and mover(scope, subscript, kept)
            if index then
                -- 0 <= step * index + rest <= last, for every rest.
                local step = math.tointeger(subscript.steps[index.id].value) --[[@as integer]]
                local last = count.sub(scope:count(load.array.extents[d]), 1)
                local below = extreme(scope, subscript, index, -1)
                local above = count.sub(last, extreme(scope, subscript, index, 1))
                if step < 0 then
                    step, below, above = -step, above, below
                end
                local from = count.sub(0, floor_div(unit, below, step))
                narrow(kept[index.id], from, count.add(floor_div(unit, above, step), 1))
                covered[load.id .. " " .. d] = kept[index.id]
            end
        end
    end
    return box
end

return interior
