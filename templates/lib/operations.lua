-- The C text of each operation of the language, for scalars and vectors alike.

local Unit = require("lib.unit")
local element = require("lib.element")
local half = require("lib.half")
local maths = require("lib.maths.init")

local operations = {}

---The C type of a value.
---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@return string
function operations.type(unit, name, lanes)
    return unit:type(element.computed(name), lanes)
end

---The scalar `x` in every lane.
---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@param x string
---@return string
function operations.splat(unit, name, lanes, x)
    if not lanes then
        return x
    end
    local sign = name == "bool" and "-" or ""
    return ("((%s)(%s%s))"):format(operations.type(unit, name, lanes), sign, x)
end

---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@param value number
---@return string
function operations.constant(unit, name, lanes, value)
    local literal = element.literal(name, value, unit.dialect and unit.dialect.spelling)
    return operations.splat(unit, name, lanes, literal)
end

---What a read outside the array gives, unless a boundary word takes it back inside.
---@param unit Unit
---@param array Array
---@param lanes integer?
---@return string
function operations.padding(unit, array, lanes)
    return operations.constant(unit, array.type, lanes, array.pad and array.pad.value or 0)
end

---C's own conversion, lane by lane.
---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@param x string
---@return string
function operations.convert(unit, name, lanes, x)
    local to = operations.type(unit, name, lanes)
    return lanes and ("__builtin_convertvector(%s, %s)"):format(x, to) or ("(%s)(%s)"):format(to, x)
end

---@param unit Unit
---@param name TypeName of `x` and `y`
---@param lanes integer?
---@param condition string a bool value, or a comparison of any width
---@param x string
---@param y string
---@return string
function operations.select(unit, name, lanes, condition, x, y)
    if lanes then
        condition = operations.convert(unit, element.mask(name), lanes, condition)
    end
    return ("(%s ? %s : %s)"):format(condition, x, y)
end

---Whether a comparison holds in every lane.
---@param lanes integer?
---@param condition string
---@return string
function operations.every(lanes, condition)
    return lanes and ("__builtin_reduce_and(%s)"):format(condition) or condition
end

-- Bodies of helpers over `a` and `b` of type $T. $U is its unsigned twin, and $BITS its width.
-- A divisor of 0 or -1 never reaches the division, which would trap.
local INTEGER = {
    min = "return a < b ? a : b;",
    max = "return a > b ? a : b;",
    shl = "return ($U)b < ($U)$BITS ? a << (b & ($BITS - 1)) : ($T)0;",
}
local SIGNED = {
    abs = "return a < ($T)0 ? -a : a;",
    sign = "return a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : a;",
    shr = "return a >> (($U)b < ($U)$BITS ? b : ($T)($BITS - 1));",
    divisor = "const $T d = ($U)(b + 1) < ($U)2 ? ($T)1 : b;\n    ",
    floordiv = [[const $T r = a - q * d;
    return ($U)(b + 1) < ($U)2 ? a * b : (r != ($T)0) & ((r ^ d) < ($T)0) ? q - 1 : q;]],
    mod = [[const $T r = a - q * d;
    return (r != ($T)0) & ((r ^ d) < ($T)0) ? r + d : r;]],
    pow = [[$T power = 1, base = a;
    for (int bit = 0; bit < $BITS; bit++, base *= base) {
        power *= ((b >> bit) & 1) != ($T)0 ? base : ($T)1;
    }
    return (b >= ($T)0) | (a == ($T)1) | (a == ($T)-1) ? power : ($T)0;]],
}
local UNSIGNED = {
    abs = "return a;",
    sign = "return a > ($T)0 ? ($T)1 : a;",
    shr = "return b < ($T)$BITS ? a >> (b & ($BITS - 1)) : ($T)0;",
    divisor = "const $T d = b == ($T)0 ? ($T)1 : b;\n    ",
    floordiv = "return b == ($T)0 ? b : q;",
    mod = "return a - q * d;",
    pow = [[$T power = 1;
    for (int bit = 0; bit < $BITS; bit++, a *= a) {
        power *= ((b >> bit) & 1) != ($T)0 ? a : ($T)1;
    }
    return power;]],
}
-- No target divides integer vectors, but f64 gives the exact quotient of those up to 32 bits.
local BY_F64 = "const $T q = __builtin_convertvector(__builtin_convertvector(a, $D) / "
    .. "__builtin_convertvector(d, $D), $T);\n    "
for _, bodies in ipairs({ SIGNED, UNSIGNED }) do
    for _, op in ipairs({ "floordiv", "mod" }) do
        bodies[op .. "_by_f64"] = bodies.divisor .. BY_F64 .. bodies[op]
        bodies[op] = bodies.divisor .. "const $T q = a / d;\n    " .. bodies[op]
    end
