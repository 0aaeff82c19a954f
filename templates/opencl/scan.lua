-- Cumulative sums. A team of work-items takes a line in steps: each sums its packet, learns the sum
-- of those before it through local memory, and stores. Lines too few to fill the device are cut
-- into parts, whose totals a first kernel finds.

local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")
local range = require("lib.scan.range")
local scan = require("lib.opencl.scan")

---@type Template
return {
    priority = 40,

    accepts = function(group)
        local statement = group.statements[1]
        if #group.statements > 1 or not statement.value.along then
            return false, "it is no cumsum"
        end
        return grid.is_box(statement.indices) and range.is_plain(statement.value),
            "its terms and results are not the same box"
    end,

    space = function(group, target)
        local statement = group.statements[1]
        local along, lines = statement.value.along, scan.lines(statement) ---@cast along Index
        local across = #lines > 0
            and expr.step(statement.target, along) ~= 1
            and expr.step(statement.target, lines[#lines]) == 1
        local width = (along.extent or 4) % 4 == 0 and not across and 4 or 1
        local function guess(size, each)
            local team =
                math.min(count.power_of_two(along.typical // each), across and size // 32 or size)
            local few = choices.typical(lines) * team < Program.items_to_fill(target) / 4
            return {
                size = size,
                team = math.min(team, Program.largest(target)),
                layout = across and "across" or "along",
                width = width,
                unroll = each // width,
                split = few and along.typical > 4 * team * each and 8 or 0,
            }
        end
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 32, 512) },
                { name = "team", values = Program.sizes(target, 1, 512) },
                { name = "layout", values = #lines > 0 and { "along", "across" } or { "along" } },
                { name = "width", values = { 1, 2, 4 } },
                { name = "unroll", values = { 1, 2, 4, 8 } },
                { name = "split", values = { 0, 2, 4, 8, 16 } },
            },
            guesses = { guess(256, 8), guess(128, 4), guess(256, 4), guess(32, 4) },
            valid = function(point)
                return point.team <= point.size
                    and (along.extent or 0) % point.width == 0
                    and 3 * point.size * Shelf.BYTES
                        <= math.max(target.device.local_bytes, 2048)
            end,
        }
    end,

    emit = function(group, target, point)
        ---@cast point RowsPoint
        return scan.program(group, target, point):emit()
    end,
}
