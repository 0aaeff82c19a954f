-- Inlined vector maths for f32 and f64. docs/maths.md has the methods and the error bounds.
-- On one target, a result depends on neither the number of lanes nor what the other lanes hold.

local Scope = require("lib.maths.scope")
local raise = require("lib.maths.raise")
local shuffle = require("lib.shuffle")

local maths = {}

---@type table<string, MathsRoutine>
local ROUTINES = {}
for family in
    ([[primitives arithmetic remainder exponential logarithm power
    trigonometry]]):gmatch("%S+")
do
    for word, routine in pairs((require("lib.maths." .. family))) do
        ROUTINES[word] = routine
    end
end

---The routines that are operations of the language, or cases of them.
---@type table<string, true>
local OPERATIONS = {}
for op in
    ([[floor ceil round sqrt rsqrt min max floordiv mod exp expm1 log log1p pow
    sin cos tan atan2 tanh sigmoid erf rsqrt_of_normal]]):gmatch("%S+")
do
    OPERATIONS[op] = true
end
for word, routine in pairs(raise.routines) do
    ROUTINES[word], OPERATIONS[word] = routine, true
end

local NARROWEST_BYTES = 16

---Defines `op` for a width that no register has, by calls at a width nearer to one.
---Spare lanes repeat real ones, so that they never ask for a slow path of their own.
---@param unit Unit
---@param op string
---@param element "f32"|"f64"
---@param lanes integer?
---@param inner integer the lanes of those calls
---@return string
local function adapt(unit, op, element, lanes, inner)
    local outer = unit:type(element, lanes)
    local name = ("maths_%s_%s"):format(op, outer)
    local function each(format)
        local texts = {}
        for place, parameter in ipairs(ROUTINES[op].parameters or { "x" }) do
            texts[place] = format:gsub("@", parameter)
        end
        return table.concat(texts, ", ")
    end
    local function call(argument)
        return ("%s(%s)"):format(maths.call(unit, op, element, inner), each(argument))
    end
    return unit:need(name, function()
        local vector = unit:type(element, inner)
        local value
        if not lanes then
            value = call("(" .. vector .. ")@") .. "[0]"
        elseif lanes < inner then
            local whole = call(shuffle.pick("@", "@", inner, function(lane)
                return lane % lanes
            end))
            value = shuffle.pick(whole, "(" .. vector .. ")0", lanes, function(lane)
                return lane
            end)
        else
            value = shuffle.join({ call("@.lo"), call("@.hi") }, inner)
        end
        local parameters = each(outer .. " @")
        return ("INLINE %s %s(%s) {\n    return %s;\n}"):format(outer, name, parameters, value)
    end)
end

---@param op string
---@return boolean
function maths.has(op)
    return OPERATIONS[op] or false
end

---A number, not below 0, that a float expression is at least unless it is NaN.
---@param e Expr
---@param depth integer how far to look
---@return number?
local function floor_of(e, depth)
    local x, y = e.args[1], e.args[2]
    if e.op == "const" then
        return e.value >= 0 and e.value or nil
    elseif e.op == "abs" or e.op == "exp" or e.op == "mul" and x == y then
        return 0
    elseif depth > 0 and e.op == "add" then
        local left = floor_of(x, depth - 1)
        local right = left and floor_of(y, depth - 1)
        return right and math.max(assert(left), right)
    elseif depth > 0 and e.op == "reduce" and e.reduction == "sum" then
        return floor_of(x, depth - 1) and 0
    end
    return nil
end

---A quicker routine of the first argument alone, where `e` is such a case of its operation.
---@param e Expr of f32 or f64
---@return string?
function maths.case_of(e)
    if e.op == "pow" and e.args[2].op == "const" then
        return raise.routine_for(e.args[2].value)
    elseif e.op == "rsqrt" then
        local is_normal = (floor_of(e.args[1], 8) or 0) >= Scope.FORMATS[e.type].smallest_normal
        return is_normal and "rsqrt_of_normal" or nil
    end
    return nil
end

-- These use no builtin of a fixed width before AVX-512.
local WIDENED = { exp = true, expm1 = true, tanh = true, sigmoid = true, erf = true, log = true }
WIDENED.sin, WIDENED.cos = true, true

---The most lanes for which `op` takes several registers in step, rather than one after another.
---@param unit Unit
---@param op string any operation
---@param element TypeName
---@return integer? # nil if it never does
function maths.widest(unit, op, element)
    local target, format = unit.target, Scope.FORMATS[element]
    local widens = WIDENED[op] and target.architecture == "x86_64" and not target.features.avx512f
    return widens and format and 4 * target.vector_bytes // format.bytes or nil
end

---The name of an inline C function that computes `op` on `unit:type(element, lanes)`.
---@param unit Unit
---@param op string one that `maths.has`
---@param element TypeName "f32" or "f64"
---@param lanes integer? a power of two, or nil for a scalar
---@return string
function maths.call(unit, op, element, lanes)
    if not (maths.has(op) and Scope.FORMATS[element]) then
        error(("there is no vector maths for %s of %s"):format(op, element), 2)
    elseif lanes and (lanes < 1 or lanes & (lanes - 1) ~= 0) then
        error(("%s needs a power of two of lanes, not %s"):format(op, lanes), 2)
    end
    ---@cast element "f32"|"f64"
    local bytes = Scope.FORMATS[element].bytes
    if not lanes or lanes * bytes < NARROWEST_BYTES then
        return adapt(unit, op, element, lanes, NARROWEST_BYTES // bytes)
    elseif lanes > (maths.widest(unit, op, element) or unit.target.vector_bytes // bytes) then
        return adapt(unit, op, element, lanes, lanes // 2)
    end
    return Scope.new(unit, ROUTINES, element, lanes):routine(op)
end

return maths
