-- Register tiles of dot products, for operands that are contiguous along depth.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")
local tile = require("lib.contraction.tile")

local dots = {}

---One vector along depth of element `n` of an operand, with zeros in the dead lanes.
---@param t Tile
---@param source Source
---@param at Scope with lanes along depth
---@param position Count
---@param n integer
---@return string
local function depth_vector(t, source, at, position, n)
    local unit, f = at.unit, t.nest.form
    local lanes, live = at.lane.lanes, at.lane.live
    if source.panels then
        local pointer = source.panels:at(source.panel, position, count.add(source.offset, n - 1))
        return memory.load(unit, f.type, lanes, pointer, live)
    end
    local value = form.value(f, source.side, at:shift(source.axis.index, n - 1))
    if live and not (form.is_plain(source.side) and at:varies(source.side.factors[1])) then
        local name = element.mask(f.type)
        local alive = ("%s < (%s)%s"):format(shuffle.iota(unit, name, lanes), name, live)
        local zero = operations.constant(unit, f.type, lanes, 0)
        return operations.select(unit, f.type, lanes, alive, value, zero)
    end
    return value
end

---Sums the lanes of each accumulator of a row, into one vector along the columns.
---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param row string[]
---@return string
function dots.sum_lanes(unit, name, lanes, row)
    for j = #row + 1, math.max(2, count.power_of_two(#row)) do
        row[j] = row[j - 1]
    end
    local sum = unit:fresh("sum")
    local folded = shuffle.fold(unit, name, lanes, row, function(x, y)
        return x .. " + " .. y
    end)
    unit:line("%s %s = %s;", unit:type(name, #row), sum, folded)
    return sum
end

---Dot products: vectors run along depth, and their lanes are summed at the end.
---@param t Tile
---@return Sums
function dots.tile(t)
    local unit, f, route, depth = t.scope.unit, t.nest.form, t.nest.route, t.nest.depth
    local lanes, unroll = expr.lanes(unit.target, f.type), tile.unrolling(t)
    local c_type, per_line = unit:type(f.type, lanes), math.max(1, 64 // unit.target.vector_bytes)
    local sums = tile.declare_sums(t, c_type, unroll)
    depth:lines(t.scope, t.left, function(line, first, length)
        local function step(k, chain, live, prefetching)
            local at = line:shift(depth.index, k):across(depth.index, lanes, live)
            local function row(i)
                return depth_vector(t, t.rows, at, count.add(first, k), i)
            end
            local function column(j)
                if prefetching and not t.columns.panels then
                    local ahead =
                        at:shift(t.columns.axis.index, j - 1 + route.prefetch_tiles * t.width)
                    tile.prefetch(ahead:shift(depth.index, route.prefetch_depth * lanes), t.columns)
                end
                return depth_vector(t, t.columns, at, count.add(first, k), j)
            end
            tile.take(line, f, lanes, sums[chain], { row = row, column = column })
        end
        local prefetching = t.whole and route.prefetch_depth + route.prefetch_tiles > 0
        local covered = depth:whole_steps(unit, length, unroll * lanes, function(k)
            tile.look_ahead(t)
            for u = 0, unroll - 1 do
                step(count.add(k, u * lanes), u % #sums + 1, nil, prefetching and u % per_line == 0)
            end
        end)
        if covered ~= length then
            unit:loop("k", covered, length, lanes, function(k)
                step(k, 1, unit:count("live", count.min(lanes, count.sub(length, k))), false)
            end)
        end
    end)
    local vectors = {}
    for i, row in ipairs(tile.join_chains(t, lanes, sums)) do
        vectors[i] = { dots.sum_lanes(unit, f.type, lanes, row) }
    end
    return { vectors = vectors, lanes = math.max(2, count.power_of_two(t.width)), live = t.width }
end

return dots
