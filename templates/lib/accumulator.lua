-- The running state of one reduction in C variables, scalar or one for each lane:
-- start (`new`), `step`, `merge` and `finish`.

local Unit = require("lib.unit")
local element = require("lib.element")
local operations = require("lib.operations")

---@class Accumulator
---@field unit Unit
---@field kind string the reduction; a cumsum is a "sum"
---@field input TypeName of the terms
---@field type TypeName of `value`
---@field lanes integer?
---@field value string
---@field error string? what a compensated sum has rounded away
---@field position string? of argmin and argmax: -1 before the first term, unless `brief`
---@field position_type TypeName
---@field brief boolean? its positions are as wide as its values and start at 0, which is cheaper.
--- It must get a term, at position 0, and cannot be merged.
local Accumulator = {}
Accumulator.__index = Accumulator

local COMBINE = { sum = "add", prod = "mul", min = "min", max = "max", any = "or", all = "and" }

---The value that changes nothing, which dead lanes must take.
---@param kind string
---@param name TypeName
---@return number
function Accumulator.identity(kind, name)
    if kind:match("min$") or kind:match("max$") then
        local low, high = element.limits(element.computed(name))
        return kind:match("min$") and high or low
    end
    return (kind == "prod" or kind == "all") and 1 or 0
end

---Declares the state of `reduction`, with nothing in it.
---@param unit Unit
---@param reduction Expr
---@param accumulate "default"|"f64"|"compensated"
---@param lanes integer?
---@param brief boolean?
---@return Accumulator
function Accumulator.new(unit, reduction, accumulate, lanes, brief)
    local kind = reduction.reduction == "cumsum" and "sum" or reduction.reduction --[[@as string]]
    local input = reduction.args[1].type
    local self = setmetatable(
        { unit = unit, kind = kind, input = input, type = input, lanes = lanes },
        Accumulator
    )
    local function declare(stem, name, value)
        local start = operations.constant(unit, name, lanes, value)
        return unit:variable(operations.type(unit, name, lanes), stem, start)
    end
    if accumulate == "f64" and unit.target.device and not unit.target.device.has_f64 then
        accumulate = "compensated"
    end
    if element.is_float(input) and accumulate == "f64" and (kind == "sum" or kind == "prod") then
        self.type = "f64"
    elseif element.is_float(input) and accumulate == "compensated" and kind == "sum" then
        self.error = declare("error", input, 0)
    elseif not COMBINE[kind] then
        self.brief, self.position_type = brief, brief and element.mask(input) or "i64"
        self.position = declare("position", self.position_type, brief and 0 or -1)
    end
    self.value = declare(kind, self.type, Accumulator.identity(kind, self.type))
    return self
end

---The variables of the state.
---@return { field: "value"|"error"|"position", type: TypeName }[]
function Accumulator:fields()
    local fields = { { field = "value", type = element.computed(self.type) } }
    if self.error then
        fields[2] = { field = "error", type = self.type }
    elseif self.position then
        fields[2] = { field = "position", type = self.position_type }
    end
    return fields
end

---A state of the same kind in new variables.
---@param lanes integer?
---@param initial fun(field: string, name: TypeName): string
---@return Accumulator
function Accumulator:derive(lanes, initial)
    local derived = setmetatable({}, Accumulator)
    for key, value in pairs(self) do
        derived[key] = value
    end
    derived.lanes = lanes
    for _, each in ipairs(self:fields()) do
        local variable, value = self.unit:fresh(each.field), initial(each.field, each.type)
        self.unit:line("%s %s = %s;", self.unit:type(each.type, lanes), variable, value)
        derived[each.field] = variable
    end
    return derived
end

---`x` and `y` of the state's type reduced to one; for argmin and argmax, to the better value.
---@param x string
---@param y string
---@param lanes integer?
---@return string
function Accumulator:combine(x, y, lanes)
    local op = COMBINE[self.kind] or self.kind:sub(4)
    return operations.apply(self.unit, op, element.computed(self.type), lanes, { x, y })
end

---Knuth's two-sum: exact whichever is the larger.
---@private
---@param term string
function Accumulator:add_compensated(term)
    local unit, c_type = self.unit, self.unit:type(self.type, self.lanes)
    term = unit:constant(c_type, "term", term)
    local total = unit:constant(c_type, "total", self.value .. " + " .. term)
    local taken = unit:constant(c_type, "taken", total .. " - " .. self.value)
    local lost = ("(%s - (%s - %s)) + (%s - %s)"):format(self.value, total, taken, term, taken)
    unit:line("%s += %s;", self.error, lost)
    unit:line("%s = %s;", self.value, total)
