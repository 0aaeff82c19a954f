-- The dialect of kernels that LLVM compiles to PTX, which no OpenCL driver sees as source. It is
-- the CPU's C with the few words of OpenCL that templates use, and copt's own maths.

local Unit = require("lib.unit")
local element = require("lib.element")
local opencl = require("lib.opencl.dialect")

-- A comparison of vectors of f64 gives `long`, which i64 must therefore be.
local LONG = [[
#undef __INT64_TYPE__
#define __INT64_TYPE__ long
]]
local PRELUDE = [[
#define __kernel __attribute__((nvptx_kernel))
#define reqd_work_group_size(x, y, z)
#define __global __attribute__((address_space(1)))
#define __local __attribute__((address_space(3)))
#define get_group_id(dimension) __nvvm_read_ptx_sreg_ctaid_x()
#define get_local_id(dimension) (u32)__nvvm_read_ptx_sreg_tid_x()
#define barrier(fence) __syncthreads()
#define VECTOR(name, type, n) typedef type name##n __attribute__((ext_vector_type(n)));
#define VECTORS(v, t) VECTOR(v, t, 2) VECTOR(v, t, 4) VECTOR(v, t, 8) VECTOR(v, t, 16)
VECTORS(char, i8) VECTORS(short, i16) VECTORS(int, i32) VECTORS(long, i64) VECTORS(float, f32)
VECTORS(uchar, u8) VECTORS(ushort, u16) VECTORS(uint, u32) VECTORS(ulong, u64) VECTORS(double, f64)
]]

local WIDEN = [[f32 wide;
    __asm__("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(a));
    return wide;]]

-- The conversion of a pair is the faster instruction.
local NARROW = [[u32 pair;
    __asm__("cvt.rn.%sx2.f32 %%0, %%1, %%1;" : "=r"(pair) : "f"(a));
    return pair;]]

---@param unit Unit
---@param op string
---@param name TypeName
---@param args string[]
---@return string?
local function apply(unit, op, name, args)
    if op == "rsqrt" then
        return ("(1 / __builtin_elementwise_sqrt(%s))"):format(args[1])
    elseif element.is_float(name) and (op == "min" or op == "max") then
        return opencl.apply(unit, op, name, args)
    end
    return nil
end

return {
    LOCAL = "static __local __attribute__((loader_uninitialized))",
    prelude = LONG .. Unit.BASICS .. PRELUDE,
    machine = { architecture = "nvptx", features = { fma = true }, vector_bytes = 16 },
    apply = apply,
    vector_literal = "(%s){%s}",
    widen = {
        f16 = WIDEN,
    },
    narrow = { f16 = NARROW:format("f16"), bf16 = NARROW:format("bf16") },

    ---@param to TypeName
    ---@param value string
    ---@return string
    reinterpret = function(to, value)
        return ("__builtin_bit_cast(%s, %s)"):format(to, value)
    end,
}
