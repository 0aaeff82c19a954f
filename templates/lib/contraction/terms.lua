-- The arithmetic of a contraction: how the two operands make a term, and how terms are combined.

local Accumulator = require("lib.accumulator")
local Unit = require("lib.unit")
local element = require("lib.element")
local operations = require("lib.operations")

local terms = {}

---The value that sums start from.
---@param f Form
---@return string
function terms.identity(f)
    return element.literal(f.type, Accumulator.identity(f.sum.reduction, f.type))
end

---Adds a line that takes `value` into the variable `sum`.
---@param unit Unit
---@param f Form
---@param lanes integer
---@param sum string
---@param value string
function terms.combine(unit, f, lanes, sum, value)
    if f.sum.reduction == "sum" then
        return unit:line("%s += %s;", sum, value)
    end
    local args = { sum, "(" .. value .. ")" }
    unit:line("%s = %s;", sum, operations.apply(unit, f.sum.reduction, f.type, lanes, args))
end

---The term for one vector of each operand. Its last operation is left as text, so that a product
---fuses with the sum.
---@param scope Scope
---@param f Form
---@param lanes integer
---@param row string
---@param column string
---@return string
function terms.of(scope, f, lanes, row, column)
    if not f.pairwise then
        return row .. " * " .. column
    end
    local unit = scope.unit
    local values = { [f.rows.factors[1].id] = row, [f.columns.factors[1].id] = column }
    local value
    local function text(e)
        local args = {}
        for i, arg in ipairs(e.args) do
            args[i] = value(arg)
        end
        return operations.node(unit, e, lanes, args)
    end
    function value(e)
        if not f.pairwise[e.id] and not values[e.id] then
            return scope:spread(e, lanes)
        end
        values[e.id] = values[e.id]
            or unit:constant(operations.type(unit, e.type, lanes), "t", text(e))
        return values[e.id]
    end
    return text(f.sum.args[1])
end

---Whether terms are best taken two at a time: x86's minimum and maximum drop NaNs, and one
---comparison finds those of two terms.
---@param f Form
---@param target Target
---@return boolean
function terms.go_in_pairs(f, target)
    return f.sum.reduction ~= "sum" and element.is_float(f.type) and target.architecture == "x86_64"
end

---As `combine`, for two terms.
---@param unit Unit
---@param f Form
---@param lanes integer
---@param sum string
---@param first string
---@param second string
function terms.combine_pair(unit, f, lanes, sum, first, second)
    local c_type = unit:type(f.type, lanes)
    local name = f.sum.reduction .. "_of_three_" .. c_type
    unit:need(name, function()
        local pattern = [[INLINE $V $name($V kept, $V x, $V y) {
    const $V best = x $before y ? x : y;
    return ($V)(($M)(best $before kept ? best : kept) | ((x != x) | (y != y)));
}]]
        local before = f.sum.reduction == "min" and "<" or ">"
        return Unit.fill(
            pattern,
            { V = c_type, M = unit:type(element.mask(f.type), lanes), name = name, before = before }
        )
    end)
    unit:line("%s = %s(%s, %s, %s);", sum, name, sum, first, second)
end

---The registers that a term takes beyond one for each operand.
---@param f Form
---@param target Target
---@param shorter integer the tile's shorter side
---@return integer
function terms.spare_registers(f, target, shorter)
    return terms.go_in_pairs(f, target) and shorter + 3 or f.pairwise and 2 or 0
end

return terms
