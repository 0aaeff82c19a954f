-- The parameters of the kernels for tensor cores, and first guesses from a rough model of a card.

local Operand = require("lib.opencl.tensor.operand")
local choices = require("lib.choices")

local space = {}

local BANDS, SPLITS = { 1, 4, 8, 16 }, { 1, 2, 4, 8, 16, 32, 64 }
local GUESSES = 6

-- Of one compute unit; times are in cycles.
local PRODUCTS_A_CYCLE, BYTES_A_CYCLE = 32, 50 -- a product here is of two lines of a slab
local SLAB_WAIT, RESULT, SECOND_LAUNCH = 150, 0.12, 6000

---@param product TensorProduct
---@param target Target
---@param point Point
---@return number
local function cycles(product, target, point)
    local rows, columns = point.rows, point.columns
    local tiles = math.ceil(choices.typical(product.rows) / rows)
        * math.ceil(choices.typical(product.columns) / columns)
        * choices.typical(product.batch)
    local queue = math.ceil(tiles * point.split / target.device.compute_units)
    local depth = Operand.new(product, "rows").per_line
    local slabs = math.ceil(choices.typical(product.depth) / depth / point.split)
    local copying = (rows + columns) * Operand.LINE_BYTES / BYTES_A_CYCLE
    local slab = math.max(rows * columns / PRODUCTS_A_CYCLE, copying) + SLAB_WAIT
    local storing = rows * columns * RESULT
    return queue * (slabs * slab + storing)
        + (point.split > 1 and SECOND_LAUNCH + 4 * queue * storing or 0)
end

---@param product TensorProduct
---@param target Target
---@param parameters Parameter[] besides `band` and `split`
---@param shapes integer[][] good values of those
---@param valid fun(point: Point): boolean
---@return Space
function space.of(product, target, parameters, shapes, valid)
    local ranked, times = {}, {}
    for _, shape in ipairs(shapes) do
        local best
        for _, split in ipairs(SPLITS) do
            local point = { band = 8, split = split }
            for i, parameter in ipairs(parameters) do
                point[parameter.name] = shape[i]
            end
            times[point] = cycles(product, target, point)
            best = best and times[best] <= times[point] and best or point
        end
        ranked[#ranked + 1] = valid(best) and best or nil
    end
    table.sort(ranked, function(a, b)
        return times[a] < times[b]
    end)
    return {
        parameters = {
            { name = "band", values = BANDS },
            { name = "split", values = SPLITS },
            table.unpack(parameters),
        },
        guesses = { table.unpack(ranked, 1, math.min(#ranked, GUESSES)) },
        valid = valid,
    }
end

return space
