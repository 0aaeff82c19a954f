-- A group as a tally: one sweep over a box that does element-wise statements, if there are any, and
-- takes the terms of reductions over the same box. Scalar statements then use the totals.

local expr = require("lib.expr")
local grid = require("lib.grid")

---@class Tally
---@field indices Index[] of the sweep; the accesses are most nearly contiguous in the last
---@field swept Statement[]
---@field scalars Statement[]
---@field reductions Expr[]
---@field values Expr[] of the swept statements, and the terms
---@field accesses Expr[] the loads in those, and the targets
---@field private given Index[] the sweep's, in the order of each reduction's own
local Tally = {}
Tally.__index = Tally

---@param x Index[]
---@param y Index[]
---@return boolean
local function same_box(x, y)
    local same = #x == #y
    for i, index in ipairs(x) do
        same = same and index.start == y[i].start and index.stop == y[i].stop
    end
    return same
end

---Whether `load` reads what `writer` writes when its indices stand where `indices` do.
---@param load Expr
---@param indices Index[]
---@param writer Statement
---@return boolean
local function reads_own_point(load, indices, writer)
    local twins, own = {}, true
    for i, index in ipairs(indices) do
        twins[writer.indices[i].id] = index
    end
    for d, subscript in ipairs(writer.target.args) do
        own = own and #indices > 0 and load.args[d].index == twins[subscript.index.id]
    end
    return own
end

---Whether all that `root` reads of the group's results is at hand at the point of `indices`.
---@param group Group
---@param place integer of its statement
---@param root Expr
---@param indices Index[] none after the sweep
---@return boolean
local function reads_fit(group, place, root, indices)
    local fits = true
    expr.walk({ root }, function(e)
        for i, writer in ipairs(e.op == "load" and group.statements or {}) do
            if writer.array == e.array and #writer.indices > 0 then
                fits = fits and reads_own_point(e, indices, writer)
            elseif writer.array == e.array then
                fits = fits and (#indices == 0 or place <= i)
            end
        end
        if e.op == "reduce" then
            local plain = #indices == 0 and not e.along and not e.reduction:match("^arg")
            fits = fits and plain and reads_fit(group, place, e.args[1], assert(e.indices))
        end
        return fits and e.op ~= "reduce"
    end)
    return fits
end

---@private
---@param group Group
---@return boolean
function Tally:is_one_sweep(group)
    local fits = grid.is_box(self.given)
    for _, reduction in ipairs(self.reductions) do
        fits = fits and same_box(assert(reduction.indices), self.given)
    end
    for i, statement in ipairs(self.swept) do
        fits = fits and statement == group.statements[i] and #statement.indices == #self.given
        for level, index in ipairs(statement.indices) do
            fits = fits and index == self.given[level]
        end
    end
    for i, statement in ipairs(group.statements) do
        fits = fits
            and statement.array.role == "output"
            and reads_fit(group, i, statement.value, statement.indices)
    end
    return fits
end

---Whether the terms read some array at several places, or past its edge.
---@private
---@return boolean
function Tally:has_stencil()
    local seen = {}
    for _, load in ipairs(self.accesses) do
        if next(load.uses) and (seen[load.array.id] or expr.may_leave(load)) then
            return true
        end
        seen[load.array.id] = next(load.uses)
    end
    return false
end

---@param group Group
---@return Tally? form, string? reason if there is none
function Tally.of(group)
    local self = setmetatable({ swept = {}, scalars = {} }, Tally)
    for _, statement in ipairs(group.statements) do
        table.insert(#statement.indices > 0 and self.swept or self.scalars, statement)
    end
    self.reductions = expr.outermost(expr.values(self.scalars))
    if #self.reductions == 0 then
        return nil, "it reduces nothing to a scalar"
    end
    self.given = assert((self.swept[1] or self.reductions[1]).indices)
    if not self:is_one_sweep(group) then
        return nil, "its statements do not make one sweep"
    end
    local roots = expr.accesses(self.swept)
    self.values = expr.values(self.swept)
    for _, reduction in ipairs(self.reductions) do
        table.insert(self.values, reduction.args[1])
        table.insert(roots, reduction.args[1])
    end
    self.accesses = expr.find(roots, "load")
    self.indices = grid.by_step(self.given, self.accesses)
    if #self.swept == 0 and not self:has_stencil() then
        return nil, "it is a plain reduction"
    end
    return self
end

---A reduction's own index for one of the sweep's.
---@param reduction Expr
---@param index Index?
---@return Index?
function Tally:twin(reduction, index)
    for level, given in ipairs(self.given) do
        if given == index then
            return reduction.indices[level]
        end
    end
    return nil
end

---By the id of each reduction's index, the sweep's that it follows.
---@return table<integer, Index>
function Tally:leaders()
    local leaders = {}
    for _, reduction in ipairs(self.reductions) do
        for level, index in ipairs(self.given) do
            leaders[reduction.indices[level].id] = index
        end
    end
    return leaders
end

---A scope in which the reduction's indices stand where the sweep's do, and its lanes too.
---@param scope Scope whose statements are done
---@param reduction Expr
---@param stored fun(statement: Statement): string? what it has written; nil to read that back
---@return Scope
function Tally:follow(scope, reduction, stored)
    local lane = scope.lane
    for level, index in ipairs(self.given) do
        scope = scope:at(reduction.indices[level], scope.bound[index.id])
    end
    if lane then
        scope = scope:across(assert(self:twin(reduction, lane.index)), lane.lanes, lane.live)
    end
    for _, load in ipairs(expr.find(reduction.args, "load")) do
        for _, statement in ipairs(self.swept) do
            local value = statement.array == load.array and stored(statement)
            if value then
                scope:define(load, value)
            end
        end
    end
    return scope
end

return Tally
