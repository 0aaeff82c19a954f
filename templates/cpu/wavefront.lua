-- A recurrence whose steps read across their own points: time steps of a stencil, a recurrent
-- layer, a triangular solve, dynamic programming. Steps run in order, each with vectors along its
-- points or along its sums. Threads take independent problems, or else the points of a step.

local Axis = require("lib.axis")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local frame = require("lib.frame")
local grid = require("lib.grid")
local wavefront = require("lib.wavefront")

local GRAIN = 1 << 15 -- elements or terms that are worth a thread

---The index of a step's points that can lie across lanes: no range may depend on it.
---@param group Group
---@return Index?
local function lane_index(group)
    local statement, best, least = group.statements[1], nil, math.huge
    for _, index in ipairs(statement.indices) do
        local free = index ~= statement.recurrence.index and (index.extent or math.huge) > 2
        free = free and not expr.bounds_use(group.indices, index)
        local step = math.abs(expr.step(statement.target, index) or math.maxinteger)
        if free and step < least then
            best, least = index, step
        end
    end
    return best
end

---@class WavefrontDivision
---@field problems Index[] independent, and numbered across the tasks
---@field loops Index[] inside those, but for the lane index
---@field lane Index?
---@field by_step boolean the threads meet after each step, and share the lane index
---@field shares_lane boolean
---@field threads Count

---@param scope Scope
---@param point Point
---@return WavefrontDivision
local function divide(scope, point)
    local statement, lane = scope.group.statements[1], lane_index(scope.group)
    local independent, others = form.split(statement)
    local d = { lane = lane, shares_lane = lane ~= nil and grid.among(independent)(lane) }
    d.problems, d.loops = grid.without(independent, lane), grid.without(others, lane)
    local ordered, work = statement.recurrence.index, {}
    d.by_step = #independent == 0 and lane ~= nil and d.loops[1] == ordered
    for _, index in ipairs(scope.group.indices) do
        local counts = expr.is_sized(index) and not (d.by_step and index == ordered)
        work[#work + 1] = counts and scope:extent(index) or nil
    end
    d.shares_lane = d.shares_lane or d.by_step
    d.threads =
        frame.threads(scope.unit, work, (#independent > 0 or d.by_step) and point.grain or 0)
    d.by_step = d.by_step and d.threads ~= 1
    return d
end

-- The step that the tasks are at, when the threads meet after each.
local STEP = { { name = "present", type = "i64", shape = { 1 } } }

---A task takes a share of the problems, or if the lanes can be shared, of those in each problem.
---@param scope Scope
---@param point Point
local function run_task(scope, point)
    local unit, statement, d = scope.unit, scope.group.statements[1], divide(scope, point)
    local problems = Axis.new(scope, d.problems, 1)
    local from, to = frame.share(unit, problems.tiles, d.shares_lane and 1 or d.threads, "task")
    if d.by_step then
        frame.carve(unit, STEP)
        scope = scope:at(table.remove(d.loops, 1), unit:count("step", "*present"))
    end
    unit:loop("problem", from, to, 1, function(number)
        form.loops((problems:enter(scope, number)), statement, d.loops, function(at)
            local extent, start =
                d.lane and at:extent(d.lane) or 1, d.lane and at:count(d.lane.start) or 0
            local first, last = 0, extent ---@type Count, Count
            if d.shares_lane and d.threads ~= 1 then
                first, last = frame.share(unit, count.ceil_div(extent, 64), d.threads, "task")
                first, last =
                    count.min(count.mul(first, 64), extent), count.min(count.mul(last, 64), extent)
            end
            first = unit:count("first", count.add(start, first))
            last = unit:count("last", count.add(start, last))
            wavefront.run_points(at, point, d.lane, first, last)
        end)
    end)
end

---@type Template
return {
    priority = 35,
    recurrences = true,

    accepts = function(group)
        return #group.statements == 1 and group.statements[1].recurrence ~= nil,
            "it is not one recurrence"
    end,

    space = function(group, _, machine)
        local lane, terms_first = lane_index(group), false
        for _, sum in ipairs(lane and wavefront.long_sums(group.statements[1]) or {}) do
            terms_first = terms_first or not expr.contiguous(sum.args[1], assert(lane))
        end
        local guesses = {}
        for i, vectors in ipairs(terms_first and { 0, 4 } or { 4, 1, 8, 0 }) do
            guesses[i] = { vectors = vectors, grain = GRAIN }
        end
        return {
            parameters = {
                { name = "vectors", values = lane and { 0, 1, 2, 4, 8 } or { 0 } },
                { name = "grain", values = choices.grains(machine, GRAIN) },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local unit, statement, by_step = Unit.new(target), group.statements[1], false
        frame.task(unit, group, "steps", function(scope)
            run_task(scope, point)
        end)
        frame.entry(unit, group, function(scope)
            local d = divide(scope, point)
            by_step = d.by_step
            frame.carve(unit, by_step and STEP or {})
            form.loops(scope, statement, { by_step and d.loops[1] or nil }, function(at)
                if by_step then
                    unit:line("*present = %s;", at.bound[d.loops[1].id])
                end
                frame.run(unit, "steps", d.threads, d.threads)
            end)
        end)
        if by_step then
            frame.scratch(unit, group, function()
                frame.return_bytes(unit, STEP)
            end)
        end
        return unit:source()
    end,
}
