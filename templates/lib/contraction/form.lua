-- Recognises a contraction, out = epilogue(sum(a * b)), and gives each index its role.
--
-- One kept index is chosen to run across the lanes of the results. The factors that use it are the
-- `columns` operand, and the others the `rows` operand. A kept index belongs to the side that alone
-- uses it, else to the batch.

local Slide = require("lib.slide")
local Triangle = require("lib.contraction.triangle")
local element = require("lib.element")
local expr = require("lib.expr")
local operations = require("lib.operations")
local packed = require("lib.packed")

---@class Side
---@field factors Expr[] their product is the operand
---@field indices Index[] the last is the one that tiles run along; there may be none

---@class Form
---@field statement Statement
---@field sum Expr
---@field type TypeName in which products are summed
---@field pairwise table<integer, true>? unless the term is a product: the ids of the nodes of the
--- body that lie above the operands. Each side is then one factor, and `sum` may be a min or max.
---@field rows Side
---@field columns Side
---@field batch Index[]
---@field depth Index[] the reduced indices, the most nearly contiguous last
---@field triangle Triangle? in the last of the columns or all the depth, led by the last row index

---@class Leeway what a template takes beyond sums of products over boxes
---@field pairwise boolean? any body of two operands, and min and max
---@field triangles boolean?

local form = {}

local UNKNOWN = 1 << 20 -- stands for an extent or a step that only the call knows

---Whether the operand varies with `index`, and is contiguous in it.
---@param side Side
---@param index Index?
---@return boolean
function form.contiguous(side, index)
    if not index then
        return false
    end
    for _, factor in ipairs(side.factors) do
        if factor.uses[index.id] and not expr.contiguous(factor, index) then
            return false
        end
    end
    return expr.any_uses(side.factors, index)
end

