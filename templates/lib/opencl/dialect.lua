-- OpenCL C 1.2 as a dialect of the expression printer. Signed overflow is undefined there, so
-- whatever may overflow goes through unsigned types.

local Unit = require("lib.unit")
local element = require("lib.element")

local SCALARS = {
    i8 = "char",
    i16 = "short",
    i32 = "int",
    i64 = "long",
    u8 = "uchar",
    u16 = "ushort",
    u32 = "uint",
    u64 = "ulong",
    f16 = "ushort",
    bf16 = "ushort",
    f32 = "float",
    f64 = "double",
}

-- `lesser` and `greater` are macros so that 32-bit counts stay so.
local PRELUDE = [[
typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef ushort f16;
typedef ushort bf16;
typedef float f32;
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
#define INLINE static inline
#define lesser(a, b) ((a) < (b) ? (a) : (b))
#define greater(a, b) ((a) > (b) ? (a) : (b))
]]

local SAME_NAMES = "floor ceil sqrt rsqrt exp expm1 log log1p pow sin cos tan atan2 tanh erf"
local BUILT_IN = { abs = "fabs", round = "rint" }
for op in SAME_NAMES:gmatch("%S+") do
    BUILT_IN[op] = op
end

-- Bodies of helpers over `a` and `b` of type $T, whose unsigned twin is $U.
local FLOAT = {
    min = "return a < b || a != a ? a : b;",
    max = "return a > b || a != a ? a : b;",
    sigmoid = [[const $T e = exp(-fabs(a));
    return (a < 0 ? e : ($T)1) / (1 + e);]],
    mod = [[const $T r = fmod(a, b);
    return r == 0 ? copysign(($T)0, b) : (r < 0) != (b < 0) ? r + b : r;]],
    floordiv = [[if (b == 0) return a / b;
    const $T r = fmod(a, b), q = (a - r) / b - (r != 0 && (r < 0) != (b < 0));
    return q == 0 ? copysign(($T)0, a / b) : rint(q);]],
}
local SIGNED = {
    abs = "return ($T)abs(a);",
    shl = "return ($U)b < 8 * sizeof a ? ($T)(($U)a << b) : 0;",
    floordiv = [[if (($U)b + 1 < 2) return ($T)(($U)a * ($U)b);
    const $T q = a / b, r = a - q * b;
    return q - (r != 0 && (r ^ b) < 0);]],
    mod = [[if (($U)b + 1 < 2) return 0;
    const $T r = a % b;
    return r != 0 && (r ^ b) < 0 ? r + b : r;]],
    pow = [[$U power = 1, base = a;
    for ($U rest = b; rest != 0; rest >>= 1, base *= base) power *= rest & 1 ? base : 1;
    return b >= 0 || a == 1 || a == -1 ? ($T)power : 0;]],
}
local WRAPPING = { add = "+", sub = "-", mul = "*", neg = "-" }

---@param unit Unit
---@param op string
---@param name TypeName
---@param args string[]
---@return string?
local function apply(unit, op, name, args)
    local float, twin = element.is_float(name), "u" .. name:sub(2)
    if float and BUILT_IN[op] then
        return ("%s(%s)"):format(BUILT_IN[op], table.concat(args, ", "))
    elseif element.is_signed(name) and WRAPPING[op] then
        local left = args[2] and ("(%s)%s "):format(twin, args[1]) or "0 "
        return ("(%s)(%s%s (%s)%s)"):format(name, left, WRAPPING[op], twin, args[#args])
    end
    local body = float and FLOAT[op] or element.is_signed(name) and SIGNED[op]
    if not body then
        return nil
    end
    local helper = op .. "_" .. name
    unit:need(helper, function()
        local head = #args == 1 and "INLINE $T $F($T a) {" or "INLINE $T $F($T a, $T b) {"
        return Unit.fill(head .. "\n    " .. body .. "\n}", { T = name, U = twin, F = helper })
    end)
    return ("%s(%s)"):format(helper, table.concat(args, ", "))
end

return {
    prelude = PRELUDE,
    spelling = {
        nan = { f32 = "NAN", f64 = "((f64)NAN)" },
        inf = { f32 = "INFINITY", f64 = "((f64)INFINITY)" },
        unsigned = "ul",
    },
    apply = apply,

    -- These need no cl_khr_fp16.
    widen = { f16 = "return vload_half(0, (const half *)&a);" },
    narrow = { f16 = "u16 bits;\n    vstore_half_rte(a, 0, (half *)&bits);\n    return bits;" },

    ---@param to TypeName
    ---@param value string
    ---@return string
    reinterpret = function(to, value)
        return ("as_%s(%s)"):format(SCALARS[to], value)
    end,

    ---OpenCL's name for `width` elements, such as `float4`.
    ---@param name TypeName not "bool"
    ---@param width integer
    ---@return string
    vector = function(name, width)
        return width == 1 and name or SCALARS[name] .. width
    end,
}
