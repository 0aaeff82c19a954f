-- Plain scalar loops on one thread, a statement at a time. It accepts every group, and is the
-- yardstick for the speed-ups that copt reports.

local Accumulator = require("lib.accumulator")
local Unit = require("lib.unit")
local frame = require("lib.frame")
local reduce = require("lib.reduce")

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

---@type Template
return {
    priority = 0,
    fallback = true,

    accepts = function()
        return true
    end,

    space = function()
        return { parameters = {}, guesses = { {} } }
    end,

    emit = function(group, target)
        local unit, stores_temporaries = Unit.new(target), false
        frame.entry(unit, group, function(scope)
            local buffers = frame.temporaries(scope)
            stores_temporaries = #buffers > 0
            frame.carve(unit, buffers)
            for _, statement in ipairs(group.statements) do
                local others = around_cumsum(statement)
                scope:loops(others or statement.indices, function(inner)
                    if others then
                        running_sum(inner, statement)
                    else
                        inner:store(statement)
                    end
                end)
                scope:forget(statement.array)
            end
        end)
        if stores_temporaries then
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(unit, frame.temporaries(scope))
            end)
        end
        return unit:source()
    end,
}
