-- One statement of a group of lines, for a strip of lines that lie across vector lanes.
--
-- The steps go in blocks. What is contiguous along the steps, and so scattered across the lanes, is
-- transposed into a window on the stack before a block, or out of one after it.

local Delays = require("lib.recurrence.delays")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.recurrence.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

---@class LineStrip
---@field private statement Statement
---@field private along Index
---@field private vectors Scope[] with no lanes if there is a single line
---@field private point Point
---@field private lines DelayLine[]
---@field private windows table<integer, string> by the id of a load
---@field private staged Expr[]
---@field private results string? the window of the results
local Strip = {}
Strip.__index = Strip

local WINDOW_BYTES = 32 << 10 -- of all a statement's windows

---@param scope Scope
---@param load Expr
---@param along Index
---@return boolean
local function is_crosswise(scope, load, along)
    return scope:varies(load)
        and load.type ~= "bool"
        and not scope.layouts[load.array.id]
        and expr.step(load, along) == 1
        and access.lane_step(scope, load) ~= 1
end

---@param scope Scope at the first value of `along` to be staged
---@param live Count
---@param lane integer
---@return Scope # of that lane, or of the last live one
local function line_at(scope, live, lane)
    return scope:lane_at(scope.unit:count("line", count.min(lane, count.sub(live, 1))))
end

