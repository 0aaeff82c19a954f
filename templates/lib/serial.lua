-- Statements in plain loops, for the templates that must accept every group.

local Accumulator = require("lib.accumulator")
local Form = require("lib.scatter.form")
local Scope = require("lib.scope")
local Table = require("lib.scatter.table")
local expr = require("lib.expr")
local frame = require("lib.frame")
local grid = require("lib.grid")
local recurrence = require("lib.recurrence.form")
local reduce = require("lib.reduce")

local serial = {}

---A cumsum's other loops, if its own can go inside them.
---@param statement Statement
---@return Index[]?
local function around_cumsum(statement)
    local along = statement.value.along
    if not along or expr.bounds_use(statement.indices, along) then
        return nil
    end
    return grid.without(statement.indices, along)
end

---@param scope Scope
---@param statement Statement
local function running_sum(scope, statement)
    local unit, sum = scope.unit, statement.value
    local term, next_term = sum.indices[1], unit:fresh("next")
    local accumulator = Accumulator.new(unit, sum, reduce.precision(scope.group, sum))
    unit:line("i64 %s = %s;", next_term, scope:count(term.start))
    scope:loops({ sum.along }, function(inner)
        local head = ("for (; %s < %s; %s++)"):format(next_term, inner:count(term.stop), next_term)
        unit:block(head, function()
            reduce.step(inner:at(term, next_term), sum, accumulator)
        end)
        inner:store(statement, accumulator:finish())
    end)
end

---@param scope Scope
---@param statement Statement
local function scatter(scope, statement)
    Table.new(scope.group, scope.unit.target, Form.new(statement)):run(scope)
end

---@param scope Scope
---@param statement Statement
local function steps(scope, statement)
    recurrence.loops(scope, statement, select(2, recurrence.split(statement)), function(at)
        at:store(statement)
    end)
end

---What gives the scratch that the group's statements need, if they need any.
---@param group Group
---@param target Target
---@return (fun(scope: Scope): Buffer[])?
function serial.scratch(group, target)
    local first = group.statements[1]
    local results = first and first.scatter and Table.new(group, target, Form.new(first))
    if results and not results.in_place then
        return function(scope)
            return results:buffers({ results:elements(scope) })
        end
    end
    return group.arrays[#group.arrays].role == "temporary" and frame.temporaries or nil
end

---How to run a statement: loops whose points are independent, and what to do at each point.
---@param statement Statement
---@return Index[] loops
---@return fun(scope: Scope, statement: Statement) body
function serial.nest(statement)
    if statement.scatter then
        return Form.new(statement).free, scatter
    elseif statement.recurrence then
        return recurrence.split(statement), steps
    end
    local others = around_cumsum(statement)
    return others or statement.indices, others and running_sum or Scope.store
end

return serial
