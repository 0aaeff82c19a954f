-- The tiles of one box of points, for one block of terms and one of filters: each tile of spots
-- meets each tile of filters in turn.

local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local tile = require("lib.convolution.tile")

---@class ConvolutionBlock
---@field nest ConvolutionNest
---@field scope Scope at the corner of the box and of the block of terms
---@field lengths Lengths of the block of terms
---@field first Condition whether that is the first
---@field last Condition
---@field from Count its first tile of filters, which has the first panel
---@field to Count
---@field stale Condition whether the panels do not hold these filters yet
---@field ahead Lengths? how far each index is from the filters that will be needed next

local block = {}

-- This many tiles of spots take turns at asking for the next filters.
local MOST_TURNS = 4

---@param b ConvolutionBlock
---@param from Count
---@param to Count
---@return fun() # packs these tiles of filters
local function packing(b, from, to)
    return function()
        b.nest.panels:fill(b.scope, b.lengths --[[@as Count]], b.from, from, to)
    end
end

---Writes `body` for the tiles of `total` spots. They differ by one spot at most, so none is thin.
---@param unit Unit
---@param height integer
---@param total Count
---@param body fun(first: Count, size: integer, present: Count, number: Count)
local function each_spot_tile(unit, height, total, body)
    local tiles = unit:count("tiles", count.ceil_div(total, height))
    local tall = count.max(0, count.sub(total, count.mul(tiles, height - 1)))
    local middle = unit:count("middle", count.mul(tall, height))
    unit:loop("spot", 0, middle, height, function(first)
        body(first, height, height, count.div(first, height))
    end)
    local size = height - 1
    if size > 0 then
        local exact = count.mod(count.sub(total, middle), size) == 0
        unit:loop("spot", middle, total, size, function(first)
            local present = exact and size or count.min(size, count.sub(total, first))
            local number = count.add(tall, count.div(count.sub(first, middle), size))
            body(first, size, unit:count("present", present), number)
        end)
    end
end

---One tile of spots by one of filters, in each shape that the filters' edge may give it.
---@param patch Patch with all but its filters
---@param number Count of the tile of filters
---@param fresh Condition whether it has to fill their panel
local function meet(patch, number, fresh)
    local unit, nest, filters = patch.scope.unit, patch.nest, patch.nest.filters
    local at, left = filters:enter(patch.scope, number)
    local whole = count.at_least(left, filters.tile)
    local function compute(offset, size, live, filling)
        tile.compute(choices.with(patch, {
            scope = at:shift(filters.index, offset),
            filter = count.add(count.mul(number, filters.tile), offset),
            panel = count.sub(number, patch.from),
            offset = offset,
            filters = size,
            live = live,
            filling = filling,
        }))
    end
    local function filling()
        compute(0, nest.route.filters, nil, true)
    end
    local function reading()
        unit:when(whole ~= true and fresh, packing(patch, number, count.add(number, 1)))
        if nest.layer.planar then
            filters:pieces(unit, left, compute)
        else
            filters:vectors(unit, left, expr.lanes(unit.target, nest.layer.form.type), compute)
        end
    end
    unit:when(count.both(fresh, whole), filling, reading)
end

---@param b ConvolutionBlock
---@param spots Count of the box
function block.compute(b, spots)
    local unit, route = b.scope.unit, b.nest.route
    local tiles = count.known(count.ceil_div(spots, route.spots))
    local turns = math.min(MOST_TURNS, tiles or MOST_TURNS)
    unit:when(route.pack == "ahead" and b.stale, packing(b, b.from, b.to))
    each_spot_tile(unit, route.spots, spots, function(first, size, present, place)
        local patch = choices.with(b, {
            spot = first,
            spots = size,
            present = present,
            turn = b.ahead and unit:count("turn", count.mod(place, turns)),
            turns = turns,
        })
        local fresh = route.pack == "fused" and count.both(b.stale, count.at_least(0, place))
        unit:loop("filter_tile", b.from, b.to, 1, function(number)
            meet(patch --[[@as Patch]], number, fresh)
        end)
    end)
end

return block
