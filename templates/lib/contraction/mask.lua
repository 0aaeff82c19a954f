-- An epilogue that drops sums by their place, as `where(j <= i, score, -inf)` does. A tile in which
-- it drops them all need not compute them.

local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")

local mask = {}

local STEEP = 1 << 20 -- a side that grows by more than this might wrap within a tile

---Whether the sum reaches the value only through that side of the `where`.
---@param f Form
---@param choice Expr
---@param side integer the place of an argument
---@return boolean
local function hides_sum(f, choice, side)
    local hides = true
    expr.walk({ f.statement.value, choice.args[1], choice.args[5 - side] }, function(e)
        hides = hides and e ~= f.sum
        return e ~= choice
    end)
    return hides
end

---Whether a comparison is linear across a tile, so that the corners settle it.
---@param f Form
---@param e Expr
---@return boolean
local function is_linear(f, e)
    local linear = expr.is_ordering(e) and e.args[1].type == "i64" and e.args[2].type == "i64"
    for _, side in ipairs(linear and e.args or {}) do
        for _, index in ipairs({ form.last(f.columns.indices), form.last(f.rows.indices) }) do
            local step = side.steps[index.id]
            local slope = step == nil and 0 or step and step.value or STEEP
            linear = linear and slope > -STEEP and slope < STEEP
        end
    end
    return linear
end

---Lists the comparisons of which any, by having the value `drops`, gives the condition that value.
---@param f Form
---@param e Expr
---@param drops boolean
---@param found Expr[]
local function deciding(f, e, drops, found)
    if e.op == (drops and "or" or "and") then
        deciding(f, e.args[1], drops, found)
        deciding(f, e.args[2], drops, found)
    elseif is_linear(f, e) then
        found[#found + 1] = e
    end
end

---Whether any of a tile's sums may be used.
---@param f Form
---@param scope Scope at the tile's first element
---@param rows integer
---@param columns integer
---@return Condition
function mask.keeps_any(f, scope, rows, columns)
    local row, column, keeps = form.last(f.rows.indices), form.last(f.columns.indices), {}
    local function at_a_corner(test, drops)
        local texts = {}
        for _, down in ipairs({ 0, rows - 1 }) do
            for _, along in ipairs({ 0, columns - 1 }) do
                local at = scope:shift(row, down):shift(column, along)
                texts[#texts + 1] = (drops and "!" or "") .. at:value(test)
            end
        end
        return table.concat(texts, " || ")
    end
    for _, choice in ipairs(expr.outermost({ f.statement.value }, "where")) do
        for side = 2, 3 do
            local tests = {}
            if hides_sum(f, choice, side) then
                deciding(f, choice.args[1], side == 3, tests)
            end
            for _, test in ipairs(tests) do
                keeps[#keeps + 1] = at_a_corner(test, side == 3)
            end
        end
    end
    return count.all(keeps)
end

return mask
