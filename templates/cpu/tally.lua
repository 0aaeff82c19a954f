-- Element-wise work and reductions of its results in one pass over memory: an update and its norm,
-- a stencil and its dot product. Threads take blocks of the box, and their totals merge in order.
-- Under `deterministic` the shares follow from the sizes alone.

local Accumulator = require("lib.accumulator")
local Axis = require("lib.axis")
local Partial = require("lib.rows.partial")
local Tally = require("lib.tally")
local Totals = require("lib.rows.totals")
local Unit = require("lib.unit")
local abreast = require("lib.abreast")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local frame = require("lib.frame")
local interior = require("lib.interior")
local memory = require("lib.memory")
local pieces = require("lib.rows.pieces")
local reduce = require("lib.reduce")
local space = require("lib.rows.space")
local sweep = require("lib.map.sweep")
local tile = require("lib.map.tile")

local MOST_PARTS = 4 -- vectors of accumulators for each reduction

---@param t Tally
---@param target Target
---@return integer
local function lanes_of(t, target)
    local lanes = math.min(cost.lanes(target, t.values), cost.lanes(target, t.accesses))
    return math.min(lanes, target.vector_bytes // 4) -- A u8 or a bool is reduced in 32 bits.
end

---@param point Point
---@return integer
local function parts_of(point)
    return math.min(point.rows * point.vectors, MOST_PARTS)
end

---@class TallyShares
---@field axes Axis[] the other indices, the blocks of rows and those of columns
---@field threads Count
---@field tasks Count
---@field totals Totals[] by reduction, with a place for each task
---@field buffers Buffer[]

---@param scope Scope
---@param t Tally
---@param point Point
---@return TallyShares
local function share_out(scope, t, point)
    local last, span = #t.indices, lanes_of(t, scope.unit.target) * point.vectors
    local axes = {
        Axis.new(scope, { table.unpack(t.indices, 1, last - 2) }, 1),
        Axis.new(scope, { t.indices[last - 1] }, count.round_up(point.row_block, point.rows)),
        Axis.new(scope, { t.indices[last] }, count.round_up(point.column_block, span)),
    }
    local work = { axes[1].tiles, axes[2].extent, axes[3].extent, cost.work_at(scope, t.values) }
    local threads, tasks = pieces.count(scope, work, point.grain)
    local totals, buffers = {}, {}
    for i, reduction in ipairs(t.reductions) do
        totals[i] = Totals.new(scope, reduction, { tasks }, nil, buffers)
    end
    return { axes = axes, threads = threads, tasks = tasks, totals = totals, buffers = buffers }
end

---Takes the terms of a tile whose statements are done.
---@param t Tally
---@param s Sweep
---@param partial Partial
---@param scopes Scope[][] by row
---@param main boolean
local function take_terms(t, s, partial, scopes, main)
    local reduction, rows, all = partial.reduction, {}, {}
    for i, row in ipairs(scopes) do
        rows[i] = {}
        for j, scope in ipairs(row) do
            rows[i][j] = t:follow(scope, reduction, function(statement)
                return scope:lookup(statement.target)
            end)
            all[#all + 1] = rows[i][j]
        end
    end
    if #t.swept == 0 then
        local twins = { column = t:twin(reduction, s.column), row = t:twin(reduction, s.row) }
        tile.read_ahead(choices.with(s, twins), rows, reduction.args, main)
    end
    abreast.maths(all, reduction.args)
    for i, scope in ipairs(all) do
        partial.parts[(i - 1) % #partial.parts + 1]:step(Partial.term(scope, reduction))
    end
end

---@param scope Scope
---@param t Tally
---@param point Point
local function task(scope, t, point)
    local unit, shares = scope.unit, share_out(scope, t, point)
    local totals, partials = {}, {}
    frame.carve(unit, shares.buffers)
    for i, reduction in ipairs(t.reductions) do
        totals[i] = Accumulator.new(unit, reduction, reduce.precision(scope.group, reduction))
    end
    ---@type Sweep
    local s = {
        statements = t.swept,
        column = t.indices[#t.indices],
        row = t.indices[#t.indices - 1],
        lanes = lanes_of(t, unit.target),
        rows = point.rows,
        vectors = point.vectors,
        prefetch = point.prefetch,
        streams = point.streams == 1,
        shifts = point.shifts == 1,
        tiled = true,
        interior = interior.of(scope, t.values, t.indices, t:leaders()),
    }
    function s.finish(scopes, main)
        for _, partial in ipairs(partials) do
            take_terms(t, s, partial, scopes, main)
        end
    end
    local order = point.order == "blocks_inside" and { 1, 2, 3 } or { 3, 2, 1 }
    frame.share_tiles(scope, shares.axes, order, shares.tasks, function(at, ranges)
        for i, reduction in ipairs(t.reductions) do
            partials[i] = Partial.new(at, reduction, s.lanes, parts_of(point))
        end
        sweep.emit(s, at, ranges[2], ranges[3])
        for i, partial in ipairs(partials) do
            Partial.flush({ partial }, totals[i], 0)
        end
    end, point.ways)
    for i, total in ipairs(totals) do
        shares.totals[i]:save("task", total)
    end
    if s.streams then
        memory.fence(unit)
    end
end

---@param scope Scope
---@param t Tally
---@param point Point
local function entry(scope, t, point)
    local unit, shares = scope.unit, share_out(scope, t, point)
    frame.carve(unit, shares.buffers, 0)
    frame.run(unit, "blocks", shares.tasks, shares.threads)
    for _, totals in ipairs(shares.totals) do
        local total = totals:load(0)
        unit:loop("piece", 1, shares.tasks, 1, function(piece)
            total:merge(totals:load(piece))
        end)
        reduce.finish(scope, totals.reduction, total)
    end
    for _, statement in ipairs(t.scalars) do
        scope:store(statement)
    end
end

---Whether a block is short enough to be summed in f32, where it is.
---@param t Tally
---@param point Point
---@param lanes integer
---@return boolean
local function keeps_digits(t, point, lanes)
    local column, row = t.indices[#t.indices], t.indices[#t.indices - 1]
    local terms = math.min(point.column_block, column.extent or math.huge)
        * (row and math.min(point.row_block, row.extent or math.huge) or 1)
    for _, reduction in ipairs(t.reductions) do
        if reduction.reduction == "sum" and reduction.type == "f32" then
            return terms <= reduce.SHORT * lanes * parts_of(point)
        end
    end
    return true
end

---@param t Tally
---@param machine Machine
---@param shifts integer
---@return Point[]
local function guesses_for(t, machine, shifts)
    local base = { rows = 1, vectors = 4, row_block = 16, column_block = 1024, prefetch = 0 }
    base.order, base.ways, base.streams, base.grain = "blocks_inside", 1, 0, space.GRAIN
    base.shifts = shifts
    local changes = {
        {},
        { prefetch = 2048, order = "blocks_outside", row_block = 64 },
        { prefetch = 1024 },
        { streams = 1, prefetch = 2048, order = "blocks_outside", row_block = 64 },
        { rows = 2, vectors = 2 },
        { ways = 2, column_block = 256 },
        { vectors = 1, row_block = 4, column_block = 256 },
    }
    if #t.indices > 1 and 8 * choices.typical(t.indices) > machine.l3 / 4 then
        changes[1], changes[2] = changes[2], changes[1]
    end
    return space.variations(base, changes)
end

---@type Template
return {
    priority = 45,

    accepts = function(group)
        local t, reason = Tally.of(group)
        return t ~= nil, reason
    end,

    space = function(group, target, machine)
        local t = assert(Tally.of(group))
        local rank, lanes, code = #t.indices, lanes_of(t, target), cost.code(t.values)
        local points, streams = choices.fixed(t.indices), false
        for _, statement in ipairs(t.swept) do
            streams = streams or tile.can_stream(statement, t.indices[rank])
        end
        -- Streamed stores start at a cache line, so the order of the terms follows the address.
        streams = streams and not group.numerics.deterministic
        local column = #t.swept > 0 and t.indices[rank] or t:twin(t.reductions[1], t.indices[rank])
        local shifts = tile.shifts(t.values, assert(column))
        local work = points and points * cost.work(t.values)
        return {
            parameters = {
                { name = "rows", values = rank > 1 and { 1, 2, 3, 4 } or { 1 } },
                { name = "vectors", values = { 1, 2, 3, 4, 6, 8 } },
                { name = "row_block", values = rank > 1 and { 4, 8, 16, 32, 64, 256 } or { 1 } },
                { name = "column_block", values = { 64, 256, 1024, 4096 } },
                { name = "order", values = { "blocks_inside", "blocks_outside" } },
                { name = "prefetch", values = { 0, 256, 512, 1024, 2048, 4096 } },
                { name = "ways", values = { 1, 2, 4 } },
                { name = "streams", values = streams and { 0, 1 } or { 0 } },
                { name = "shifts", values = shifts },
                { name = "grain", values = choices.grains(machine, space.GRAIN, work) },
            },
            guesses = guesses_for(t, machine, shifts[#shifts]),
            valid = function(point)
                return space.fits(target, point.rows * point.vectors, code)
                    and keeps_digits(t, point, lanes)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, t = Unit.new(target), assert(Tally.of(group))
        frame.task(unit, group, "blocks", function(scope)
            task(scope, t, point)
        end)
        frame.entry(unit, group, function(scope)
            entry(scope, t, point)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, share_out(scope, t, point).buffers)
        end)
        return unit:source()
    end,
}
