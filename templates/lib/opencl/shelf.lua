-- Arrays that hold many states of one reduction, in local memory or in scratch.

local Program = require("lib.opencl.program")
local count = require("lib.count")

---@class ShelfAccess text for a statement that writes a cell, and for its value
---@field write fun(unit: Unit, name: TypeName, cell: string, value: string): string
---@field read fun(unit: Unit, name: TypeName, cell: string): string

---@type ShelfAccess
local PLAIN = {
    write = function(_, _, cell, value)
        return ("%s = %s"):format(cell, value)
    end,
    read = function(_, _, cell)
        return cell
    end,
}

---@class Shelf
---@field private access ShelfAccess
---@field private name string
---@field private like Accumulator
local Shelf = {}
Shelf.__index = Shelf

-- The most that one state takes.
Shelf.BYTES = 16

---A shelf whose arrays are declared elsewhere, from `buffers`.
---@param name string
---@param like Accumulator
---@param access ShelfAccess? plain by default
---@return Shelf
function Shelf.named(name, like, access)
    return setmetatable({ name = name, like = like, access = access or PLAIN }, Shelf)
end

---Declares a shelf in local memory, as `Program.local_array` does.
---@param like Accumulator
---@param length integer
---@return Shelf
function Shelf.shared(like, length)
    local self = Shelf.named(like.unit:fresh("shelf"), like)
    for _, buffer in ipairs(self:buffers({ length })) do
        Program.local_array(like.unit, buffer.type, buffer.name, length)
    end
    return self
end

---@param shape Count[]
---@return Buffer[]
function Shelf:buffers(shape)
    local buffers = {}
    for i, each in ipairs(self.like:fields()) do
        buffers[i] = { name = self.name .. each.field, type = each.type, shape = shape }
    end
    return buffers
end

---@param at Count
---@param state Accumulator
function Shelf:put(at, state)
    for _, each in ipairs(state:fields()) do
        local cell = ("%s%s[%s]"):format(self.name, each.field, at)
        state.unit:line("%s;", self.access.write(state.unit, each.type, cell, state[each.field]))
    end
end

---@param at Count
---@return Accumulator
function Shelf:get(at)
    return self.like:derive(nil, function(field, name)
        return self.access.read(self.like.unit, name, ("%s%s[%s]"):format(self.name, field, at))
    end)
end

---Merges into `state` those at `origin + i * pitch`, for each `i` of a loop.
---@param state Accumulator
---@param origin Count
---@param pitch Count
---@param loop Count[] from, to and step
---@param below Count? a further bound on `i`, which may differ among work-items.
function Shelf:merge_into(state, origin, pitch, loop, below)
    state.unit:loop("other", loop[1], loop[2], loop[3], function(other)
        state.unit:when(not below or count.below(other, below), function()
            state:merge(self:get(count.add(origin, count.mul(other, pitch))))
        end)
    end)
end

return Shelf
