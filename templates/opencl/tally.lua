-- Element-wise work and reductions of its results in one pass over memory. A team of work-items
-- takes a line of the box, or a part of a long one, and a work-group goes on from band to band of
-- lines. Each leaves its totals in scratch, for a second launch or the last work-group to merge.

local Accumulator = require("lib.accumulator")
local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local Tally = require("lib.tally")
local Team = require("lib.opencl.team")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local grid = require("lib.grid")
local kernels = require("lib.opencl.rows.kernels")
local reduce = require("lib.reduce")
local relay = require("lib.opencl.relay")
local rows = require("lib.opencl.rows.form")
local siblings = require("lib.opencl.siblings")

local MOST_INSTRUCTIONS = 3000
local WARP = 32

---@class TallyJob
---@field tally Tally
---@field point RowsPoint
---@field lines Index[] all but the last

---@param job TallyJob
---@param scope Scope
---@return Count bands
---@return Count slots the bands that are under way at once
---@return Count parts of each line
local function shape_of(job, scope)
    local unit, point, along = scope.unit, job.point, job.tally.indices[#job.tally.indices]
    local wanted = point.split * unit.target.device.compute_units
    local bands = count.ceil_div(grid.points(scope, job.lines), point.size // point.team)
    local slots = unit:count("slots", count.max(count.min(bands, wanted), 1))
    local steps = count.ceil_div(scope:extent(along), point.team * point.width * point.unroll)
    local parts = count.max(count.min(count.div(wanted, slots), steps), 1)
    return unit:count("bands", bands), slots, unit:count("parts", parts)
end

---@param job TallyJob
---@param scope Scope
---@return Count
local function work_groups(job, scope)
    local _, slots, parts = shape_of(job, scope)
    return count.mul(slots, parts)
end

---@param job TallyJob
---@param unit Unit
---@param group Group
---@return Accumulator[] states that are empty
---@return Shelf[] shelves where work-groups leave them
local function start(job, unit, group)
    local states, shelves = {}, {}
    local access = job.point.finish == "last" and relay.access or nil
    for i, reduction in ipairs(job.tally.reductions) do
        states[i] = Accumulator.new(unit, reduction, reduce.precision(group, reduction))
        shelves[i] = Shelf.named("total" .. i, states[i], access)
    end
    return states, shelves
end

---@param job TallyJob
---@param unit Unit
---@param states Accumulator[]
---@return Accumulator[]
local function merge_work_group(job, unit, states)
    return Team.new(unit, choices.with(job.point, { team = job.point.size }), 0, 1):merge(states)
end

---@param t Tally
---@param packets Packet[] all live
---@param states Accumulator[]
local function visit(t, packets, states)
    local scopes = Packet.all_scopes(packets)
    siblings.store(t.swept, packets, scopes, t.values)
    for i, reduction in ipairs(t.reductions) do
        local points = {}
        for j, scope in ipairs(scopes) do
            points[j] = Packet.of(t:follow(scope, reduction, function(statement)
                return scope:lookup(statement.target)
            end))
        end
        kernels.take(points, reduction, states[i])
    end
end

---Does the work-group's share, and leaves its totals in scratch.
---@param job TallyJob
---@param scope Scope
local function sweep(job, scope)
    local unit, t = scope.unit, job.tally
    local bands, slots, parts = shape_of(job, scope)
    local slot, part = grid.divide(unit, "work_group", parts)
    local team = Team.new(unit, job.point, part, parts)
    local states, shelves = start(job, unit, scope.group)
    local function step(packets)
        if packets[#packets].live == true then
            return visit(t, packets, states)
        end
        for _, packet in ipairs(packets) do
            unit:when(packet.live, function()
                visit(t, { packet }, states)
            end)
        end
    end
    unit:loop("band", slot, bands, slots, function(band)
        local line, _, alive = team:enter(scope, job.lines, band)
        unit:when(alive, function()
            team:sweep(line, t.indices[#t.indices], step)
        end)
    end)
    states = merge_work_group(job, unit, states)
    unit:block("if (item == 0)", function()
        for i, state in ipairs(states) do
            shelves[i]:put("work_group", state)
        end
    end)
end

---Merges the totals of all work-groups, and does the scalar statements.
---@param job TallyJob
---@param scope Scope
local function finish(job, scope)
    local unit, share = scope.unit, { "item", work_groups(job, scope), job.point.size }
    local states, shelves = start(job, unit, scope.group)
    for i, state in ipairs(states) do
        shelves[i]:merge_into(state, 0, 1, share)
    end
    rows.settle(scope, job.tally.reductions, merge_work_group(job, unit, states))
    unit:block("if (item == 0)", function()
        for _, statement in ipairs(job.tally.scalars) do
            scope:store(statement)
        end
    end)
end

---@param t Tally
---@param target Target
---@return boolean
local function can_relay(t, target)
    local can = relay.works_on(target)
    for _, reduction in ipairs(t.reductions) do
        can = can and relay.carries(element.computed(reduction.args[1].type))
    end
    return can
end

---@type Template
return {
    priority = 45,

    accepts = function(group)
        local t, reason = Tally.of(group)
        return t ~= nil, reason
    end,

    space = function(group, target)
        local t = assert(Tally.of(group))
        local along, code = t.indices[#t.indices], cost.code(t.values)
        local finishes = can_relay(t, target) and { "last", "apart" } or { "apart" }
        local function guess(size, width, unroll, split)
            local team = math.min(WARP, count.power_of_two(along.typical // width))
            -- A CPU runs one work-item after another, so each should have a line of its own.
            team = #t.indices == 1 and size or target.device.is_gpu and team or 1
            local point = { size = size, team = team, width = width, unroll = unroll }
            return choices.with(point, { split = split, finish = finishes[1] })
        end
        local width = Packet.natural(t.accesses, along, Hopes.new())
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 32, 1024) },
                { name = "team", values = Program.sizes(target, 1, 1024) },
                { name = "width", values = Packet.widths(group) },
                { name = "unroll", values = { 1, 2, 4 } },
                { name = "split", values = { 2, 4, 8, 16, 32, 128, 1024 } },
                { name = "finish", values = finishes },
            },
            guesses = {
                guess(256, width, 2, 8),
                guess(256, 1, 2, 16),
                guess(512, width, 1, 4),
                guess(128, width, 4, 1024),
                guess(32, 1, 1, 32),
            },
            valid = function(point)
                local elements = point.width * point.unroll
                local bytes = 2 * #t.reductions * point.size * Shelf.BYTES + 4
                return point.team <= point.size
                    and bytes <= target.device.local_bytes
                    and (elements == 1 or elements * code <= MOST_INSTRUCTIONS)
            end,
        }
    end,

    emit = function(group, target, point)
        local t, relays = assert(Tally.of(group)), point.finish == "last"
        local job = { tally = t, lines = { table.unpack(t.indices, 1, #t.indices - 1) } }
        job.point = choices.with(point, { layout = "along" })
        local program = Program.new(group, target, function(scope)
            local buffers, _, shelves = {}, start(job, Unit.new(target), group)
            for _, shelf in ipairs(shelves) do
                local own = shelf:buffers({ work_groups(job, scope) })
                table.move(own, 1, #own, #buffers + 1, buffers)
            end
            return buffers
        end)
        program:add({
            name = "sweep",
            size = point.size,
            has_counters = relays,
            work_groups = function(scope)
                return work_groups(job, scope)
            end,
            body = function(scope)
                sweep(job, scope)
                if relays then
                    relay.keep_last(scope.unit, 0, work_groups(job, scope))
                    finish(job, scope)
                end
            end,
        })
        if not relays then
            program:add({
                name = "finish",
                size = point.size,
                work_groups = function()
                    return 1
                end,
                body = function(scope)
                    finish(job, scope)
                end,
            })
        end
        return program:emit()
    end,
}
