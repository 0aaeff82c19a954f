-- The roles of the indices of a group that is one cumsum.

local cost = require("lib.cost")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local range = require("lib.scan.range")

---@class ScanForm
---@field statement Statement
---@field sum Expr
---@field kept Index along which it sums
---@field lanes integer
---@field column Index? a better index than that for the lanes
---@field lines Index[] the others whose ranges follow from the sizes
---@field ragged Index[] the rest

local form = {}

local PREFIX_COST = 8 -- instructions that sum one vector within itself

---@param f ScanForm
---@param lanes_along Index
---@param term Index the same index as the terms have it
---@return number
local function cost_along(f, lanes_along, term)
    local work = direction.cost(f.sum.args, term, f.lanes)
        + direction.cost({ f.statement.target }, lanes_along, f.lanes)
        + (lanes_along == f.kept and PREFIX_COST or 0)
    return work * direction.waste(lanes_along, f.lanes)
end

---@param group Group
---@param target Target
---@return ScanForm? form, string? reason if there is none
function form.of(group, target)
    local statement = group.statements[1]
    local sum, kept = statement.value, statement.value.along
    if #group.statements > 1 or not kept then
        return nil, "it is no cumsum"
    elseif expr.bounds_use(statement.indices, kept) then
        return nil, "a range depends on the summed index"
    elseif statement.array.updated and not range.is_plain(sum) then
        return nil, "it sums in place, with the terms shifted"
    end
    local lanes = math.min(cost.lanes(target, sum.args), target.vector_bytes // 4)
    ---@type ScanForm
    local f =
        { statement = statement, sum = sum, kept = kept, lanes = lanes, lines = {}, ragged = {} }
    local least = cost_along(f, kept, sum.indices[1])
    for _, index in ipairs(statement.indices) do
        local free = expr.is_sized(index) and not expr.bounds_use(group.indices, index)
        if index ~= kept and free and cost_along(f, index, index) < least then
            f.column, least = index, cost_along(f, index, index)
        end
    end
    for _, index in ipairs(statement.indices) do
        if index ~= kept and index ~= f.column then
            table.insert(expr.is_sized(index) and f.lines or f.ragged, index)
        end
    end
    return f, nil
end

return form