end
local FLOAT = {
    abs = "return __builtin_elementwise_abs(a);",
    sign = "return a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : a == a ? ($T)0 : a;",
}

local INFIX =
    { add = "+", sub = "-", mul = "*", div = "/", bitand = "&", bitor = "|", bitxor = "^" }
INFIX["and"], INFIX["or"] = "&", "|"
local COMPARISONS = { lt = "<", le = "<=", gt = ">", ge = ">=", eq = "==", ne = "!=" }

---@param unit Unit
---@param op string
---@param name TypeName
---@param lanes integer?
---@param arity integer
---@return string
local function helper(unit, op, name, lanes, arity)
    local body
    if element.is_float(name) then
        body = FLOAT[op]
        if not body then
            return (unit.maths or maths.call)(unit, op, name, lanes)
        end
    else
        body = INTEGER[op] or (element.is_signed(name) and SIGNED or UNSIGNED)[op]
    end
    local c_type = unit:type(name, lanes)
    local helper_name = op .. "_" .. c_type
    return unit:need(helper_name, function()
        local head = arity == 1 and "INLINE $T $F($T a) {\n    "
            or "INLINE $T $F($T a, $T b) {\n    "
        return Unit.fill(head .. body .. "\n}", {
            T = c_type,
            F = helper_name,
            U = unit:type("u" .. name:sub(2), lanes),
            D = body:find("$D", 1, true) and unit:type("f64", lanes) or "",
            BITS = name:sub(2),
        })
    end)
end

