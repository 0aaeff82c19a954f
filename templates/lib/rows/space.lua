-- What the parameter spaces of the templates for reductions have in common.

local choices = require("lib.choices")
local cost = require("lib.cost")
local element = require("lib.element")
local expr = require("lib.expr")

local space = {}

space.GRAIN = 1 << 16 -- instructions, were they scalar
local MOST_CODE = 1600

---@param f RowsForm
---@param machine Machine
---@return Parameter
function space.grain(f, machine)
    local work = 0.0
    for _, pass in ipairs(f.passes) do
        work = work + choices.typical(pass.indices) * cost.work(expr.values(pass.statements))
    end
    local fixed = choices.fixed(f.group.indices) and work * choices.typical(f.outer)
    return { name = "grain", values = choices.grains(machine, space.GRAIN, fixed) }
end

---The likely bytes of the outputs that have more than one value for each point of `outer`.
---@param group Group
---@param outer Index[]
---@return number
function space.written(group, outer)
    local bytes = 0
    for _, statement in ipairs(group.statements) do
        if statement.array.role == "output" and #statement.indices > #outer then
            bytes = bytes + choices.typical(statement.indices) * element.bytes(statement.array.type)
        end
    end
    return bytes
end

---Whether so many vectors in a step leave the code small enough.
---@param target Target
---@param vectors number
---@param code number instructions for each
---@return boolean
function space.fits(target, vectors, code)
    return vectors == 1 or vectors <= target.vector_registers and vectors * code <= MOST_CODE
end

---`base` with each of the changes.
---@param base Point
---@param changes Point[]
---@return Point[]
function space.variations(base, changes)
    local points = {}
    for i, change in ipairs(changes) do
        points[i] = choices.with(base, change)
    end
    return points
end

return space
