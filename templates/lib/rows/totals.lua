-- The accumulators of a reduction for many results, kept in scratch.

local Accumulator = require("lib.accumulator")
local Unit = require("lib.unit")
local memory = require("lib.memory")
local reduce = require("lib.reduce")

---@class Totals
---@field reduction Expr
---@field private number integer it makes the names of the buffers unique
---@field unit Unit
---@field private precision "default"|"f64"|"compensated"
---@field private model Accumulator it has the fields, and no variables in this source
local Totals = {}
Totals.__index = Totals

---@param scope Scope
---@param reduction Expr
---@param shape Count[] factors of how many, which is a whole number of vectors
---@param copies Count? as for a buffer
---@param buffers Buffer[] gets those that are needed
---@return Totals
function Totals.new(scope, reduction, shape, copies, buffers)
    local precision = reduce.precision(scope.group, reduction)
    local model = Accumulator.new(Unit.new(scope.unit.target), reduction, precision)
    model.unit = scope.unit
    local fields =
        { unit = scope.unit, reduction = reduction, precision = precision, model = model }
    local self = setmetatable(fields, Totals)
    self.number = #buffers + 1
    for _, each in ipairs(model:fields()) do
        buffers[#buffers + 1] =
            { name = self:name(each.field), type = each.type, shape = shape, copies = copies }
    end
    return self
end

---@private
---@param field string
---@return string
function Totals:name(field)
    return ("%ss_of%d"):format(field, self.number)
end

---@param place Count
---@param lanes integer?
---@param live Count?
---@return Accumulator
function Totals:load(place, lanes, live)
    return self.model:derive(lanes, function(field, name)
        local pointer = ("%s + %s"):format(self:name(field), place)
        if lanes then
            return memory.load(self.unit, name, lanes, pointer, live)
        end
        -- A true that came from a vector is -1.
        return ("*(%s)%s"):format(pointer, self.model.type == "bool" and " & 1" or "")
    end)
end

---@param place Count
---@param total Accumulator
function Totals:save(place, total)
    for _, each in ipairs(total:fields()) do
        local pointer = ("%s + %s"):format(self:name(each.field), place)
        if total.lanes then
            memory.store(self.unit, each.type, total.lanes, pointer, total[each.field])
        else
            self.unit:line("*(%s) = %s;", pointer, total[each.field])
        end
    end
end

---Empties a run of them.
---@param from Count
---@param length Count
---@param lanes integer
function Totals:clear(from, length, lanes)
    self.unit:loop("place", 0, length, lanes, function(place)
        local empty = Accumulator.new(self.unit, self.reduction, self.precision, lanes)
        self:save(("%s + %s"):format(from, place), empty)
    end)
end

return Totals
