-- A `where` that joins pieces end to end, as a concatenation does. All but one vector of a line lie
-- within a piece, and compute only their own side.

local count = require("lib.count")
local expr = require("lib.expr")
local operations = require("lib.operations")

local branch = {}

---@param side Expr
---@return boolean
local function has_guarded_load(side)
    for _, load in ipairs(expr.outermost({ side }, "load")) do
        if load.array.boundary == "none" and expr.may_leave(load) then
            return true
        end
    end
    return false
end

---Whether the condition compares the lanes' index with something that all lanes share.
---@param scope Scope
---@param test Expr
---@return boolean
local function cuts_line(scope, test)
    local x, y = test.args[1], test.args[2]
    local index = assert(scope.lane).index
    return expr.is_ordering(test)
        and (x.index == index and not scope:varies(y) or y.index == index and not scope:varies(x))
end

---The vector of `e`, if it is such a `where`.
---@param scope Scope with lanes
---@param e Expr
---@return string?
function branch.node(scope, e)
    local test, lane = e.args[1], assert(scope.lane)
    if e.op ~= "where" or scope.takes_both_sides or not cuts_line(scope, test) then
        return nil
    elseif not (has_guarded_load(e.args[2]) and has_guarded_load(e.args[3])) then
        return nil
    end
    local unit, name = scope.unit, scope.unit:fresh("piece")
    local first = scope:lane_at(0):value(test)
    local last = scope:lane_at(count.sub(lane.live or lane.lanes, 1)):value(test)
    local function take(at, value)
        return function()
            unit:line("%s = %s;", name, at:spread(value, lane.lanes))
        end
    end
    local crossing = scope:copy()
    crossing.takes_both_sides = true
    unit:line("%s %s;", operations.type(unit, e.type, lane.lanes), name)
    unit:choose(
        { first .. " && " .. last, take(scope, e.args[2]) },
        { ("!%s && !%s"):format(first, last), take(scope, e.args[3]) },
        { true, take(crossing, e) }
    )
    return name
end

return branch
