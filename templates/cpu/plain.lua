-- Plain scalar loops on one thread, a statement at a time. It accepts every group, and is the
-- yardstick for the speed-ups that copt reports.

local Unit = require("lib.unit")
local fourier = require("lib.fourier.form")
local frame = require("lib.frame")
local general = require("lib.fourier.general")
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

    space = function()
        return { parameters = {}, guesses = { {} } }
    end,

    emit = function(group, target)
        local transform = fourier.of(group)
        if transform then
            return general.cpu(group, target, transform, nil, 0)
        end
        local unit, scratch = Unit.new(target), serial.scratch(group, target)
        frame.entry(unit, group, function(scope)
            frame.carve(unit, scratch and scratch(scope) or {})
            for _, statement in ipairs(group.statements) do
                local loops, body = serial.nest(statement)
                scope:loops(loops, function(inner)
                    body(inner, statement)
                end)
                scope:forget(statement.array)
            end
        end)
        if scratch then
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(unit, scratch(scope))
            end)
        end
        return unit:source()
    end,
}
