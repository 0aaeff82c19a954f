-- The register tiles of a convolution: some spots by some filters, for one block of terms.

local count = require("lib.count")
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
---@field unroll integer
---@field first Condition of the block
---@field last Condition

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
    elseif packed then
        return memory.load(unit, name, lanes, packed)
    end
    at = at:across(nest.filters.index, lanes, n == patch.filters and patch.live or nil)
    return form.value(l.form, l.filters, at)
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
    nest.terms:each(patch.scope, patch.lengths, patch.unroll, function(at, steps)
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
