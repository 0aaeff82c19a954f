-- Stencils that feed one another, in overlapping tiles whose temporaries never leave the cache:
-- image pipelines, and several steps of a simulation. Threads share the tiles.

local Axis = require("lib.axis")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.pipeline.form")
local frame = require("lib.frame")
local memory = require("lib.memory")
local space = require("lib.rows.space")
local subrange = require("lib.subrange")
local tiling = require("lib.pipeline.tiling")
local window = require("lib.pipeline.window")

local GRAIN = 1 << 16 -- instructions, were they scalar
local HEAVY = 32 -- instructions of a stage whose rows have enough in common to go together
local MOST_CODE = 2000 -- vector instructions in the register tiles of all stages
local MOST_BUFFER_BYTES = 16 << 20

---@param scope Scope
---@param t Tiling
---@param grain integer
---@return Axis[] axes by dimension, over the box around all outputs
---@return Count threads
local function divide(scope, t, grain)
    local axes, work = {}, { cost.work_at(scope, expr.values(scope.group.statements)) }
    for d, index in ipairs(t.pipeline.last.indices) do
        local from, to = scope:count(index.start), scope:count(index.stop)
        for _, stage in ipairs(t.pipeline.stages) do
            if not stage.temporary then
                from = count.min(from, scope:count(stage.indices[d].start))
                to = count.max(to, scope:count(stage.indices[d].stop))
            end
        end
        axes[d] =
            Axis.new(scope, { subrange.of(scope, index, from, count.max(from, to)) }, t.tile[d])
        work[#work + 1] = axes[d].extent
    end
    return axes, frame.threads(scope.unit, work, grain)
end

---Shrinks a guess until its buffers fit L2, lines last since long ones suit the memory's
---prefetchers, and until every thread has a few bands.
---@param p Pipeline
---@param point Point
---@param machine Machine
---@return Point
local function fitted(p, point, machine)
    local order = tiling.order(p)
    local function halve(name, least, too_large)
        while point[name] > least and too_large(tiling.new(p, order, point)) do
            point = choices.with(point, { [name] = point[name] // 2 })
        end
    end
    local function overflows(t)
        return select(2, window.buffers(t, 1)) > machine.l2 // 2
    end
    halve("row_block", 8, overflows)
    halve("column_block", 128, overflows)
    halve("band", 16, function(t)
        local tiles = 1.0
        for d, index in ipairs(p.last.indices) do
            tiles = tiles * count.ceil_div(index.typical, t.tile[d])
        end
        return machine.threads > 1 and tiles < 8 * machine.threads
    end)
    return point
end

---@param group Group
---@param p Pipeline
---@param machine Machine
---@return Point[]
local function guesses_for(group, p, machine)
    local written, line = space.written(group, {}), #p.halos == 1
    local base = { step = 1, band = 128, row_block = 32, streams = 0, grain = GRAIN }
    base.column_block = line and 1024 or 4096
    base.prefetch = written > machine.l2 and "last" or "no"
    local first, second = { rows = 1, vectors = line and 4 or 2 }, { rows = 4, vectors = 1 }
    if not line and cost.code(expr.values(group.statements)) > HEAVY * #p.stages then
        first, second = second, first
    end
    local guesses = space.variations(choices.with(base, first), {
        {},
        second,
        { rows = 2, vectors = 2 },
        { rows = 1, vectors = 2, step = 4, streams = 1 },
        { prefetch = "all", step = 2 },
        { column_block = 256 },
        { rows = 1, vectors = 1 },
    })
    for i, guess in ipairs(guesses) do
        guesses[i] = fitted(p, guess, machine)
    end
    return guesses
end

---@type Template
return {
    priority = 40,

    accepts = function(group, target)
        local p, reason = form.of(group, target)
        return p ~= nil, reason
    end,

    space = function(group, target, machine)
        local p, values = assert(form.of(group, target)), expr.values(group.statements)
        local order, code, points =
            tiling.order(p), cost.code(values), choices.fixed(p.last.indices)
        local columns = p.last.indices[order[#order]].extent
        local function from_rank(rank, list)
            return #order >= rank and list or { 1 }
        end
        return {
            parameters = {
                { name = "rows", values = from_rank(2, { 1, 2, 3, 4, 6, 8 }) },
                { name = "vectors", values = { 1, 2, 3, 4 } },
                { name = "step", values = from_rank(2, { 1, 2, 4 }) },
                { name = "band", values = from_rank(2, { 16, 32, 64, 128, 256, 1024 }) },
                { name = "row_block", values = from_rank(3, { 8, 16, 32, 64, 128 }) },
                {
                    name = "column_block",
                    values = choices.up_to({ 128, 256, 512, 1024, 2048, 4096, 8192 }, columns),
                },
                { name = "prefetch", values = { "no", "last", "all" } },
                { name = "streams", values = { 0, 1 } },
                {
                    name = "grain",
                    values = choices.grains(machine, GRAIN, points and points * cost.work(values)),
                },
            },
            guesses = guesses_for(group, p, machine),
            valid = function(point)
                local _, bytes = window.buffers(tiling.new(p, order, point), 1)
                local size = point.rows * point.vectors
                -- Streamed stores to several rows at once leave the core as broken lines.
                return (point.streams == 0 or point.rows == 1)
                    and (size == 1 or size * code <= MOST_CODE and bytes <= MOST_BUFFER_BYTES)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, p = Unit.new(target), assert(form.of(group, target))
        local t = tiling.new(p, tiling.order(p), point)
        local grain = point.grain
        frame.task(unit, group, "tiles", function(scope)
            local axes, threads = divide(scope, t, grain)
            frame.carve(unit, (window.buffers(t, threads)))
            frame.each_tile(scope, axes, t.order, threads, function(_, ranges)
                local tile = {}
                for d, range in ipairs(ranges) do
                    tile[d] = { range[1], unit:count("to", count.add(range[1], range[2])) }
                end
                window.emit(t, scope, tile)
            end)
            if t.streams then
                memory.fence(unit)
            end
        end)
        frame.entry(unit, group, function(scope)
            local _, threads = divide(scope, t, grain)
            frame.run(unit, "tiles", frame.tasks(threads), threads)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, (window.buffers(t, select(2, divide(scope, t, grain)))))
        end)
        return unit:source()
    end,
}
