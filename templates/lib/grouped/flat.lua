-- The points of several indices as one run of numbers, for reading or writing some expressions.
-- The run is cut into lines, each as long as those expressions are dense: where all of them are,
-- the last index just runs on past its end.

local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")

---@class Flat
---@field points Count
---@field index Index? the one that runs along a line
---@field is_line boolean whether there is just one
---@field length Count of a line
---@field private outer Index[] they number the lines
---@field private merged Index[] they stay at 0
local Flat = {}
Flat.__index = Flat

local MOST_UNROLLED, MOST_UNROLLED_LINES = 4, 7

---@param ... Expr
---@return string # the same for equal products, however their factors are ordered
local function product_key(...)
    local constant, ids = 1, {}
    local function add(e)
        if e.op == "mul" then
            add(e.args[1])
            add(e.args[2])
        elseif e.op == "const" then
            constant = constant * e.value
        else
            ids[#ids + 1] = e.id
        end
    end
    for _, e in ipairs({ ... }) do
        add(e)
    end
    table.sort(ids)
    return constant .. " " .. table.concat(ids, " ")
end

---@param load Expr
---@param outer Index
---@param inner Index
---@param scope Scope
---@return boolean
local function is_dense(load, outer, inner, scope)
    for d, subscript in ipairs(load.args) do
        local may_leave = load.outside[d] and not (scope.inside and scope.inside(load, d))
        if may_leave and (subscript.uses[outer.id] or subscript.uses[inner.id]) then
            return false
        end
    end
    local far, near = load.address[outer.id], load.address[inner.id]
    return far and near and product_key(far) == product_key(near, inner.stop) or false
end

---@param roots Expr[]
---@param outer Index
---@param inner Index
---@param scope Scope
---@return boolean
local function runs_on(roots, outer, inner, scope)
    local dense = outer.start.value == 0 and inner.start.value == 0
    expr.walk(roots, function(e)
        if e.op == "reduce" or not (e.uses[outer.id] or e.uses[inner.id]) then
            return false
        end
        dense = dense and e.op ~= "index" and (e.op ~= "load" or is_dense(e, outer, inner, scope))
        return e.op ~= "load"
    end)
    return dense
end

---@param scope Scope
---@param indices Index[]
---@param roots Expr[] their reductions are not looked into
---@return Flat
function Flat.new(scope, indices, roots)
    local first = #indices
    while first > 1 and runs_on(roots, indices[first - 1], indices[first], scope) do
        first = first - 1
    end
    first = math.max(first, 1)
    return setmetatable({
        points = grid.points(scope, indices),
        index = indices[#indices],
        is_line = first == 1,
        length = grid.points(scope, { table.unpack(indices, first) }),
        outer = { table.unpack(indices, 1, first - 1) },
        merged = { table.unpack(indices, first, #indices - 1) },
    }, Flat)
end

---@private
---@param scope Scope
---@param line Count
---@return Scope
function Flat:enter_line(scope, line)
    for _, index in ipairs(self.merged) do
        scope = scope:at(index, 0)
    end
    return grid.enter(scope, self.outer, line)
end

---Binds the indices to the point with this number.
---@param scope Scope
---@param number Count
---@return Scope
function Flat:enter(scope, number)
    local line = 0 ---@type Count
    if not self.is_line then
        line, number = grid.divide(scope.unit, number, self.length)
    end
    return self.index and self:enter_line(scope, line):past_start(self.index, number) or scope
end

---How far a load moves from one point to the next, if that is the same for all.
---@param scope Scope
---@param load Expr
---@return Count?
function Flat:step(scope, load)
    if not self.index then
        return 0
    end
    local step = self.is_line and load.address[self.index.id]
    return step and #expr.find({ step }, "index") == 0 and scope:count(step) or nil
end

---Runs `body` on the vectors of some points, in order. It gets the number of points before them.
---@param scope Scope
---@param from Count
---@param length Count
---@param lanes integer or fewer, if lines are short
---@param body fun(scope: Scope, before: Count)
---@param overlaps boolean? whether a point may be visited twice, to spare a partial vector
function Flat:vectors(scope, from, length, lanes, body, overlaps)
    local unit, index = scope.unit, assert(self.index)
    local function piece(line, start, size, before)
        local longest = count.known(size) or count.known(self.length) or lanes
        local backs_up = overlaps and count.known(size)
        local width = math.min(lanes, count.power_of_two(backs_up and longest // 2 + 1 or longest))
        local at, spare = self:enter_line(scope, line), unit:count("spare", count.mod(size, width))
        local whole = unit:count("whole", count.sub(size, spare))
        local function visit(offset, live)
            local here = at:past_start(index, count.add(start, offset))
            body(here:across(index, width, live), count.add(before, offset))
        end
        if count.known(whole) and whole > width then
            unit:line("#pragma unroll %d", math.min(whole // width, MOST_UNROLLED))
        end
        unit:loop("offset", 0, whole, width, visit)
        unit:when(count.at_least(spare, 1), function()
            visit(backs_up and size - width or whole, not backs_up and spare or nil)
        end)
    end
    if self.is_line then
        return piece(0, from, length, 0)
    elseif from == 0 and length == self.points then
        local all = grid.points(scope, self.outer)
        if count.known(all) and all > 1 and all <= MOST_UNROLLED_LINES then
            unit:line("#pragma unroll")
        end
        return unit:loop("line", 0, all, 1, function(line)
            piece(line, 0, self.length, count.mul(line, self.length))
        end)
    end
    local to = unit:count("to", count.add(from, length))
    local lines = unit:count("lines", count.ceil_div(to, self.length))
    unit:loop("line", count.div(from, self.length), lines, 1, function(line)
        local origin = unit:count("origin", count.mul(line, self.length))
        local start = unit:count("start", count.max(origin, from))
        local stop = count.min(count.add(origin, self.length), to)
        local size = unit:count("size", count.sub(stop, start))
        local function whole()
            piece(line, 0, self.length, count.sub(start, from))
        end
        local function part()
            piece(line, count.sub(start, origin), size, count.sub(start, from))
        end
        local is_whole = count.known(self.length) ~= nil and count.at_least(size, self.length)
        unit:when(is_whole, whole, part)
    end)
end

return Flat