---The lines of a cast to an integer, which saturates and takes NaN to 0.
---@param unit Unit
---@param from TypeName
---@param to TypeName
---@param lanes integer?
---@return string[]
local function saturation(unit, from, to, lanes)
    local low, high = element.limits(to)
    local lines = {}
    local function bound(comparison, value)
        local limit = operations.constant(unit, from, lanes, value)
        lines[#lines + 1] = ("a = a %s %s ? %s : a;"):format(comparison, limit, limit)
    end
    local function magnitude(name)
        return 8 * element.bytes(name) - (element.is_signed(name) and 1 or 0)
    end
    local result = operations.convert(unit, to, lanes, "a")
    if not element.is_float(from) then
        if element.limits(from) < low then
            bound("<", low)
        end
        if magnitude(from) > magnitude(to) then
            bound(">", high)
        end
    else
        local zero = operations.constant(unit, from, lanes, 0)
        lines[1] = ("a = a %s ? a : %s;"):format(low == 0 and "> 0" or "== a", zero)
        if low < 0 then
            bound("<", low + 0.0)
        end
        if element.bytes(to) < element.bytes(from) then
            bound(">", high + 0.0)
            if element.bytes(to) < 4 then
                result =
                    operations.convert(unit, to, lanes, operations.convert(unit, "i32", lanes, "a"))
            end
        else -- The highest value is no float, so the lanes above it are set after the conversion.
            local over = "a >= " .. operations.constant(unit, from, lanes, 2.0 ^ magnitude(to))
            local within = operations.convert(unit, to, lanes, ("(%s ? %s : a)"):format(over, zero))
            local highest = operations.constant(unit, to, lanes, high)
            result = operations.select(unit, to, lanes, over, highest, within)
        end
    end
    lines[#lines + 1] = "return " .. result .. ";"
    return lines
end

---A cast with the language's meaning.
---@param unit Unit
---@param from TypeName
---@param to TypeName
---@param lanes integer?
---@param x string
---@return string
function operations.cast(unit, from, to, lanes, x)
    if from == to then
        return x
    elseif element.is_half(from) then
        return operations.cast(unit, "f32", to, lanes, half.widen(unit, from, lanes, x))
    elseif element.is_half(to) then
        -- An integer that f32 does not hold is infinite in f16 anyway.
        if from == "f64" or to == "bf16" and from ~= "f32" and element.bytes(from) >= 4 then
            return half.narrow_wide(unit, from, to, lanes, x)
        end
        return half.narrow(unit, to, lanes, operations.cast(unit, from, "f32", lanes, x))
    elseif to == "bool" then
        local zero = operations.constant(unit, from, lanes, 0)
        return operations.convert(unit, to, lanes, x .. " != " .. zero)
    elseif from == "bool" then
        return operations.convert(unit, to, lanes, lanes and "-" .. x or x)
    elseif element.is_float(to) then
        return operations.convert(unit, to, lanes, x)
    end
    local from_type = unit:type(from, lanes)
    local name = to .. "_from_" .. from_type
    return unit:need(name, function()
        local body = table.concat(saturation(unit, from, to, lanes), "\n    ")
        local pattern = "INLINE %s %s(%s a) {\n    %s\n}"
        return pattern:format(unit:type(to, lanes), name, from_type, body)
    end) .. "(" .. x .. ")"
end

---@param unit Unit
---@param from TypeName
---@param to TypeName
---@param lanes integer?
---@param x string
---@return string
local function bitcast(unit, from, to, lanes, x)
    local function reinterpret(have, want, value)
        if unit.dialect then
            return unit.dialect.reinterpret(want, ("(%s)(%s)"):format(have, value))
        end
        local pattern = "__builtin_bit_cast(%s, (%s)(%s))"
        return pattern:format(unit:type(want, lanes), unit:type(have, lanes), value)
    end
    if from == "bool" then
        x = operations.cast(unit, from, "i32", lanes, x)
    elseif element.is_float(from) and not element.is_half(from) then
        x = reinterpret(from, "u" .. from:sub(2), x)
    end
    if to == "bool" then
        local lowest = ("(%s & 1)"):format(operations.convert(unit, "i32", lanes, x))
        return operations.cast(unit, "i32", to, lanes, lowest)
    elseif element.is_float(to) and not element.is_half(to) then
        local bits = "u" .. to:sub(2)
        return reinterpret(bits, to, operations.convert(unit, bits, lanes, x))
    end
    return operations.convert(unit, to, lanes, x)
end

---An operation on operands of the type `name`: any but a leaf, a reduction, a cast and `where`.
---@param unit Unit
---@param op string
---@param name TypeName
---@param lanes integer?
---@param args string[] each a word or in brackets
---@return string
function operations.apply(unit, op, name, lanes, args)
    local a, b = args[1], args[2]
    local own = unit.dialect and unit.dialect.apply(unit, op, name, args)
    if own then
        return own
    elseif INFIX[op] then
        return ("%s %s %s"):format(a, INFIX[op], b)
    elseif COMPARISONS[op] or op == "isnan" then
        local test = ("%s %s %s"):format(a, COMPARISONS[op] or "!=", b or a)
        return lanes and operations.convert(unit, "bool", lanes, test) or test
    elseif op == "neg" then
        return "-" .. a
    elseif op == "not" then
        return (lanes and "~" or "!") .. a
    end
    return ("%s(%s)"):format(helper(unit, op, name, lanes, #args), table.concat(args, ", "))
end

---What to give `apply` as the operation of `e`, when it computes in the type `name`.
---@param e Expr
---@param name TypeName
---@param lanes integer?
---@return string
function operations.form(e, name, lanes)
    local divides = (e.op == "floordiv" or e.op == "mod") and e.args[2].op ~= "const"
    local by_f64 = divides and lanes and not element.is_float(name) and element.bytes(name) <= 4
    return by_f64 and e.op .. "_by_f64" or e.op
end

---Since they round down, `//` and `%` by a power of two are a shift and a mask at any sign.
---@param unit Unit
---@param e Expr
---@param name TypeName
---@param lanes integer?
---@param x string
---@return string?
local function by_power_of_two(unit, e, name, lanes, x)
    local divides = (e.op == "floordiv" or e.op == "mod") and not element.is_float(name)
    local divisor = divides and e.args[2].op == "const" and math.tointeger(e.args[2].value)
    if not divisor or divisor < 1 or divisor & (divisor - 1) ~= 0 then
        return nil
    end
    local operand = e.op == "mod" and divisor - 1 or math.floor(math.log(divisor, 2) + 0.5)
    local constant = operations.constant(unit, name, lanes, operand)
    return ("%s %s %s"):format(x, e.op == "mod" and "&" or ">>", constant)
end

---The node `e` over the values of its arguments.
---@param unit Unit
---@param e Expr
---@param lanes integer?
---@param args string[]
---@return string
function operations.node(unit, e, lanes, args)
    local from = e.args[1].type
    if e.op == "cast" then
        return operations.cast(unit, from, e.type, lanes, args[1])
    elseif e.op == "bitcast" then
        return bitcast(unit, from, e.type, lanes, args[1])
    elseif e.op == "where" then
        return operations.select(unit, e.type, lanes, args[1], args[2], args[3])
    end
    local case = element.is_float(from) and not (unit.maths or unit.dialect) and maths.case_of(e)
    if case then
        return operations.apply(unit, case, from, lanes, { args[1] })
    end
    return by_power_of_two(unit, e, from, lanes, args[1])
        or operations.apply(unit, operations.form(e, from, lanes), from, lanes, args)
end

return operations
