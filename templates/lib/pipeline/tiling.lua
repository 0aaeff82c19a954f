-- The order of a pipeline's dimensions, and the tiles and windows that a point gives it.

local choices = require("lib.choices")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")

---@class Tiling
---@field pipeline Pipeline
---@field order integer[] dimensions, outermost first; the last runs across lanes
---@field row integer? the dimension down a register tile
---@field slide integer? the dimension along which the window moves
---@field tile integer[] by dimension
---@field window integer[] by dimension: the tile, but a step along `slide`
---@field rows integer of a register tile
---@field vectors integer
---@field streams boolean
---@field prefetch "no"|"last"|"all" the stages that fetch the lines of the next step

local tiling = {}

---The dimensions, outermost first: the cheapest one for the lanes is last.
---@param p Pipeline
---@return integer[]
function tiling.order(p)
    local best, least = 1, math.huge
    for d = #p.halos, 1, -1 do
        local price = 0
        for _, stage in ipairs(p.stages) do
            local index, roots = stage.indices[d], expr.accesses(stage.statements)
            price = price
                + direction.cost_across(roots, index, stage.lanes)
                    * direction.waste(index, stage.lanes)
        end
        if price < least then
            best, least = d, price
        end
    end
    local order = choices.range(1, #p.halos)
    table.insert(order, table.remove(order, best))
    return order
end

---@param p Pipeline
---@param order integer[]
---@param point Point
---@return Tiling
function tiling.new(p, order, point)
    local column = order[#order]
    local t = choices.with(point, { pipeline = p, order = order, tile = {}, window = {} })
    ---@cast t Tiling
    t.row, t.streams = order[#order - 1], point.streams == 1
    for i = #order - 1, 1, -1 do
        if p.halos[order[i]] > 0 then
            t.row, t.slide = t.slide and t.row or order[i], order[i]
        end
    end
    t.slide = t.slide or t.row
    for d, index in ipairs(p.last.indices) do
        local length = d == column and point.column_block
            or d == t.slide and count.round_up(point.band, point.step * point.rows)
            or d == t.row and count.round_up(point.row_block, point.rows)
            or p.halos[d] > 0 and 4 * p.halos[d]
            or 1
        t.tile[d] = math.min(length --[[@as integer]], math.max(1, index.extent or math.maxinteger))
        t.window[d] = d == t.slide and point.step * (d == t.row and point.rows or 1) or t.tile[d]
    end
    return t
end

return tiling
