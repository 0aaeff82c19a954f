-- A group's share of a source that holds many groups. libcopt/quick/batch.h gives the format.

local Scope = require("lib.scope")
local Unit = require("lib.unit")
local element = require("lib.element")

local fragment = {}

-- It runs once in a call, so optimising it would only take time.
fragment.ENTRY = "__attribute__((optnone)) void copt_run@(const copt_call *call)"

---Defines a function in which `call` is a parameter, and the group's sizes and scalar inputs have
---their names.
---@param unit Unit
---@param group Group
---@param head string
---@param needs fun(array: Array): boolean whether another array is to have its name too
---@param body fun(scope: Scope)
function fragment.define(unit, group, head, needs, body)
    unit:block(head, function()
        for i, size in ipairs(group.sizes) do
            unit:line("const i64 %s = call->sizes[%d];", size, i - 1)
        end
        for i, array in ipairs(group.arrays) do
            local name = element.stored(array.type)
            if array.role == "input" and #array.extents == 0 then
                unit:line("const %s %s = *(%s *)call->arrays[%d];", name, array.name, name, i - 1)
            elseif needs(array) then
                unit:line("%s *const %s = call->arrays[%d];", name, array.name, i - 1)
            end
        end
        body(Scope.new(unit, group))
    end)
end

---The helpers of a host's unit, as one helper for another. A batch drops those that repeat.
---@param unit Unit
---@return string
function fragment.helpers(unit)
    local pieces = unit:pieces()
    return table.concat(pieces, "\fh", 2, #pieces - 1)
end

---What goes after a helper that declares `symbol`, so that the batch links with its definition.
---@param symbol string
---@param definition Unit
---@return string
function fragment.import(symbol, definition)
    return ("\fs%s\nh%s"):format(symbol, table.concat(definition:pieces(), "\vh"))
end

---Adds lines to a kernel in which the groups of a family may differ. They see the kernel's
---variables, but only by names that the template has chosen.
---@param device Unit
---@param group Group
---@param body fun(scope: Scope)
function fragment.own(device, group, body)
    local unit = Unit.new(device.target, device.dialect)
    body(Scope.new(unit, group))
    local pieces = unit:pieces()
    for i = 2, #pieces - 1 do
        device:need(pieces[i], function()
            return pieces[i]
        end)
    end
    device:line("\v%s\v", pieces[#pieces])
end

---@param host Unit
---@param device Unit?
---@return string
function fragment.join(host, device)
    local text = "h" .. table.concat(host:pieces(), "\fh")
    if not device then
        return text
    end
    local pieces = device:pieces()
    local kernels = table.remove(pieces)
    return ("%s\fd%s\fk%s"):format(text, table.concat(pieces, "\fd"), kernels)
end

return fragment
