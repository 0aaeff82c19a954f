-- Passes whose reductions are cut into pieces: a task fills the totals of one piece of one line of
-- results, and the calling thread then merges them and does the statements.

local Axis = require("lib.axis")
local Totals = require("lib.rows.totals")
local Variance = require("lib.rows.variance")
local along = require("lib.rows.along")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local fold = require("lib.rows.fold")
local frame = require("lib.frame")
local line = require("lib.rows.line")
local pieces = require("lib.rows.pieces")
local reduce = require("lib.reduce")
local strip = require("lib.rows.strip")

---@class Split
---@field threads Count
---@field tasks Count
---@field totals Totals[][] by pass
---@field buffers Buffer[]
---@field private form RowsForm
---@field private style table the point, and the lanes
---@field private column Index? across the lanes; if nil, a reduced index is
---@field private folded integer? the rows in a long row, if the columns are folded
---@field private wide Totals[][] by pass: each worker's for a long row
---@field private width integer places in the totals for each line and piece
---@field private lines Axis the other kept indices
---@field private pieces Count
---@field private variances table<integer, Variance> by the pass that may be spared
local Split = {}
Split.__index = Split

---The kept index to run across the lanes, if one is better than the reduced ones.
---@param f RowsForm
---@return Index?
function Split.column_of(f)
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
function Split.new(scope, f, point)
    local column = Split.column_of(f)
    local self = setmetatable({
        form = f,
        style = choices.with(point, { lanes = f.lanes }),
        column = column,
        width = column and count.round_up(assert(column.extent), f.lanes) or 1,
        lines = Axis.new(scope, f:others(column), 1),
        buffers = frame.temporaries(scope),
        totals = {},
        wide = {},
        variances = {},
    }, Split)
    self.threads, self.pieces = pieces.count(scope, f:work(scope), point.grain)
    self.tasks = count.mul(self.lines.tiles, self.pieces)
    if column and point.fold > 0 then
        local rows = count.ceil_div(point.fold, assert(column.extent))
        self.folded = count.known(count.round_up(rows, f.lanes))
    end
    for number, pass in ipairs(f.passes) do
        local reductions = expr.outermost(expr.values(pass.statements))
        local free = not column and not self.variances[number]
        local variance = free and Variance.of(f.passes, number + 1) or nil
        table.move(variance and variance.sums or {}, 1, 2, #reductions + 1, reductions)
        self.variances[number + 1], self.totals[number], self.wide[number] = variance, {}, {}
        for i, reduction in ipairs(reductions) do
            local shape = { self.tasks, self.width }
            self.totals[number][i] = Totals.new(scope, reduction, shape, nil, self.buffers)
            if column and self.folded then
                shape = { self.folded, column.extent }
                self.wide[number][i] =
                    Totals.new(scope, reduction, shape, self.threads, self.buffers)
            end
        end
    end
    return self
end

---@private
---@param scope Scope
---@param variance Variance?
function Split:guess(scope, variance)
    if variance then
        variance:guess(scope, function(sample)
            along.evaluate({ lanes = self.form.lanes, vectors = 1 }, { scope }, { sample })
        end)
    end
end

---Runs `body` unless the pass is a variance's second, and turns out not to be needed.
---@private
---@param scope Scope
---@param number integer the pass
---@param place Count of the line's first piece
---@param body fun()
function Split:if_needed(scope, number, place, body)
    local variance = self.variances[number]
    if not variance then
        return body()
    end
    self:guess(scope, variance)
    for i = #self.totals[number - 1] - 1, #self.totals[number - 1] do
        local totals = self.totals[number - 1][i]
        reduce.finish(scope, totals.reduction, totals:load(place))
    end
    variance:settle(scope, body)
end

---Fills the totals of the task's line and piece.
---@param scope Scope
---@param number integer the pass
function Split:accumulate(scope, number)
    local unit, column, list = scope.unit, self.column, self.totals[number]
    local place, piece = count.mul("task", self.width), count.mod("task", self.pieces)
    local at = self.lines:enter(scope, unit:count("line", count.div("task", self.pieces)))
    local style, reductions = choices.with(self.style, { column = column, place = place }), {}
    function style.narrow(index)
        return pieces.of(at, index, self.pieces, piece)
    end
    if column then
        style.width, at = column.extent, at:at(column, at:count(column.start))
        if #self.wide[number] > 0 then
            return fold.accumulate(style, at, list, self.wide[number], self.folded)
        end
        return strip.accumulate(style, at, list)
    end
    for i, totals in ipairs(list) do
        reductions[i] = totals.reduction
    end
    self:guess(at, self.variances[number + 1])
    self:if_needed(at, number, count.sub("task", piece), function()
        for i, total in ipairs(along.totals(style, at, reductions)) do
            list[i]:save(place, total)
            reduce.finish(at, reductions[i], total)
        end
    end)
end

---Merges the pieces of one result, or of a vector of them, into the first, and does the statements.
---@private
---@param scope Scope
---@param number integer the pass
---@param place Count of the first piece
function Split:merge(scope, number, place)
    local lanes = scope.lane and scope.lane.lanes
    self:if_needed(scope, number, place, function()
        for _, totals in ipairs(self.totals[number]) do
            local total = totals:load(place, lanes)
            scope.unit:loop("piece", 1, self.pieces, 1, function(piece)
                total:merge(totals:load(count.add(place, count.mul(piece, self.width)), lanes))
            end)
            totals:save(place, total)
            reduce.finish(scope, totals.reduction, total)
        end
    end)
    for _, statement in ipairs(self.form.passes[number].statements) do
        scope:store(statement)
    end
end

---@param scope Scope
---@param number integer the pass, whose tasks have run
function Split:finish(scope, number)
    local unit, column = scope.unit, self.column
    unit:loop("line", 0, self.lines.tiles, 1, function(at_line)
        local at = self.lines:enter(scope, at_line)
        local place = count.mul(at_line, count.mul(self.pieces, self.width))
        if not column then
            return self:merge(at, number, place)
        end
        local first = at:count(column.start)
        line.each(unit, self.form.lanes, 1, first, assert(column.extent), function(step)
            local own = count.add(place, count.sub(step.at, first))
            self:merge(step:scopes(at, column)[1], number, own)
        end)
    end)
end

return Split
