-- The kernels of a group of rows. With whole rows in one team there is just one. With rows cut into
-- parts, each level has a kernel that leaves its states in scratch, and a last one stores, unless
-- the last work-group of the one before does.

local Accumulator = require("lib.accumulator")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Team = require("lib.opencl.team")
local Unit = require("lib.unit")
local bands = require("lib.opencl.bands")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.opencl.rows.form")
local grid = require("lib.grid")
local reduce = require("lib.reduce")
local relay = require("lib.opencl.relay")

---@class RowsPoint : TeamPoint
---@field split integer work-groups for each compute unit to cut the rows for; 0 to leave them whole
---@field finish "apart"|"last" what stores cut rows: another launch, or their last work-group

---@class RowsJob
---@field form DeviceRows
---@field point RowsPoint
---@field target Target

local kernels = {}

---@param job RowsJob
---@param scope Scope
---@return Count
local function bands_of(job, scope)
    return count.ceil_div(grid.points(scope, job.form.outer), job.point.size // job.point.team)
end

---@param job RowsJob
---@param scope Scope
---@return Count
local function parts_of(job, scope)
    local point, indices = job.point, job.form.levels[1][1].indices
    local work_groups = math.min(point.split * job.target.device.compute_units, 2 * relay.COUNTERS)
    local wanted = count.div(work_groups, count.max(bands_of(job, scope), 1))
    if point.split > 0 and expr.is_sized(indices[#indices]) then
        local step = point.team * point.width * point.unroll
        wanted = count.min(wanted, count.ceil_div(scope:extent(indices[#indices]), step))
    end
    return point.split == 0 and 1 or scope.unit:count("parts", count.max(wanted, 1))
end

---Empty states for a level's reductions, in the order of its batches.
---@param job RowsJob
---@param unit Unit
---@param group Group
---@param level integer
---@return Accumulator[] states, Expr[] reductions
local function start(job, unit, group, level)
    local states, reductions = {}, {}
    for _, batch in ipairs(job.form.levels[level]) do
        local short = #batch.indices == 1 and Team.holds(job.point, batch.indices[1])
        for _, reduction in ipairs(batch.reductions) do
            local precision = short and group.numerics.accumulate
                or reduce.precision(group, reduction)
            states[#states + 1], reductions[#states + 1] =
                Accumulator.new(unit, reduction, precision), reduction
        end
    end
    return states, reductions
end

---Runs `body` on the team's packets in each line of some loops.
---@param team Team
---@param scope Scope
---@param indices Index[]
---@param body fun(packets: Packet[])
local function sweep(team, scope, indices, body)
    scope:loops({ table.unpack(indices, 1, #indices - 1) }, function(line)
        team:sweep(line, indices[#indices], body)
    end)
end

---Adds the packets' terms to `total`. Unasked, only their sum is widened.
---@param packets Packet[]
---@param reduction Expr
---@param total Accumulator
function kernels.take(packets, reduction, total)
    local unit, group = total.unit, packets[1].scopes[1].group
    local widened = (total.type ~= total.input or total.error)
        and group.numerics.accumulate == "default"
    local state = widened and Accumulator.new(unit, reduction, "default") or total
    for _, packet in ipairs(packets) do
        packet:values(reduction.args[1])
    end
    for _, packet in ipairs(packets) do
        unit:when(packet.live, function()
            for _, single in ipairs(packet.scopes) do
                reduce.step(single, reduction, state)
            end
        end)
    end
    if state ~= total then
        total:merge(state)
    end
end

---@param batches DeviceBatch[]
---@param team Team
---@param scope Scope
---@param states Accumulator[]
local function accumulate(batches, team, scope, states)
    local done = 0
    for _, batch in ipairs(batches) do
        sweep(team, scope, batch.indices, function(packets)
            reduce.together(Packet.all_scopes(packets), batch.terms)
            for i, reduction in ipairs(batch.reductions) do
                kernels.take(packets, reduction, states[done + i])
            end
        end)
        done = done + #batch.reductions
    end
end

---@param f DeviceRows
---@param team Team
---@param scope Scope
---@param alive Condition
local function store(f, team, scope, alive)
    local unit, statements = scope.unit, scope.group.statements
    for _, statement in ipairs(statements) do
        if #f.inner[statement.array.id] == 0 then
            scope:value(statement.value)
        end
    end
    local function when(condition, packet, statement)
        unit:when(count.both(alive, condition), function()
            packet:store(statement)
        end)
    end
    for _, statement in ipairs(statements) do
        local inner = f.inner[statement.array.id]
        if statement.array.updated then
            -- Others may still be reading the old values.
            unit:line(Program.GLOBAL_BARRIER)
        end
        if statement.array.role ~= "temporary" and #inner == 0 then
            when(count.equal(count.add(team.part, team.lane), 0), Packet.of(scope), statement)
        elseif statement.array.role ~= "temporary" then
            sweep(team, scope, inner, function(packets)
                for _, packet in ipairs(f.in_place and {} or packets) do
                    packet:values(statement.value)
                end
                for _, packet in ipairs(packets) do
                    when(packet.live, packet, statement)
                end
            end)
        end
    end
end

---@param job RowsJob
---@param level integer
---@param i integer
---@param like Accumulator
---@return Shelf
local function partials(job, level, i, like)
    local is_relayed = job.point.finish == "last" and level == #job.form.levels
    return Shelf.named(("level%d_%d"):format(level, i), like, is_relayed and relay.access or nil)
end

---@class RowsPlace a team at its row
---@field team Team
---@field scope Scope
---@field alive Condition
---@field parts Count
---@field origin Count of the row's states in scratch
---@field pitch Count from one to the next

---Makes a level's results known, from the row itself or from the states of its parts.
---@param job RowsJob
---@param place RowsPlace
---@param level integer
local function settle(job, place, level)
    local team, scope = place.team, place.scope
    local states, reductions = start(job, scope.unit, scope.group, level)
    if job.point.split == 0 then
        accumulate(job.form.levels[level], team, scope, states)
    end
    for i, state in ipairs(job.point.split > 0 and states or {}) do
        local own = { team.lane, place.parts, job.point.team }
        partials(job, level, i, state):merge_into(state, place.origin, place.pitch, own)
    end
    form.settle(scope, reductions, team:merge(states))
end

---Leaves a level's states of the team's part in scratch.
---@param job RowsJob
---@param place RowsPlace
---@param level integer
local function reduce_part(job, place, level)
    local team, scope = place.team, place.scope
    local states = start(job, scope.unit, scope.group, level)
    accumulate(job.form.levels[level], team, scope, states)
    states = team:merge(states)
    scope.unit:when(count.both(place.alive, team.lane .. " == 0"), function()
        for i, state in ipairs(states) do
            local at = count.add(place.origin, count.mul(team.part, place.pitch))
            partials(job, level, i, state):put(at, state)
        end
    end)
end

---The kernel that computes level `last` of rows in parts, or stores if there is no such level.
---@param group Group
---@param job RowsJob
---@param last integer
---@return Kernel
local function kernel_of(group, job, last)
    local f, point = job.form, job.point
    local shared, relays = f.levels[last] or f.sweeps, point.finish == "last" and last == #f.levels
    local function body(scope)
        local unit, parts = scope.unit, parts_of(job, scope)
        local band, part = grid.divide(unit, "work_group", shared and parts or 1)
        local team = Team.new(unit, point, part, shared and parts or 1)
        local at, row, alive = team:enter(form.recomputing(f, scope), f.outer, band)
        local place = { team = team, scope = at, alive = alive, parts = parts }
        place.origin, place.pitch = count.mul(row, parts), 1
        if point.layout == "across" then
            place.origin, place.pitch = row, grid.points(scope, f.outer)
        end
        for level = 1, last - 1 do
            settle(job, place, level)
        end
        if f.levels[last] then
            reduce_part(job, place, last)
        end
        if relays then
            relay.keep_last(unit, band, parts)
            team.part, team.parts = 0, 1
            settle(job, place, last)
        end
        if relays or not f.levels[last] then
            store(f, team, at, alive)
        end
    end
    return {
        name = f.levels[last] and "level" .. last or "rows",
        size = point.size,
        has_counters = relays,
        bands = point.split == 0 and bands.over(group, f.outer, function()
            return { points = point.size // point.team }
        end) or nil,
        work_groups = function(scope)
            return count.mul(bands_of(job, scope), shared and parts_of(job, scope) or 1)
        end,
        body = body,
    }
end

---@param group Group
---@param job RowsJob
---@return string
function kernels.emit(group, job)
    local levels, whole = #job.form.levels, job.point.split == 0
    local function scratch(scope)
        local shape, buffers = { grid.points(scope, job.form.outer), parts_of(job, scope) }, {}
        for level = 1, levels do
            for i, state in ipairs((start(job, Unit.new(job.target), group, level))) do
                local own = partials(job, level, i, state):buffers(shape)
                table.move(own, 1, #own, #buffers + 1, buffers)
            end
        end
        return buffers
    end
    local program = Program.new(group, job.target, not whole and scratch or nil)
    for last = whole and levels + 1 or 1, job.point.finish == "last" and levels or levels + 1 do
        program:add(kernel_of(group, job, last))
    end
    return program:emit()
end

return kernels
