-- What the templates for reductions need to know of a group, and where they keep its temporaries.

local contraction = require("lib.contraction.form")
local cost = require("lib.cost")
local count = require("lib.count")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local grid = require("lib.grid")
local memory = require("lib.memory")
local passes = require("lib.rows.passes")
local skew = require("lib.skew")

---@class RowsForm
---@field group Group
---@field lanes integer
---@field outer Index[] the group's, but only those whose ranges follow from the sizes
---@field passes Pass[]
---@field values Expr[] of all statements
---@field reductions Expr[] the outermost
---@field flat boolean whether no statement has loops within the outer ones
local Form = {}
Form.__index = Form

Form.FEW_TERMS = 16 -- so many rows can be read side by side as fast as one
local SHORT_ROW = 64
local UNKNOWN_TRIPS = 16 -- of a range that depends on data

---@param group Group
---@param target Target
---@return RowsForm
function Form.new(group, target)
    local outer, values = grid.split(group.outer, expr.is_sized), expr.values(group.statements)
    local list, flat = passes.cut(group.statements, grid.among(outer)), true
    for _, pass in ipairs(list) do
        flat = flat and #pass.indices == 0
    end
    local reductions, terms = expr.outermost(values), {}
    for i, reduction in ipairs(reductions) do
        terms[i] = reduction.args[1]
    end
    return setmetatable({
        group = group,
        -- A u8 or a bool is computed in 32 bits.
        lanes = math.min(cost.lanes(target, flat and terms or values), target.vector_bytes // 4),
        outer = outer,
        passes = list,
        values = values,
        reductions = reductions,
        flat = flat,
    }, Form)
end

---@return boolean
function Form:has_cumsum()
    for _, reduction in ipairs(expr.find(self.values, "reduce")) do
        if reduction.along then
            return true
        end
    end
    return false
end

---Why the group is for other templates, if it is.
---@return string?
function Form:objection()
    if self:has_cumsum() then
        return "it is a cumsum"
    end
    for _, product in ipairs((contraction.of_group(self.group))) do
        if #product.rows.indices > 0 then
            return "it is a matrix product"
        end
    end
    return #self.reductions == 0 and #self.group.statements[1].indices > 0 and "it reduces nothing"
        or nil
end

---The outer indices without one of them.
---@param index Index?
---@return Index[]
function Form:others(index)
    return grid.without(self.outer, index)
end

---Whether any range of the group depends on `index`.
---@param index Index
---@return boolean
function Form:is_ragged(index)
    return expr.bounds_use(self.group.indices, index)
end

---The model's cost of a vector of rows, with the lanes along `column` or else within the rows.
---@param column Index?
---@return number
function Form:cost(column)
    local total, lanes = 0.0, self.lanes
    for _, pass in ipairs(self.passes) do
        local roots = {}
        for _, statement in ipairs(pass.statements) do
            roots[#roots + 1] = statement.value
            roots[#roots + 1] = statement.array.role ~= "temporary" and statement.target or nil
        end
        if column then
            total = total
                + direction.terms(pass.indices) * direction.cost_across(roots, column, lanes)
        elseif #pass.indices > 0 then
            total = total + select(2, direction.order(pass.indices, roots, lanes))
        else
            for _, reduction in ipairs(expr.outermost(roots)) do
                total = total + select(2, direction.order(reduction.indices, reduction.args, lanes))
            end
        end
    end
    return column and total * direction.waste(column, lanes) or total
end

---The outer index that is best across the lanes, and the cost of that over lanes within the rows.
---@return Index? column, number ratio
function Form:best_column()
    local best, least = nil, math.huge
    for i = #self.outer, 1, -1 do
        local index = self.outer[i]
        local price = self:is_ragged(index) and math.huge or self:cost(index)
        if price < least then
            best, least = index, price
        end
    end
    return best, least / math.max(1, self:cost(nil))
end

---Whether the reductions run down the columns of a triangle, where `map` has far better vectors.
---@return boolean
function Form:runs_down_triangle()
    local column = self.outer[#self.outer]
    local suits = self.flat and column ~= nil and self:is_ragged(column)
    for _, reduction in ipairs(self.reductions) do
        suits = suits and skew.suits(reduction, column)
    end
    return suits and 2 * self:cost(column) < self:cost(nil)
end

---Whether a long reduction reads an array once through, with `column` in a dimension of its own.
---Windows, and operands that several results share, are better served by register tiles.
---@param column Index
---@return boolean
function Form:streams_through(column)
    for _, reduction in ipairs(self.reductions) do
        local reduced = assert(reduction.indices)
        for _, load in ipairs(expr.find(reduction.args, "load")) do
            local once = direction.terms(reduced) > Form.FEW_TERMS and load.uses[reduced[1].id]
            for _, index in ipairs(self.outer) do
                once = once and load.uses[index.id]
            end
            for _, subscript in ipairs(load.args) do
                for _, index in ipairs(subscript.uses[column.id] and reduced or {}) do
                    once = once and not subscript.uses[index.id]
                end
            end
            if once then
                return true
            end
        end
    end
    return false
end

---The work of the whole call, as factors for `frame.threads`.
---@param scope Scope
---@return Count[]
function Form:work(scope)
    local factors, row = {}, 0 ---@type Count[], Count
    for i, index in ipairs(self.outer) do
        factors[i] = scope:extent(index)
    end
    for _, pass in ipairs(self.passes) do
        local work = cost.work_at(scope, expr.values(pass.statements))
        for _, index in ipairs(pass.indices) do
            work = count.mul(work, expr.is_sized(index) and scope:extent(index) or UNKNOWN_TRIPS)
        end
        row = count.add(row, work)
    end
    factors[#factors + 1] = row
    return factors
end

---A row's room: whole vectors, and if it is long, no multiple of a cache's period.
---@param name TypeName
---@param extent Count
---@param lanes integer
---@return Count
local function padded(name, extent, lanes)
    local short = count.at_least(SHORT_ROW, extent) == true
    return short and count.round_up(extent, lanes) or memory.odd_lines(name, extent)
end

---The buffers of one worker for the temporaries of a few values of one outer index.
---@param scope Scope
---@param index Index?
---@param length Count how many values
---@param inmost boolean whether `index` is the contiguous one in them
---@param copies Count
---@return Buffer[] buffers
---@return fun(at: Scope) place sets their layouts for the values from the bound one on
function Form:temporaries(scope, index, length, inmost, copies)
    local buffers, strides_of, statements, is_outer = {}, {}, {}, grid.among(self.outer)
    for _, statement in ipairs(self.group.statements) do
        local array, args = statement.array, statement.target.args
        if array.role == "temporary" then
            local shape, strides = { length }, {}
            local size = inmost and length or 1 ---@type Count
            for d = #args, 1, -1 do
                strides[d] = is_outer(args[d].index) and 0 or size
                if not is_outer(args[d].index) then
                    local extent = scope:count(array.extents[d])
                    shape[#shape + 1] = size == 1 and padded(array.type, extent, self.lanes)
                        or extent
                    size = scope.unit:count("stride", count.mul(size, shape[#shape]))
                end
            end
            for d, arg in ipairs(args) do
                strides[d] = arg.index == index and (inmost and 1 or size) or strides[d]
            end
            buffers[#buffers + 1] =
                { name = array.name, type = array.type, shape = shape, copies = copies }
            statements[#buffers], strides_of[#buffers] = statement, strides
        end
    end
    local function place(at)
        for i, statement in ipairs(statements) do
            local origins = {}
            for d, arg in ipairs(statement.target.args) do
                origins[d] = is_outer(arg.index) and at.bound[arg.index.id] or 0
            end
            at.layouts[statement.array.id] = { strides = strides_of[i], origins = origins }
        end
    end
    return buffers, place
end

return Form
