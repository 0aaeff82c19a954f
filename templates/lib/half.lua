-- Conversions of f16 and bf16, whose values are held as their bits. None calls a library, and each
-- rounds once, to nearest even.

local Unit = require("lib.unit")
local element = require("lib.element")
local shuffle = require("lib.shuffle")

local half = {}

-- Bodies of functions of `a`, for scalars and vectors alike. $F, $I, $U and $H are f32, i32, u32
-- and u16; TO_X(v) converts to the type $X, and AS_X(v) reinterprets.
local WIDEN = {
    bf16 = "return AS_F(TO_U(a) << 16);",
    f16 = [[const $I size = (TO_I(a) & 0x7fff) << 13;
    const $I tiny = AS_I(AS_F(size + (113 << 23)) - 0x1p-14f) & 0x7fffffff;
    const $I usual = size + (size >= (31 << 23) ? ($I)(224 << 23) : ($I)(112 << 23));
    return AS_F(AS_U(size < (1 << 23) ? tiny : usual) | ((TO_U(a) & 0x8000) << 16));]],
}
local ROUND_TO_BF16 = [[const $U bits = AS_U(a);
    const $U rounded = a == a ? bits + 0x7fff + ((bits >> 16) & 1) : ($U)-1;
    ]]
local NARROW = {
    bf16 = ROUND_TO_BF16 .. "return TO_H(rounded >> 16);",
    f16 = [[const $I size = AS_I(a) & 0x7fffffff;
    const $I tiny = AS_I(AS_F(size) + 0.5f) - (126 << 23); // the sum's last place is f16's least
    const $I usual = (size - (112 << 23) + 0xfff + ((size >> 13) & 1)) >> 13;
    const $I huge = size > (255 << 23) ? ($I)0x7e00 : ($I)0x7c00;
    const $I bits = size >= (143 << 23) ? huge : size < (113 << 23) ? tiny : usual;
    return TO_H(bits | ((AS_I(a) >> 16) & 0x8000));]],
}
-- The empty statement keeps LLVM from doing the work that follows in f16, a lane at a time.
local NATIVE_WIDEN = [[typedef _Float16 halves __attribute__((ext_vector_type($lanes)));
    $F wide = TO_F(__builtin_bit_cast(halves, a));
    __asm__("" : "+$register"(wide));
    return wide;]]
local NEON_NARROW = [[typedef _Float16 halves __attribute__((ext_vector_type($lanes)));
    return AS_H(__builtin_convertvector(a, halves));]]
local X86_NARROW = {
    [4] = "return ((u16x8)__builtin_ia32_vcvtps2ph(a, 0)).lo;",
    [8] = "return ($H)__builtin_ia32_vcvtps2ph256(a, 0);",
    [16] = "return ($H)__builtin_ia32_vcvtps2ph512_mask(a, 0, (i16x16)0, -1);",
}

-- The instruction takes a subnormal as 0, so those go the long way.
local X86_TO_BF16 = [[if (__builtin_expect(!__builtin_ia32_fpclassps512_mask(a, 0x20, -1), 1)) {
        $H rounded;
        __asm__("vcvtneps2bf16 %1, %0" : "=v"(rounded) : "v"(a));
        return rounded;
    }
    ]]

-- With AVX2, one shuffle of bytes does the work of a shift and a change of width, which compete
-- for the same units. LLVM would undo that if it could see the picks.
local PICKS = [[typedef char bytes __attribute__((vector_size(32)));
    $U picks = {%s};
    __asm__("" : "+v"(picks));
    ]]
local AVX2_WIDEN = PICKS:format(
    "0x1008080, 0x3028080, 0x5048080, 0x7068080, 0x9088080, 0xb0a8080, 0xd0c8080, 0xf0e8080"
) .. "return ($F)__builtin_ia32_pshufb256((bytes)%s, (bytes)picks);"
local AVX2_NARROW = ROUND_TO_BF16
    .. PICKS:format("0x7060302, 0xf0e0b0a, 0, 0, 0x7060302, 0xf0e0b0a, 0, 0")
    .. [[const $U picked = ($U)__builtin_ia32_pshufb256((bytes)rounded, (bytes)picks);
    return ($H)picked.s0145;]]

-- To f32 with an inexact result made odd, so that the second rounding meets no false tie.
local ODD_FROM_F64 = [[const $F nearest = TO_F(a);
    const $A back = TO_A(nearest);
    const $I bits = AS_I(nearest);
    const $I inward = TO_I(((back > a) & (a > 0)) | ((back < a) & (a < 0))) != 0 ? bits - 1 : bits;
    return AS_F(TO_I(back != a) != 0 ? inward | 1 : bits);]]
local ODD_STEP = "a = $large ? (a | ((a & $low) + $low)) & ~$low : a;\n    "

