-- A recurrence whose steps read across their own points: time steps of a stencil, a recurrent
-- layer, a triangular solve, dynamic programming. Steps run in order, each with vectors along its
-- points or along its sums. Threads take independent problems, or else the points of a step.

local Accumulator = require("lib.accumulator")
local Axis = require("lib.axis")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local frame = require("lib.frame")
local reduce = require("lib.reduce")

local GRAIN = 1 << 15 -- elements or terms that are worth a thread
local CHAINS = 4
local FOLDS = { sum = true, min = true, max = true }

---The index of a step's points that can lie across lanes: no range may depend on it.
---@param group Group
---@return Index?
local function lane_index(group)
    local statement, best, least = group.statements[1], nil, math.huge
    for _, index in ipairs(statement.indices) do
        local free = index ~= statement.recurrence.index and (index.extent or math.huge) > 2
        for _, other in ipairs(group.indices) do
            free = free and not other.start.uses[index.id] and not other.stop.uses[index.id]
        end
        local step = math.abs(expr.step(statement.target, index) or math.maxinteger)
        if free and step < least then
            best, least = index, step
        end
    end
    return best
end

---The outermost reductions that can have vectors along their terms.
---@param statement Statement
---@return Expr[]
local function long_sums(statement)
    local found = {}
    for _, e in ipairs(direction.outermost({ statement.value })) do
        local index = FOLDS[e.reduction] and #e.indices == 1 and e.indices[1]
        if index and (index.extent or math.huge) >= 16 and e.args[1].uses[index.id] then
            found[#found + 1] = e
        end
    end
    return found
end

---@param scope Scope with no lanes
---@param sum Expr
local function sum_along_terms(scope, sum)
    local unit, index, asked = scope.unit, sum.indices[1], scope.group.numerics.accumulate
    local lanes, chains = expr.lanes(unit.target, sum.type), {}
    local start, terms = scope:count(index.start), scope:extent(index)
    for i = 1, CHAINS do
        chains[i] = Accumulator.new(unit, sum, asked, lanes)
    end
    local done = 0 ---@type Count
    for _, abreast in ipairs({ CHAINS, 1 }) do
        local stop = unit:count("whole", count.sub(terms, count.mod(terms, abreast * lanes)))
        unit:loop("term", done, stop, abreast * lanes, function(term)
            for i = 1, abreast do
                local at = scope:at(index, count.add(count.add(start, term), (i - 1) * lanes))
                reduce.step(at:across(index, lanes), sum, chains[i])
            end
        end)
        done = stop
    end
    local total = Accumulator.new(unit, sum, asked)
    unit:loop("term", done, terms, 1, function(term)
        reduce.step(scope:at(index, count.add(start, term)), sum, total)
    end)
    for i = 2, CHAINS do
        chains[1]:merge(chains[i])
    end
    for lane = 0, lanes - 1 do
        total:merge(chains[1]:derive(nil, function(field)
            return ("%s[%d]"):format(chains[1][field], lane)
        end))
    end
    scope:define(sum, total:finish())
end

---Writes the points `from` to `to` of the lane index, or the one point if there is none.
---@param scope Scope
---@param point Point
---@param index Index?
---@param from Count
---@param to Count
local function run_points(scope, point, index, from, to)
    local unit, statement = scope.unit, scope.group.statements[1]
    if point.vectors == 0 or not index then
        return unit:loop("point", from, to, 1, function(place)
            local at = scope:at(index, place)
            for _, sum in ipairs(long_sums(statement)) do
                sum_along_terms(at, sum)
            end
            at:store(statement)
        end)
    end
    local lanes = unit.target.vector_bytes // math.max(4, element.bytes(statement.value.type))
    local length, spare =
        point.vectors * lanes, count.mod(count.sub(to, from), point.vectors * lanes)
    local whole = unit:count("whole", count.sub(to, spare))
    unit:loop("point", from, whole, length, function(place)
        local vectors, values = {}, {}
        for v = 1, point.vectors do
            vectors[v] = scope:at(index, count.add(place, (v - 1) * lanes)):across(index, lanes)
        end
        reduce.together(vectors, { statement.value })
        for v, at in ipairs(vectors) do
            values[v] = at:spread(statement.value, lanes)
        end
        for v, at in ipairs(vectors) do
            at:store(statement, values[v])
        end
    end)
    unit:loop("point", whole, to, lanes, function(place)
        local live = unit:count("live", count.min(lanes, count.sub(to, place)))
        scope:at(index, place):across(index, lanes, live):store(statement)
    end)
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
    local d = { problems = {}, loops = {}, lane = lane, shares_lane = false }
    for _, index in ipairs(independent) do
        d.problems[#d.problems + 1] = index ~= lane and index or nil
        d.shares_lane = d.shares_lane or index == lane
    end
    for _, index in ipairs(others) do
        d.loops[#d.loops + 1] = index ~= lane and index or nil
    end
    local ordered, work = statement.recurrence.index, {}
    d.by_step = #independent == 0 and lane ~= nil and d.loops[1] == ordered
    for _, index in ipairs(scope.group.indices) do
        local counts = expr.is_size(index.start) and expr.is_size(index.stop)
        work[#work + 1] = counts and not (d.by_step and index == ordered) and scope:extent(index)
            or nil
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
            run_points(
                at,
                point,
                d.lane,
                unit:count("first", count.add(start, first)),
                unit:count("last", count.add(start, last))
            )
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
        for _, sum in ipairs(lane and long_sums(group.statements[1]) or {}) do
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
