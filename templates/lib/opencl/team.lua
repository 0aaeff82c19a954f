-- The work-items of a work-group that share one row. A work-group holds one or more teams, and a
-- long row may be shared by teams in several work-groups, each taking a part.

local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local count = require("lib.count")
local grid = require("lib.grid")

---@class TeamPoint
---@field size integer of the work-group
---@field team integer work-items for a row
---@field layout "along"|"across" whether neighbouring work-items are in one row, or in the next
---@field width integer of a packet
---@field unroll integer packets in flight

---@class Team
---@field unit Unit
---@field point TeamPoint
---@field lane Count the work-item's place in the team
---@field seat Count the team's place in the work-group
---@field origin Count the first lane's work-item
---@field pitch integer work-items from one lane to the next
---@field part Count
---@field parts Count
local Team = {}
Team.__index = Team

local SERIAL = 8 -- so many states are merged in one round

---@param unit Unit
---@param point TeamPoint
---@param part Count
---@param parts Count
---@return Team
function Team.new(unit, point, part, parts)
    local self = setmetatable({ unit = unit, point = point, part = part, parts = parts }, Team)
    local seats = point.size // point.team
    if point.layout == "along" then
        self.seat, self.lane = grid.divide(unit, "item", point.team)
        self.origin, self.pitch = seats == 1 and 0 or count.mul(self.seat, point.team), 1
    else
        self.lane, self.seat = grid.divide(unit, "item", seats)
        self.origin, self.pitch = self.seat, seats
    end
    self.seat, self.lane = seats > 1 and self.seat or 0, point.team > 1 and self.lane or 0
    return self
end

---Teams of neighbouring work-items that have their rows to themselves, and do not `sweep`.
---@param unit Unit
---@param size integer of the work-group
---@param team integer
---@return Team
function Team.along(unit, size, team)
    local point = { size = size, team = team, layout = "along", width = 1, unroll = 1 }
    return Team.new(unit, point, 0, 1)
end

---Binds the indices to the team's row. A team past the end stands on the last row.
---@param scope Scope
---@param indices Index[]
---@param band Count which of the work-groups' sets of rows
---@return Scope scope, Count row, Condition alive
function Team:enter(scope, indices, band)
    local unit, rows, seats =
        self.unit, grid.points(scope, indices), self.point.size // self.point.team
    local row = unit:count("row", count.add(count.mul(band, seats), self.seat))
    local alive = count.mod(rows, seats) == 0 or count.below(row, rows)
    row = alive == true and row or unit:count("row", count.min(row, count.sub(rows, 1)))
    return grid.enter(scope, indices, row), row, alive
end

---About the square root of the team's size: two rounds of so many merges cover it.
---@return integer
function Team:fan()
    local size = self.point.team
    return size <= SERIAL and size or count.power_of_two(math.ceil(math.sqrt(size / 2)))
end

---Merges each state over the team, and gives every work-item the same results.
---@param states Accumulator[]
---@return Accumulator[]
function Team:merge(states)
    local unit, size, fan, shelves, merged = self.unit, self.point.team, self:fan(), {}, {}
    if size == 1 then
        return states
    end
    for i, state in ipairs(states) do
        shelves[i] = Shelf.shared(state, self.point.size)
        shelves[i]:put("item", state)
    end
    unit:line(Program.BARRIER)
    if fan < size then
        unit:block(("if (%s < %d)"):format(self.lane, fan), function()
            for i, state in ipairs(states) do
                shelves[i]:merge_into(state, "item", fan * self.pitch, { 1, size // fan, 1 })
                shelves[i]:put("item", state)
            end
        end)
        unit:line(Program.BARRIER)
    end
    for i, shelf in ipairs(shelves) do
        merged[i] = shelf:get(self.origin)
        shelf:merge_into(merged[i], self.origin, self.pitch, { 1, fan, 1 })
    end
    return merged
end

---Whether a team takes all of `index` in one step, so that what it reads stays in registers.
---@param point TeamPoint
---@param index Index
---@return boolean
function Team.holds(point, index)
    local extent = index.extent or 0
    return extent > 0
        and extent % point.width == 0
        and extent <= point.team * point.width * point.unroll
end

---@private
---@param scope Scope
---@param index Index
---@param own Count the work-item's first value
---@return Packet[]
function Team:held(scope, index, own)
    local width, stop, packets = self.point.width, scope:count(index.stop), {}
    local stride = self.point.team * width
    for offset = 0, index.extent - 1, stride do
        local first = count.add(own, offset)
        local live = offset + stride <= index.extent or count.below(first, stop)
        first = live == true and first or count.min(first, count.sub(stop, width))
        packets[#packets + 1] = Packet.new(scope, index, "(" .. first .. ")", width, live)
    end
    return packets
end

---Runs `body` on the work-item's share of `index`, some packets at a time. It may have no barrier.
---@param scope Scope
---@param index Index
---@param body fun(packets: Packet[])
function Team:sweep(scope, index, body)
    local unit, point = self.unit, self.point
    local rank = count.add(count.mul(self.part, point.team), self.lane)
    local own = count.add(scope:count(index.start), count.mul(rank, point.width))
    if self.parts == 1 and Team.holds(point, index) then
        return body(self:held(scope, index, own))
    end
    local stride = unit:count("stride", count.mul(self.parts, point.team * point.width))
    local at, stop = unit:fresh("at"), unit:count("stop", scope:count(index.stop))
    unit:line("%s %s = %s;", unit.counter, at, own)
    local function steps(packets, width, apart)
        local reach, step =
            count.add(count.mul(apart, packets - 1), width), count.mul(apart, packets)
        unit:block(("for (; %s + %s <= %s; %s += %s)"):format(at, reach, stop, at, step), function()
            local list = {}
            for i = 1, packets do
                local first =
                    unit:constant(unit.counter, "first", count.add(at, count.mul(apart, i - 1)))
                list[i] = Packet.new(scope, index, first, width)
            end
            body(list)
        end)
        return index.extent and count.mod(index.extent, step) == 0
    end
    if point.unroll == 1 or not steps(point.unroll, point.width, stride) then
        steps(1, point.width, stride)
    end
    if count.mod(index.extent or "unknown", point.width) ~= 0 then
        steps(1, 1, 1)
    end
end

return Team
