-- A group's share of a source that holds many groups. libcopt/quick/batch.h gives the format.

local Scope = require("lib.scope")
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

---@param host Unit
---@param device Unit?
---@return string
function fragment.join(host, device)
    local text = "h" .. table.concat(host:pieces(), "\fh")
    return device and text .. "\fd" .. table.concat(device:pieces(), "\fd") or text
end

return fragment
