-- Recurrences along many independent lines, such as the channels of a filter or a batch of
-- tridiagonal systems. Lines lie across the lanes, and a strip of them passes through all the
-- group's statements, with its temporaries in the cache.

local Axis = require("lib.axis")
local Strip = require("lib.recurrence.strip")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local frame = require("lib.frame")

local GRAIN = 1 << 14 -- steps of single lines that are worth a thread

---@param group Group
---@param target Target
---@return integer
local function lanes_of(group, target)
    local widest = 4
    for _, statement in ipairs(group.statements) do
        widest = math.max(widest, element.bytes(statement.value.type))
    end
    return target.vector_bytes // widest
end

---The shared indices, with the one to lie across the lanes last: one that fills them, and of those
---the one along which the results lie closest. A single line has none.
---@param group Group
---@param target Target
---@return Index[] indices, boolean has_lanes
local function shared_indices(group, target)
    local indices, last = { table.unpack(group.outer) }, group.statements[#group.statements]
    local function merit(index)
        local filled = math.min(index.extent or math.huge, lanes_of(group, target))
        return filled + 1 / (1.0 + math.abs(expr.step(last.target, index) or math.maxinteger))
    end
    table.sort(indices, function(x, y)
        return merit(x) < merit(y)
    end)
    return indices, #indices > 0 and indices[#indices].extent ~= 1
end

---@param scope Scope
---@param point Point
---@return Axis axis, Count threads
local function divide(scope, point)
    local group = scope.group
    local indices = shared_indices(group, scope.unit.target)
    local axis = Axis.new(scope, indices, point.lanes > 1 and point.vectors * point.lanes or 1)
    local steps = scope:extent(form.along(group, group.statements[1]))
    local work = { axis.tiles, axis.tile, steps, #group.statements }
    return axis, frame.threads(scope.unit, work, axis.tiles == 1 and 0 or point.grain)
end

---@param scope Scope at a strip's first line, if it is to be run
---@param axis Axis
---@param threads Count
---@return Buffer[]
local function temporaries(scope, axis, threads)
    local buffers = form.lay_out_temporaries(scope, function(index)
        return index == axis.index and 1 or 0, scope.bound[index.id] or 0
    end, axis.tile)
    for _, buffer in ipairs(buffers) do
        buffer.copies = threads
    end
    return buffers
end

---@param scope Scope
---@param point Point
local function run_strips(scope, point)
    local unit, group = scope.unit, scope.group
    local axis, threads = divide(scope, point)
    local lanes = point.lanes
    local function run(vectors)
        frame.carve(unit, temporaries(vectors[1], axis, threads))
        for _, statement in ipairs(group.statements) do
            Strip.run(vectors, statement, point)
        end
    end
    local from, to = frame.share(unit, axis.tiles, frame.tasks(threads), "task")
    unit:loop("strip", from, to, 1, function(strip)
        local at, left = axis:enter(scope, strip)
        if axis.tile == 1 then
            return run({ at })
        end
        axis:vectors(unit, left, lanes, function(offset, width, live)
            local vectors = {}
            for v = 1, width do
                local line = at:shift(axis.index, count.add(offset, (v - 1) * lanes))
                vectors[v] = line:across(axis.index, lanes, v == width and live or nil)
            end
            run(vectors)
        end)
    end)
end

---Wide strips hide the wait for each step, but a thread with no strip is idle. Lines that are
---transposed stay few, since at a power of two apart they all meet in one set of the cache.
---@param group Group
---@param target Target
---@param machine Machine
---@return Point
local function first_guess(group, target, machine)
    local indices, has_lanes = shared_indices(group, target)
    local last, lines = group.statements[#group.statements], choices.typical(indices)
    local contiguous = has_lanes and expr.step(last.target, indices[#indices]) == 1
    local lanes = has_lanes and math.min(lanes_of(group, target), contiguous and 64 or 8) or 1
    local vectors, steps = contiguous and 8 or 2, form.along(group, group.statements[1]).typical
    local worth = choices.fixed(indices) and lines * steps // GRAIN or 1
    local threads = math.min(machine.threads, worth)
    while lanes > 1 and threads > 1 and lines < threads * vectors * lanes do
        if vectors > 1 then
            vectors = vectors // 2
        else
            lanes = lanes > 4 and lanes // 2 or 1
        end
    end
    -- The hardware follows long lines by itself.
    local prefetch = steps > 32 and steps <= 1024 and "strip" or 0
    return { lanes = lanes, vectors = vectors, block = 32, prefetch = prefetch, grain = GRAIN }
end

---@type Template
return {
    priority = 40,
    recurrences = true,

    accepts = form.is_lines,

    space = function(group, target, machine)
        local indices, has_lanes = shared_indices(group, target)
        local first, widest = first_guess(group, target, machine), lanes_of(group, target)
        local lines = has_lanes and indices[#indices].extent or nil
        local guesses, lanes = { first }, { 1 }
        for _, change in ipairs({
            { lanes = widest, vectors = 4 },
            { lanes = widest, vectors = 1 },
            { prefetch = 2 },
            { block = 128 },
        }) do
            guesses[#guesses + 1] = choices.with(first, change)
        end
        for _, each in ipairs(has_lanes and { 2, 4, 8, 16 } or {}) do
            lanes[#lanes + 1] = each <= widest and (each > 2 or widest == 2) and each or nil
        end
        local most = has_lanes and lines and (lines + first.lanes - 1) // first.lanes
        return {
            parameters = {
                { name = "lanes", values = lanes },
                {
                    name = "vectors",
                    values = choices.up_to(
                        { 1, 2, 3, 4, 8, 16 },
                        most or not has_lanes and 1 or nil
                    ),
                },
                { name = "block", values = { 16, 32, 64, 128 } },
                { name = "prefetch", values = { 0, 1, 2, 4, "strip" } },
                { name = "grain", values = choices.grains(machine, GRAIN) },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local unit = Unit.new(target)
        frame.task(unit, group, "strips", function(scope)
            run_strips(scope, point)
        end)
        frame.entry(unit, group, function(scope)
            local _, threads = divide(scope, point)
            frame.run(unit, "strips", frame.tasks(threads), threads)
        end)
        if group.arrays[#group.arrays].role == "temporary" then
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(unit, temporaries(scope, divide(scope, point)))
            end)
        end
        return unit:source()
    end,
}
