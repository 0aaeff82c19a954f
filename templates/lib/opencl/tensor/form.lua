-- Which products tensor cores may take, and in which format.

local choices = require("lib.choices")
local element = require("lib.element")
local product_form = require("lib.opencl.product.form")

---@alias TensorFormat "f16"|"bf16"|"tf32"

---@class TensorProduct : Product
---@field format TensorFormat of the factors; their sums are f32

local form = {}

local FEWEST_RESULTS = 256 -- of a matrix, below which a tile is nearly all padding

---Whether every value of an f32 factor is one of the format's.
---@param factor Expr
---@param format TensorFormat
---@return boolean
local function is_exact_in(factor, format)
    local from = (factor.op == "cast" and factor.args[1] or factor).type
    return from == format or element.bytes(from) == 1 or format == "tf32" and element.is_half(from)
end

---The fastest format that loses nothing, or no more than the spec allows.
---@param factors Expr[]
---@param numerics Numerics
---@return TensorFormat?
local function format_of(factors, numerics)
    for _, format in ipairs({ "f16", "bf16", "tf32" }) do
        local exact = is_exact_in(factors[1], format) and is_exact_in(factors[2], format)
        if exact or numerics.multiply == format then
            return format
        end
    end
    return nil
end

---@param group Group
---@return TensorProduct? product, string? reason if there is none
function form.of(group)
    local product, reason = product_form.of_group(group)
    if not product then
        return nil, reason
    end
    local rows, columns = product.source.rows.factors, product.source.columns.factors
    if product.type ~= "f32" or product.source.pairwise or #rows + #columns > 2 then
        return nil, "it is not an f32 sum of products of two factors"
    end
    local format = format_of({ rows[1], columns[1] }, group.numerics)
    if not format then
        return nil, "its factors are not f16 or bf16, and `multiply` does not let them be rounded"
    end
    local results = choices.most(product.rows) * choices.most(product.columns)
    if results < FEWEST_RESULTS then
        return nil, "its matrices are too small"
    end
    ---@cast product TensorProduct
    product.format = format
    return product, nil
end

return form
