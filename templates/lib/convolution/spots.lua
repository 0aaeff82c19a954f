-- The spots of a box: what each row or column of a register tile stands for. A spot is one point,
-- or in a planar layer a vector of points. A table lists them, so that tiles run on from one line
-- to the next and small planes fill them.

local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local layer = require("lib.convolution.layer")

---@class Spots
---@field lanes integer points in a spot
---@field buffer Buffer the table: for each spot its offset in the band, its place in each run, and
--- its live lanes if it may have dead ones
---@field private points Index[]
---@field private lines Index[] the points that have a loop; the last may take in the next
---@field private runs Index[][] points that the output and the epilogue can count as one index
---@field private ragged boolean whether a spot may have dead lanes
---@field private fields integer
local Spots = {}
Spots.__index = Spots

---@param l Layer
---@return Index[][]
local function runs_of(l)
    local statement, runs = l.form.statement, {}
    for i, index in ipairs(l.points) do
        if
            i == 1 or not layer.joins({ statement.target, statement.value }, l.points[i - 1], index)
        then
            runs[#runs + 1] = {}
        end
        table.insert(runs[#runs], index)
    end
    return runs
end

---Whether a vector of points may run on from the end of one line into the next.
---@param l Layer
---@return boolean
function Spots.can_be_seamless(l)
    return l.planar and #form.last(runs_of(l)) > 1
end

---@param scope Scope
---@param l Layer
---@param sizes Lengths of a whole box
---@param seamless boolean
---@return Spots
function Spots.new(scope, l, sizes, seamless)
    local lanes, last =
        l.planar and expr.lanes(scope.unit.target, l.form.type) or 1, l.points[#l.points]
    local self = setmetatable({
        lanes = lanes,
        points = l.points,
        lines = { table.unpack(l.points, 1, #l.points - (seamless and 1 or 0)) },
        runs = runs_of(l),
        ragged = count.mod(last.extent or 1, lanes) ~= 0,
    }, Spots)
    self.fields = 1 + #self.runs + (self.ragged and 1 or 0)
    self.buffer = { name = "spots", type = "i64", shape = { self:count(sizes), self.fields } }
    return self
end

---@private
---@param lengths Lengths
---@return Count
function Spots:line_length(lengths)
    local length = lengths[self.lines[#self.lines].id]
    return self.points[#self.lines + 1] and count.mul(length, lengths[self.points[#self.points].id])
        or length
end

---@param lengths Lengths of a box
---@return Count
function Spots:count(lengths)
    local total = count.ceil_div(self:line_length(lengths), self.lanes)
    for i = 1, #self.lines - 1 do
        total = count.mul(total, lengths[self.lines[i].id])
    end
    return total
end

---@private
---@param spot Count
---@param field integer
---@return string
function Spots:field(spot, field)
    return ("%s[%s]"):format(self.buffer.name, count.add(count.mul(spot, self.fields), field))
end

---Writes the table for a box.
---@param scope Scope at its corner
---@param lengths Lengths
---@param band Band
function Spots:list(scope, lengths, band)
    local unit, steps, spot = scope.unit, {}, scope.unit:fresh("spot")
    local length = unit:count("length", self:line_length(lengths))
    local function record(along)
        steps[self.points[#self.points].id] = along
        unit:line("%s = %s;", self:field(spot, 0), band:offset(steps))
        for i, run in ipairs(self.runs) do
            local place = 0 ---@type Count
            for _, index in ipairs(run) do
                local done = count.sub(scope.bound[index.id], scope:count(index.start))
                place = count.add(
                    count.mul(place, scope:extent(index)),
                    count.add(done, steps[index.id] or 0)
                )
            end
            unit:line("%s = %s;", self:field(spot, i), place)
        end
        if self.ragged then
            unit:line(
                "%s = %s;",
                self:field(spot, self.fields - 1),
                count.min(self.lanes, count.sub(length, along))
            )
        end
        unit:line("%s++;", spot)
    end
    local function descend(level)
        if level == #self.lines then
            return unit:loop("along", 0, length, self.lanes, record)
        end
        unit:loop("step", 0, lengths[self.lines[level].id], 1, function(step)
            steps[self.lines[level].id] = step
            descend(level + 1)
        end)
    end
    unit:line("i64 %s = 0;", spot)
    descend(1)
end

---@param spot Count
---@return string # its offset in the band
function Spots:offset(spot)
    return self:field(spot, 0)
end

---@param unit Unit
---@param spot Count
---@return Count? # how many of its lanes are points; nil if all are
function Spots:live(unit, spot)
    return self.ragged and unit:count("live", self:field(spot, self.fields - 1)) or nil
end

---Binds the points to a spot, for the output and the epilogue.
---@param scope Scope
---@param spot Count
---@return Scope
function Spots:enter(scope, spot)
    for i, run in ipairs(self.runs) do
        for _, index in ipairs(run) do
            scope = scope:at(index, scope:count(index.start))
        end
        scope = scope:shift(run[#run], scope.unit:count("place", self:field(spot, i)))
    end
    return scope
end

return Spots
