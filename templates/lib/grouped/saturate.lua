-- Casts of two AVX-512 vectors of f32 to bytes, in little over half the operations of the general
-- ones: the conversion does the rounding, and packing does most of the saturation.

local Unit = require("lib.unit")

local saturate = {}

saturate.LANES = 32

-- The minimum passes a NaN on. That and all values too low become the least integer, which is right
-- but for a NaN in a signed byte.
local TO_BYTES = [[INLINE $B $name($F2 x) {
    const $F2 most = $most;
    x = most < x ? most : x;
    const union { $F2 both; $F half[2]; } in = {x};
    $I words[2];
    for (int i = 0; i < 2; i++) {
        const $F half = in.half[i];
        const u16 numbers = $signed ? __builtin_ia32_cmpps512_mask(half, half, 7, -1, 4) : -1;
        words[i] = __builtin_ia32_cvtps2dq512_mask(half, ($I)0, numbers, $rounding);
    }
    const $H shorts = __builtin_ia32_packssdw512(words[0], words[1]);
    const $I bytes = ($I)__builtin_ia32_pack${kind}wb512(shorts, shorts);
    return ($B)__builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13);
}]]
local TO_NEAREST, TO_ZERO = 8, 11

---@param value Expr
---@return boolean
function saturate.applies(value)
    return value.op == "cast"
        and value.args[1].type == "f32"
        and (value.type == "u8" or value.type == "i8")
end

---@param scope Scope with `LANES` lanes
---@param cast Expr to which it `applies`
---@return string
function saturate.value(scope, cast)
    local unit, lanes, is_signed = scope.unit, saturate.LANES, cast.type == "i8"
    local rounds = cast.args[1].op == "round"
    local x = scope:spread(rounds and cast.args[1].args[1] or cast.args[1], lanes)
    local name = ("%s_to_%s"):format(rounds and "round" or "truncate", cast.type)
    unit:need(name, function()
        return Unit.fill(TO_BYTES, {
            name = name,
            B = unit:type(cast.type, lanes),
            F2 = unit:type("f32", lanes),
            F = unit:type("f32", lanes // 2),
            I = unit:type("i32", lanes // 2),
            H = unit:type("i16", lanes),
            most = is_signed and 127 or 255,
            signed = is_signed and 1 or 0,
            kind = is_signed and "ss" or "us",
            rounding = rounds and TO_NEAREST or TO_ZERO,
        })
    end)
    return ("%s(%s)"):format(name, x)
end

return saturate
