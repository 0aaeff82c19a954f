-- OpenCL in which the costly operations are calls, so that a driver compiles each of them once for
-- a whole batch.

local Unit = require("lib.unit")
local dialect = require("lib.opencl.dialect")
local element = require("lib.element")

local COSTLY = {}
for op in
    ([[div sqrt rsqrt exp expm1 log log1p pow sin cos tan atan2 tanh sigmoid erf floordiv
    mod]]):gmatch("%S+")
do
    COSTLY[op] = true
end

-- One instruction on a CPU, but a routine on a GPU.
local NATIVE_ON_CPU = { div = true, sqrt = true }

local UNARY = "static __attribute__((noinline)) $T $F($T a) { return $value; }"
local BINARY = "static __attribute__((noinline)) $T $F($T a, $T b) { return $value; }"

---@param unit Unit
---@param op string
---@param name TypeName
---@param args string[]
---@return string?
local function apply(unit, op, name, args)
    local is_native = NATIVE_ON_CPU[op] and not unit.target.device.is_gpu
    if not (COSTLY[op] and element.is_float(name)) or is_native then
        return dialect.apply(unit, op, name, args)
    end
    local helper = ("shared_%s_%s"):format(op, name)
    unit:need(helper, function()
        local value = op == "div" and "a / b"
            or assert(dialect.apply(unit, op, name, { "a", args[2] and "b" }))
        return Unit.fill(args[2] and BINARY or UNARY, { T = name, F = helper, value = value })
    end)
    return ("%s(%s)"):format(helper, table.concat(args, ", "))
end

return setmetatable({ apply = apply }, { __index = dialect }) --[[@as Dialect]]
