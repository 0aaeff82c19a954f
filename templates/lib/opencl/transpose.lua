-- Recognises the work of `opencl/transpose`, and turns one tile of it in local memory.

local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")
local siblings = require("lib.opencl.siblings")

local transpose = {}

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
function transpose.form(group)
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
            local turns = read == form.read and #expr.find(load.args, "load") == 0
            form.turned[#form.turned + 1] = turns and load or nil
        end
    end
    form.others = grid.without(form.indices, form.read, form.written)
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
        local live = count.mod(scope:extent(side.index), side.length) == 0 or count.below(at, stop)
        at = live == true and at or count.min(at, count.sub(stop, width))
        return unit:constant(unit.counter, side.index.name, at), live
    end
    local place = unit:count("place", ("item %% %d * %d"):format(per_line, along.width))
    local first, live = inside(along, place, along.width)
    for top = 0, down.length - 1, size // per_line do
        local line = count.add(count.div("item", per_line), top)
        local row, row_live = inside(down, line, 1)
        local at, both_live = scope:at(down.index, row), count.both(live, row_live)
        body(Packet.new(at, along.index, first, along.width, both_live), line, place)
    end
end

---@param form TransposeForm
---@param point Point
---@param hopes Hopes?
---@return TileSide read, TileSide written
function transpose.sides(form, point, hopes)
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
function transpose.covers(point, read, written)
    local elements = point.read * point.written // point.size
    return elements >= math.max(read.width, written.width)
        and elements <= MOST_ELEMENTS
        and point.size >= math.max(point.read // read.width, point.written // written.width)
end

---@param scope Scope at the tile's corner
---@param form TransposeForm
---@param point Point
function transpose.turn(scope, form, point)
    local unit, read, written = scope.unit, transpose.sides(form, point, scope.unit.hopes)
    local function cell(tile, line, place) -- An odd pitch spreads a column over the banks.
        return ("tile%d[%s]"):format(tile, count.add(count.mul(line, read.length + 1), place))
    end
    for i, load in ipairs(form.turned) do
        Program.local_array(unit, load.type, "tile" .. i, written.length * (read.length + 1))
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
        unit:when(packet.live, function()
            for i, load in ipairs(form.turned) do
                for position, single in ipairs(packet.scopes) do
                    single:define(load, cell(i, count.add(place, position - 1), line))
                end
            end
            siblings.store(scope.group.statements, { packet }, packet.scopes, form.values)
        end)
    end)
end

return transpose
