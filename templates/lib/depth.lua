-- The reduced indices, cut into blocks of a bounded number of terms.
--
-- Short inner indices run whole within a block, the next one out is cut, and those outside it count
-- blocks. A term's place in its block is its `position`, which is how packed operands are
-- addressed.

local Axis = require("lib.axis")
local count = require("lib.count")

---@class Depth
---@field axis Axis its tiles are the blocks
---@field index Index the innermost
---@field capacity integer the most terms in a block
---@field private inner Index[]
local Depth = {}
Depth.__index = Depth

-- Blocks are of even length, and a multiple of this, so that vectors and unrolled steps fit them.
local GRAIN = 16

---@param scope Scope
---@param indices Index[]
---@param terms integer about how many a block should have
---@return Depth
function Depth.new(scope, indices, terms)
    local cut, inner_terms = #indices, 1
    local function fits_whole(extent)
        return extent and extent > 0 and inner_terms * extent <= terms
    end
    while cut > 1 and fits_whole(indices[cut].extent) do
        cut, inner_terms = cut - 1, inner_terms * indices[cut].extent
    end
    local most, extent = math.max(1, terms // inner_terms), indices[cut].extent
    local step = most
    if extent and extent > 0 then
        local even = count.ceil_div(extent, count.ceil_div(extent, most))
        local whole = count.round_up(even, cut == #indices and GRAIN or 1)
        step = math.min(extent, most, whole --[[@as integer]])
    end
    return setmetatable({
        axis = Axis.new(scope, { table.unpack(indices, 1, cut) }, step, true),
        index = indices[#indices],
        capacity = step * inner_terms,
        inner = { table.unpack(indices, cut + 1) },
    }, Depth)
end

---Writes the loops of a block around its innermost index. `body` gets a scope at that index's first
---value, the position of that term, and the number of terms along it.
---@param scope Scope at the block's start
---@param left Count from entering the block
---@param body fun(scope: Scope, position: Count, terms: Count)
function Depth:lines(scope, left, body)
    local function descend(level, index, trips, at, position)
        local below = self.inner[level]
        if not below then
            return body(at, position, trips)
        end
        at.unit:loop("step", 0, trips, 1, function(step)
            local inside = at:shift(index, step):at(below, at:count(below.start))
            local first = count.mul(count.add(position, step), below.extent)
            descend(level + 1, below, below.extent, inside, first)
        end)
    end
    descend(1, self.axis.index, left, scope, 0)
end

---Writes a loop over the whole steps in `terms`, and gives the number of terms that they cover.
---@param unit Unit
---@param terms Count from `lines`
---@param step integer
---@param body fun(at: Count)
---@return Count covered; `terms` itself if none can be left over
function Depth:whole_steps(unit, terms, step, body)
    local axis, covered = self.axis, terms
    local divides = count.mod(axis.tile, step) == 0 and count.mod(axis.extent, step) == 0
    if #self.inner > 0 or not (divides and self.index.uniform) then
        covered = unit:count("whole", count.mul(count.div(terms, step), step))
    end
    unit:loop("k", 0, covered, step, body)
    return covered
end

return Depth
