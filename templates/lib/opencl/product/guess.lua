-- First guesses for a product: of some good shapes, those that a model of a GPU finds fastest. Its
-- constants were fitted to timings on NVIDIA's Hopper, which it mostly predicts within a tenth.

local Stage = require("lib.opencl.product.stage")
local Tile = require("lib.opencl.product.tile")
local choices = require("lib.choices")
local element = require("lib.element")
local space = require("lib.opencl.product.space")
local words = require("lib.opencl.product.words")

local guess = {}

-- In the order of `space.PARAMETERS`, from large tiles to small ones.
local SHAPES = [[
    16 8 8 16 16 1 | 8 16 16 8 16 1 | 8 16 16 8 8 1 | 8 8 8 16 16 1 | 8 8 16 8 16 1 | 8 8 16 16 8 1
    6 12 16 8 16 1 | 6 8 16 8 16 1  | 12 4 8 16 16 1 | 8 8 16 8 8 2 | 8 16 8 8 4 4  | 8 4 8 16 16 1
    8 8 8 8 8 4    | 8 6 16 4 8 4   | 8 6 4 16 8 4  | 4 12 8 8 8 4  | 4 4 16 16 16 1 | 4 4 16 16 8 1
    8 4 32 4 16 1  | 4 8 4 32 16 1  | 4 4 32 4 16 1 | 4 4 4 32 16 1 | 8 8 4 8 4 8   | 4 8 8 4 16 4
    8 4 4 8 16 4   | 8 4 4 8 8 4    | 4 4 8 4 8 8   | 4 4 4 8 8 8   | 4 4 4 4 8 8   | 2 4 8 4 16 8
    4 4 4 4 8 16   | 8 4 2 4 8 16   | 4 4 2 8 8 16  | 4 4 8 2 8 16  | 2 4 2 8 8 16  | 4 2 8 2 8 16
    2 2 4 4 8 16   | 2 2 8 8 16 1   | 1 1 8 8 8 1   | 2 2 4 4 4 1   | 4 4 1 1 4 1
]]
local SPLITS = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128 }
local GUESSES = 8

-- Of one compute unit; times are in cycles.
local LANES, REGISTERS = 128, 65536
local LOCAL_READ, STAGING = 2, 2 -- as multiply-adds
local SLAB_WAIT, MEMORY_LATENCY, WORDS_A_CYCLE = 330, 210, 5.4
local EXPOSED = 0.055 -- the share of a work-item's time that others do not hide
local RESULT, SECOND_LAUNCH = 0.18, 19000

---@param product Product
---@param points table<string, number> of the "rows", "columns", "depth" and "batch"
---@param shape TileShape
---@param split integer
---@param units integer
---@return number
local function cycles(product, points, shape, split, units)
    local rows, columns = shape.rows * shape.down, shape.columns * shape.across
    local wide, size, depth =
        element.bytes(product.type) / 4, Tile.work_items(shape), Tile.depth(shape)
    local own, staged = shape.rows * shape.columns * wide, (rows + columns) * depth * wide
    local tiles = math.ceil(points.rows / rows) * math.ceil(points.columns / columns)
    local queue = math.ceil(tiles * points.batch * split / units)
    local registers = math.min(255, 1.3 * own + 50 + staged / size)
    local waves = math.ceil(queue / math.max(1, REGISTERS // (size * registers)))
    local reads = shape.rows / Stage.run(product, shape.rows)
        + shape.columns / Stage.run(product, shape.columns)
    local item = shape.steps * (own + LOCAL_READ * reads) + STAGING * staged / size
    local slab = math.max(
        queue * size * item / LANES + waves * (SLAB_WAIT + EXPOSED * item),
        queue * staged / WORDS_A_CYCLE + waves * MEMORY_LATENCY
    )
    return math.ceil(points.depth / depth / split) * slab
        + queue * size * own * RESULT
        + (split > 1 and SECOND_LAUNCH + queue * rows * columns * wide * RESULT or 0)
end

---@param product Product
---@param target Target
---@param valid fun(point: Point): boolean
---@return Point[] # the best first; each shape once
function guess.points(product, target, valid)
    local points, ranked, guesses = {}, {}, {}
    for _, side in ipairs({ "rows", "columns", "depth", "batch" }) do
        points[side] = choices.typical(product[side]) / words.terms(product, side == "depth")
    end
    for _, shape in ipairs(space.shapes(SHAPES)) do
        local best = { shape = shape, time = math.huge }
        for _, split in ipairs(SPLITS) do
            local time = cycles(product, points, shape, split, target.device.compute_units)
            best = time < best.time and { shape = shape, split = split, time = time } or best
        end
        ranked[#ranked + 1] = best
    end
    table.sort(ranked, function(a, b)
        return a.time < b.time
    end)
    for _, each in ipairs(ranked) do
        local point = choices.with(each.shape, { split = each.split })
        guesses[#guesses + 1] = #guesses < GUESSES and valid(point) and point or nil
    end
    return guesses
end

---The space of a product that has its kernels to itself.
---@param product Product
---@param target Target
---@return Space
function guess.space(product, target)
    local function valid(point)
        return space.fits(product, target, point, 0)
    end
    return {
        parameters = { { name = "split", values = SPLITS }, table.unpack(space.PARAMETERS) },
        guesses = guess.points(product, target, valid),
        valid = valid,
    }
end

return guess
