-- Long reductions with few results: a whole array's sum, maximum or argmax, a dot product, the sums
-- of a few columns. Threads take pieces of the reduced range, and the pieces are merged in order.
-- Under `deterministic` the pieces follow from the sizes alone.

local Axis = require("lib.axis")
local Form = require("lib.rows.form")
local Totals = require("lib.rows.totals")
local Unit = require("lib.unit")
local along = require("lib.rows.along")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local frame = require("lib.frame")
local line = require("lib.rows.line")
local pieces = require("lib.rows.pieces")
local space = require("lib.rows.space")
local strip = require("lib.rows.strip")

local MOST_ROWS = 16 -- results that each have a loop of their own
local MOST_COLUMNS = 1024 -- results in the lanes of one loop
local LEAST_TERMS = 1024
local MOST_CODE = 1600

---@class Split
---@field form RowsForm
---@field column Index? across the lanes; if nil, a reduced index is
---@field width integer places in the totals for each line and piece
---@field lines Axis the other kept indices
---@field pieces Count
---@field threads Count
---@field totals Totals[]
---@field buffers Buffer[]

---@param f RowsForm
---@return Index?
local function column_of(f)
    local column, ratio = f:best_column()
    for _, reduction in ipairs(f.reductions) do
        column = column and reduction.uses[column.id] and column or nil
    end
    return ratio < 1 and column or nil
end

---@param scope Scope
---@param f RowsForm
---@param point Point
---@return Split
local function divide(scope, f, point)
    local column, buffers, totals = column_of(f), {}, {}
    local lines = Axis.new(scope, f:others(column), 1)
    local width = column and count.round_up(assert(column.extent), f.lanes) or 1
    local threads, parts = pieces.count(scope, f:work(scope), point.grain --[[@as integer]])
    for i, reduction in ipairs(f.reductions) do
        totals[i] = Totals.new(scope, reduction, { lines.tiles, parts, width }, nil, buffers)
    end
    return {
        form = f,
        column = column,
        width = width,
        lines = lines,
        pieces = parts,
        threads = threads,
        totals = totals,
        buffers = buffers,
    }
end

---Fills the totals of the task's line and piece.
---@param scope Scope
---@param s Split
---@param point Point
local function accumulate(scope, s, point)
    local unit, column, place = scope.unit, s.column, count.mul("task", s.width)
    local at = s.lines:enter(scope, unit:count("line", count.div("task", s.pieces)))
    local style = choices.with(point, { lanes = s.form.lanes })
    function style.narrow(index)
        return pieces.of(at, index, s.pieces, count.mod("task", s.pieces))
    end
    if column then
        local whole = choices.with(style, { column = column, width = column.extent, place = place })
        return strip.accumulate(whole, at:at(column, at:count(column.start)), s.totals)
    end
    for i, total in ipairs(along.totals(style, at, s.form.reductions)) do
        s.totals[i]:save(place, total)
    end
end

---Merges the pieces of one result, or of a vector of them, and does the statements.
---@param scope Scope
---@param s Split
---@param place Count of its first piece
local function finish(scope, s, place)
    local lanes = scope.lane and scope.lane.lanes
    for _, totals in ipairs(s.totals) do
        local total = totals:load(place, lanes)
        scope.unit:loop("piece", 1, s.pieces, 1, function(piece)
            total:merge(totals:load(count.add(place, count.mul(piece, s.width)), lanes))
        end)
        Totals.finish(scope, totals.reduction, total)
    end
    for _, statement in ipairs(scope.group.statements) do
        scope:store(statement)
    end
end

---@param scope Scope
---@param s Split
local function finish_all(scope, s)
    local unit, column = scope.unit, s.column
    unit:loop("line", 0, s.lines.tiles, 1, function(number)
        local at = s.lines:enter(scope, number)
        local place = count.mul(number, count.mul(s.pieces, s.width))
        if not column then
            return finish(at, s, place)
        end
        local first = at:count(column.start)
        line.each(unit, s.form.lanes, 1, first, assert(column.extent), function(step)
            finish(step:scopes(at, column)[1], s, count.add(place, count.sub(step.at, first)))
        end)
    end)
end

---@type Template
return {
    priority = 40,

    accepts = function(group, target)
        local f = Form.new(group, target)
        local objection, terms = f:objection(), 0.0
        if objection or not f.flat or #f.passes > 1 then
            return false, objection or "its statements depend on one another"
        end
        for _, statement in ipairs(group.statements) do
            if statement.array.role == "temporary" then
                return false, "it has a temporary"
            end
        end
        for _, reduction in ipairs(f.reductions) do
            terms = math.max(terms, choices.fixed(assert(reduction.indices)) or math.huge)
        end
        local column = column_of(f)
        if (choices.fixed(f:others(column)) or math.huge) > MOST_ROWS or terms < LEAST_TERMS then
            return false, "it has many results, or few terms"
        elseif column and (column.extent or math.huge) > MOST_COLUMNS then
            return false, "it has many columns"
        end
        return not column or f:streams_through(column), "its reductions share their terms"
    end,

    space = function(group, target, machine)
        local f = Form.new(group, target)
        local column, code = column_of(f), cost.code(f.values)
        local nested = #direction.outermost({ f.reductions[1].args[1] }) > 0
        local base = { vectors = nested and 1 or 2, ways = 4, prefetch = 0, grain = space.GRAIN }
        base.depth = column and column.typical > 8 * f.lanes and 8 or 32
        return {
            parameters = {
                { name = "vectors", values = nested and { 1, 2 } or { 1, 2, 4, 6, 8 } },
                { name = "ways", values = (column or nested) and { 1 } or { 1, 2, 4, 8 } },
                { name = "depth", values = column and { 4, 8, 16, 32 } or { 1 } },
                { name = "prefetch", values = { 0, 512, 1024, 2048, 4096 } },
                space.grain(f, machine),
            },
            guesses = space.variations(base, {
                {},
                { vectors = 8, ways = 1 },
                { vectors = 4, ways = 1, prefetch = 1024 },
                { vectors = 1, ways = 8 },
                { vectors = 1, ways = 1 },
            }),
            valid = function(point)
                local size = point.vectors * point.ways
                return size == 1 or size <= target.vector_registers and size * code <= MOST_CODE
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, f = Unit.new(target), Form.new(group, target)
        frame.task(unit, group, "pieces", function(scope)
            local s = divide(scope, f, point)
            frame.carve(unit, s.buffers)
            accumulate(scope, s, point)
        end)
        frame.entry(unit, group, function(scope)
            local s = divide(scope, f, point)
            frame.carve(unit, s.buffers)
            frame.run(unit, "pieces", count.mul(s.lines.tiles, s.pieces), s.threads)
            finish_all(scope, s)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, divide(scope, f, point).buffers)
        end)
        return unit:source()
    end,
}
