-- A group as a map: which index runs across lanes, which down a tile, and what that costs.

local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local tile = require("lib.map.tile")

local form = {}

---@class Orientation
---@field column Index
---@field row Index?
---@field others Index[]

---Each choice of an index for the lanes and another for a tile's rows.
---@param indices Index[]
---@return Orientation[]
function form.orientations(indices)
    local all = {}
    local function add(column, row)
        local others = {}
        for _, index in ipairs(indices) do
            if index ~= column and index ~= row then
                others[#others + 1] = index
            end
        end
        all[#all + 1] = { column = column, row = row, others = others }
    end
    if #indices == 1 or not indices[#indices].uniform then
        add(indices[#indices], nil)
        return all
    end
    for c = #indices, 1, -1 do
        for r = #indices, 1, -1 do
            if r ~= c then
                add(indices[c], indices[r])
            end
        end
    end
    return all
end

---@param group Group
---@return Expr[] values, Expr[] accesses their loads, and the stores
function form.contents(group)
    local values, targets = {}, {}
    for i, statement in ipairs(group.statements) do
        values[i], targets[i] = statement.value, statement.target
    end
    return values, expr.find(table.move(values, 1, #values, #targets + 1, targets), "load")
end

---@param group Group
---@param target Target
---@return integer
function form.lanes(group, target)
    local values, accesses = form.contents(group)
    return math.min(cost.lanes(target, values), cost.lanes(target, accesses))
end

---The model's cost of one element, in vector instructions.
---@param group Group
---@param o Orientation
---@param lanes integer
---@return number
function form.cost(group, o, lanes)
    local values, accesses = form.contents(group)
    local total, repeats = cost.work(values), cost.repeats(values)
    for _, load in ipairs(accesses) do
        local step, times = expr.step(load, o.column), repeats[load.id] or 1
        if tile.is_transposed(load, o.row, o.column) and times == 1 then
            total = total + 3
        elseif step ~= 0 and step ~= 1 then
            local shared = o.row and not load.uses[o.row.id] and 4 or 1
            total = total + times * math.min(math.abs(step or lanes) + 1, 2 * lanes) / shared
        elseif o.row and not load.uses[o.row.id] then
            total = total - times / 4
        end
    end
    for _, reduction in ipairs(expr.find(values, "reduce")) do
        local index = reduction.indices[#reduction.indices]
        if index.start.uses[o.column.id] or index.stop.uses[o.column.id] then
            total = total * lanes
        end
    end
    local extent = math.max(1, o.column.typical)
    return total * count.round_up(extent, lanes) / extent
end

return form