---A call of a helper, which is defined at its first use.
---@param unit Unit
---@param from TypeName
---@param to TypeName
---@param lanes integer?
---@param x string
---@param body fun(): string
---@return string
local function call(unit, from, to, lanes, x, body)
    local names = { F = "f32", I = "i32", U = "u32", H = "u16", A = from }
    local stem = to == "f32" and not element.is_half(from) and "odd_f32" or to
    local helper = ("%s_from_%s"):format(stem, unit:type(from, lanes))
    local function spell(how, letter, brackets)
        local c_type = unit:type(names[letter], lanes)
        if how == "TO" then
            local pattern = lanes and "__builtin_convertvector($x, $T)" or "(($T)$x)"
            return Unit.fill(pattern, { x = brackets, T = c_type })
        end
        return unit.dialect and unit.dialect.reinterpret(names[letter], brackets)
            or ("__builtin_bit_cast(%s, %s)"):format(c_type, brackets)
    end
    unit:need(helper, function()
        local text, found = body(), 1
        while found > 0 do
            text, found = text:gsub("%f[%w_]([TA][OS])_(%u)(%b())", spell)
        end
        text = text:gsub("%$(%u)", function(letter)
            return unit:type(names[letter], lanes)
        end)
        local head = "INLINE %s %s(%s a) {\n    %s\n}"
        return head:format(unit:type(to, lanes), helper, unit:type(from, lanes), text)
    end)
    return ("%s(%s)"):format(helper, x)
end

---A body that uses the target's instruction, which takes from 4 lanes to a register of f32.
---@param unit Unit
---@param convert fun(unit: Unit, name: TypeName, lanes: integer?, x: string): string
---@param from TypeName
---@param lanes integer?
---@return string
local function native(unit, convert, from, lanes)
    local x86 = unit.target.architecture == "x86_64"
    if not lanes then
        local padded = ("(%s)a"):format(unit:type(from, 4))
        return ("return %s[0];"):format(convert(unit, "f16", 4, padded))
    elseif lanes < 4 then
        local padded = shuffle.pick("a", "a", 4, function(lane)
            return lane % lanes
        end)
        return ("return %s;"):format(shuffle.slice(convert(unit, "f16", 4, padded), 0, lanes))
    elseif 4 * lanes > unit.target.vector_bytes then
        local part = lanes // 2
        local low = convert(unit, "f16", part, shuffle.slice("a", 0, part))
        local high = convert(unit, "f16", part, shuffle.slice("a", part, part))
        return ("return %s;"):format(shuffle.join({ low, high }, part))
    elseif from == "f32" and x86 then
        unit:type(lanes == 16 and "i16" or "u16", math.max(8, lanes))
        return X86_NARROW[lanes]
    end
    local body = from == "f32" and NEON_NARROW or NATIVE_WIDEN
    return (body:gsub("%$(%l+)", { lanes = lanes, register = x86 and "v" or "w" }))
end

---@param unit Unit
---@return boolean
local function has_instructions(unit)
    return unit.target.features.f16c or unit.target.architecture == "aarch64"
end

---The f32 of an f16 or bf16.
---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@param x string
---@return string
function half.widen(unit, name, lanes, x)
    return call(unit, name, "f32", lanes, x, function()
        if unit.dialect then
            return unit.dialect.widen[name] or WIDEN[name]
        elseif name == "bf16" and lanes == 8 and unit.target.features.avx2 then
            return AVX2_WIDEN:format(shuffle.join({ "a", "a" }, lanes))
        end
        return name == "f16" and has_instructions(unit) and native(unit, half.widen, name, lanes)
            or WIDEN[name]
    end)
end

---The f16 or bf16 nearest to an f32.
---@param unit Unit
---@param name TypeName
---@param lanes integer?
---@param x string
---@return string
function half.narrow(unit, name, lanes, x)
    return call(unit, "f32", name, lanes, x, function()
        if unit.dialect then
            return unit.dialect.narrow[name] or NARROW[name]
        elseif name == "bf16" and lanes == 16 and unit.target.features.avx512bf16 then
            return X86_TO_BF16 .. NARROW.bf16
        elseif name == "bf16" and lanes == 8 and unit.target.features.avx2 then
            return AVX2_NARROW
        end
        return name == "f16" and has_instructions(unit) and native(unit, half.narrow, "f32", lanes)
            or NARROW[name]
    end)
end

---Clears the low bits of large integers, in steps that leave from 11 to 24 digits.
---@param from TypeName
---@return string
local function odd_from_integer(from)
    local steps = {}
    for top = 24, 8 * element.bytes(from) - 1, 14 do
        local large = ("(a >= ($A)%d)"):format(1 << top)
        if element.is_signed(from) then
            large = ("(%s | (a <= ($A)-%d))"):format(large, 1 << top)
        end
        local low = ("($A)%d"):format((1 << (top - 10)) - 1)
        steps[#steps + 1] = ODD_STEP:gsub("%$(%l+)", { large = large, low = low })
    end
    return table.concat(steps) .. "return TO_F(a);"
end

---The f16 or bf16 nearest to an f64, or to an integer of 32 or 64 bits.
---@param unit Unit
---@param from TypeName
---@param to TypeName
---@param lanes integer?
---@param x string
---@return string
function half.narrow_wide(unit, from, to, lanes, x)
    local odd = call(unit, from, "f32", lanes, x, function()
        return from == "f64" and ODD_FROM_F64 or odd_from_integer(from)
    end)
    return half.narrow(unit, to, lanes, odd)
end

return half
