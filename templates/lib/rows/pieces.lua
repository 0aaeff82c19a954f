-- Cuts the range of a reduced index into pieces for the threads.

local count = require("lib.count")
local frame = require("lib.frame")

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

---@param value Count a word
---@return Expr # a stand-in for which `Scope:count` gives `value`
local function bound(value)
    local op = count.known(value) and "const" or "size"
    local e = { op = op, type = "i64", args = {}, uses = {}, value = value, name = value }
    e.id = "bound " .. value
    return e --[[@as Expr]]
end

---`index` with another range.
---@param scope Scope
---@param index Index
---@param from Count
---@param to Count not below `from`
---@return Index
function pieces.within(scope, index, from, to)
    return {
        id = index.id,
        name = index.name,
        role = index.role,
        start = bound(scope.unit:count("from", from)),
        stop = bound(scope.unit:count("to", to)),
        extent = count.known(count.sub(to, from)),
        typical = index.typical,
        uniform = true,
    }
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
    return pieces.within(scope, index, place(from), place(to))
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
    return pieces.within(scope, index, start, count.add(start, length)),
        shifts,
        pieces.within(scope, index, covered, count.add(start, extent))
end

return pieces
