-- The kernels of `opencl/scan`: one that totals the parts of cut lines, and one that stores.

local Accumulator = require("lib.accumulator")
local Bands = require("lib.opencl.bands")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Team = require("lib.opencl.team")
local Unit = require("lib.unit")
local count = require("lib.count")
local grid = require("lib.grid")
local reduce = require("lib.reduce")

local scan = {}

---@class ScanJob
---@field statement Statement
---@field sum Expr
---@field lines Index[]
---@field point RowsPoint
---@field target Target

---@class ScanPlace a team's share of the work
---@field team Team
---@field scope Scope
---@field alive Condition
---@field from Count the offsets that it takes along the line
---@field to Count
---@field slot Count of the line's first part, in scratch

---@param statement Statement
---@return Index[]
function scan.lines(statement)
    local lines = grid.without(statement.indices, statement.value.along)
    return grid.by_step(lines, { statement.target })
end

---@param job ScanJob
---@param scope Scope
---@return Count bands, Count parts, Count length of a part
local function cut(job, scope)
    local point, unit, extent = job.point, scope.unit, scope:extent(job.sum.along)
    local bands = count.ceil_div(grid.points(scope, job.lines), point.size // point.team)
    local wanted = count.div(point.split * job.target.device.compute_units, count.max(bands, 1))
    local length = count.ceil_div(count.max(extent, 1), count.max(wanted, 1))
    length = unit:count("length", count.round_up(length, point.team * point.width * point.unroll))
    return bands,
        point.split == 0 and 1 or unit:count("parts", count.ceil_div(extent, length)),
        length
end

---@param job ScanJob
---@param scope Scope
---@return ScanPlace
local function enter(job, scope)
    local unit, _, parts, length = scope.unit, cut(job, scope)
    local band, part = grid.divide(unit, "work_group", parts)
    local team = Team.new(unit, job.point, part, parts)
    local at, row, alive = team:enter(scope, job.lines, band)
    local from = unit:count("from", count.mul(part, length))
    local to = unit:count("to", count.min(count.add(from, length), scope:extent(job.sum.along)))
    return {
        team = team,
        scope = at,
        alive = alive,
        from = from,
        to = to,
        slot = count.mul(row, parts),
    }
end

---Runs `body` for each of the work-item's packets in a step that is in range.
---@param job ScanJob
---@param place ScanPlace
---@param step Count the offset of the team's first element
---@param index Index
---@param body fun(packet: Packet, done: integer)
local function each_packet(job, place, step, index, body)
    local point, scope = job.point, place.scope
    local unit, each = scope.unit, point.width * point.unroll
    local even = count.mod(scope:extent(job.sum.along), point.team * each) == 0
    local width = Packet.divides(job.sum.along, point.width, unit.hopes) and point.width or 1
    for done = 0, each - 1, width do
        local offset = count.add(step, count.add(count.mul(place.team.lane, each), done))
        unit:when(count.both(place.alive, even or count.below(offset, place.to)), function()
            local value = count.add(scope:count(index.start), offset)
            local first = unit:constant(unit.counter, "first", value)
            body(Packet.new(scope, index, first, width), done)
        end)
    end
end

---Reads the work-item's terms of a step, with 0 past the end.
---@param job ScanJob
---@param place ScanPlace
---@param step Count
---@return string[] terms, Accumulator total
local function read(job, place, step)
    local unit, terms = place.scope.unit, {}
    for i = 1, job.point.width * job.point.unroll do
        terms[i] = unit:variable(job.sum.type, "term", 0)
    end
    each_packet(job, place, step, job.sum.indices[1], function(packet, done)
        for position, value in ipairs(packet:values(job.sum.args[1])) do
            unit:line("%s = %s;", terms[done + position], value)
        end
    end)
    local total = Accumulator.new(unit, job.sum, place.scope.group.numerics.accumulate)
    for _, term in ipairs(terms) do
        total:step(term)
    end
    return terms, total
end

---Merges the totals of the lanes before this one into `before`, and those of all into `carry`.
---@param team Team
---@param shelves Shelf[] for each lane's total, and for those of each fan of lanes
---@param total Accumulator
---@param before Accumulator
---@param carry Accumulator
local function share(team, shelves, total, before, carry)
    local unit, fan, pitch = team.unit, team:fan(), team.pitch
    if team.point.team == 1 then
        return carry:merge(total)
    end
    local fans, within = grid.divide(unit, team.lane, fan)
    shelves[1]:put("item", total)
    unit:line(Program.BARRIER)
    local first = count.sub("item", count.mul(within, pitch))
    shelves[1]:merge_into(before, first, pitch, { 0, fan - 1, 1 }, within)
    unit:block(("if (%s == %d)"):format(within, fan - 1), function()
        total:merge(before)
        shelves[2]:put(count.add(team.origin, count.mul(fans, pitch)), total)
    end)
    unit:line(Program.BARRIER)
    shelves[2]:merge_into(before, team.origin, pitch, { 0, team.point.team // fan - 1, 1 }, fans)
    shelves[2]:merge_into(carry, team.origin, pitch, { 0, team.point.team // fan, 1 })
end

---@param job ScanJob
---@param unit Unit
---@param group Group
---@return Accumulator carry, Shelf totals of the parts
local function start(job, unit, group)
    local short = (job.sum.along.extent or math.huge) <= 16 * reduce.SHORT
    local precision = short and group.numerics.accumulate or reduce.precision(group, job.sum)
    local carry = Accumulator.new(unit, job.sum, precision)
    return carry, Shelf.named("totals", carry)
end

---@param job ScanJob
---@param scope Scope
local function total_parts(job, scope)
    local unit, point, place = scope.unit, job.point, enter(job, scope)
    local carry, totals = start(job, unit, scope.group)
    unit:loop("step", place.from, place.to, point.team * point.width * point.unroll, function(step)
        carry:merge(select(2, read(job, place, step)))
    end)
    carry = place.team:merge({ carry })[1]
    unit:block(("if (%s)"):format(count.both(place.alive, place.team.lane .. " == 0")), function()
        totals:put(count.add(place.slot, place.team.part), carry)
    end)
end

---@param job ScanJob
---@param scope Scope
local function store_sums(job, scope)
    local unit, point, place = scope.unit, job.point, enter(job, scope)
    local team, accumulate = place.team, scope.group.numerics.accumulate
    local carry, totals = start(job, unit, scope.group)
    if point.split > 0 then
        totals:merge_into(carry, place.slot, 1, { team.lane, team.part, point.team })
        carry = team:merge({ carry })[1]
    end
    local like = Accumulator.new(unit, job.sum, accumulate)
    local shelves = { Shelf.shared(like, point.size), Shelf.shared(like, point.size) }
    local stride = point.team * point.width * point.unroll
    Program.rounds(unit, place.from, place.to, stride, function(step)
        local terms, total = read(job, place, step)
        local running = Accumulator.new(unit, job.sum, accumulate)
        local before = Accumulator.new(unit, job.sum, accumulate)
        running:merge(carry)
        share(team, shelves, total, before, carry)
        running:merge(before)
        for i, term in ipairs(terms) do
            running:step(term)
            terms[i] = running:finish()
        end
        each_packet(job, place, step, job.sum.along, function(packet, done)
            packet:store(job.statement, table.move(terms, done + 1, done + #packet.scopes, 1, {}))
        end)
    end)
end

---@param group Group
---@param target Target
---@param point RowsPoint
---@return Program
function scan.program(group, target, point)
    local statement, is_cut = group.statements[1], point.split > 0
    local job = { statement = statement, sum = statement.value, point = point, target = target }
    job.lines = scan.lines(statement)
    local function scratch(scope)
        local _, totals = start(job, Unit.new(target), group)
        return totals:buffers({ grid.points(scope, job.lines), (select(2, cut(job, scope))) })
    end
    local program = Program.new(group, target, is_cut and scratch or nil)
    local function add(name, body)
        program:add({
            name = name,
            size = point.size,
            bands = not is_cut and Bands.over(group, job.lines, function()
                return { points = point.size // point.team }
            end) or nil,
            work_groups = function(scope)
                local bands, parts = cut(job, scope)
                return count.mul(bands, parts)
            end,
            body = function(scope)
                body(job, scope)
            end,
        })
    end
    if is_cut then
        add("total_parts", total_parts)
    end
    add("scan", store_sums)
    return program
end

return scan
