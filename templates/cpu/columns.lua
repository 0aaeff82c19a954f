-- Reductions over outer dimensions, and rows too short for a vector, with vectors along a kept
-- index: column sums, the variance or the softmax of columns. Each statement in turn covers a strip
-- of columns, and threads share the strips.

local Axis = require("lib.axis")
local Form = require("lib.rows.form")
local Totals = require("lib.rows.totals")
local Unit = require("lib.unit")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local frame = require("lib.frame")
local line = require("lib.rows.line")
local memory = require("lib.memory")
local passes = require("lib.rows.passes")
local reduce = require("lib.reduce")
local space = require("lib.rows.space")
local strip = require("lib.rows.strip")
local sweep = require("lib.map.sweep")

local MOST_TILE_ROWS = 8

---@class Division
---@field axes Axis[] the other outer indices, and the strips
---@field threads Count
---@field buffers Buffer[]
---@field place fun(at: Scope)
---@field totals Totals[][] of each pass's long reductions

---@param scope Scope
---@param f RowsForm
---@param column Index
---@param point Point
---@return Division
local function divide(scope, f, column, point)
    local widest = count.round_up(point.width, f.lanes * point.vectors)
    local width = count.min(widest, count.round_up(column.extent or widest, f.lanes))
    local threads = frame.threads(scope.unit, f:work(scope), point.grain)
    local buffers, place = f:temporaries(scope, column, width, true, threads)
    local totals = {}
    for p, pass in ipairs(f.passes) do
        totals[p] = {}
        for _, reduction in ipairs(expr.outermost(expr.values(pass.statements))) do
            local long = direction.terms(assert(reduction.indices)) > Form.FEW_TERMS
            if long and #pass.indices == 0 and reduction.uses[column.id] then
                table.insert(totals[p], Totals.new(scope, reduction, { width }, threads, buffers))
            end
        end
    end
    local axes = { Axis.new(scope, f:others(column), 1), Axis.new(scope, { column }, width) }
    return { axes = axes, threads = threads, buffers = buffers, place = place, totals = totals }
end

---@param scope Scope at the strip's first column
---@param s Strip
---@param pass Pass
---@param totals Totals[]
---@param streams boolean
local function emit_pass(scope, s, pass, totals, streams)
    local first = scope.bound[s.column.id]
    strip.accumulate(s, scope, totals)
    ---@type Sweep
    local stores = {
        statements = pass.statements,
        column = s.column,
        lanes = s.lanes,
        rows = 1,
        vectors = #totals > 0 and 1 or s.vectors,
        prefetch = #totals > 0 and 0 or s.prefetch,
        streams = streams,
        prepare = function(scopes)
            for _, at in ipairs(scopes) do
                for _, each in ipairs(totals) do
                    local place = count.sub(at.bound[s.column.id], first)
                    reduce.finish(at, each.reduction, each:load(place, s.lanes, at.lane.live))
                end
            end
        end,
    }
    -- A few values of the last loop share a tile, in which strided accesses become shuffles.
    local around, rows = { table.unpack(pass.indices) }, {}
    local last = around[#around]
    local trips = last and last.uniform and last.extent or 0
    if trips > 0 and trips <= MOST_TILE_ROWS then
        stores.row, stores.rows, stores.vectors = table.remove(around), trips, 1
        rows = { scope:count(last.start), trips }
    end
    scope:loops(around, function(at)
        sweep.emit(stores, at, rows, { first, s.width })
    end)
end

---@param f RowsForm
---@param column Index
---@param machine Machine
---@return Point[]
local function guesses_for(f, column, machine)
    local share = column.typical * choices.typical(f:others(column)) / machine.threads
    local depth = 1.0
    for _, reduction in ipairs(f.reductions) do
        depth = math.max(depth, choices.typical(assert(reduction.indices)))
    end
    local base = { width = math.floor(math.max(16, math.min(4096, share))), vectors = 4, depth = 8 }
    base.prefetch, base.streams, base.grain = 0, 0, space.GRAIN
    -- Several passes want the strip to stay in the cache, as far as its rows remain long enough.
    local cached = math.floor(machine.l2 / (8 * depth))
    if #f.passes > 1 and cached >= 64 then
        base.width = math.min(base.width, cached, depth <= Form.FEW_TERMS and 128 or math.huge)
    end
    if column.typical <= 8 * f.lanes then
        base.depth = 32
    end
    return space.variations(base, {
        {},
        { depth = 4, prefetch = 512 },
        { depth = 16, vectors = 8 },
        { width = 256, streams = 1 },
        { vectors = 2 },
        { vectors = 1 },
    })
end

---@type Template
return {
    priority = 35,

    accepts = function(group, target)
        local f = Form.new(group, target)
        local objection, column, ratio = f:objection(), f:best_column()
        if objection or not column or ratio >= 1 then
            return false, objection or "vectors are better along a reduced index"
        end
        local staged = not f.flat or #f.passes > 1
        return staged or f:streams_through(column), "its reductions are short, or share their terms"
    end,

    space = function(group, target, machine)
        local f = Form.new(group, target)
        local column, code = assert(f:best_column()), cost.code(f.values)
        local widths = { 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192 }
        return {
            parameters = {
                { name = "width", values = choices.up_to(widths, column.extent) },
                {
                    name = "vectors",
                    values = choices.up_to({ 1, 2, 4, 8 }, line.vectors(column.extent, f.lanes, 8)),
                },
                { name = "depth", values = { 2, 4, 8, 16, 32 } },
                { name = "prefetch", values = { 0, 256, 512, 1024 } },
                { name = "streams", values = f.flat and { 0 } or { 0, 1 } },
                space.grain(f, machine),
            },
            guesses = guesses_for(f, column, machine),
            valid = function(point)
                return space.fits(target, point.vectors, code)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, f = Unit.new(target), Form.new(group, target)
        local column = assert(f:best_column())
        frame.task(unit, group, "strips", function(scope)
            local d = divide(scope, f, column, point)
            frame.carve(unit, d.buffers)
            frame.each_tile(scope, d.axes, { 1, 2 }, d.threads, function(at, ranges)
                local s = choices.with(point, { column = column, place = 0, lanes = f.lanes })
                ---@cast s Strip
                s.width = ranges[2][2]
                d.place(at)
                for p, pass in ipairs(f.passes) do
                    local last_use = #pass.indices > 0
                        and not passes.is_read(group.statements, pass)
                    emit_pass(at, s, pass, d.totals[p], point.streams == 1 and last_use)
                end
            end)
            if point.streams == 1 then
                memory.fence(unit)
            end
        end)
        frame.entry(unit, group, function(scope)
            local threads = divide(scope, f, column, point).threads
            frame.run(unit, "strips", frame.tasks(threads), threads)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, divide(scope, f, column, point).buffers)
        end)
        return unit:source()
    end,
}
