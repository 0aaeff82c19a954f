-- Several indices cut into boxes, which are numbered with the last index fastest. An empty range
-- has one empty box.

local Axis = require("lib.axis")
local count = require("lib.count")

---@alias Lengths table<integer, Count> by index id

---@class Boxes
---@field count Count
---@field sizes Lengths of a whole box
---@field private axes Axis[]
local Boxes = {}
Boxes.__index = Boxes

---@param scope Scope
---@param indices Index[]
---@param sizes Lengths
---@return Boxes
function Boxes.new(scope, indices, sizes)
    local self = setmetatable({ count = 1, sizes = sizes, axes = {} }, Boxes)
    for i, index in ipairs(indices) do
        self.axes[i] = Axis.new(scope, { index }, sizes[index.id], true)
        self.count = scope.unit:count("boxes", count.mul(self.count, self.axes[i].tiles))
    end
    return self
end

---Even boxes of about `budget` points, with as much as can be of the later indices.
---@param scope Scope
---@param indices Index[]
---@param budget Count
---@param grain integer the last index is cut at multiples of it
---@return Boxes
function Boxes.of_about(scope, indices, budget, grain)
    local unit, sizes = scope.unit, {}
    for i = #indices, 1, -1 do
        local extent = unit:count("extent", count.max(scope:extent(indices[i]), 1))
        local even = count.ceil_div(extent, count.ceil_div(extent, budget))
        local size = i == #indices and count.min(extent, count.round_up(even, grain)) or even
        sizes[indices[i].id] = extent == 1 and 1 or unit:count("size", size)
        budget = unit:count("budget", count.max(1, count.div(budget, sizes[indices[i].id])))
    end
    return Boxes.new(scope, indices, sizes)
end

---Binds the indices to the corner of a box.
---@param scope Scope
---@param number Count
---@return Scope scope, Lengths lengths
function Boxes:enter(scope, number)
    local lengths = {}
    for i = #self.axes, 1, -1 do
        local axis = self.axes[i]
        local place = scope.unit:count("place", count.mod(number, axis.tiles))
        scope, lengths[axis.index.id] = axis:enter(scope, place)
        number = count.div(number, axis.tiles)
    end
    return scope, lengths
end

return Boxes
