-- Scatters: histograms, sums by label, assembly. Each term goes to the element that its keys name.
-- Threads share either the terms, each with a private copy of the results that is merged at the
-- end, or one of the array's indices, and then need no copies.

local Form = require("lib.scatter.form")
local Table = require("lib.scatter.table")
local Unit = require("lib.unit")
local Walk = require("lib.scatter.walk")
local batch = require("lib.scatter.batch")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local frame = require("lib.frame")

local GRAIN = 1 << 15
local BLOCK = 256 -- terms for each element, on average, that are summed in f32
local DETERMINISTIC_PARTS = 16
local TERMS_A_KEY = 2 -- a copy with fewer would cost more to clear and merge than it saves

---@class ScatterSchedule
---@field threads Count
---@field tasks Count
---@field shared Index
---@field parts Count shares of the terms
---@field direct boolean whether the first copy is the array itself
---@field spare Count the copies in scratch
---@field pitch Count elements from one of them to the next

---@param scope Scope
---@param results ScatterTable
---@param point Point
---@return ScatterSchedule
local function schedule(scope, results, point)
    local unit, form = scope.unit, results.form
    local work = { cost.work_at(scope, { form.reduction }) }
    for _, index in ipairs(form.free) do
        work[#work + 1] = scope:extent(index)
    end
    local s = { threads = frame.threads(unit, work, point.grain), parts = 1 }
    if point.split == 0 then
        local fixed = scope.group.numerics.deterministic and not results.exact
        local worth = count.div(form:terms(scope), count.mul(form:choices(scope), TERMS_A_KEY))
        local most = fixed and count.min(DETERMINISTIC_PARTS, count.div(form:terms(scope), 1024))
        s.parts = unit:count("parts", count.max(1, count.min(most or s.threads, worth)))
        s.shared, s.tasks = form.reduction.indices[1], s.parts
    else
        s.shared, s.tasks = form:by_dimension()[point.split], s.threads
    end
    s.direct = results.in_place and point.ways == 1 and point.batch == 0
    s.spare = unit:count("copies", count.sub(count.mul(s.parts, point.ways), s.direct and 1 or 0))
    -- An odd number of lines keeps the copies in different cache sets, and leaves a spare place.
    s.pitch = unit:count("pitch", count.add(count.round_up(results:elements(scope), 32), 16))
    return s --[[@as ScatterSchedule]]
end

---@param scope Scope
---@param results ScatterTable
---@param point Point
---@param s ScatterSchedule
---@return Buffer[]
local function buffers(scope, results, point, s)
    local list = s.spare == 0 and {} or results:buffers({ s.spare, s.pitch })
    if point.block > 0 then
        local near = results:near(scope.group):buffers({ s.pitch })[1]
        list[#list + 1] = choices.with(near, { copies = s.threads })
    end
    return list
end

---@param scope Scope
---@param results ScatterTable
---@param point Point
local function scatter(scope, results, point)
    local unit, s = scope.unit, schedule(scope, results, point)
    local walk, part =
        Walk.new(scope, results, point, s.shared, s.tasks), s.parts == 1 and 0 or "task"
    frame.carve(unit, buffers(scope, results, point, s))
    unit:choose({
        s.direct and count.at_least(0, part),
        function()
            walk:scatter(scope, { "array" })
        end,
    }, {
        true,
        function()
            local copies = {}
            for way = 1, point.ways do
                local number = count.add(count.mul(part, point.ways), way - (s.direct and 2 or 1))
                copies[way] = unit:count("copy", count.mul(number, s.pitch))
            end
            walk:scatter(scope, copies)
        end,
    })
end

---@param scope Scope
---@param results ScatterTable
---@param point Point
local function merge(scope, results, point)
    local unit, s, indices =
        scope.unit, schedule(scope, results, point), results.form:by_dimension()
    frame.carve(unit, buffers(scope, results, point, s))
    Walk.new(scope, results, point, indices[1], s.threads):vectors(scope, indices, function(at)
        local total = results:load(at, s.direct and "array" or 0)
        unit:loop("copy", s.direct and 0 or 1, s.spare, 1, function(copy)
            total:merge(results:load(at, count.mul(copy, s.pitch)))
        end)
        results:finish(at, total)
    end)
end

---@param results ScatterTable
---@param machine Machine
---@return Point[]
local function guesses_for(results, machine)
    local form, split = results.form, 0
    local bytes = choices.typical(form.rest) * element.bytes(results.fields[1].type)
    local sparse = choices.typical(form.reduction.indices) < 16 * choices.typical(form.keyed)
    -- Threads that share the keys mispredict which terms are theirs, so each term must be worth it.
    sparse = sparse and machine.threads > 1 and choices.typical(form.inner) >= 16
    for d, index in ipairs(form:by_dimension()) do
        local own_work = index == form.outer[1] and index.typical >= 4 * machine.threads
        split = split == 0 and (own_work or sparse and index == form.keyed[1]) and d or split
    end
    local single = #form.inner == 0
    local first = { split = split, ways = 1, unroll = single and 8 or 1, grain = GRAIN }
    first.lead, first.block = 2048, single and 0 or BLOCK
    first.batch = single and split == 0 and 64 or 0
    first.prefetch = not single and bytes > machine.l2 and 8 or 0
    local nested = Walk.long_level(form) < #form.reduction.indices -- as a mesh's elements are
    first.lazy = single and nested and bytes > machine.l2 and 1 or 0
    first.batch = nested and 0 or first.batch
    local guesses = {}
    for i, changes in ipairs({
        {},
        { batch = 0, block = 0, prefetch = 0, lazy = bytes > machine.l2 and 1 or 0 },
        { lead = 0 },
        { batch = 256, unroll = 8, prefetch = 0, split = 0, lazy = 0 },
        { ways = bytes <= machine.l1 / 4 and 4 or 1, unroll = 8 },
        { prefetch = 16, batch = 0, unroll = 1, lazy = 0 },
        { split = split == 0 and 1 or 0, batch = 0, block = 0, prefetch = 0, lazy = 1 },
    }) do
        guesses[i] = choices.with(first, changes)
    end
    return guesses
end

---@type Template
return {
    priority = 70,
    scatters = true,

    accepts = function(group)
        local form, objection = Form.of_box(group)
        return form ~= nil, objection
    end,

    space = function(group, target, machine)
        local form = assert(Form.of_box(group))
        local results, indices = Table.new(group, target, form), form.reduction.indices
        local innermost = Walk.long_level(form) == #indices
        local single = #form.inner == 0 and innermost
        local blocks = results:near(group).model.type ~= results.model.type and #indices == 1
        return {
            parameters = {
                { name = "split", values = choices.range(0, #form.statement.indices) },
                { name = "ways", values = single and { 1, 2, 4 } or { 1 } },
                { name = "unroll", values = single and { 1, 2, 4, 8 } or { 1 } },
                {
                    name = "batch",
                    values = single and batch.suits(form) and { 0, 64, 256 } or { 0 },
                },
                { name = "block", values = blocks and { 0, BLOCK } or { 0 } },
                {
                    name = "lazy",
                    values = form:by_dimension()[1] == form.keyed[1] and { 0, 1 } or { 0 },
                },
                { name = "lead", values = { 0, 1024, 2048, 4096 } },
                { name = "prefetch", values = { 0, 4, 8, 16, 32 } },
                { name = "grain", values = choices.grains(machine, GRAIN) },
            },
            guesses = guesses_for(results, machine),
            valid = function(point)
                -- Tasks that share a copy would share its spare place too.
                if point.lazy == 1 and point.batch + point.block + point.prefetch > 0 then
                    return false
                end
                local may_batch = point.prefetch == 0 and point.split == 0
                return point.ways <= (point.block > 0 and 1 or point.unroll)
                    and (point.batch == 0 or may_batch)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, form = Unit.new(target), assert(Form.of_box(group))
        local results, merges = Table.new(group, target, form), false
        frame.task(unit, group, "scatter", function(scope)
            scatter(scope, results, point)
            merges = schedule(scope, results, point).spare ~= 0
        end)
        if merges then
            frame.task(unit, group, "merge", function(scope)
                merge(scope, results, point)
            end)
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(
                    unit,
                    buffers(scope, results, point, schedule(scope, results, point))
                )
            end)
        end
        frame.entry(unit, group, function(scope)
            frame.return_if_empty(scope, form.statement.indices)
            local s = schedule(scope, results, point)
            frame.run(unit, "scatter", s.tasks, s.threads)
            unit:choose({
                count.at_least(s.spare, 1),
                function()
                    frame.run(unit, "merge", s.threads, s.threads)
                end,
            })
        end)
        return unit:source()
    end,
}
