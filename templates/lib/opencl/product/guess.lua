-- First guesses for a product: the shapes that a rough model of a GPU finds fastest.

local Tile = require("lib.opencl.product.tile")
local choices = require("lib.choices")
local element = require("lib.element")
local space = require("lib.opencl.product.space")

local guess = {}

-- In the order of `space.PARAMETERS`.
local SHAPES = {
    { 8, 16, 16, 8, 16, 1 },
    { 8, 8, 8, 16, 16, 1 },
    { 8, 8, 16, 8, 8, 2 },
    { 8, 4, 8, 16, 16, 1 },
    { 4, 4, 16, 16, 16, 1 },
    { 8, 4, 4, 8, 8, 4 },
    { 4, 4, 32, 4, 16, 1 },
    { 4, 4, 4, 32, 16, 1 },
    { 4, 4, 4, 4, 8, 16 },
    { 2, 2, 8, 8, 16, 1 },
    { 1, 1, 8, 8, 8, 1 },
    { 4, 4, 1, 1, 4, 1 },
}
guess.SPLITS = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128 }
local GUESSES = 8

-- Of one compute unit; times are in cycles.
local LANES, REGISTERS, ITEMS_TO_HIDE_LATENCY = 128, 65536, 256
local MEMORY_LATENCY, LAUNCH, BYTES_A_CYCLE = 700, 5000, 16

---@param product Product
---@param point Point
---@param units integer
---@return number
local function cycles(product, point, units)
    local length = {
        rows = point.rows * point.down,
        columns = point.columns * point.across,
        depth = Tile.depth(point),
    }
    local function tiles(side)
        return math.ceil(choices.typical(product[side]) / length[side])
    end
    local words, size = element.bytes(product.type) / 4, Tile.size(point)
    local own, area = point.rows * point.columns, length.rows * length.columns
    local slabs = math.ceil(tiles("depth") / point.split)
    local groups = tiles("rows") * tiles("columns") * choices.typical(product.batch) * point.split
    local queue = math.ceil(groups / units)
    local resident = math.max(1, math.min(queue, REGISTERS // (size * (1.5 * own * words + 40))))
    local reads = (point.rows + point.columns) / own
    local work = area
        * length.depth
        * (math.max(1 + reads / 3, 3 * reads) + 6 * (1 / length.rows + 1 / length.columns))
    local rate = LANES * math.min(1, resident * size / ITEMS_TO_HIDE_LATENCY) ^ 0.5
    local slab = math.max(queue * work / rate, math.ceil(queue / resident) * MEMORY_LATENCY)
    local finish = queue * area * (point.slices * 8 / LANES + 4 * words / BYTES_A_CYCLE)
    local merge = point.split > 1 and LAUNCH + groups * area * 4 * words / (units * BYTES_A_CYCLE)
        or 0
    return slabs * slab + finish + merge
end

---@param product Product
---@param target Target
---@param valid fun(point: Point): boolean
---@return Point[] the best first; each shape once
function guess.points(product, target, valid)
    local ranked = {}
    for _, row in ipairs(SHAPES) do
        local best = nil
        for _, split in ipairs(guess.SPLITS) do
            local point = choices.with(space.point(row), { split = split })
            local time = valid(point) and cycles(product, point, target.device.compute_units)
            best = time and (not best or time < best.time) and { point = point, time = time }
                or best
        end
        ranked[#ranked + 1] = best
    end
    table.sort(ranked, function(a, b)
        return a.time < b.time
    end)
    local points = {}
    for i = 1, math.min(#ranked, GUESSES) do
        points[i] = ranked[i].point
    end
    return points
end

return guess
