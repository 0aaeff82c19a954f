-- Cuts the range of a reduced index into pieces for the threads.

local count = require("lib.count")
local frame = require("lib.frame")
local subrange = require("lib.subrange")

local pieces = {}

local FIXED_PIECES = 256 -- the most, where they may not depend on the threads
local FIXED_WORK = 1 << 18 -- the least in each of those, in instructions were they scalar
local ALIGNMENT = 64 -- values, so that the pieces of a long range are whole vectors
local WAY_ALIGNMENT = 1024 -- likewise, whole blocks

---@param scope Scope
---@param work Count[] as for `frame.threads`
---@param grain integer
---@return Count threads, Count pieces
function pieces.count(scope, work, grain)
    local unit, threads = scope.unit, frame.threads(scope.unit, work, grain)
    if not scope.group.numerics.deterministic then
        return threads, unit:count("pieces", frame.tasks(threads))
    end
    local shares = ("(f64)(%s) / %d"):format(table.concat(work, ") * (f64)("), FIXED_WORK)
    shares = unit:constant("f64", "shares", shares)
    local most = ("%s < %d ? (i64)%s : %d"):format(shares, FIXED_PIECES, shares, FIXED_PIECES)
    return threads, unit:count("pieces", count.max(most, 1))
end

---`index` with the range of one piece, which may be empty.
---@param scope Scope
---@param index Index
---@param parts Count
---@param part Count
---@return Index
function pieces.of(scope, index, parts, part)
    if parts == 1 then
        return index
    end
    local unit, extent, start = scope.unit, scope:extent(index), scope:count(index.start)
    local long = ("%s >= %d"):format(count.div(extent, parts), 16 * ALIGNMENT)
    local step = unit:count("step", ("%s ? %d : 1"):format(long, ALIGNMENT))
    local from, to = frame.share(unit, count.ceil_div(extent, step), parts, part)
    local function place(steps)
        return count.add(start, count.min(count.mul(steps, step), extent))
    end
    return subrange.of(scope, index, place(from), place(to))
end

---Cuts a range into equal parts that are read side by side, and a short rest.
---@param scope Scope
---@param index Index
---@param ways integer
---@return Index first
---@return Count[] shifts of each part from the first
---@return Index rest
function pieces.ways(scope, index, ways)
    local extent, start, shifts = scope:extent(index), scope:count(index.start), {}
    local length = count.mul(count.div(extent, ways * WAY_ALIGNMENT), WAY_ALIGNMENT)
    length = scope.unit:count("length", length)
    for way = 1, ways do
        shifts[way] = count.mul(way - 1, length)
    end
    local covered = count.add(start, count.mul(ways, length))
    return subrange.of(scope, index, start, count.add(start, length)),
        shifts,
        subrange.of(scope, index, covered, count.add(start, extent))
end

return pieces
