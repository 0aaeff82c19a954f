-- The shapes that a tile may have.

local Hopes = require("lib.opencl.hopes")
local Program = require("lib.opencl.program")
local Tile = require("lib.opencl.product.tile")
local cost = require("lib.cost")
local element = require("lib.element")

local space = {}

local MOST_WORDS = 128 -- of results in a work-item
local MOST_STAGED = 32 -- elements that it fetches for a slab
local MOST_INSTRUCTIONS = 12000
local FEWEST_STEPS = 4 -- of a slice in a slab

---@type Parameter[]
space.PARAMETERS = {
    { name = "rows", values = { 1, 2, 3, 4, 6, 8, 12, 16 } },
    { name = "columns", values = { 1, 2, 3, 4, 6, 8, 12, 16 } },
    { name = "down", values = { 1, 2, 4, 8, 16, 32, 64 } },
    { name = "across", values = { 1, 2, 4, 8, 16, 32, 64 } },
    { name = "steps", values = { FEWEST_STEPS, 8, 16, 32 } },
    { name = "slices", values = { 1, 2, 4, 8, 16, 32 } },
}

---@param list string the values of each shape in the order of the parameters, then "|" or a new
--- line
---@return TileShape[]
function space.shapes(list)
    local shapes = {}
    for row in list:gmatch("%d[%d ]+") do
        local shape, next_value = {}, row:gmatch("%d+")
        for _, parameter in ipairs(space.PARAMETERS) do
            shape[parameter.name] = tonumber(next_value())
        end
        shapes[#shapes + 1] = shape
    end
    return shapes
end

---Why a device cannot take a product, if so.
---@param product Product
---@param target Target
---@return string?
function space.objection(product, target)
    if product.type == "bool" then
        return "it reduces truth values"
    end
    return product.type == "f64" and not target.device.has_f64 and "the device has no f64" or nil
end

---@param product Product
---@param target Target
---@param shape TileShape
---@param other_bytes integer of local memory
---@return boolean
function space.fits(product, target, shape, other_bytes)
    local size, own = Tile.work_items(shape), shape.rows * shape.columns
    local words = own * element.bytes(product.type) / 4
    local code = product.source.pairwise and cost.code(product.reduction.args) or 1
    local staged = (shape.rows * shape.down + shape.columns * shape.across) * Tile.depth(shape)
    return size <= math.min(Program.largest(target), words > 48 and 256 or 512)
        and size >= math.min(32, Program.largest(target) // 64)
        and words <= MOST_WORDS
        and (own == 1 or own * code * shape.steps <= MOST_INSTRUCTIONS)
        and staged <= MOST_STAGED * size
        and select(2, Tile.slabs(product, shape)) + other_bytes <= target.device.local_bytes
        and select(2, Tile.slabs(product, shape, Hopes.new())) + other_bytes
            <= target.device.local_bytes
end

return space
