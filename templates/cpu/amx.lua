-- Sums of products of bytes or bf16 on Intel's matrix tiles: matmul in any layout, batches and
-- convolutions, with zero points and element-wise work fused.

local Nest = require("lib.grouped.nest")
local Windows = require("lib.grouped.windows")
local choices = require("lib.choices")
local form = require("lib.grouped.form")
local space = require("lib.grouped.space")
local tiles = require("lib.grouped.tiles")

local GRAIN = 1 << 20

---@type Template
return {
    priority = 70,

    accepts = function(group, target)
        local ways, reason = space.ways(group, target, true)
        return #ways > 0, reason
    end,

    space = function(group, target, machine)
        local ways = space.ways(group, target, true)
        return {
            parameters = space.parameters(ways, machine, GRAIN, {
                { name = "slack", values = { 1, 2, 4, 8 } },
                { name = "lookahead", values = { 0, 1, 2, 4, 8 } },
            }),
            guesses = space.guesses(ways, machine, GRAIN, function(g)
                local is_short = (choices.fixed(g.depth) or math.huge) <= 16 * form.group(g.rows)
                local slack = is_short and not Windows.of(g) and { 4, 1 } or { 1, 4 }
                return { { slack = slack[1], lookahead = 2 }, { slack = slack[2], lookahead = 4 } }
            end),
            valid = function(point)
                return point.pack_rows ~= "shared" or Windows.of(ways[point.lanes_along]) ~= nil
            end,
        }
    end,

    emit = function(group, target, point)
        local g = space.ways(group, target, true)[point.lanes_along]
        local route = choices.with(choices.with(point, tiles.shape(g)), { unroll = 2 })
        return Nest.emit(group, target, g, route, tiles.multiplier(g))
    end,
}
