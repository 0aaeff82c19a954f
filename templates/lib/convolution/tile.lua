-- The register tiles of a convolution: some spots by some filters, for one block of terms.

local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local finish = require("lib.contraction.finish")
local form = require("lib.contraction.form")
local memory = require("lib.memory")
local operations = require("lib.operations")
local products = require("lib.contraction.tile")

---@class Patch one tile
---@field nest ConvolutionNest
---@field scope Scope at its first filter and the block's corner
---@field lengths Lengths of the block
---@field spots Count[] their numbers
---@field present Condition[] for each; one that is not repeats another, and is not stored
---@field filter Count the number of its first, with each tile of filters counted as whole
---@field panel Count
---@field offset Count of its first filter within the panel
---@field filters integer vectors of them, or in a planar layer single ones
---@field live Count? the lanes in the last such vector, if not all
---@field filling boolean? it reads the filters, and fills the panel for the tiles that follow
---@field unroll integer
---@field first Condition of the block
---@field last Condition
---@field ahead Lengths? how far each index is from the filters that will be needed next
---@field turn Count this tile asks for one in `turns` of their cache lines, from this one
---@field turns integer

local tile = {}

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
    local l, index, terms = patch.nest.layer, patch.nest.filters.index, patch.nest.terms
    for _, moved in ipairs({ index, table.unpack(l.depth) }) do
        at = at:shift(moved, patch.ahead[moved.id])
    end
    local width = patch.filters * (l.planar and 1 or expr.lanes(at.unit.target, l.form.type))
    local across, lines, span = index, width, 1
    if form.contiguous(l.filters, index) then
        across, lines, span = terms.index, run, width
    end
    for line = 0, lines - 1, patch.turns do
        for column = 0, span - 1, 64 // element.bytes(l.form.type) do
            local place = at:shift(across, count.add(patch.turn, line)):shift(index, column)
            products.prefetch(place, { side = l.filters, axis = patch.nest.filters }, 2)
        end
    end
end

---@param patch Patch
---@return string[][] sums by spot, then by filter
local function accumulate(patch)
    local nest, unit = patch.nest, patch.scope.unit
    local name, sums, corners = nest.layer.form.type, {}, {}
    local lanes = expr.lanes(unit.target, name)
    for i, spot in ipairs(patch.spots) do
        local pointer = count.add(nest.band.name, nest.spots:offset(spot))
        corners[i], sums[i] = unit:constant(("const %s *"):format(name), "corner", pointer), {}
        for j = 1, patch.filters do
            sums[i][j] = unit:fresh("sum")
        end
        unit:line("%s %s = 0;", unit:type(name, lanes), table.concat(sums[i], " = 0, "))
    end
    nest.terms:each(patch.scope, patch.lengths, patch.unroll, function(at, steps, leads, run)
        unit:choose({
            patch.ahead ~= nil and leads,
            function()
                prefetch(patch, at, run)
            end,
        })
        local offset = unit:count("offset", nest.band:offset(steps))
        local function row(i)
            local pointer = tostring(count.add(corners[i], offset))
            return nest.layer.planar and memory.load(unit, name, lanes, pointer)
                or operations.splat(unit, name, lanes, ("*(%s)"):format(pointer))
        end
        local function column(j)
            return filter_vector(patch, at, steps, j)
        end
        products.take(at, nest.layer.form, lanes, sums, { row = row, column = column })
    end)
    return sums
end

---@param patch Patch
---@param spot Count
---@param sums string[] by filter
local function finish_spot(patch, spot, sums)
    local nest, l = patch.nest, patch.nest.layer
    local lanes, vectors = expr.lanes(patch.scope.unit.target, l.form.type), { sums }
    for j, sum in ipairs(l.planar and sums or {}) do
        vectors[j] = { sum }
    end
    nest.spots:enter(patch.scope, spot, function(at, live)
        finish.tile(l.form, at, { vectors = vectors, lanes = lanes, live = live or patch.live }, {
            first = patch.first,
            last = patch.last,
            pointer = nest:carried(spot, patch.filter),
            row_stride = lanes,
        })
    end)
end

---@param patch Patch
function tile.compute(patch)
    for i, sums in ipairs(accumulate(patch)) do
        patch.scope.unit:choose({
            patch.present[i],
            function()
                finish_spot(patch, patch.spots[i], sums)
            end,
        })
    end
end

return tile
