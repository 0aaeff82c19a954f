-- The kernels of a group of rows. With whole rows in one team there is just one. With rows cut into
-- parts, each level has a kernel that leaves its states in scratch, and a last one stores.

local Accumulator = require("lib.accumulator")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Team = require("lib.opencl.team")
local Unit = require("lib.unit")
local count = require("lib.count")
local form = require("lib.opencl.rows.form")
local grid = require("lib.opencl.grid")
local reduce = require("lib.reduce")

---@class RowsPoint : TeamPoint
---@field split integer work-groups for each compute unit to cut the rows for; 0 to leave them whole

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
    local wanted =
        count.div(point.split * job.target.device.compute_units, count.max(bands_of(job, scope), 1))
    if point.split > 0 and grid.is_sized(indices[#indices]) then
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
local function take(packets, reduction, total)
    local unit, group = total.unit, packets[1].scopes[1].group
    local widened = (total.type ~= total.input or total.error)
        and group.numerics.accumulate == "default"
    local state = widened and Accumulator.new(unit, reduction, "default") or total
    for _, packet in ipairs(packets) do
        packet:values(reduction.args[1])
    end
    for _, packet in ipairs(packets) do
        grid.when(unit, { packet.live }, function()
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
                take(packets, reduction, states[done + i])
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
        grid.when(unit, { count.both(alive, condition) }, function()
            packet:store(statement)
        end)
    end
    for _, statement in ipairs(statements) do
        local inner = f.inner[statement.array.id]
        if statement.array.updated then
            -- Others may still be reading the old values.
            unit:line("barrier(CLK_GLOBAL_MEM_FENCE);")
        end
        if statement.array.role ~= "temporary" and #inner == 0 then
            local rank = count.add(team.part, team.lane)
            when(rank == 0 or rank .. " == 0", Packet.of(scope), statement)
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

---@param level integer
---@param i integer
---@param like Accumulator
---@return Shelf
local function partials(level, i, like)
    return Shelf.named(("level%d_%d"):format(level, i), like)
end

---The kernel that computes level `last` of rows in parts, or stores if there is no such level.
---@param job RowsJob
---@param last integer
---@return Kernel
local function kernel_of(job, last)
    local f, point = job.form, job.point
    local shared = f.levels[last] or f.sweeps
    local function body(scope)
        local unit, parts = scope.unit, parts_of(job, scope)
        local band, part = grid.divide(unit, "work_group", shared and parts or 1)
        local team = Team.new(unit, point, part, shared and parts or 1)
        local at, row, alive = team:enter(form.recomputing(f, scope), f.outer, band)
        local origin, pitch = count.mul(row, parts), 1 ---@type Count, Count
        if point.layout == "across" then
            origin, pitch = row, grid.points(scope, f.outer)
        end
        for level = 1, math.min(last, #f.levels) do
            local states, reductions = start(job, unit, scope.group, level)
            if point.split == 0 or level == last then
                accumulate(f.levels[level], team, at, states)
            else
                for i, state in ipairs(states) do
                    partials(level, i, state):merge_into(
                        state,
                        origin,
                        pitch,
                        { team.lane, parts, point.team }
                    )
                end
            end
            states = team:merge(states)
            if level < last then
                form.settle(at, reductions, states)
            else
                unit:block(("if (%s)"):format(count.both(alive, team.lane .. " == 0")), function()
                    for i, state in ipairs(states) do
                        partials(level, i, state):put(
                            count.add(origin, count.mul(part, pitch)),
                            state
                        )
                    end
                end)
            end
        end
        if last > #f.levels then
            store(f, team, at, alive)
        end
    end
    return {
        name = f.levels[last] and "level" .. last or "rows",
        size = point.size,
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
                local own = partials(level, i, state):buffers(shape)
                table.move(own, 1, #own, #buffers + 1, buffers)
            end
        end
        return buffers
    end
    local program = Program.new(group, job.target, not whole and scratch or nil)
    for last = whole and levels + 1 or 1, levels + 1 do
        program:add(kernel_of(job, last))
    end
    return program:emit()
end

return kernels
