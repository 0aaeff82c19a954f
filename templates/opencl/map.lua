-- Element-wise work, stencils, pooling and other results that each take one work-item.
--
-- A work-item has `spread` packets of `width` elements along the outputs' contiguous index, a warp
-- apart so that neighbours' accesses join, in each of `rows` consecutive rows, which share loads.

local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local choices = require("lib.choices")
local cost = require("lib.cost")
local expr = require("lib.expr")
local map = require("lib.opencl.map")
local siblings = require("lib.opencl.siblings")

local MOST_INSTRUCTIONS = 3000

---@type Template
return {
    priority = 20,

    accepts = function(group)
        local form, reason = siblings.of(group)
        return form ~= nil, reason
    end,

    space = function(group, target)
        local form = assert(siblings.of(group))
        local indices, code = form.indices, cost.code(form.values)
        local along, down = indices[#indices], indices[#indices - 1]
        local width = Packet.natural(form.accesses, along, Hopes.new())
        local spare = choices.typical(indices) / Program.items_to_fill(target)
        local function guess(size, lanes, repeats, rather_rows)
            repeats = math.max(1, math.min(repeats, spare // lanes, 1000 // (code * lanes)))
            local in_rows = down and (rather_rows or along.typical < 4 * map.WARP * lanes * repeats)
            return {
                size = size,
                width = lanes,
                spread = in_rows and 1 or math.floor(repeats),
                rows = in_rows and math.floor(repeats) or 1,
                down = 1,
            }
        end
        local reuses = #form.loads > #group.arrays or #expr.find(form.values, "reduce") > 0
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 64, 512) },
                { name = "width", values = choices.up_to(Packet.widths(group), along.extent) },
                {
                    name = "spread",
                    values = choices.up_to(
                        { 1, 2, 4, 8 },
                        along.extent and along.extent / map.WARP
                    ),
                },
                { name = "rows", values = down and { 1, 2, 4, 8 } or { 1 } },
                {
                    name = "down",
                    values = choices.range(1, math.max(1, math.min(2, #indices - 1))),
                },
            },
            guesses = {
                guess(256, width, reuses and 4 or 4 // width, reuses),
                guess(128, width, 2, reuses),
                guess(128, 1, 8, reuses),
                guess(256, 1, 4, not reuses),
                guess(128, 1, 1),
            },
            valid = function(point)
                local elements = point.width * point.spread * point.rows
                return (point.rows > 1 or point.down == 1)
                    and (elements == 1 or elements <= 64 and elements * code <= MOST_INSTRUCTIONS)
            end,
        }
    end,

    emit = function(group, target, point)
        local form, program = assert(siblings.of(group)), Program.new(group, target)
        program:each("map", point.size, function(scope)
            return map.shape(scope, form.indices, point).tasks
        end, function(scope, task)
            map.run_task(scope, form, point, task)
        end, map.bands(group, form.indices, point))
        return program:emit()
    end,
}
