-- A launch for each statement and a work-item for each element. It accepts every group.

local Program = require("lib.opencl.program")
local expr = require("lib.expr")
local fourier = require("lib.fourier.form")
local general = require("lib.fourier.general")
local grid = require("lib.grid")
local serial = require("lib.serial")

---@type Template
return {
    priority = 0,
    fallback = true,
    transforms = true,
    scatters = true,
    recurrences = true,

    accepts = function()
        return true
    end,

    space = function(_, target)
        return {
            parameters = { { name = "size", values = Program.sizes(target, 16, 256) } },
            guesses = { { size = 128 }, { size = 16 } },
        }
    end,

    emit = function(group, target, point)
        local transform = fourier.of(group)
        if transform then
            return general.opencl(group, target, transform, point.size)
        end
        local program = Program.new(group, target, serial.scratch(group, target))
        for i, statement in ipairs(group.statements) do
            local loops, body = serial.nest(statement)
            local parallel, ragged = grid.split(loops, expr.is_sized)
            parallel = grid.by_step(parallel, { statement.target })
            program:each_point("statement" .. i, point.size, parallel, function(scope)
                scope:loops(ragged, function(inner)
                    body(inner, statement)
                end)
            end)
        end
        return program:emit()
    end,
}
