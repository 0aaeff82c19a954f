-- The instructions that multiply four bytes in each 32-bit lane by four others. A target "has dot"
-- if it adds them all into 32 bits; the others add pairs into 16.

local Unit = require("lib.unit")
local memory = require("lib.memory")

local products = {}

local PAIRS = "$sum += __builtin_ia32_pmaddubsw$bits(($B)$weights, ($B)$digits);"
local X86_DOT = "$sum = __builtin_ia32_vpdpbusd$bits($sum, ($I)$weights, $digits);"
local NEON_DOT = '__asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"($sum) : "w"($weights), "w"($digits));'
local WIDEN = "__builtin_ia32_pmaddwd$bits($low, ($H)1) + "
    .. "__builtin_ia32_pmaddwd$bits($high, ($H)256)"

---@param target Target
---@return boolean
function products.has_dot(target)
    local x86 = target.vector_bytes == 64 and "avx512vnni" or "avxvnni"
    return target.features.dotprod or target.features[x86] or false
end

---@param target Target
---@return boolean
function products.exist(target)
    local needed = { [16] = "ssse3", [32] = "avx2", [64] = "avx512bw" }
    return products.has_dot(target) or target.features[needed[target.vector_bytes]] or false
end

---Declares a sum of no products.
---@param unit Unit
---@return string
function products.start(unit)
    local bytes, wide = unit.target.vector_bytes, products.has_dot(unit.target)
    local c_type = wide and unit:type("i32", bytes // 4) or unit:type("i16", bytes // 2)
    return unit:variable(c_type, "products", 0)
end

---@param unit Unit
---@param sum string
---@param weights string bytes that are unsigned on x86, and signed on Arm
---@param digits string words of signed bytes
function products.add(unit, sum, weights, digits)
    local target, bytes = unit.target, unit.target.vector_bytes
    local dot = target.architecture == "aarch64" and NEON_DOT or X86_DOT
    local names = { sum = sum, weights = weights, digits = digits, bits = 8 * bytes }
    names.B, names.I = unit:type("char", bytes), unit:type("i32", bytes // 4)
    unit:line(Unit.fill(products.has_dot(target) and dot or PAIRS, names))
    if not products.has_dot(target) then
        memory.settle(unit, { sum }) -- or LLVM regroups the sums, and spills
    end
end

---@param unit Unit
---@param low string the sum for a digit
---@param high string that for the next
---@return string # both as one number, in 32 bits
function products.join(unit, low, high)
    if products.has_dot(unit.target) then
        return ("%s + %s * 256"):format(low, high)
    end
    local bytes = unit.target.vector_bytes
    return Unit.fill(
        WIDEN,
        { low = low, high = high, bits = 8 * bytes, H = unit:type("i16", bytes // 2) }
    )
end

return products
