-- A statement as a product of two matrices: a reduction whose terms combine operands that vary with
-- the result's rows and operands that vary with its columns. Each of rows, columns, depth and batch
-- may be several indices, taken as one run of numbers, so a convolution is such a product too.

local contraction = require("lib.contraction.form")
local expr = require("lib.expr")
local grid = require("lib.grid")
local operations = require("lib.operations")

---@class Product
---@field statement Statement
---@field reduction Expr
---@field type TypeName of the operands, and in which terms are reduced
---@field rows Index[]
---@field columns Index[]
---@field batch Index[]
---@field depth Index[]
---@field loads table<string, Expr[]> of the operands of the "rows" and the "columns"
---@field source Form
---@field words ProductWords? if its operands are bytes in words

local form = {}

---@param indices Index[]
---@return boolean
local function has_several_points(indices)
    for _, index in ipairs(indices) do
        if index.extent ~= 1 then
            return true
        end
    end
    return false
end

---@param statement Statement
---@param numerics Numerics
---@return Product? product, string? reason if there is none
function form.of(statement, numerics)
    local candidates, reason = contraction.all(statement, numerics, { pairwise = true })
    local best, least = nil, math.huge
    for _, f in ipairs(candidates) do
        local step = grid.least_step({ statement.target }, f.columns.indices[#f.columns.indices])
        local is_matrix = has_several_points(f.rows.indices)
            and has_several_points(f.columns.indices)
        if is_matrix and step < least then
            best, least = f, step
        end
    end
    if not best then
        return nil, reason or "it has a single row or column"
    end
    local loads = {
        rows = expr.find(best.rows.factors, "load"),
        columns = expr.find(best.columns.factors, "load"),
    }
    local function ordered(side)
        local own = grid.split(statement.indices, grid.among(best[side].indices))
        return grid.by_step(own, loads[side])
    end
    local column = best.columns.indices[#best.columns.indices]
    local columns = grid.without(ordered("columns"), column)
    columns[#columns + 1] = column
    return {
        statement = statement,
        reduction = best.sum,
        type = best.type,
        rows = ordered("rows"),
        columns = columns,
        batch = best.batch,
        depth = grid.by_step(best.sum.indices, expr.find(best.sum.args, "load")),
        loads = loads,
        source = best,
    }
end

---@param group Group
---@return Product? product, string? reason if there is none
function form.of_group(group)
    if #group.statements > 1 then
        return nil, "it has several statements"
    end
    return form.of(group.statements[1], group.numerics)
end

---@param product Product
---@param side string
---@param scope Scope
---@return string
function form.operand(product, side, scope)
    return contraction.value(product.source, product.source[side], scope)
end

---The term of two operands.
---@param product Product
---@param scope Scope
---@param row string
---@param column string
---@return string
function form.term(product, scope, row, column)
    local source = product.source
    if not source.pairwise then
        return "(" .. operations.apply(scope.unit, "mul", product.type, nil, { row, column }) .. ")"
    end
    -- Only the operands use indices, so any text that tells the terms apart will do for them.
    for id in pairs(product.reduction.args[1].uses) do
        scope = scope:at(scope.group.indices[id], row .. " " .. column)
    end
    scope:define(source.rows.factors[1], row)
    scope:define(source.columns.factors[1], column)
    return scope:addend(product.reduction.args[1])
end

return form
