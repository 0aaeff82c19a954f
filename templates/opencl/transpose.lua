-- Element-wise work whose inputs are contiguous in another index than its outputs. A work-group
-- reads a tile of each such input along its own lines, and turns it in local memory.

local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local bands = require("lib.opencl.bands")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local grid = require("lib.grid")
local transpose = require("lib.opencl.transpose")

---@type Template
return {
    priority = 30,

    accepts = function(group, target)
        local form, reason = transpose.form(group)
        if form and (Program.largest(target) < 64 or target.device.local_bytes < 16384) then
            return false, "the device's work-groups are too small"
        end
        return form ~= nil, reason
    end,

    space = function(group, target)
        local form, bytes = assert(transpose.form(group)), 0
        for _, load in ipairs(form.turned) do
            bytes = bytes + element.bytes(load.type)
        end
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 64, 512) },
                { name = "read", values = choices.up_to({ 16, 32, 64, 128 }, form.read.extent) },
                {
                    name = "written",
                    values = choices.up_to({ 16, 32, 64, 128 }, form.written.extent),
                },
                { name = "width", values = Packet.widths(group) },
                { name = "order", values = { "written", "read" } },
            },
            guesses = {
                { size = 256, read = 64, written = 64, width = 4, order = "written" },
                { size = 256, read = 64, written = 64, width = 1 },
                { size = 128, read = 32, written = 32, width = 4 },
                { size = 256, read = 64, written = 64, width = 4, order = "read" },
                { size = 64, read = 16, written = 16, width = 1 },
            },
            valid = function(point)
                return transpose.covers(point, transpose.sides(form, point))
                    and transpose.covers(point, transpose.sides(form, point, Hopes.new()))
                    and bytes * point.written * (point.read + 1) <= target.device.local_bytes
            end,
        }
    end,

    emit = function(group, target, point)
        local form, program = assert(transpose.form(group)), Program.new(group, target)
        local fast, slow = transpose.sides(form, point)
        if point.order == "written" then
            fast, slow = slow, fast
        end
        local function tiles(scope, side)
            return count.ceil_div(scope:extent(side.index), side.length)
        end
        program:add({
            name = "transpose",
            size = point.size,
            bands = bands.over(group, form.others, function(scope)
                return { each = count.mul(tiles(scope, fast), tiles(scope, slow)) }
            end)
                or #form.others == 0 and bands.over(group, { slow.index }, function(scope)
                    return { each = tiles(scope, fast) }
                end, slow.length)
                or nil,
            work_groups = function(scope)
                local each = count.mul(tiles(scope, fast), tiles(scope, slow))
                return count.mul(each, grid.points(scope, form.others))
            end,
            body = function(scope)
                local rest = "work_group" ---@type Count
                for _, side in ipairs({ fast, slow }) do
                    local tile
                    rest, tile = grid.divide(scope.unit, rest, tiles(scope, side))
                    scope = scope:past_start(side.index, count.mul(tile, side.length))
                end
                transpose.turn(grid.enter(scope, form.others, rest), form, point)
            end,
        })
        return program:emit()
    end,
}
