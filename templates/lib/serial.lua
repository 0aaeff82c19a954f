-- Statements in plain loops, for the templates that must accept every group.

local Accumulator = require("lib.accumulator")
local Scope = require("lib.scope")
local reduce = require("lib.reduce")

local serial = {}

---A cumsum's other loops, if its own can go inside them.
---@param statement Statement
---@return Index[]?
local function around_cumsum(statement)
    local along, others = statement.value.along, {}
    if not along then
        return nil
    end
    for _, index in ipairs(statement.indices) do
        if index.start.uses[along.id] or index.stop.uses[along.id] then
            return nil
        elseif index ~= along then
            others[#others + 1] = index
        end
    end
    return others
end

---@param scope Scope
---@param statement Statement
local function running_sum(scope, statement)
    local unit, sum = scope.unit, statement.value
    local term, next_term = sum.indices[1], unit:fresh("next")
    local accumulator = Accumulator.new(unit, sum, reduce.precision(scope.group, sum))
    unit:line("i64 %s = %s;", next_term, scope:count(term.start))
    scope:loops({ sum.along }, function(inner)
        unit:block(
            ("for (; %s < %s; %s++)"):format(next_term, inner:count(term.stop), next_term),
            function()
                reduce.step(inner:at(term, next_term), sum, accumulator)
            end
        )
        inner:store(statement, accumulator:finish())
    end)
end

---How to run a statement: loops whose points are independent, and what to do at each point.
---@param statement Statement
---@return Index[] loops
---@return fun(scope: Scope, statement: Statement) body
function serial.nest(statement)
    local others = around_cumsum(statement)
    return others or statement.indices, others and running_sum or Scope.store
end

return serial
