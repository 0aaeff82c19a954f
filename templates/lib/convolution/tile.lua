-- The register tiles of a convolution: some spots by some filters, for one block of terms.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local products = require("lib.contraction.tile")

---@class Patch: ConvolutionBlock one tile, whose scope is at its first filter
---@field spot Count the number of its first
---@field spots integer
---@field present Count how many of them exist; the others repeat the last, and are not stored
---@field filter Count the number of its first, with each tile of filters counted as whole
---@field panel Count
---@field offset Count of its first filter within the panel
---@field filters integer vectors of them, or in a planar layer single ones
---@field live Count? the lanes in the last such vector, if not all
---@field filling boolean? it reads the filters, and fills the panel for the tiles that follow
---@field turn Count it asks for one in `turns` of the next filters' cache lines, from this one
---@field turns integer

local tile = {}

---@param patch Patch
---@param which integer from 0
---@return Count
local function spot_of(patch, which)
    return count.add(patch.spot, count.min(which, count.sub(patch.present, 1)))
end

---@param patch Patch
---@param at Scope at a term
---@param steps Lengths
---@param n integer
---@return string
local function filter_vector(patch, at, steps, n)
    local nest, unit = patch.nest, at.unit
    local l, lanes = nest.layer, expr.lanes(unit.target, nest.layer.form.type)
    local offset, name = l.planar and n - 1 or (n - 1) * lanes, l.form.type
    local packed = nest.panels
        and nest.panels:at(patch.panel, nest.terms:position(steps), count.add(patch.offset, offset))
    at = at:shift(nest.filters.index, offset)
    if l.planar then
        local value = packed and ("*(%s)"):format(packed) or form.value(l.form, l.filters, at)
        return operations.splat(unit, name, lanes, value)
    elseif packed and not patch.filling then
        return memory.load(unit, name, lanes, packed)
    end
    at = at:across(nest.filters.index, lanes, n == patch.filters and patch.live or nil)
    local value = form.value(l.form, l.filters, at)
    if packed then
        memory.store(unit, name, lanes, packed, value)
    end
    return value
end

---Asks for this tile's share of the next filters, for the terms of one trip.
---@param patch Patch
---@param at Scope at the trip's first term
---@param run integer
local function prefetch(patch, at, run)
    local l, index = patch.nest.layer, patch.nest.filters.index
    for _, moved in ipairs({ index, table.unpack(l.depth) }) do
        at = at:shift(moved, patch.ahead[moved.id])
    end
    local width = patch.filters * (l.planar and 1 or expr.lanes(at.unit.target, l.form.type))
    local across, lines, span = index, width, 1
    if form.contiguous(l.filters, index) then
        across, lines, span = patch.nest.terms.index, run, width
    end
    for line = 0, lines - 1, patch.turns do
        for column = 0, span - 1, 64 // element.bytes(l.form.type) do
            local place = at:shift(across, count.add(patch.turn, line)):shift(index, column)
            products.prefetch(place, { side = l.filters, axis = patch.nest.filters }, 2)
        end
    end
end

---@param patch Patch
---@param at Scope at the term
---@param steps Lengths
---@param corners string[] where each spot lies in the band
---@param sums string[][]
local function take_term(patch, at, steps, corners, sums)
    local unit, l = at.unit, patch.nest.layer
    local name, lanes = l.form.type, expr.lanes(unit.target, l.form.type)
    local offset = unit:count("offset", patch.nest.band:offset(steps))
    local function row(i)
        local pointer = tostring(count.add(corners[i], offset))
        return l.planar and memory.load(unit, name, lanes, pointer)
            or operations.splat(unit, name, lanes, ("*(%s)"):format(pointer))
    end
    local function column(j)
        return filter_vector(patch, at, steps, j)
    end
    products.take(at, l.form, lanes, sums, { row = row, column = column })
end

