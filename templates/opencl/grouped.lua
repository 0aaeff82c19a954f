-- Sums of products of bytes, four terms at a time, in the tiles of `opencl/contraction`: matmul and
-- convolutions with zero points and requantisation fused. The sums are exact.

local form = require("lib.opencl.product.form")
local guess = require("lib.opencl.product.guess")
local products = require("lib.opencl.product.program")
local words = require("lib.opencl.product.words")

local FIRST_WITH_DP4A = 61

---@param group Group
---@param native boolean
---@return Product? product, string? reason if there is none
local function product_of(group, native)
    local product, reason = form.of_group(group)
    return product and words.of(product, native),
        reason or "it is no long i32 sum of products of bytes"
end

---@type Template
return {
    priority = 55,

    accepts = function(group)
        local product, reason = product_of(group, false)
        return product ~= nil, not product and reason or nil
    end,

    space = function(group, target)
        return guess.space(assert(product_of(group, false)), target)
    end,

    emit = function(group, target, point)
        ---@cast point ProductPoint
        local function program(native)
            return products.program(group, target, assert(product_of(group, native)), point)
        end
        if target.device.capability < FIRST_WITH_DP4A then
            return program(false):emit()
        end
        local special = program(true):describe() --[[@as SpecialProgram]]
        special.cards = { capability = FIRST_WITH_DP4A }
        function special.suits()
            return true
        end
        return program(false):emit(special)
    end,
}
