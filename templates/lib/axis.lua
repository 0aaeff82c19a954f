-- Several indices as one numbered run of tiles. Tiles lie along the last index, and the others
-- count outside it. With no index there is a single tile.

local count = require("lib.count")

---@class Axis
---@field index Index? the last
---@field tile Count its values in a whole tile
---@field extent Count of the last index
---@field tiles Count
---@field private indices Index[]
---@field private extents Count[]
---@field private origin Count? of the last index, if its range is that of one scope alone
---@field private per_line Count tiles along the last index
local Axis = {}
Axis.__index = Axis

---@param scope Scope
---@param indices Index[]
---@param tile Count
---@param at_least_one boolean? whether an empty axis has one empty tile
---@return Axis
function Axis.new(scope, indices, tile, at_least_one)
    local unit = scope.unit
    local self = setmetatable({ indices = indices, tile = tile, extents = {} }, Axis)
    self.index = indices[#indices]
    self.extent = self.index and scope:extent(self.index) or 1
    self.origin = self.index and not self.index.uniform and scope:count(self.index.start) or nil
    local lines = 1 ---@type Count
    for i = 1, #indices - 1 do
        local extent = scope:extent(indices[i])
        if at_least_one and not count.known(extent) then
            self.extent = unit:count("extent", ("%s ? %s : 0"):format(extent, self.extent))
            extent = unit:count("extent", count.max(extent, 1))
        end
        self.extents[i], lines = extent, count.mul(lines, extent)
    end
    local per_line = count.ceil_div(self.extent, tile)
    self.per_line = unit:count("tiles", at_least_one and count.max(per_line, 1) or per_line)
    self.tiles = unit:count("tiles", count.mul(lines, self.per_line))
    return self
end

---An axis of bare numbers, for `cases`, `pieces` and `vectors` alone.
---@param points Count
---@param tile integer
---@return Axis
function Axis.of_points(points, tile)
    return setmetatable({ extent = points, tile = tile }, Axis)
end

---Binds the indices to the start of a tile.
---@param scope Scope
---@param number Count
---@return Scope scope, Count left how many values of the last index the tile has
function Axis:enter(scope, number)
    local unit = scope.unit
    if not self.index then
        return scope, 1
    end
    local along, line = number, 0 ---@type Count, Count
    if #self.indices > 1 then
        along, line = count.mod(number, self.per_line), count.div(number, self.per_line)
    end
    for i = #self.indices - 1, 1, -1 do
        local index = self.indices[i]
        local offset = i == 1 and line or count.mod(line, self.extents[i])
        scope = scope:past_start(index, offset)
        line = count.div(line, self.extents[i])
    end
    local done = self.per_line == 1 and 0 or count.mul(along, self.tile)
    local origin = self.origin or scope:count(self.index.start)
    scope = scope:at(self.index, unit:count(self.index.name, count.add(origin, done)))
    if count.mod(self.extent, self.tile) == 0 and (self.tile ~= 1 or count.known(self.extent)) then
        return scope, self.extent == 0 and 0 or self.tile
    end
    return scope, unit:count("left", count.min(self.tile, count.sub(self.extent, done)))
end

---Writes `body` for a whole tile and for the short one at the edge, as far as each can occur.
---@param unit Unit
---@param left Count from `enter`
---@param body fun(live: Count, whole: boolean)
function Axis:cases(unit, left, body)
    local rest = count.known(left) or count.known(count.mod(self.extent, self.tile)) or left
    unit:when(self.tile == 1 or count.at_least(left, self.tile), function()
        body(self.tile, true)
    end, function()
        body(rest, false)
    end)
end

---As `cases`, but each piece has a size that is known now: an unknown edge goes in powers of two.
---@param unit Unit
---@param left Count
---@param body fun(offset: Count, size: integer)
function Axis:pieces(unit, left, body)
    self:cases(unit, left, function(live)
        local known = count.known(live)
        if known then
            return body(0, known)
        end
        local size = count.power_of_two(assert(count.known(self.tile))) // 2
        while size >= 1 do
            unit:block(("if (%s & %d)"):format(live, size), function()
                body(unit:count("offset", ("%s & -%d"):format(live, 2 * size)), size)
            end)
            size = size // 2
        end
    end)
end

---As `pieces`, for tiles of vectors: an unknown edge goes one vector at a time.
---@param unit Unit
---@param left Count
---@param lanes integer
---@param body fun(offset: Count, vectors: integer, live: Count) `live` lanes are in the last vector
function Axis:vectors(unit, left, lanes, body)
    self:cases(unit, left, function(live)
        local known = count.known(live)
        if known then
            return body(0, (known + lanes - 1) // lanes, (known - 1) % lanes + 1)
        end
        unit:loop("column", 0, live, lanes, function(column)
            body(column, 1, unit:count("live", count.min(lanes, count.sub(live, column))))
        end)
    end)
end

---Writes loops over a tile's values: `length` at a time, which divides the tile, then one by one.
---@param scope Scope from `enter`
---@param left Count
---@param length integer
---@param body fun(scope: Scope, length: integer)
function Axis:runs(scope, left, length, body)
    local unit, index = scope.unit, assert(self.index)
    local spare = count.mod(self.extent, length) == 0 and 0 or count.mod(left, length)
    local whole = unit:count("whole", count.sub(left, spare))
    local function run(from, to, step)
        unit:loop("offset", from, to, step, function(offset)
            local at = unit:count(index.name, count.add(scope.bound[index.id], offset))
            body(scope:at(index, at), step)
        end)
    end
    run(0, whole, length)
    if spare ~= 0 then
        run(whole, left, 1)
    end
end

return Axis
