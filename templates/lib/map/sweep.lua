-- Loops that cover a rectangle of element-wise statements with register tiles. The main loop has
-- whole vectors and no boundary checks; what it leaves goes a vector at a time, with them.

local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local tile = require("lib.map.tile")

---@class Sweep
---@field statements Statement[] over the same indices
---@field column Index it runs across lanes
---@field row Index? it runs down a tile
---@field lanes integer
---@field rows integer of a tile
---@field vectors integer in a tile's row
---@field prefetch integer bytes ahead; 0 for none
---@field streams boolean whether outputs go around the caches; then end with `memory.fence`
---@field shifts boolean? whether neighbouring reads come from shuffles
---@field interior Interior? the box of the indices that needs no checks
---@field tiled boolean? the rectangles that it is given tile the column's whole range, so their
--- borders may move to where streamed stores start a cache line
---@field prepare fun(scopes: Scope[], main: boolean)? runs first in each tile, on all its vectors
---@field finish fun(scopes: Scope[][], main: boolean)? runs last, on its vectors by row

local sweep = {}

---@param length integer
---@param lanes integer
---@return integer[] # the live lanes of each vector of a run of elements
local function lives_of(length, lanes)
    local lives = {}
    for offset = 0, length - 1, lanes do
        lives[#lives + 1] = math.min(lanes, length - offset)
    end
    return lives
end

---The elements from `column` until streamed stores start a cache line.
---@param s Sweep
---@param scope Scope
---@param column Count
---@return Count skew, integer period the elements in a cache line; 1 if nothing is streamed
local function misalignment(s, scope, column)
    for _, statement in ipairs(s.streams and s.statements or {}) do
        if tile.can_stream(statement, s.column) then
            local pointer = access.pointer(scope:at(s.column, column), statement.target)
            local bytes = element.bytes(statement.target.type)
            local skew = ("(i64)(-(u64)(%s) %% 64 / %d)"):format(pointer, bytes)
            return scope.unit:count("skew", skew), 64 // bytes
        end
    end
    return 0, 1
end

---@class SweptLine
---@field sweep Sweep
---@field scope Scope at its first row
---@field height integer
---@field from Count
---@field to Count
---@field aligned Count where streamed stores start a cache line; `from` if there are none
---@field first Count of the interior along the column
---@field stop Count
---@field inside Condition whether the other indices are in the interior

---@param s Sweep
---@param scope Scope
---@param height integer
---@param from Count
---@param extent Count
---@return SweptLine
local function line_of(s, scope, height, from, extent)
    local unit, start = scope.unit, s.tiled and scope:count(s.column.start) or from
    local to = unit:count("to", count.add(from, extent))
    local skew, period = misalignment(s, scope, start)
    local aligned = unit:count("aligned", count.add(from, skew))
    if s.tiled and skew ~= 0 then
        from = unit:count("from", count.pick(count.at_least(start, from), from, aligned))
        to = unit:count("to", count.min(count.add(to, skew), scope:count(s.column.stop)))
    end
    ---@type SweptLine
    local line = {
        sweep = s,
        scope = scope,
        height = height,
        from = from,
        to = to,
        aligned = aligned,
        first = aligned,
        stop = to,
        inside = true,
    }
    for _, index in ipairs(s.interior and s.interior.indices or {}) do
        local low, high = s.interior.from[index.id], s.interior.to[index.id]
        if index == s.column then
            line.first = unit:count("first", count.max(aligned, low))
            if period > 1 then -- A tile that streams must fill whole cache lines.
                local head = count.round_up(count.sub(line.first, aligned), period)
                line.first = unit:count("first", count.add(aligned, head))
            end
            line.stop = unit:count("stop", count.min(to, high))
        else
            local at = scope.bound[index.id]
            local past = count.add(at, index == s.row and height or 1)
            local within = count.both(count.at_least(at, low), count.at_least(high, past))
            line.inside = count.both(line.inside, within)
        end
    end
    return line
end

---@param line SweptLine
---@param at Count
---@param length integer
local function interior_tile(line, at, length)
    local s = line.sweep
    local scope = line.scope:at(s.column, at)
    scope.inside = s.interior and s.interior.covers or scope.inside
    tile.emit(s, scope, line.height, lives_of(length, s.lanes), length == s.lanes * s.vectors)
end

---One vector with every check, which ends at `limit` at the latest.
---@param line SweptLine
---@param at Count
---@param limit Count
---@return Count live
local function checked_tile(line, at, limit)
    local s = line.sweep
    local live = line.scope.unit:count("live", count.min(s.lanes, count.sub(limit, at)))
    tile.emit(s, line.scope:at(s.column, at), line.height, { live }, false)
    return live
end

---A run of the interior.
---@param line SweptLine
---@param from Count
---@param extent Count
local function interior_run(line, from, extent)
    local unit, s = line.scope.unit, line.sweep
    local span, to = s.lanes * s.vectors, count.add(from, extent)
    local spare = count.mod(extent, span)
    local rest, known = unit:count("rest", count.sub(to, spare)), count.known(spare)
    unit:loop(s.column.name, from, rest, span, function(at)
        interior_tile(line, at, span)
    end)
    if not known then
        unit:loop(s.column.name, rest, to, s.lanes, function(at)
            checked_tile(line, at, to)
        end)
    elseif known > 0 then
        interior_tile(line, rest, known)
    end
end

---The parts of a line whose ends are at known places, so that their masks are constants.
---@param line SweptLine
---@return { head: integer, middle: integer, tail: integer }? # their lengths, if the ends are short
local function known_parts(line)
    local lanes = line.sweep.lanes
    local length = count.known(count.sub(line.to, line.from))
    local before, until_stop =
        count.known(count.sub(line.first, line.from)), count.known(count.sub(line.stop, line.from))
    if not (length and before and until_stop) then
        return nil
    end
    local head = math.min(length, (before + lanes - 1) // lanes * lanes)
    local middle =
        math.max(0, until_stop == length and length - head or (until_stop - head) // lanes * lanes)
    local tail = length - head - middle
    return head <= lanes and tail <= 2 * lanes and { head = head, middle = middle, tail = tail }
        or nil
end

---@param line SweptLine with the other indices in the interior
---@param parts { head: integer, middle: integer, tail: integer }
local function known_line(line, parts)
    local s = line.sweep
    local function edge(at, length)
        local scope = line.scope:at(s.column, at)
        scope.inside = function(load, dimension)
            return s.interior.covers(load, dimension, s.column)
        end
        if length > 0 then
            tile.emit(s, scope, line.height, lives_of(length, s.lanes), false)
        end
    end
    edge(line.from, parts.head)
    interior_run(line, count.add(line.from, parts.head), parts.middle)
    edge(count.sub(line.to, parts.tail), parts.tail)
end

---A line whose parts only the call knows. One copy of each checked vector serves both its ends.
---A stencil's lines are often short, so it gets copies for whole vectors, which need no masks.
---@param line SweptLine
local function open_line(line)
    local unit, s, to = line.scope.unit, line.sweep, line.to
    local at, is_stencil = unit:fresh(s.column.name), tile.has_edges(s)
    local function interior_loop(length)
        unit:block(
            ("for (; %s + %d <= %s; %s += %d)"):format(at, length, line.stop, at, length),
            function()
                interior_tile(line, at, length)
            end
        )
    end
    local function interior_loops()
        interior_loop(s.lanes * s.vectors)
        if is_stencil and s.vectors > 1 then
            interior_loop(s.lanes)
        end
        unit:line("if (%s >= %s) break;", at, to)
    end
    local function whole_vector()
        tile.emit(s, line.scope:at(s.column, at), line.height, { s.lanes }, false)
        unit:line("%s += %d;", at, s.lanes)
    end
    unit:block(("for (i64 %s = %s; %s < %s;)"):format(at, line.from, at, to), function()
        unit:choose({ count.both(line.inside, count.at_least(at, line.first)), interior_loops })
        local past_head = line.aligned == line.from or count.at_least(at, line.aligned)
        local limit = count.pick(past_head, to, count.min(line.aligned, to))
        local is_whole = is_stencil and count.at_least(limit, count.add(at, s.lanes))
        unit:choose({ is_whole, whole_vector }, {
            true,
            function()
                unit:line("%s += %s;", at, checked_tile(line, at, limit))
            end,
        })
    end)
end

---@param s Sweep
---@param scope Scope at the first row
---@param height integer
---@param from Count
---@param extent Count
local function emit_line(s, scope, height, from, extent)
    local line = line_of(s, scope, height, from, extent)
    local parts = known_parts(line)
    if line.inside == true and line.first == from and line.stop == line.to then
        return interior_run(line, from, extent)
    elseif not parts then
        return open_line(line)
    end
    local function fast()
        known_line(line, parts)
    end
    local function checked()
        scope.unit:loop(s.column.name, from, line.to, s.lanes, function(at)
            checked_tile(
                line,
                at,
                count.mod(extent, s.lanes) == 0 and count.add(at, s.lanes) or line.to
            )
        end)
    end
    scope.unit:choose({ line.inside, fast }, { true, checked })
end

---@param s Sweep
---@param scope Scope with every index bound but the row and the column
---@param rows Count[] the first value and the number of values; ignored if there is no row index
---@param columns Count[]
function sweep.emit(s, scope, rows, columns)
    local unit = scope.unit
    if not s.row then
        return emit_line(s, scope, 1, columns[1], columns[2])
    end
    local spare = count.mod(rows[2], s.rows)
    local to = unit:count("to", count.add(rows[1], rows[2]))
    local rest = unit:count("rest", count.sub(to, spare))
    unit:loop(s.row.name, rows[1], rest, s.rows, function(row)
        emit_line(s, scope:at(s.row, row), s.rows, columns[1], columns[2])
    end)
    if spare ~= 0 then
        local height = count.known(spare) or 1
        unit:loop(s.row.name, rest, to, height, function(row)
            emit_line(s, scope:at(s.row, row), height, columns[1], columns[2])
        end)
    end
end

return sweep
