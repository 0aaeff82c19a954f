-- Which index should run across the lanes. Costs are rough instruction counts for one vector of
-- results, and depend on nothing that only `space` may know.

local count = require("lib.count")
local expr = require("lib.expr")
local skew = require("lib.skew")

local direction = {}

local UNKNOWN_EXTENT = 256
local FOLD = 3 -- instructions a result, to combine lanes

---The number of terms, with a guess for each extent that is not fixed.
---@param indices Index[]
---@return number
function direction.terms(indices)
    local terms = 1.0
    for _, index in ipairs(indices) do
        terms = terms * (index.extent or UNKNOWN_EXTENT)
    end
    return terms
end

---How much the dead lanes of the last vector add.
---@param index Index
---@param lanes integer
---@return number
function direction.waste(index, lanes)
    local extent = math.max(1, index.extent or UNKNOWN_EXTENT)
    return count.round_up(extent, lanes) / extent
end

---The cost of a reduction whose results lie along `index`, with its terms taken one by one.
---@param reduction Expr
---@param index Index?
---@param lanes integer
---@return number
local function cost_in_order(reduction, index, lanes)
    local indices = assert(reduction.indices)
    if not index or expr.bounds_use(indices, index) and not skew.suits(reduction, index) then
        return lanes * direction.terms(indices) * direction.cost(reduction.args, nil, 1)
    end
    return direction.terms(indices) * direction.cost(reduction.args, index, lanes)
end

---@param roots Expr[]
---@param index Index?
---@param lanes integer
---@param of_reduction fun(reduction: Expr): number
---@return number
local function total_cost(roots, index, lanes, of_reduction)
    local total = 1.0
    expr.walk(roots, function(e)
        -- A template lays out its temporaries to suit itself.
        local step = index
            and e.op == "load"
            and e.array.role ~= "temporary"
            and expr.step(e, index)
        if e.op == "reduce" then
            total = total + of_reduction(e)
        elseif step == nil and index or step and step ~= 0 and step ~= 1 then
            total = total + math.min(2 * math.abs(step or lanes), 3 * lanes)
        elseif e.op ~= "const" then
            total = total + math.max(1, e.cost)
        end
        return e.op ~= "reduce" and e.op ~= "load"
    end)
    return total
end

---The cost of `roots` with `index` across the lanes, each reduction taken in its better way.
---@param roots Expr[]
---@param index Index?
---@param lanes integer
---@return number
function direction.cost(roots, index, lanes)
    return total_cost(roots, index, lanes, function(reduction)
        local _, along = direction.order(assert(reduction.indices), reduction.args, lanes)
        return math.min(along, cost_in_order(reduction, index, lanes))
    end)
end

---The same when the lanes stay along `index` within reductions too.
---@param roots Expr[]
---@param index Index
---@param lanes integer
---@return number
function direction.cost_across(roots, index, lanes)
    return total_cost(roots, index, lanes, function(reduction)
        local terms = direction.terms(assert(reduction.indices))
        return terms * direction.cost_across(reduction.args, index, lanes)
    end)
end

---`indices` with the best one for the lanes last, and the cost of reducing `roots` that way.
---@param indices Index[]
---@param roots Expr[]
---@param lanes integer
---@return Index[] order, number cost
function direction.order(indices, roots, lanes)
    local best, least = #indices, math.huge
    for i = #indices, 1, -1 do
        if not expr.bounds_use(indices, indices[i]) then
            local cost = direction.cost(roots, indices[i], lanes)
                * direction.waste(indices[i], lanes)
            if cost < least then
                best, least = i, cost
            end
        end
    end
    local order = { table.unpack(indices) }
    table.insert(order, (table.remove(order, best)))
    return order, least * direction.terms(indices) + FOLD * lanes
end

---The loops of a reduction, if it is best with the last of them across the lanes.
---@param reduction Expr
---@param index Index? along which its results are wanted
---@param lanes integer
---@return Index[]?
function direction.along(reduction, index, lanes)
    local order, cost = direction.order(assert(reduction.indices), reduction.args, lanes)
    index = index and reduction.uses[index.id] and index or nil
    return cost < cost_in_order(reduction, index, lanes) and order or nil
end

return direction
