-- Integer vectors in narrower lanes than their type's: 16 bits for most work on bytes, and 32 for
-- indices. Each node narrows its operands and widens its result, and LLVM drops those pairs.
-- Ranges also show which powers are small and whole.

local Unit = require("lib.unit")
local element = require("lib.element")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local narrow = {}

-- The fewest bytes in which the targets have each operation.
local LEAST_BYTES = { mul = 2, shl = 2, shr = 2, floordiv = 2, mod = 2, index = 4 }
local BYTEWISE = "add sub neg abs min max bitand bitor bitxor lt le gt ge eq ne where cast"
for op in BYTEWISE:gmatch("%a+") do
    LEAST_BYTES[op] = 1
end
local FOLDS = { sum = "add", min = "min", max = "max" }

-- These are slow in 64 bits, and sums of indices can be tested cheaply for fitting in 32.
local WORTH_A_TEST = { cast = true, floordiv = true, mod = true, lt = true, le = true, gt = true }
WORTH_A_TEST.ge, WORTH_A_TEST.eq, WORTH_A_TEST.ne = true, true, true
local LONGEST_STEP = 1 << 20

---@param e Expr
---@return boolean
local function is_integer(e)
    return e.type ~= "bool" and not element.is_float(e.type)
end

---The type in which a vector of `e` is computed, if that is narrower than the language's.
---@param ranges Ranges
---@param e Expr
---@param least integer? bytes
---@return TypeName?
function narrow.type(ranges, e, least)
    local bytes, parts = LEAST_BYTES[e.op], {}
    if e.op == "reduce" and FOLDS[e.reduction] then
        bytes = 1
    elseif e.op == "cast" and not is_integer(e.args[1]) then
        return e.args[1].type == "bool" and is_integer(e) and "u8" or nil
    elseif e.op == "cast" then
        bytes = element.is_float(e.type) and 4 or 1
    end
    for _, part in ipairs({ e, table.unpack(bytes and e.args or {}) }) do
        if is_integer(part) then
            parts[#parts + 1] = part
        end
    end
    local name = bytes and #parts > 0 and ranges:holding(parts, math.max(bytes, least or 1)) or nil
    local widest = name
        and math.max(element.bytes(parts[1].type), element.bytes(parts[#parts].type))
    return name and element.bytes(name) < widest and name or nil
end

---As `narrow.type`, but no narrower than fills a register with the scope's lanes.
---@param scope Scope
---@param e Expr
---@return TypeName?
function narrow.type_at(scope, e)
    local least = math.min(4, scope.unit.target.vector_bytes // scope.lane.lanes)
    return narrow.type(scope.ranges, e, least)
end

---The node `e` over `args`, of which the integers have the type `name`.
---@param unit Unit
---@param e Expr
---@param name TypeName
---@param lanes integer
---@param args string[]
---@return string # of the type of `e`
local function apply(unit, e, name, lanes, args)
    local text
    if e.op == "cast" then
        return operations.cast(unit, name, e.type, lanes, args[1])
    elseif e.op == "where" then
        text = operations.select(unit, name, lanes, args[1], args[2], args[3])
    else
        text = operations.apply(unit, operations.form(e, name, lanes), name, lanes, args)
    end
    return e.type == "bool" and text or operations.convert(unit, e.type, lanes, text)
end

---@param scope Scope
---@param e Expr linear along the lanes, with a constant step
---@param name TypeName
---@return string
local function ramp(scope, e, name)
    local lanes, step = scope.lane.lanes, e.steps[scope.lane.index.id]
    return ("(%s * %d + (%s)(%s))"):format(
        shuffle.iota(scope.unit, name, lanes),
        step and step.value or 0,
        name,
        scope:lane_at(0):count(e)
    )
end

---An operation on sums of indices whose ranges only the call knows: in 32 bits while they fit.
---@param scope Scope
---@param e Expr
---@return string?
local function tested(scope, e)
    if not WORTH_A_TEST[e.op] or e.op == "cast" and is_integer(e) then
        return nil
    end
    for _, arg in ipairs(e.args) do
        local step = arg.type == "i64" and (arg.steps[scope.lane.index.id] or not scope:varies(arg))
        if
            not step
            or step ~= true and not (step.value and math.abs(step.value + 0.0) < LONGEST_STEP)
        then
            return nil
        end
    end
    local small, wide, fits = {}, {}, {}
    for i, arg in ipairs(e.args) do
        small[i], wide[i] = ramp(scope, arg, "i32"), ramp(scope, arg, "i64")
        fits[i] = ("(u64)(%s) + (1 << 30) < 1u << 31"):format(scope:lane_at(0):count(arg))
    end
    return ("__builtin_expect(%s, 1) ? %s : %s"):format(
        table.concat(fits, " && "),
        apply(scope.unit, e, "i32", scope.lane.lanes, small),
        operations.node(scope.unit, e, scope.lane.lanes, wide)
    )
end

-- f64 has the bits to spare for an f32's power by squaring.
local POWER = [[INLINE $V whole_power_$V($V x, i32 n) {
    $D base = __builtin_convertvector(x, $D), power = 1;
    for (i32 bits = n < 0 ? -n : n; bits; bits >>= 1, base *= base) {
        if (bits & 1) power *= base;
    }
    return __builtin_convertvector(n < 0 ? 1 / power : power, $V);
}]]
local HIGHEST_POWER = 1024

---An f32 power whose exponent is a small whole number, the same in all lanes.
---@param scope Scope
---@param e Expr
---@return string?
local function whole_power(scope, e)
    local unit, lanes, exponent = scope.unit, scope.lane.lanes, e.args[2]
    local low, high = -math.huge, math.huge
    if exponent.op == "const" and exponent.value % 1 == 0 then
        low, high = exponent.value, exponent.value
    elseif exponent.op == "cast" then
        low, high = scope.ranges:of(exponent.args[1])
    end
    if scope:varies(exponent) or math.max(-low, high) > HIGHEST_POWER then
        return nil
    end
    local types = { V = unit:type("f32", lanes), D = unit:type("f64", lanes) }
    local helper = unit:need("whole_power_" .. types.V, function()
        return Unit.fill(POWER, types)
    end)
    return ("%s(%s, (i32)%s)"):format(helper, scope:value(e.args[1]), scope:value(exponent))
end

---The vector of `e`, which varies and is no load or reduction; nil if nothing narrower serves.
---@param scope Scope
---@param e Expr
---@return string?
function narrow.node(scope, e)
    local unit, lanes, name = scope.unit, scope.lane.lanes, narrow.type_at(scope, e)
    if e.op == "pow" and e.type == "f32" then
        return whole_power(scope, e)
    elseif not name then
        return tested(scope, e)
    elseif e.op == "index" then
        return operations.convert(unit, e.type, lanes, ramp(scope, e, name))
    elseif e.op == "cast" and e.args[1].type == "bool" then
        return nil
    end
    local args = {}
    for i, arg in ipairs(e.args) do
        args[i] = scope:spread(arg, lanes)
        args[i] = is_integer(arg) and operations.convert(unit, name, lanes, args[i]) or args[i]
    end
    return apply(unit, e, name, lanes, args)
end

---The vector of a reduction for which `narrow.type_at` gives a type.
---@param scope Scope
---@param reduction Expr
---@param terms Scope[] one at each of its terms
---@return string
function narrow.reduction(scope, reduction, terms)
    local unit, lanes, total = scope.unit, scope.lane.lanes, nil
    local name = assert(narrow.type_at(scope, reduction))
    for _, at in ipairs(terms) do
        local term = operations.convert(unit, name, lanes, at:spread(reduction.args[1], lanes))
        local op = FOLDS[reduction.reduction]
        local text = total and operations.apply(unit, op, name, lanes, { total, term }) or term
        total = unit:constant(unit:type(name, lanes), "part", text)
    end
    return operations.convert(unit, reduction.type, lanes, total)
end

return narrow