---The operand's read of a packed array, if its panels run across the side's last index and all
---else in it is contiguous there.
---@param side Side
---@return PanelRead?
function form.panels(side)
    local index, found = side.indices[#side.indices], nil
    for _, load in ipairs(index and expr.find(side.factors, "load") or {}) do
        local read = packed.across(load, index)
        if not read and load.uses[index.id] and expr.step(load, index) ~= 1 then
            return nil
        end
        found = found or read
    end
    return found
end

---Whether vectors along the side's last index can be loaded where the operand lies.
---@param side Side
---@return boolean
function form.loads_vectors(side)
    return form.contiguous(side, side.indices[#side.indices]) or form.panels(side) ~= nil
end

---Whether reading the operand is all there is to computing it.
---@param side Side
---@return boolean
function form.is_plain(side)
    local load = side.factors[1]
    return #side.factors == 1 and load.op == "load" and not expr.may_leave(load)
end

---Whether it is one filter, no longer than its results, with a window that slides along them.
---@param f Form
---@param target Target
---@return boolean
function form.is_lone_filter(f, target)
    local columns, lanes = f.columns.indices, expr.lanes(target, f.type)
    local column = columns[#columns]
    if #f.rows.indices > 0 or not form.contiguous(f.columns, column) then
        return false
    end
    for _, index in ipairs(columns) do
        local place = Slide.tap(f.sum, column, index, index == column and lanes or 1)
        if place and (f.sum.indices[place].extent or UNKNOWN) <= (index.extent or UNKNOWN) then
            return true
        end
    end
    return false
end

---A scope in which every range of the form is the longest that it gets.
---@param f Form
---@param scope Scope
---@return Scope
function form.hull(f, scope)
    return f.triangle and f.triangle:hull(scope) or scope
end

---The operand in the type of the sum.
---@param f Form
---@param side Side
---@param scope Scope
---@return string
function form.value(f, side, scope)
    local lanes, values = scope.lane and scope.lane.lanes, {}
    for i, factor in ipairs(side.factors) do
        values[i] =
            operations.cast(scope.unit, factor.type, f.type, lanes, scope:spread(factor, lanes))
    end
    return "(" .. table.concat(values, " * ") .. ")"
end

---Parts a product into the factors with and without `index`, regrouping it no more than needed.
---@param product Expr
---@param index Index
---@param kept Index[]
---@param with Expr[]
---@param without Expr[]
local function part(product, index, kept, with, without)
    for _, factor in ipairs(product.args) do
        local ties = false
        if factor.op == "mul" and factor.uses[index.id] then
            local x, y = factor.args[1], factor.args[2]
            if x.uses[index.id] then
                x, y = y, x
            end
            for _, k in ipairs(kept) do
                ties = ties or not x.uses[index.id] and x.uses[k.id] and not y.uses[k.id]
            end
        end
        if ties then
            part(factor, index, kept, with, without)
        else
            table.insert(factor.uses[index.id] and with or without, factor)
        end
    end
end

---Sorts by rising merit, and equals by their ids.
---@param indices Index[]
---@param merit fun(index: Index): number
local function sort_by(indices, merit)
    table.sort(indices, function(x, y)
        local mx, my = merit(x), merit(y)
        return mx < my or mx == my and x.id < y.id
    end)
end

---@param loads Expr[]
---@param index Index
---@return integer # the least distance that any of the loads moves with the index
local function least_step(loads, index)
    local least = UNKNOWN
    for _, load in ipairs(loads) do
        if load.uses[index.id] then
            least = math.min(least, math.abs(expr.step(load, index) or UNKNOWN))
        end
    end
    return least
end

---@param f Form
local function order_indices(f)
    local row_loads = expr.find(f.rows.factors, "load")
    local column_loads = expr.find(f.columns.factors, "load")
    sort_by(f.rows.indices, function(index)
        local step = least_step({ f.statement.target, table.unpack(row_loads) }, index)
        return math.min(index.extent or UNKNOWN, 24) + 1 / (1 + step)
    end)
    sort_by(f.depth, function(index)
        local steps = math.min(least_step(row_loads, index), least_step(column_loads, index))
        return math.min(index.extent or UNKNOWN, 8)
            + 1 / (1 + steps)
            - least_step(row_loads, index) / UNKNOWN ^ 2
    end)
end

local PAIRWISE = { sum = true, min = true, max = true }

---@param sum Expr
---@return boolean
local function is_of_products(sum)
    return sum.reduction == "sum" and sum.args[1].op == "mul"
end

---Makes `f` pairwise if its body comes down to one operand with `index` and one without.
---@param f Form
---@param index Index
---@param is_operand fun(e: Expr): boolean
---@return boolean
local function pair_up(f, index, is_operand)
    local rows, columns, above, fits = {}, {}, {}, true
    expr.walk(f.sum.args, function(e)
        if is_operand(e) then
            table.insert(e.uses[index.id] and columns or rows, e)
        elseif #expr.find({ e }, "index") > 0 then
            above[e.id], fits = true, fits and e.op ~= "load" and e.op ~= "index"
            return true
        end
        return false
    end)
    local is_pair = fits and #rows == 1 and #columns == 1
    if is_pair and rows[1].type == f.type and columns[1].type == f.type then
        f.rows.factors, f.columns.factors, f.pairwise = rows, columns, above
    end
    return f.pairwise ~= nil
end

---Tries as operands the largest parts of the body that lack a kept index, then its bare loads.
---@param f Form
---@param index Index
---@return boolean
local function part_pairwise(f, index)
    local body = f.sum.args[1]
    local function is_one_sided(e)
        local lacks = false
        for _, kept in ipairs(f.statement.indices) do
            lacks = lacks or body.uses[kept.id] and not e.uses[kept.id]
        end
        return lacks and #expr.find({ e }, "index") > 0
    end
    local function is_bare(e)
        return e.op == "load" and is_one_sided(e)
    end
    return f.type == f.sum.type and (pair_up(f, index, is_one_sided) or pair_up(f, index, is_bare))
end

---The contraction's sum, or why the statement is none.
---@param statement Statement
---@param numerics Numerics
---@param leeway Leeway
---@return Expr? sum, string? reason, Triangle? triangle
local function find_sum(statement, numerics, leeway)
    local reductions = expr.find({ statement.value }, "reduce")
    local sum, triangle = reductions[1], nil
    local is_pairwise = leeway.pairwise and sum and PAIRWISE[sum.reduction]
    if #reductions ~= 1 or not (is_pairwise or is_of_products(sum)) then
        return nil, "it is not one sum of products"
    elseif numerics.accumulate == "compensated" and sum.type == "f64" then
        return nil, "it asks for compensated sums"
    end
    for _, indices in ipairs({ statement.indices, sum.indices }) do
        for _, index in ipairs(indices) do
            if not index.uniform and leeway.triangles and not triangle then
                triangle = Triangle.of(index, statement, sum)
            end
            local moves = triangle and triangle.index == index
            if not (index.uniform or moves) or index.extent == 0 then
                return nil, "a range is empty or depends on another index"
            elseif not (moves or expr.is_sized(index)) then
                return nil, "a range depends on an array"
            end
        end
    end
    return sum, nil, triangle
end

---Makes a triangle's leader the last of the rows. False if the form does not suit the triangle.
---@param f Form
---@param triangle Triangle
---@return boolean
local function follow(f, triangle)
    local rows = f.rows.indices
    local fits = triangle.index == form.last(f.columns.indices)
        or #f.depth == 1 and triangle.index == f.depth[1]
    for place, index in ipairs(fits and rows or {}) do
        if index == triangle.leader then
            table.insert(rows, table.remove(rows, place))
            f.triangle = triangle
            return true
        end
    end
    return false
end

---The form in which `index` runs across lanes, if the product has a factor without it.
---@param statement Statement
---@param sum Expr
---@param numerics Numerics
---@param index Index
---@param pairwise boolean?
---@return Form?
local function orient(statement, sum, numerics, index, pairwise)
    local wide = element.is_float(sum.type)
        and sum.reduction == "sum"
        and numerics.accumulate ~= "default"
    ---@type Form
    local f = {
        statement = statement,
        sum = sum,
        type = wide and "f64" or sum.type,
        rows = { factors = {}, indices = {} },
        columns = { factors = {}, indices = {} },
        batch = {},
        depth = { table.unpack(sum.indices) },
    }
    if is_of_products(sum) then
        part(sum.args[1], index, statement.indices, f.columns.factors, f.rows.factors)
    end
    local parted = #f.columns.factors > 0 and #f.rows.factors > 0
    if not (parted or pairwise and part_pairwise(f, index)) then
        return nil
    end
    for _, kept in ipairs(statement.indices) do
        local in_rows, in_columns =
            expr.any_uses(f.rows.factors, kept), expr.any_uses(f.columns.factors, kept)
        if kept ~= index then
            local side = in_rows and f.rows or f.columns
            table.insert(in_rows == in_columns and f.batch or side.indices, kept)
        end
    end
    table.insert(f.columns.indices, index)
    order_indices(f)
    return f
end

---Every form of a statement, the one along its last index first.
---@param statement Statement
---@param numerics Numerics
---@param leeway Leeway?
---@return Form[] forms, string? reason if there are none
function form.all(statement, numerics, leeway)
    local forms, sum, reason, triangle = {}, find_sum(statement, numerics, leeway or {})
    for i = sum and #statement.indices or 0, 1, -1 do
        local index = statement.indices[i]
        local f = orient(statement, assert(sum), numerics, index, leeway and leeway.pairwise)
        forms[#forms + 1] = f and (not triangle or follow(f, triangle)) and f or nil
    end
    return forms, reason or #forms == 0 and "no kept index belongs to just one factor" or nil
end

---Every form of a group.
---@param group Group
---@param leeway Leeway?
---@return Form[] forms, string? reason if there are none
function form.of_group(group, leeway)
    if #group.statements ~= 1 then
        return {}, "it has several statements"
    end
    return form.all(group.statements[1], group.numerics, leeway)
end

---@generic T
---@param list T[]
---@return T?
function form.last(list)
    return list[#list]
end

return form
