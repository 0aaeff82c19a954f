-- The reduced indices of a convolution, cut into blocks that hold whole windows of some channels.
-- A term's `position` in its block follows the filters' order in memory. `Panels` takes this in
-- place of a `Depth`.

local Boxes = require("lib.convolution.box")
local count = require("lib.count")
local form = require("lib.contraction.form")
local layer = require("lib.convolution.layer")

---@class Terms
---@field boxes Boxes the blocks
---@field index Index the innermost
---@field capacity integer the most terms in a block
---@field private indices Index[]
---@field private strides table<integer, integer> in positions, by index id
---@field private joined integer from this one on, the indices are one line of the filters
local Terms = {}
Terms.__index = Terms

-- A block has room for this many taps of a window of run-time size, and expects the lesser number.
local TAP_ROOM, LIKELY_TAPS = 7, 3

---The greatest even share of an extent that is at most `most`.
---@param index Index
---@param most integer
---@return integer
local function share(index, most)
    local extent = index.extent
    if not extent then
        return most
    end
    for size = math.min(most, extent), most * 2 // 3 + 1, -1 do
        if extent % size == 0 then
            return size
        end
    end
    return count.ceil_div(extent, count.ceil_div(extent, most)) --[[@as integer]]
end

---The values of each reduced index in a block of about `terms`, by index id.
---@param l Layer
---@param terms integer
---@return table<integer, integer>
local function sizes_of(l, terms)
    local sizes = {}
    for i = #l.windows, 1, -1 do
        local tap = l.windows[i].tap
        if tap then
            sizes[tap.id] = share(tap, tap.extent and math.max(terms, TAP_ROOM) or TAP_ROOM)
            terms = math.max(1, terms // (tap.extent and sizes[tap.id] or LIKELY_TAPS))
        end
    end
    for i = #l.depth, 1, -1 do
        local index = l.depth[i]
        if not sizes[index.id] then
            sizes[index.id] = share(index, terms)
            terms = math.max(1, terms // sizes[index.id])
        end
    end
    return sizes
end

---@param scope Scope
---@param l Layer
---@param terms integer about how many a block should have
---@return Terms
function Terms.new(scope, l, terms)
    local sizes, indices, strides, capacity = sizes_of(l, terms), l.depth, {}, 1
    for i = #indices, 1, -1 do
        strides[indices[i].id], capacity = capacity, capacity * sizes[indices[i].id]
    end
    local joined = #indices
    while
        joined > 1
        and sizes[indices[joined].id] == indices[joined].extent
        and layer.joins(l.filters.factors, indices[joined - 1], indices[joined])
    do
        joined = joined - 1
    end
    return setmetatable({
        boxes = Boxes.new(scope, indices, sizes),
        index = form.last(indices),
        capacity = capacity,
        indices = indices,
        strides = strides,
        joined = joined,
    }, Terms)
end

---@param steps Lengths from the block's corner; missing ones are 0
---@return Count
function Terms:position(steps)
    local position = 0 ---@type Count
    for _, index in ipairs(self.indices) do
        position = count.add(position, count.mul(steps[index.id] or 0, self.strides[index.id]))
    end
    return position
end

---As `Depth:lines`.
---@param scope Scope at the block's corner
---@param lengths Lengths
---@param body fun(scope: Scope, position: Count, terms: Count)
function Terms:lines(scope, lengths, body)
    local steps = {}
    local function descend(level, at)
        local index = self.indices[level]
        if level == self.joined then
            local terms = count.mul(lengths[index.id], self.strides[index.id])
            return body(at, self:position(steps), at.unit:count("terms", terms))
        end
        at.unit:loop("step", 0, lengths[index.id], 1, function(step)
            steps[index.id] = step
            descend(level + 1, at:shift(index, step))
        end)
    end
    descend(1, scope)
end

---As `Depth:whole_steps`.
---@param unit Unit
---@param terms Count
---@param step integer
---@param body fun(at: Count)
---@return Count covered
function Terms.whole_steps(_, unit, terms, step, body)
    local covered = unit:count("whole", count.mul(count.div(terms, step), step))
    unit:loop("k", 0, covered, step, body)
    return covered
end

---Writes the loops over a block's terms, with up to `unroll` of them in each trip.
---@param scope Scope at the block's corner
---@param lengths Lengths
---@param unroll integer
---@param body fun(scope: Scope, steps: Lengths, leads: Condition, run: integer) `leads` holds for
--- the first term of a trip, and `run` terms of a trip lie along the innermost index
function Terms:each(scope, lengths, unroll, body)
    local unit, steps, copies, run = scope.unit, {}, {}, 1
    for i = #self.indices, 1, -1 do
        local trips = count.known(lengths[self.indices[i].id])
        copies[i] = trips and trips <= unroll and trips or math.min(4, unroll)
        while copies[i] > 1 and (trips or 4) % copies[i] ~= 0 do
            copies[i] = copies[i] - 1
        end
        run = i >= self.joined and run * copies[i] or run
        unroll = copies[i] == trips and unroll // trips or 1
    end
    local function descend(level, at, leads)
        local index = self.indices[level]
        if not index then
            return body(at, steps, leads, run)
        elseif copies[level] > 1 then
            unit:line("#pragma unroll %d", copies[level])
        end
        unit:loop(index.name, 0, lengths[index.id], 1, function(step)
            steps[index.id] = step
            local first = count.at_least(0, count.mod(step, copies[level]))
            descend(level + 1, at:shift(index, step), count.both(leads, first))
        end)
    end
    descend(1, scope, true)
end

return Terms