---@private
---@param load Expr
---@param room integer bytes
---@return string? window, integer room
function Strip:window_for(load, room)
    local first = self.vectors[1]
    local bytes = self.point.block * #self.vectors * (first.lane and first.lane.lanes or 1)
    bytes = bytes * element.bytes(load.type)
    if bytes > room or not is_crosswise(first, load, self.along) then
        return nil, room
    end
    local name, c_type =
        first.unit:fresh("window"), operations.type(first.unit, load.type, first.lane.lanes)
    first.unit:line("%s %s[%d][%d];", c_type, name, self.point.block, #self.vectors)
    return name, room - bytes
end

---@private
function Strip:declare_windows()
    local statement, room, delayed = self.statement, WINDOW_BYTES, {}
    for _, line in ipairs(self.lines) do
        for id in pairs(line.lags) do
            delayed[id] = true
        end
    end
    if Delays.cover(statement, self.lines) then
        self.results, room = self:window_for(statement.target, room)
    end
    expr.walk({ statement.value }, function(e)
        local settled = e.op == "load" and (e.array ~= statement.array or e == statement.target)
        if settled and not delayed[e.id] then
            self.windows[e.id], room = self:window_for(e, room)
            self.staged[#self.staged + 1] = self.windows[e.id] and e
        end
        return e.op ~= "reduce" and e.op ~= "load"
    end)
end

---Calls `square` for each whole square of a block's steps, and `single` for each step left over.
---@param unit Unit
---@param steps Count
---@param side integer
---@param square fun(step: Count)
---@param single fun(step: Count)
local function by_squares(unit, steps, side, square, single)
    local whole = unit:count("whole", count.mul(count.div(steps, side), side))
    unit:loop("step", 0, whole, side, square)
    unit:loop("step", whole, steps, 1, single)
end

---Asks for what a later block moves: one further along the lines, or this one of the next strip.
---@private
---@param scope Scope at the block's lowest step
---@param load Expr
function Strip:prefetch(scope, load)
    local ahead, block, lane = self.point.prefetch, self.point.block, scope.lane
    if ahead == 0 or not lane then
        return
    elseif ahead == "strip" then
        scope = scope:shift(lane.index, #self.vectors * lane.lanes)
    else
        local backward = self.statement.recurrence and self.statement.recurrence.backward
        scope = scope:shift(self.along, (backward and -ahead or ahead) * block)
    end
    scope.unit:loop("line", 0, lane.lanes, 1, function(line)
        for offset = 0, block - 1, 64 // element.bytes(load.type) do
            local at = scope:lane_at(line):shift(self.along, offset)
            memory.prefetch(at.unit, access.pointer(at, load), 2)
        end
    end)
end

---@private
---@param scope Scope at the block's lowest step
---@param v integer which vector
---@param load Expr
---@param steps Count
function Strip:fill(scope, v, load, steps)
    local unit, along, lanes, name = scope.unit, self.along, scope.lane.lanes, self.windows[load.id]
    local side, lines = shuffle.square(load.type, lanes), {}
    for lane = 0, lanes - 1 do
        lines[lane] = line_at(scope, scope.lane.live or lanes, lane)
    end
    self:prefetch(scope, load)
    by_squares(unit, steps, side, function(step)
        local vectors = shuffle.read_transposed(unit, load.type, lanes, function(lane)
            return lines[lane]:shift(along, step):across(along, side):value(load)
        end)
        for i, vector in ipairs(vectors) do
            unit:line("%s[%s][%d] = %s;", name, count.add(step, i - 1), v - 1, vector)
        end
    end, function(step)
        unit:line("%s[%s][%d] = %s;", name, step, v - 1, scope:shift(along, step):value(load))
    end)
end

---@private
---@param scope Scope at the block's lowest step
---@param v integer
---@param steps Count
function Strip:drain(scope, v, steps)
    local unit, target, lanes = scope.unit, self.statement.target, scope.lane.lanes
    local side = shuffle.square(target.type, lanes)
    self:prefetch(scope, target)
    local function result(step)
        return ("%s[%s][%d]"):format(self.results, step, v - 1)
    end
    by_squares(unit, steps, side, function(step)
        local rows = {}
        for i = 1, side do
            rows[i] = result(count.add(step, i - 1))
        end
        local columns = shuffle.transpose(unit, target.type, lanes, rows)
        for lane = 0, lanes - 1 do
            unit:choose({
                count.at_least(scope.lane.live or lanes, lane + 1),
                function()
                    local pointer =
                        access.pointer(scope:lane_at(lane):shift(self.along, step), target)
                    local piece = shuffle.slice(columns[lane % side + 1], lane - lane % side, side)
                    memory.store(unit, target.type, side, pointer, piece)
                end,
            })
        end
    end, function(step)
        access.store(scope:shift(self.along, step), target, result(step))
    end)
end

---@private
---@param delays Delays[]
---@param lowest Count the value of `along` that the windows start at
---@param place Count in the windows
function Strip:step(delays, lowest, place)
    local statement = self.statement
    for v, vector in ipairs(self.vectors) do
        local at, unit = vector:at(self.along, count.add(lowest, place)), vector.unit
        local lanes = at.lane and at.lane.lanes
        for _, load in ipairs(self.staged) do
            at:define(load, ("%s[%s][%d]"):format(self.windows[load.id], place, v - 1))
        end
        local advance = delays[v]:enter(at)
        local c_type = operations.type(unit, statement.value.type, lanes)
        local value = unit:constant(c_type, "result", at:spread(statement.value, lanes))
        advance(value)
        if self.results then
            unit:line("%s[%s][%d] = %s;", self.results, place, v - 1, value)
        else
            access.store(at, statement.target, value)
        end
    end
end

---@private
---@param delays Delays[]
---@param turn Count of the block's first step
---@param steps Count
function Strip:block(delays, turn, steps)
    local first, along, order = self.vectors[1], self.along, self.statement.recurrence
    local unit, backward = first.unit, order and order.backward
    local lowest_turn = backward and count.add(turn, count.sub(steps, 1)) or turn
    local lowest = unit:count(along.name, form.step_at(first, along, backward, lowest_turn))
    for v, vector in ipairs(self.vectors) do
        for _, load in ipairs(self.staged) do
            self:fill(vector:at(along, lowest), v, load, steps)
        end
    end
    unit:loop("turn", 0, steps, 1, function(done)
        first:forget(self.statement.array)
        self:step(
            delays,
            lowest,
            backward and unit:count("place", count.sub(count.sub(steps, 1), done)) or done
        )
    end)
    for v, vector in ipairs(self.results and self.vectors or {}) do
        self:drain(vector:at(along, lowest), v, steps)
    end
end

---@package
function Strip:steps()
    local first, along, statement, point = self.vectors[1], self.along, self.statement, self.point
    local unit = first.unit
    local delays, extent = {}, first:extent(along)
    self:declare_windows()
    for v, vector in ipairs(self.vectors) do
        delays[v] = Delays.new(vector, statement, along, self.lines)
    end
    if #self.staged == 0 and not self.results then
        return self:block(delays, 0, extent)
    end
    unit:loop("done", 0, extent, point.block, function(turn)
        local whole = count.mod(extent, point.block) == 0
        local steps = whole and point.block or count.min(point.block, count.sub(extent, turn))
        self:block(delays, turn, unit:count("steps", steps))
    end)
end

---Writes all the steps of a statement.
---@param vectors Scope[]
---@param statement Statement
---@param point Point with `block` and `prefetch`
function Strip.run(vectors, statement, point)
    local first = vectors[1]
    local unit, along = first.unit, form.along(first.group, statement)
    local self = setmetatable({
        statement = statement,
        along = along,
        vectors = vectors,
        point = point,
        lines = Delays.find(statement, along),
        windows = {},
        staged = {},
    }, Strip)
    unit:block("", function()
        self:steps()
    end)
    first:forget(statement.array)
end

return Strip
