-- Scatters, by one of three methods:
--   copies  each work-item takes a share of the terms into a copy of its own, and a second kernel
--           merges them. It needs no atomics, so it takes every reduction and gives the same bits.
--   global  a work-item for each term, with atomics on the results
--   local   atomics on a copy in each work-group's local memory, which then goes to the results

local Form = require("lib.scatter.form")
local Program = require("lib.opencl.program")
local Table = require("lib.scatter.table")
local atomics = require("lib.opencl.scatter.atomics")
local choices = require("lib.choices")
local copies = require("lib.opencl.scatter.copies")
local element = require("lib.element")
local grid = require("lib.grid")

---@param group Group
---@param target Target
---@param form ScatterForm
---@return string[] # the likeliest last
local function methods_for(group, target, form)
    local results, methods = Table.new(group, target, form), { "copies" }
    if #results.fields > 1 or group.numerics.deterministic and not results.exact then
        return methods
    end
    local bytes = element.bytes(results.fields[1].type) + 0.0
    for _, extent in ipairs(form.statement.array.extents) do
        bytes = bytes * (extent.value or math.huge)
    end
    methods[2] = "global"
    methods[3] = bytes > 0 and bytes <= target.device.local_bytes and "local" or nil
    return methods
end

---@type Template
return {
    priority = 70,
    scatters = true,

    accepts = function(group)
        local form, objection = Form.of_box(group)
        if form and not grid.is_box(form.statement.indices) then
            return false, "it writes nothing"
        end
        return form ~= nil, objection
    end,

    space = function(group, target)
        local form = assert(Form.of_box(group))
        local methods, guesses = methods_for(group, target, form), {}
        local crowded = choices.typical(form.reduction.indices)
            >= 1024 * choices.typical(form.keyed)
        for _, method in ipairs(methods) do
            local depth = method == "global" and 4 or 64
            table.insert(guesses, 1, { method = method, size = 256, depth = depth })
        end
        if #methods == 2 and crowded then -- Atomics on few words would wait for one another.
            guesses[1], guesses[2] = guesses[2], guesses[1]
        end
        return {
            parameters = {
                { name = "method", values = methods },
                { name = "size", values = Program.sizes(target, 32, 512) },
                { name = "depth", values = { 1, 4, 16, 64, 256 } },
            },
            guesses = guesses,
        }
    end,

    emit = function(group, target, point)
        local build = point.method == "copies" and copies.program or atomics.program
        return build(group, target, assert(Form.of_box(group)), point):emit()
    end,
}
