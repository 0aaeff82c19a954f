-- Attention and its like, with no score in global memory. A work-group takes a band of rows, and
-- passes along their scores once for each level of reductions, computing them a tile at a time into
-- local memory. The last pass also multiplies each tile into the band's results.

local Bands = require("lib.opencl.bands")
local Program = require("lib.opencl.program")
local Tile = require("lib.opencl.product.tile")
local attention = require("lib.opencl.attention")
local chain = require("lib.opencl.product.chain")
local choices = require("lib.choices")
local count = require("lib.count")
local grid = require("lib.grid")
local space = require("lib.opencl.product.space")

-- In the order of `space.PARAMETERS`. Tall bands are better only while there are enough of them.
local TALL = "8 8 8 8 16 1 | 4 8 16 8 16 1"
local SHORT = "4 4 8 16 16 1 | 4 4 16 16 16 1 | 2 4 8 8 8 1 | 1 1 4 8 4 1 | 2 4 1 2 4 1"
local ROWS_TO_FILL_A_UNIT = 192

---@type Template
return {
    priority = 60,

    accepts = function(group, target)
        local c = chain.of(group)
        if not c then
            return false, "it is no chain of two products"
        end
        local reason = space.objection(c.first, target) or space.objection(c.second, target)
        for _, shape in ipairs(reason and {} or space.shapes(SHORT)) do
            if attention.fits(group, target, c, shape) then
                return true
            end
        end
        return false, reason or "the device's work-groups are too small"
    end,

    space = function(group, target)
        local c = assert(chain.of(group))
        local many = choices.typical(c.rows.outer)
            >= ROWS_TO_FILL_A_UNIT * target.device.compute_units
        return {
            parameters = space.PARAMETERS,
            guesses = space.shapes(many and TALL .. "|" .. SHORT or SHORT .. "|" .. TALL),
            valid = function(point)
                return attention.fits(group, target, c, point --[[@as TileShape]])
            end,
        }
    end,

    emit = function(group, target, point)
        local c, program = assert(chain.of(group)), Program.new(group, target)
        ---@cast point TileShape
        program:add({
            name = "attend",
            size = Tile.work_items(point),
            bands = Bands.over(group, c.first.batch, function(scope)
                return { each = count.mul(attention.tiles(scope, c, point)) }
            end),
            work_groups = function(scope)
                local batch = grid.points(scope, c.first.batch)
                return count.mul(batch, count.mul(attention.tiles(scope, c, point)))
            end,
            body = function(scope)
                attention.run(scope, c, point)
            end,
        })
        return program:emit()
    end,
}
