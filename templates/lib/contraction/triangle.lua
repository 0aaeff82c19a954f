-- A contraction in which one end of one range follows the tiles' row index: a triangle of results,
-- as in A times its transpose, or of terms, as in a triangular matrix times another.
--
-- Tiles and blocks are laid over the range of the longest row. Operands may be read anywhere in
-- that rectangle, but no term or result outside the triangle is ever used.

local count = require("lib.count")
local expr = require("lib.expr")

---@class Triangle
---@field index Index whose range moves
---@field leader Index that it follows
---@field side "start"|"stop" the end that moves
---@field private grows boolean whether later rows are the longer ones
local Triangle = {}
Triangle.__index = Triangle

---Whether `e` uses nothing but the index, sizes and scalar inputs.
---@param e Expr
---@param index Index
---@return boolean
local function follows_alone(e, index)
    for _, load in ipairs(expr.find({ e }, "load")) do
        if not expr.is_size(load) then
            return false
        end
    end
    return next(e.uses) == index.id and next(e.uses, index.id) == nil
end

---A row with an empty range reads nothing, so nothing vouches for its subscripts unless they are
---plainly in range.
---@param body Expr
---@param leader Index
---@return boolean
local function reads_any_row(body, leader)
    local first = leader.start.op == "const" and leader.start.value >= 0
    for _, load in ipairs(expr.find({ body }, "load")) do
        for d, subscript in ipairs(load.args) do
            local covered = first
                and subscript.index == leader
                and leader.stop == load.array.extents[d]
            if subscript.uses[leader.id] and not covered then
                return false
            end
        end
    end
    return true
end

---@param index Index that is not uniform
---@param statement Statement
---@param sum Expr
---@return Triangle?
function Triangle.of(index, statement, sum)
    local side = next(index.start.uses) and "start" or "stop"
    local bound, other = index[side], side == "start" and index.stop or index.start
    for _, leader in ipairs(expr.is_size(other) and statement.indices or {}) do
        local slope = follows_alone(bound, leader) and expr.trend(bound, leader)
        if slope and reads_any_row(sum.args[1], leader) then
            local grows = (slope > 0) == (side == "stop")
            return setmetatable(
                { index = index, leader = leader, side = side, grows = grows },
                Triangle
            )
        end
    end
    return nil
end

---A scope in which the range is the longest of all.
---@param scope Scope
---@return Scope
function Triangle:hull(scope)
    local leader = self.leader
    local last = count.sub(scope:count(leader.stop), 1)
    return scope:at(leader, self.grows and last or scope:count(leader.start))
end

---The moving end in the longest and the shortest of some rows, counted from where the index stands.
---@param scope Scope at the first row
---@param rows Count at least 1
---@return Count longest, Count shortest
function Triangle:ends(scope, rows)
    local function in_row(row)
        local bound = scope:shift(self.leader, row):count(self.index[self.side])
        return scope.unit:count("edge", count.sub(bound, scope.bound[self.index.id]))
    end
    local first, last = in_row(0), in_row(count.sub(rows, 1))
    return self.grows and last or first, self.grows and first or last
end

---Whether a row that ends at `edge` has any of the offsets from `from` to before `to`.
---@param edge Count from `ends`
---@param from Count
---@param to Count
---@return Condition
function Triangle:meets(edge, from, to)
    return self.side == "stop" and count.below(from, edge)
        or self.side == "start" and count.below(edge, to)
end

---Whether it has all the offsets below `length`.
---@param edge Count
---@param length Count
---@return Condition
function Triangle:covers(edge, length)
    return self.side == "stop" and count.at_least(edge, length)
        or self.side == "start" and count.at_least(0, edge)
end

---The offsets below `length` that it has.
---@param unit Unit
---@param edge Count
---@param length Count
---@return Count from, Count to
function Triangle:span(unit, edge, length)
    local within = unit:count("within", count.max(0, count.min(edge, length)))
    if self.side == "stop" then
        return 0, within
    end
    return within, length
end

return Triangle