---@param patch Patch
---@return string[][] sums by spot, then by filter
local function accumulate(patch)
    local nest, unit = patch.nest, patch.scope.unit
    local name, sums, all, corners = nest.layer.form.type, {}, {}, {}
    local lanes = expr.lanes(unit.target, name)
    memory.vacate(unit)
    for i = 1, patch.spots do
        local pointer = nest.band:at(nest.spots:offset(spot_of(patch, i - 1)))
        corners[i], sums[i] = unit:constant(("const %s *"):format(name), "corner", pointer), {}
        for j = 1, patch.filters do
            sums[i][j] = unit:fresh("sum")
            all[#all + 1] = sums[i][j]
        end
        unit:line("%s %s = 0;", unit:type(name, lanes), table.concat(sums[i], " = 0, "))
    end
    local unroll = patch.filters == nest.route.filters and nest.route.unroll or 1
    nest.terms:each(patch.scope, patch.lengths, unroll, function(at, steps, leads, run)
        unit:when(patch.ahead ~= nil and leads, function()
            prefetch(patch, at, run)
        end)
        take_term(patch, at, steps, corners, sums)
        if unroll > 1 then
            memory.settle(unit, all)
        end
    end)
    return sums
end

---@param patch Patch
---@param spot Count
---@param filter Count of the first sum, within the tile
---@param sums string[] by filter
---@param live Count? the spot's lanes, if not all
local function finish_spot(patch, spot, filter, sums, live)
    local nest, l = patch.nest, patch.nest.layer
    local lanes, vectors = expr.lanes(patch.scope.unit.target, l.form.type), { sums }
    for j, sum in ipairs(l.planar and sums or {}) do
        vectors[j] = { sum }
    end
    local at = nest.spots:enter(patch.scope, spot):shift(nest.filters.index, filter)
    finish.tile(l.form, at, { vectors = vectors, lanes = lanes, live = live or patch.live }, {
        first = patch.first,
        last = patch.last,
        pointer = nest:carried(spot, count.add(patch.filter, filter)),
        row_stride = lanes,
    })
end

---Finishes any tile, with loops over its sums in memory: partial stores make long code.
---@param patch Patch
---@param sums string[][]
local function finish_slowly(patch, sums)
    local unit, nest, all = patch.scope.unit, patch.nest, {}
    local name, stored = nest.layer.form.type, unit:fresh("sums")
    local c_type = unit:type(name, expr.lanes(unit.target, name))
    for i, row in ipairs(sums) do
        all[i] = table.concat(row, ", ")
    end
    unit:line("%s %s[] = {%s};", c_type, stored, table.concat(all, ", "))
    unit:loop("which", 0, patch.present, 1, function(which)
        local spot, run = count.add(patch.spot, which), nest.layer.planar and 1 or patch.filters
        local live = nest.spots:live(unit, spot)
        unit:loop("filter", 0, patch.filters, run, function(filter)
            local row = {}
            for j = 1, run do
                local place = count.add(count.mul(which, patch.filters), count.add(filter, j - 1))
                row[j] = ("%s[%s]"):format(stored, place)
            end
            finish_spot(patch, spot, filter, row, live)
        end)
    end)
end

---@param patch Patch
function tile.compute(patch)
    local unit, nest, sums = patch.scope.unit, patch.nest, accumulate(patch)
    local spots, edge = nest.spots, patch.filters < nest.route.filters
    local whole = count.at_least(patch.present, patch.spots)
    if nest.layer.planar and edge and not count.known(nest.filters.extent) then
        whole = false -- each of several rare shapes would add long code
    end
    for i = 0, patch.spots - 1 do
        local live = whole and spots:live(unit, spot_of(patch, i))
        whole = count.both(whole, not live or count.at_least(live, spots.lanes))
    end
    unit:when(whole, function()
        for i, row in ipairs(sums) do
            finish_spot(patch, count.add(patch.spot, i - 1), 0, row)
        end
    end, function()
        finish_slowly(patch, sums)
    end)
end

return tile
