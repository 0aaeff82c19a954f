-- Recognises attention and its like: a product gives each row a line of scores, reductions of those
-- give values for the row, and a second product runs over the line.

local expr = require("lib.expr")
local grid = require("lib.grid")
local product_form = require("lib.opencl.product.form")
local rows_form = require("lib.opencl.rows.form")

---@class DeviceChain
---@field rows DeviceRows
---@field first Product
---@field second Product
---@field row Index
---@field line Index the scores' own
---@field values Statement[] those of one value a row that need a reduction
---@field last_pass integer the pass over the line in which the second product can run

local chain = {}

---@param c DeviceChain
---@param indices Index[]
---@return boolean
local function is_the_line(c, indices)
    return #indices == 1 and indices[1].start == c.line.start and indices[1].stop == c.line.stop
end

---Whether `e` has no reduction, and reads the group's lines only where `index` stands.
---@param c DeviceChain
---@param e Expr
---@param index Index?
---@return boolean
local function stays_in_step(c, e, index)
    for _, load in ipairs(expr.find({ e }, "load")) do
        local producer = c.rows.producers[load.array.id]
        for d, subscript in ipairs(producer and producer.target.args or {}) do
            local is_inner = subscript.index == c.rows.inner[load.array.id][1]
            if is_inner and not (index and load.args[d].index == index) then
                return false
            end
        end
    end
    return #expr.find({ e }, "reduce") == 0
end

---Whether a statement reads the lines only in passes along them.
---@param c DeviceChain
---@param statement Statement
---@return boolean
local function fits(c, statement)
    local inner, possible = c.rows.inner[statement.array.id], true
    if statement ~= c.second.statement and statement.array.role ~= "temporary" then
        return false
    elseif statement ~= c.second.statement and #inner > 0 then
        return is_the_line(c, inner)
            and (statement == c.first.statement or stays_in_step(c, statement.value, inner[1]))
    end
    expr.walk({ statement.value }, function(e)
        if e.op == "reduce" then
            possible = possible
                and is_the_line(c, e.indices)
                and stays_in_step(c, e.args[1], e.indices[1])
        elseif e.op == "load" then
            possible = possible and stays_in_step(c, e, nil)
        end
        return e.op ~= "reduce" and e.op ~= "load"
    end)
    return possible
end

---Leaves `row` alone in the product's rows, with the other outer indices as its batch.
---@param f DeviceRows
---@param product Product
---@param row Index
---@return boolean possible
local function take_by_rows(f, product, row)
    local is_outer = grid.among(f.outer)
    local _, inner = grid.split(product.statement.indices, is_outer)
    local possible = is_outer(row) and grid.among(product.rows)(row) and #inner == #product.columns
    product.rows, product.batch = grid.split(f.outer, grid.among({ row }))
    return possible and #grid.split(product.columns, is_outer) == 0
end

---@param group Group
---@return DeviceChain?
function chain.of(group)
    local statements, f = group.statements, rows_form.of(group)
    local first = product_form.of(statements[1], group.numerics)
    local second = product_form.of(statements[#statements], group.numerics)
    if not (f and first and second) or f.in_place or #first.columns > 1 then
        return nil
    end
    ---@type DeviceChain
    local c = {
        rows = f,
        first = first,
        second = second,
        row = first.rows[#first.rows],
        line = first.columns[1],
        values = {},
        last_pass = math.max(1, #f.levels),
    }
    for _, statement in ipairs(statements) do
        local id = statement.array.id
        if not fits(c, statement) then
            return nil
        end
        c.values[#c.values + 1] = #f.inner[id] == 0 and f.level_of[id] > 0 and statement or nil
    end
    for _, load in ipairs(second.loads.rows) do
        c.last_pass = math.max(c.last_pass, (f.level_of[load.array.id] or 0) + 1)
    end
    return take_by_rows(f, first, c.row) and take_by_rows(f, second, c.row) and c or nil
end

return chain
