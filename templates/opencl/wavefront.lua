-- A recurrence whose steps read across their own points. A work-group takes each independent
-- problem: its work-items share a step's points, and meet at a barrier before the next.

local Program = require("lib.opencl.program")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local grid = require("lib.grid")

---@param statement Statement
---@return Index[]? # the points of a step, if the ordered index can go around them all
local function step_points(statement)
    local _, others = form.split(statement)
    return others[1] == statement.recurrence.index and others[2] and { table.unpack(others, 2) }
        or nil
end

---@param scope Scope at a step
---@param statement Statement
---@param size integer
local function run_step(scope, statement, size)
    local shared, ragged = grid.split(assert(step_points(statement)), function(index)
        for _, other in ipairs(statement.indices) do
            if other ~= statement.recurrence.index and expr.bounds_use({ index }, other) then
                return false
            end
        end
        return true
    end)
    shared = grid.by_step(shared, { statement.target })
    scope.unit:loop("point", "item", grid.points(scope, shared), size, function(point)
        grid.enter(scope, shared, point):loops(ragged, function(at)
            at:store(statement)
        end)
    end)
end

---@type Template
return {
    priority = 35,
    recurrences = true,

    accepts = function(group)
        local statement = group.statements[1]
        return #group.statements == 1
            and statement.recurrence ~= nil
            and step_points(statement) ~= nil,
            "it is not one recurrence whose steps have several points"
    end,

    space = function(_, target)
        return {
            parameters = { { name = "size", values = Program.sizes(target, 16, 1024) } },
            guesses = { { size = 256 }, { size = 1024 }, { size = 32 } },
        }
    end,

    emit = function(group, target, point)
        local statement, program = group.statements[1], Program.new(group, target)
        local problems, order = form.split(statement), assert(statement.recurrence)
        program:add({
            name = "steps",
            size = point.size,
            work_groups = function(scope)
                return grid.points(scope, problems)
            end,
            body = function(scope)
                local unit, at = scope.unit, grid.enter(scope, problems, "work_group")
                local steps = at:extent(order.index)
                Program.rounds(unit, 0, steps, 1, function(turn)
                    unit:when(count.at_least(steps, 1), function()
                        local step = form.step_at(at, order.index, order.backward, turn)
                        step = unit:count("step", step)
                        run_step(at:at(order.index, step), statement, point.size)
                    end)
                    unit:line(Program.GLOBAL_BARRIER)
                end)
            end,
        })
        return program:emit()
    end,
}
