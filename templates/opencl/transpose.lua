-- Element-wise work whose inputs are contiguous in another index than its outputs. A work-group
-- reads a tile of each such input along its own lines, and turns it in local memory.

local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local bands = require("lib.opencl.bands")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.opencl.grid")
local siblings = require("lib.opencl.siblings")

local SHORTEST = 8 -- with a shorter side, caches join the accesses as well
local MOST_TURNED = 4
local MOST_ELEMENTS = 32 -- of one work-item

---@class TransposeForm : Siblings
---@field read Index along which the turned loads are contiguous
---@field written Index along which the outputs are
---@field others Index[]
---@field turned Expr[]

---@param group Group
---@return TransposeForm? form, string? reason if there is none
local function form_of(group)
    local form, reason = siblings.of(group)
    ---@cast form TransposeForm?
    if not form or #expr.find(form.values, "reduce") > 0 then
        return nil, reason or "it reduces"
    end
    form.written, form.turned = form.indices[#form.indices], {}
    for _, load in ipairs(form.loads) do
        local read = grid.by_step(form.indices, { load })[#form.indices]
        local crosses = read ~= form.written
            and load.uses[form.written.id]
            and expr.step(load, read) == 1
            and math.min(read.extent or SHORTEST, form.written.extent or SHORTEST) >= SHORTEST
        if crosses and load.array.role == "input" and #form.turned < MOST_TURNED then
            form.read = form.read or read
            form.turned[#form.turned + 1] = read == form.read
                    and #expr.find(load.args, "load") == 0
                    and load
                or nil
        end
    end
    form.others = grid.split(form.indices, function(index)
        return index ~= form.read and index ~= form.written
    end)
    return #form.turned > 0 and form or nil, "no input is contiguous across the outputs"
end

---@class TileSide
---@field index Index
---@field length integer of the tile
---@field width integer of a packet along it

---Runs `body` for the work-item's packets of the tile, which lie along one side. Those past an edge
---stand on the last line or packet.
---@param scope Scope at the tile's corner
---@param size integer
---@param along TileSide
---@param down TileSide
---@param body fun(packet: Packet, line: Count, place: Count)
local function cover(scope, size, along, down, body)
    local unit, per_line = scope.unit, along.length // along.width
    local function inside(side, offset, width)
        local at = count.add(scope.bound[side.index.id], offset)
        local stop = scope:count(side.index.stop)
        local live = count.mod(scope:extent(side.index), side.length) == 0 or grid.below(at, stop)
        at = live == true and at or count.min(at, count.sub(stop, width))
        return unit:constant(unit.counter, side.index.name, at), live
    end
    local place = unit:count("place", ("item %% %d * %d"):format(per_line, along.width))
    local first, live = inside(along, place, along.width)
    for top = 0, down.length - 1, size // per_line do
        local line = count.add(count.div("item", per_line), top)
        local row, row_live = inside(down, line, 1)
        body(
            Packet.new(
                scope:at(down.index, row),
                along.index,
                first,
                along.width,
                count.both(live, row_live)
            ),
            line,
            place
        )
    end
end

---@param form TransposeForm
---@param point Point
---@param hopes Hopes?
---@return TileSide read, TileSide written
local function sides(form, point, hopes)
    local function side(index, length, loads)
        local width = Packet.natural(loads, index, hopes, point.width)
        return {
            index = index,
            length = length,
            width = Packet.divides(index, width, hopes) and width or 1,
        }
    end
    return side(form.read, point.read, form.turned),
        side(form.written, point.written, form.accesses)
end

---Whether the work-group's packets cover the tile in whole lines.
---@param point Point
---@param read TileSide
---@param written TileSide
---@return boolean
local function covers(point, read, written)
    local elements = point.read * point.written // point.size
    return elements >= math.max(read.width, written.width)
        and elements <= MOST_ELEMENTS
        and point.size >= math.max(point.read // read.width, point.written // written.width)
end

---@param scope Scope at the tile's corner
---@param form TransposeForm
---@param point Point
local function turn(scope, form, point)
    local unit, read, written = scope.unit, sides(form, point, scope.unit.hopes)
    local function cell(tile, line, place) -- An odd pitch spreads a column over the banks.
        return ("tile%d[%s]"):format(tile, count.add(count.mul(line, read.length + 1), place))
    end
    for i, load in ipairs(form.turned) do
        unit:line(
            "__local %s tile%d[%d];",
            element.stored(load.type),
            i,
            written.length * (read.length + 1)
        )
    end
    cover(scope, point.size, read, written, function(packet, line, place)
        for i, load in ipairs(form.turned) do
            for position, value in ipairs(packet:values(load)) do
                unit:line("%s = %s;", cell(i, line, count.add(place, position - 1)), value)
            end
        end
    end)
    unit:line(Program.BARRIER)
    cover(scope, point.size, written, read, function(packet, line, place)
        grid.when(unit, { packet.live }, function()
            for i, load in ipairs(form.turned) do
                for position, single in ipairs(packet.scopes) do
                    single:define(load, cell(i, count.add(place, position - 1), line))
                end
            end
            siblings.store(scope.group.statements, { packet }, packet.scopes, form.values)
        end)
    end)
end

---@type Template
return {
    priority = 30,

    accepts = function(group, target)
        local form, reason = form_of(group)
        if form and (Program.largest(target) < 64 or target.device.local_bytes < 16384) then
            return false, "the device's work-groups are too small"
        end
        return form ~= nil, reason
    end,

    space = function(group, target)
        local form, bytes = assert(form_of(group)), 0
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
                return covers(point, sides(form, point))
                    and covers(point, sides(form, point, Hopes.new()))
                    and bytes * point.written * (point.read + 1) <= target.device.local_bytes
            end,
        }
    end,

    emit = function(group, target, point)
        local form, program = assert(form_of(group)), Program.new(group, target)
        local fast, slow = sides(form, point)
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
                return count.mul(
                    count.mul(tiles(scope, fast), tiles(scope, slow)),
                    grid.points(scope, form.others)
                )
            end,
            body = function(scope)
                local rest = "work_group" ---@type Count
                for _, side in ipairs({ fast, slow }) do
                    local tile
                    rest, tile = grid.divide(scope.unit, rest, tiles(scope, side))
                    scope = grid.offset(scope, side.index, count.mul(tile, side.length))
                end
                turn(grid.enter(scope, form.others, rest), form, point)
            end,
        })
        return program:emit()
    end,
}