end

---@private
---@param op string
---@param name TypeName
---@param ... string
---@return string
function Accumulator:apply(op, name, ...)
    return "(" .. operations.apply(self.unit, op, name, self.lanes, { ... }) .. ")"
end

---Whether `x` goes before `y` in argmin or argmax: a NaN before any number, else the better one.
---@param x string
---@param y string
---@return string
function Accumulator:beats(x, y)
    local no_better = self:apply(self.kind == "argmax" and "le" or "ge", self.type, x, y)
    local better = self:apply("not", "bool", no_better)
    return self:apply("and", "bool", better, self:apply("eq", self.type, y, y))
end

---@private
---@param condition string
---@param value string
---@param position string
function Accumulator:take(condition, value, position)
    local unit, lanes = self.unit, self.lanes
    local taken = unit:constant(operations.type(unit, "bool", lanes), "taken", condition)
    value = operations.select(unit, self.type, lanes, taken, value, self.value)
    unit:line("%s = %s;", self.value, value)
    local name = self.position_type
    if self.brief and name == "i32" then
        -- Positions rise, so a mask and a maximum will do, which leave the float units free.
        local masked = ("(%s & %s)"):format(taken, position)
        return unit:line("%s = %s;", self.position, self:apply("max", name, self.position, masked))
    end
    position = operations.select(unit, name, lanes, taken, position, self.position)
    unit:line("%s = %s;", self.position, position)
end

---Whether an argmin or argmax that is not brief has had no term.
---@private
---@return string
function Accumulator:is_empty()
    local zero = operations.constant(self.unit, "i64", self.lanes, 0)
    return self:apply("lt", "i64", self.position, zero)
end

---@private
---@param value string
function Accumulator:fold(value)
    value = self:apply(COMBINE[self.kind], self.type, self.value, value)
    self.unit:line("%s = %s;", self.value, value)
end

---Takes in one more term.
---@param term string of the input type, with the accumulator's lanes
---@param position string? for argmin and argmax: its place, from 0 and rising
function Accumulator:step(term, position)
    term = "(" .. operations.cast(self.unit, self.input, self.type, self.lanes, term) .. ")"
    if self.error then
        self:add_compensated(term)
    elseif self.brief then
        self:take(self:beats(term, self.value), term, assert(position))
    elseif self.position then
        local wins = self:apply("or", "bool", self:is_empty(), self:beats(term, self.value))
        self:take(wins, term, assert(position))
    else
        self:fold(term)
    end
end

---Takes in the terms of another accumulator of the same reduction and lanes, which may be narrower.
---@param other { type: TypeName, value: string, error: string?, position: string? }
function Accumulator:merge(other)
    local unit, lanes = self.unit, self.lanes
    local value = "(" .. operations.cast(unit, other.type, self.type, lanes, other.value) .. ")"
    if self.error then
        self:add_compensated(value)
        if other.error then
            unit:line("%s += %s;", self.error, other.error)
        end
    elseif self.position then
        -- As u64, an empty accumulator's position comes after every other.
        local mine = operations.convert(unit, "u64", lanes, self.position)
        local theirs = operations.convert(unit, "u64", lanes, other.position)
        local earlier = self:apply("lt", "u64", theirs, mine)
        local no_worse = self:apply("not", "bool", self:beats(self.value, value))
        local by_order = self:apply("and", "bool", no_worse, earlier)
        local wins = self:apply("or", "bool", self:beats(value, self.value), by_order)
        self:take(wins, value, other.position)
    else
        self:fold(value)
    end
end

---The reduction's result so far, in a new constant.
---@param start Count? for argmin and argmax: the index's value at position 0
---@return string
function Accumulator:finish(start)
    local unit, lanes = self.unit, self.lanes
    if self.position then
        local position = self.brief and operations.convert(unit, "i64", lanes, self.position)
        local found = ("%s + (%s)"):format(position or self.position, start or 0)
        if not self.brief then
            found = operations.select(unit, "i64", lanes, self:is_empty(), self.position, found)
        end
        return unit:constant(unit:type("i64", lanes), "found", found)
    end
    local result = operations.cast(unit, self.type, self.input, lanes, self.value)
    if self.error then -- Once the sum is infinite its error is NaN, and must stay out.
        result = Unit.fill("$e == $e ? $sum + $e : $sum", { e = self.error, sum = result })
    end
    return unit:constant(operations.type(unit, self.input, lanes), "result", result)
end

return Accumulator
