-- Element-wise work, stencils, pooling and other results that each take one work-item.
--
-- A work-item has `spread` packets of `width` elements along the outputs' contiguous index, a warp
-- apart so that neighbours' accesses join, in each of `rows` consecutive rows, which share loads.

local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local bands = require("lib.opencl.bands")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.opencl.grid")
local siblings = require("lib.opencl.siblings")

local WARP = 32
local MOST_INSTRUCTIONS = 3000
local ITEMS_TO_FILL_A_UNIT = 1024

---@class MapShape
---@field along Index
---@field down Index? the rows' index
---@field others Index[]
---@field across Count work-items along a line
---@field stripes Count sets of rows
---@field tasks Count

---@param indices Index[]
---@param point Point
---@return Index along, Index? down, Index[] others
local function roles_of(indices, point)
    local along, down = indices[#indices], point.rows > 1 and indices[#indices - point.down] or nil
    local others = grid.split(indices, function(index)
        return index ~= along and index ~= down
    end)
    return along, down, others
end

---@param scope Scope
---@param indices Index[]
---@param point Point
---@return MapShape
local function shape_of(scope, indices, point)
    local unit, along, down, others = scope.unit, roles_of(indices, point)
    local run = point.spread > 1 and WARP or 1
    local runs = count.ceil_div(scope:extent(along), run * point.spread * point.width)
    local across = unit:count("across", count.mul(runs, run))
    local stripes = down and unit:count("stripes", count.ceil_div(scope:extent(down), point.rows))
        or 1
    local tasks = count.mul(count.mul(across, stripes), grid.points(scope, others))
    return {
        along = along,
        down = down,
        others = others,
        across = across,
        stripes = stripes,
        tasks = tasks,
    }
end

---@param group Group
---@param indices Index[]
---@param point Point
---@return Bands?
local function bands_of(group, indices, point)
    local along, down, others = roles_of(indices, point)
    local run = point.spread > 1 and WARP or 1
    local function counts(scope)
        local shape = shape_of(scope, indices, point)
        local each = #others > 0 and count.mul(shape.across, shape.stripes) or down and shape.across
        return { points = point.size, each = each or run }
    end
    if #others > 0 then
        return bands.over(group, others, counts)
    end
    local values = down and point.rows or run * point.spread * point.width
    return bands.over(group, { down or along }, counts, values)
end

---Binds the indices to a task's first element.
---@param scope Scope
---@param shape MapShape
---@param point Point
---@param task Count
---@return Scope
local function enter(scope, shape, point, task)
    local unit = scope.unit
    local line, place = 0, task ---@type Count, Count
    if shape.down or #shape.others > 0 then
        line, place = grid.divide(unit, task, shape.across)
    end
    if shape.down then
        local stripe
        line, stripe = grid.divide(unit, line, shape.stripes)
        scope = grid.offset(scope, shape.down, count.mul(stripe, point.rows))
    end
    if point.spread > 1 then
        local run, lane = grid.divide(unit, place, WARP)
        place = count.add(count.mul(run, WARP * point.spread), lane)
    end
    local first = count.add(scope:count(shape.along.start), count.mul(place, point.width))
    return grid.enter(scope, shape.others, line)
        :at(shape.along, unit:constant(unit.counter, "first", first))
end

---Whether `index`, `last` on from its value here, is in range. Steps of `tile` may settle that now.
---@param scope Scope
---@param index Index?
---@param last integer
---@param tile integer
---@return Condition
local function fits(scope, index, last, tile)
    return not index
        or count.mod(scope:extent(index), tile) == 0
        or grid.below(count.add(scope.bound[index.id], last), scope:count(index.stop))
end

---@param scope Scope at a task's first element
---@param form Siblings
---@param shape MapShape
---@param point Point
local function whole_tile(scope, form, shape, point)
    local packets, along = {}, shape.along
    for row = 0, point.rows - 1 do
        for part = 0, point.spread - 1 do
            local first = tostring(count.add(scope.bound[along.id], part * WARP * point.width))
            packets[#packets + 1] =
                Packet.new(scope:shift(shape.down, row), along, first, point.width)
        end
    end
    siblings.store(scope.group.statements, packets, Packet.all_scopes(packets), form.values)
end

---@param scope Scope at a task's first element
---@param form Siblings
---@param shape MapShape
---@param point Point
local function edge_tile(scope, form, shape, point)
    local unit, along, width = scope.unit, shape.along, point.width
    unit:line("#pragma unroll 1")
    unit:block(
        ("for (i32 each = 0; each < %d; each++)"):format(point.rows * point.spread * width),
        function()
            local offset = ("each / %d %% %d * %d + each %% %d"):format(
                width,
                point.spread,
                WARP * width,
                width
            )
            local at = scope:shift(shape.down, ("each / %d"):format(point.spread * width))
            local first =
                unit:constant(unit.counter, "first", count.add(at.bound[along.id], offset))
            local packet = Packet.new(at, along, first, 1)
            local single = packet.scopes[1]
            grid.when(unit, {
                count.both(
                    fits(single, shape.down, 0, point.rows),
                    grid.below(first, scope:count(along.stop))
                ),
            }, function()
                siblings.store(scope.group.statements, { packet }, packet.scopes, form.values)
            end)
        end
    )
end

---@type Template
return {
    priority = 20,

    accepts = function(group)
        local form, reason = siblings.of(group)
        return form ~= nil, reason
    end,

    space = function(group, target)
        local form = assert(siblings.of(group))
        local indices, code = form.indices, cost.code(form.values)
        local along, down = indices[#indices], indices[#indices - 1]
        local width = Packet.natural(form.accesses, along, Hopes.new())
        local spare = choices.typical(indices)
            / (target.device.compute_units * ITEMS_TO_FILL_A_UNIT)
        local function guess(size, lanes, repeats, rather_rows)
            repeats = math.max(1, math.min(repeats, spare // lanes, 1000 // (code * lanes)))
            local in_rows = down and (rather_rows or along.typical < 4 * WARP * lanes * repeats)
            return {
                size = size,
                width = lanes,
                spread = in_rows and 1 or math.floor(repeats),
                rows = in_rows and math.floor(repeats) or 1,
                down = 1,
            }
        end
        local reuses = #form.loads > #group.arrays or #expr.find(form.values, "reduce") > 0
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 64, 512) },
                { name = "width", values = choices.up_to(Packet.widths(group), along.extent) },
                {
                    name = "spread",
                    values = choices.up_to({ 1, 2, 4, 8 }, along.extent and along.extent / WARP),
                },
                { name = "rows", values = down and { 1, 2, 4, 8 } or { 1 } },
                {
                    name = "down",
                    values = choices.range(1, math.max(1, math.min(2, #indices - 1))),
                },
            },
            guesses = {
                guess(256, width, reuses and 4 or 4 // width, reuses),
                guess(128, width, 2, reuses),
                guess(128, 1, 8, reuses),
                guess(256, 1, 4, not reuses),
                guess(128, 1, 1),
            },
            valid = function(point)
                local elements = point.width * point.spread * point.rows
                return (point.rows > 1 or point.down == 1)
                    and (elements == 1 or elements <= 64 and elements * code <= MOST_INSTRUCTIONS)
            end,
        }
    end,

    emit = function(group, target, point)
        local form, program = assert(siblings.of(group)), Program.new(group, target)
        program:each("map", point.size, function(scope)
            return shape_of(scope, form.indices, point).tasks
        end, function(scope, task)
            local shape = shape_of(scope, form.indices, point)
            local at = enter(scope, shape, point, task)
            local last = ((point.spread - 1) * WARP + 1) * point.width - 1
            local tile = (point.spread > 1 and WARP * point.spread or 1) * point.width
            scope.unit:choose({
                count.both(
                    fits(at, shape.along, last, tile),
                    fits(at, shape.down, point.rows - 1, point.rows)
                ),
                function()
                    whole_tile(at, form, shape, point)
                end,
            }, {
                true,
                function()
                    edge_tile(at, form, shape, point)
                end,
            })
        end, bands_of(group, form.indices, point))
        return program:emit()
    end,
}
