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
---@field interior Interior? the box of the indices that needs no checks
---@field tiled boolean? the rectangles that it is given tile the column's whole range, so their
--- borders may move to where streamed stores start a cache line
---@field prepare fun(scopes: Scope[], main: boolean)? runs first in each tile, on all its vectors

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
---@return Count
local function misalignment(s, scope, column)
    for _, statement in ipairs(s.streams and s.statements or {}) do
        if tile.can_stream(statement, s.column) then
            local pointer = access.pointer(scope:at(s.column, column), statement.target)
            local bytes = element.bytes(statement.target.type)
            return scope.unit:count("skew", ("(i64)(-(u64)(%s) %% 64 / %d)"):format(pointer, bytes))
        end
    end
    return 0
end

---The part of a line that is in the interior.
---@param s Sweep
---@param scope Scope
---@param height integer
---@param from Count
---@param to Count
---@return Count first, Count stop
local function main_range(s, scope, height, from, to)
    local first, stop, inside = from, to, true ---@type Count, Count, Condition
    for _, index in ipairs(s.interior and s.interior.indices or {}) do
        local low, high, at =
            s.interior.from[index.id], s.interior.to[index.id], scope.bound[index.id]
        if index == s.column then
            first, stop = count.max(first, low), count.min(stop, high)
        else
            local past = count.add(at, index == s.row and height or 1)
            inside =
                count.both(inside, count.both(count.at_least(at, low), count.at_least(high, past)))
        end
    end
    if inside ~= true then
        stop = inside and ("%s ? %s : %s"):format(inside, stop, from) or from
    end
    return scope.unit:count("first", first), scope.unit:count("stop", stop)
end

---@param s Sweep
---@param scope Scope at the first row
---@param height integer
---@param from Count
---@param extent Count
local function line(s, scope, height, from, extent)
    local unit, span = scope.unit, s.lanes * s.vectors
    local to = unit:count("to", count.add(from, extent))
    local start = s.tiled and scope:count(s.column.start) or from
    local skew = misalignment(s, scope, start)
    local aligned = unit:count("aligned", count.add(from, skew))
    if s.tiled and skew ~= 0 then
        from = unit:count("from", count.pick(count.at_least(start, from), from, aligned))
        to = unit:count("to", count.min(count.add(to, skew), scope:count(s.column.stop)))
    end
    local first, stop = main_range(s, scope, height, aligned, to)
    local function main(at, lives)
        local inside = scope:at(s.column, at)
        inside.inside = s.interior and s.interior.covers or scope.inside
        tile.emit(s, inside, height, lives, #lives == s.vectors and lives[#lives] == s.lanes)
    end
    local function edge(at, limit)
        local live = unit:count("live", count.min(s.lanes, count.sub(limit, at)))
        tile.emit(s, scope:at(s.column, at), height, { live }, false)
        return live
    end
    local length = count.known(extent)
    if first == from and stop == to then
        local rest = unit:count("rest", count.sub(to, count.mod(extent, span)))
        unit:loop(s.column.name, from, rest, span, function(at)
            main(at, lives_of(span, s.lanes))
        end)
        if not length then
            unit:loop(s.column.name, rest, to, s.lanes, function(at)
                edge(at, to)
            end)
        elseif length % span > 0 then
            main(rest, lives_of(length % span, s.lanes))
        end
        return
    end
    local at = unit:fresh(s.column.name)
    unit:block(("for (i64 %s = %s; %s < %s;)"):format(at, from, at, to), function()
        unit:block(("if (%s >= %s)"):format(at, first), function()
            unit:block(
                ("for (; %s + %d <= %s; %s += %d)"):format(at, span, stop, at, span),
                function()
                    main(at, lives_of(span, s.lanes))
                end
            )
            unit:line("if (%s >= %s) break;", at, to)
        end)
        local limit =
            count.pick(skew == 0 or count.at_least(at, aligned), to, count.min(aligned, to))
        unit:line("%s += %s;", at, edge(at, limit))
    end)
end

---@param s Sweep
---@param scope Scope with every index bound but the row and the column
---@param rows Count[] the first value and the number of values; ignored if there is no row index
---@param columns Count[]
function sweep.emit(s, scope, rows, columns)
    local unit = scope.unit
    if not s.row then
        return line(s, scope, 1, columns[1], columns[2])
    end
    local spare = count.mod(rows[2], s.rows)
    local to = unit:count("to", count.add(rows[1], rows[2]))
    local rest = unit:count("rest", count.sub(to, spare))
    unit:loop(s.row.name, rows[1], rest, s.rows, function(row)
        line(s, scope:at(s.row, row), s.rows, columns[1], columns[2])
    end)
    if spare ~= 0 then
        local height = count.known(spare) or 1
        unit:loop(s.row.name, rest, to, height, function(row)
            line(s, scope:at(s.row, row), height, columns[1], columns[2])
        end)
    end
end

return sweep
