-- The tasks of `opencl/map`: how a work-item finds its tile of packets, and computes it.

local Packet = require("lib.opencl.packet")
local bands = require("lib.opencl.bands")
local count = require("lib.count")
local grid = require("lib.grid")
local siblings = require("lib.opencl.siblings")

local map = {}

local WARP = 32
map.WARP = WARP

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
    return along, down, grid.without(indices, along, down)
end

---@param scope Scope
---@param indices Index[]
---@param point Point
---@return MapShape
function map.shape(scope, indices, point)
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
function map.bands(group, indices, point)
    local along, down, others = roles_of(indices, point)
    local run = point.spread > 1 and WARP or 1
    local function counts(scope)
        local shape = map.shape(scope, indices, point)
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
        scope = scope:past_start(shape.down, count.mul(stripe, point.rows))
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
        or count.below(count.add(scope.bound[index.id], last), scope:count(index.stop))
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
    local head = ("for (i32 each = 0; each < %d; each++)"):format(point.rows * point.spread * width)
    unit:block(head, function()
        local pattern = "each / %d %% %d * %d + each %% %d"
        local offset = pattern:format(width, point.spread, WARP * width, width)
        local at = scope:shift(shape.down, ("each / %d"):format(point.spread * width))
        local first = unit:constant(unit.counter, "first", count.add(at.bound[along.id], offset))
        local packet = Packet.new(at, along, first, 1)
        local in_rows = fits(packet.scopes[1], shape.down, 0, point.rows)
        unit:when(count.both(in_rows, count.below(first, scope:count(along.stop))), function()
            siblings.store(scope.group.statements, { packet }, packet.scopes, form.values)
        end)
    end)
end

---@param scope Scope
---@param form Siblings
---@param point Point
---@param task Count
function map.run_task(scope, form, point, task)
    local shape = map.shape(scope, form.indices, point)
    local at = enter(scope, shape, point, task)
    local last = ((point.spread - 1) * WARP + 1) * point.width - 1
    local tile = (point.spread > 1 and WARP * point.spread or 1) * point.width
    local in_line = fits(at, shape.along, last, tile)
    scope.unit:when(
        count.both(in_line, fits(at, shape.down, point.rows - 1, point.rows)),
        function()
            whole_tile(at, form, shape, point)
        end,
        function()
            edge_tile(at, form, shape, point)
        end
    )
end

return map
