-- Spells the target builtins that arm_neon.h and immintrin.h would wrap.

local builtins = {}

---A call of a 128-bit NEON builtin, which takes bytes and a code for the element type.
---@param scope MathsScope
---@param name string
---@param arguments string[]
---@return string
function builtins.neon(scope, name, arguments)
    local cast = "(" .. scope.unit:type("i8", 16) .. ")"
    return scope:fill("($F)__builtin_neon_${name}q_v($arguments, $code)", {
        name = name,
        arguments = cast .. table.concat(arguments, ", " .. cast),
        code = scope:by_type(41, 42),
    })
end

---A call of an AVX-512 builtin on all lanes.
---@param scope MathsScope
---@param name string
---@param arguments string[]
---@param rounds boolean? whether its 512-bit form takes a rounding mode
---@return string
function builtins.avx512(scope, name, arguments, rounds)
    local current_mode = rounds and scope:width() == 512 and ", 4" or ""
    return scope:fill("__builtin_ia32_${name}_mask($arguments, ($F)0, -1$mode)", {
        name = name .. scope:by_type("ps", "pd") .. scope:width(),
        arguments = table.concat(arguments, ", "),
        mode = current_mode,
    })
end

return builtins
