-- A window that slides along a register tile, as a filter's does: the next result needs at one tap
-- what this one needs at the next. Taken in the order of those elements, each is loaded once.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")

---@class TilePlace where a scope stands in its tile, along one index
---@field index Index
---@field stride integer values of the index from one place to the next
---@field place integer from 0

---@class Slide
---@field indices Index[] of the reduction, the tap last
---@field private way integer which of a scope's places it goes by
---@field private stride integer
---@field private sign integer -1 if the tap runs against the tile
local Slide = {}
Slide.__index = Slide

local FEWEST_ROWS = 5 -- of a window; smaller ones are written out whole
local MOST_TAPS = 8 -- that are written out; about as many weights stay in registers
local OPEN_TAPS = 4 -- the same where only the call knows the window

---The tap of a window that is long enough to slide along `index`, in vectors along `column`.
---@param reduction Expr
---@param column Index
---@param index Index
---@param stride integer
---@return integer? position among the reduced indices
---@return integer? sign -1 if it runs the other way
function Slide.tap(reduction, column, index, stride)
    local fewest = stride > 1 and stride + stride // 2 or FEWEST_ROWS
    for _, load in ipairs(expr.find(reduction.args, "load")) do
        for _, subscript in ipairs(load.uses[column.id] and load.args or {}) do
            for position, tap in ipairs(reduction.indices) do
                local x, y = subscript.steps[index.id], subscript.steps[tap.id]
                local is_long = (tap.extent or math.huge) >= fewest
                if is_long and x and y and x.value == 1 and (y.value == 1 or y.value == -1) then
                    return position, math.tointeger(y.value)
                end
            end
        end
    end
    return nil, nil
end

---@param reduction Expr
---@return boolean
local function may_reorder(reduction)
    local may = not reduction.reduction:match("^arg") and #expr.find(reduction.args, "reduce") == 0
    for _, index in ipairs(reduction.indices) do
        may = may and index.uniform
    end
    return may
end

---@param members Member[] whose loops are the same
---@return Slide?
function Slide.of(members)
    local scope, reduction = members[1].scope, members[1].reduction
    for _, member in ipairs(members) do
        if not (member.scope.places and member.scope.lane and may_reorder(member.reduction)) then
            return nil
        end
    end
    for way, along in ipairs(scope.places) do
        local position, sign = Slide.tap(reduction, scope.lane.index, along.index, along.stride)
        if position then
            local indices = { table.unpack(reduction.indices) }
            table.insert(indices, (table.remove(indices, position)))
            local fields = { indices = indices, way = way, stride = along.stride, sign = sign }
            return setmetatable(fields, Slide)
        end
    end
    return nil
end

---Every member's terms at `taps` taps, a stride apart, in the order of the elements.
---@private
---@param members Member[]
---@param taps integer
---@return { member: integer, tap: integer, element: integer }[]
function Slide:in_order(members, taps)
    local terms = {}
    for tap = 0, taps - 1 do
        for m, member in ipairs(members) do
            local read = tap + self.sign * member.scope.places[self.way].place
            terms[#terms + 1] = { member = m, tap = tap, element = read }
        end
    end
    table.sort(terms, function(x, y)
        return x.element < y.element
    end)
    return terms
end

---The variables of the accumulators, if each fills a register and a few registers are left.
---@param target Target
---@param accumulators Accumulator[]
---@return string[]
local function in_registers(target, accumulators)
    local variables = {}
    for i, each in ipairs(#accumulators + 4 <= target.vector_registers and accumulators or {}) do
        local bytes = (each.lanes or 0) * element.bytes(element.computed(each.type))
        if bytes ~= target.vector_bytes then
            return {}
        end
        variables[i] = each.value
    end
    return variables
end

---Writes the loops along the tap.
---@param members Member[]
---@param accumulators Accumulator[] theirs
---@param line Scope at the first tap
---@param terms Count
---@param take fun(member: integer, at: Scope)
function Slide:line(members, accumulators, line, terms, take)
    local unit, tap, stride = line.unit, self.indices[#self.indices], self.stride
    local sums = in_registers(unit.target, accumulators)
    local function phases(from, to, taps, offset)
        local order = self:in_order(members, taps)
        unit:loop("tap", from, taps > 0 and to or from, 1, function(first)
            for i, term in ipairs(order) do
                if #sums > 0 and i > 1 and term.element ~= order[i - 1].element then
                    memory.settle(unit, sums)
                end
                local place = count.add(count.add(offset or 0, first), term.tap * stride)
                take(term.member, line:shift(tap, place))
            end
        end)
    end
    local known = count.known(terms)
    local taps = known and MOST_TAPS or OPEN_TAPS
    local whole = unit:count("whole", count.sub(terms, count.mod(terms, taps * stride)))
    unit:loop("run", 0, whole, taps * stride, function(run)
        phases(0, stride, taps, run)
    end)
    if not known then
        return phases(whole, terms, 1)
    end
    local rest = known % (taps * stride)
    local longer = count.add(whole, rest % stride)
    phases(whole, longer, rest // stride + 1)
    phases(longer, count.add(whole, stride), rest // stride)
end

return Slide
