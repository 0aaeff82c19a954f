-- The running results of a scatter, in memory: an accumulator for each element of its array, in one
-- or more copies. Where an accumulator is just a value of the array's type, copy 0 is the array.

local Accumulator = require("lib.accumulator")
local Unit = require("lib.unit")
local access = require("lib.access")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local reduce = require("lib.reduce")

---@class ScatterTable
---@field form ScatterForm
---@field accumulate "default"|"f64"|"compensated"
---@field model Accumulator whose variables are in no source
---@field fields { field: string, type: TypeName }[]
---@field in_place boolean whether the array itself can be a copy
---@field suffix string of its buffers' names
---@field exact boolean whether the order of the terms makes no difference
local Table = {}
Table.__index = Table

---One copy: the array itself, or the offset of its elements in the scratch buffers.
---@alias ScatterCopy Count|"array"

---An f32 sum stays in f32 only if the sizes show that its elements get few terms on average.
---@param group Group
---@param form ScatterForm
---@return "default"|"f64"|"compensated"
local function precision(group, form)
    local terms = 1.0
    for _, index in ipairs(form.reduction.indices) do
        terms = terms * (index.extent or expr.is_sized(index) and math.huge or form.SPARSE_ROW)
    end
    local few = terms <= reduce.SHORT * (choices.fixed(form.keyed) or 1)
    local asked = group.numerics.accumulate
    return asked == "default" and not few and "f64" or asked
end

---@param group Group
---@param target Target
---@param form ScatterForm
---@param accumulate ("default"|"f64"|"compensated")?
---@return ScatterTable
function Table.new(group, target, form, accumulate)
    accumulate = accumulate or precision(group, form)
    local model = Accumulator.new(Unit.new(target), form.reduction, accumulate)
    local fields, rounds = model:fields(), model.kind == "sum" or model.kind == "prod"
    return setmetatable({
        form = form,
        accumulate = accumulate,
        model = model,
        fields = fields,
        suffix = "s",
        in_place = #fields == 1 and fields[1].type == form.statement.array.type,
        exact = not (rounds and element.is_float(model.input)),
    }, Table)
end

---A table for few terms at a time, which is no wider than the spec asks for.
---@param group Group
---@return ScatterTable
function Table:near(group)
    local near = Table.new(group, self.model.unit.target, self.form, group.numerics.accumulate)
    near.suffix = "snear"
    return near
end

---The elements of one copy.
---@param scope Scope
---@return Count
function Table:elements(scope)
    local elements = 1 ---@type Count
    for _, extent in ipairs(self.form.statement.array.extents) do
        elements = count.mul(elements, scope:count(extent))
    end
    return scope.unit:count("elements", elements)
end

---@param shape Count[] factors of the elements of all copies in scratch
---@return Buffer[]
function Table:buffers(shape)
    local buffers = {}
    for i, each in ipairs(self.fields) do
        buffers[i] = { name = each.field .. self.suffix, type = each.type, shape = shape }
    end
    return buffers
end

---The place of the scope's element within a copy in scratch, which is dense and row-major.
---@param scope Scope
---@return Count
function Table:offset(scope)
    local target, offset = self.form.statement.target, 0 ---@type Expr, Count
    for d, subscript in ipairs(target.args) do
        offset = count.mul(offset, scope:count(target.array.extents[d]))
        offset = count.add(offset, scope.bound[subscript.index.id])
    end
    return offset
end

---@param scope Scope with lanes only along the array's last dimension, and that contiguous
---@param copy ScatterCopy
---@param field string
---@return string
function Table:pointer(scope, copy, field)
    if copy == "array" then
        return access.pointer(scope, self.form.statement.target)
    end
    return ("%s%s + (%s)"):format(field, self.suffix, count.add(copy, self:offset(scope)))
end

---An accumulator in new variables.
---@param scope Scope
---@param initial fun(field: string, name: TypeName): string
---@return Accumulator
function Table:accumulator(scope, initial)
    self.model.unit = scope.unit
    return self.model:derive(scope.lane and scope.lane.lanes, initial)
end

---@param scope Scope
---@param copy ScatterCopy
---@return Accumulator
function Table:load(scope, copy)
    local lane = scope.lane
    return self:accumulator(scope, function(field, name)
        local pointer = self:pointer(scope, copy, field)
        return lane and memory.load(scope.unit, name, lane.lanes, pointer, lane.live)
            or ("*(%s)"):format(pointer)
    end)
end

---@param scope Scope
---@param copy ScatterCopy
---@param accumulator Accumulator
function Table:store(scope, copy, accumulator)
    local lane = scope.lane
    for _, each in ipairs(self.fields) do
        local pointer, value = self:pointer(scope, copy, each.field), accumulator[each.field]
        if lane then
            memory.store(scope.unit, each.type, lane.lanes, pointer, value, lane.live)
        else
            scope.unit:line("*(%s) = %s;", pointer, value)
        end
    end
end

---@param scope Scope
---@return Accumulator # with no term in it
function Table:empty(scope)
    local lanes = scope.lane and scope.lane.lanes
    return Accumulator.new(scope.unit, self.form.reduction, self.accumulate, lanes)
end

---@param scope Scope
---@param copy ScatterCopy
function Table:clear(scope, copy)
    self:store(scope, copy, self:empty(scope))
end

---Takes the scope's term into an accumulator.
---@param scope Scope
---@param accumulator Accumulator
function Table:step(scope, accumulator)
    local index, lanes = self.form.reduction.indices[1], accumulator.lanes
    local position = accumulator.position
        and count.sub(scope.bound[index.id], scope:count(index.start))
    accumulator:step(
        scope:addend(self.form.scatter.term, lanes),
        position and operations.splat(scope.unit, "i64", lanes, tostring(position))
    )
end

---Takes the scope's term into its element.
---@param scope Scope
---@param copy ScatterCopy
function Table:add(scope, copy)
    local accumulator = self:load(scope, copy)
    self:step(scope, accumulator)
    self:store(scope, copy, accumulator)
end

---Writes the array's element from the accumulator of all its terms.
---@param scope Scope
---@param total Accumulator
function Table:finish(scope, total)
    local unit, index, start = scope.unit, self.form.reduction.indices[1], nil
    if total.position then -- The terms that went elsewhere count as the identity.
        local first = count.pick(count.at_least(scope:extent(index), 1), 0, -1)
        local skipped = self:empty(scope)
        skipped.position = operations.splat(unit, "i64", total.lanes, ("(i64)%s"):format(first))
        total:merge(skipped)
        start = scope:count(index.start)
    end
    scope:store(self.form.statement, total:finish(start))
end

---The whole scatter in plain loops, over the indices that `scope` has not bound.
---@param scope Scope in which the buffers have room for one copy, unless `in_place`
function Table:run(scope)
    local unit, form, copy = scope.unit, self.form, self.in_place and "array" or 0
    local rest = form.unbound(scope, form.rest)
    scope:loops(form.unbound(scope, form.outer), function(outer)
        -- The terms are known to be readable only if there is an element for them to go to.
        local wanted = unit:fresh("wanted")
        unit:line("i32 %s = 0;", wanted)
        outer:loops(rest, function(at)
            self:clear(at, copy)
            unit:line("%s = 1;", wanted)
        end)
        unit:block(("if (%s)"):format(wanted), function()
            outer:loops(form.reduction.indices, function(term)
                form:elements(term, function(at)
                    self:add(at, copy)
                end)
            end)
        end)
        if not self.in_place then
            outer:loops(rest, function(at)
                self:finish(at, self:load(at, copy))
            end)
        end
    end)
end

return Table
