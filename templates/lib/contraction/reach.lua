-- Which of a nest's tiles and blocks a triangle reaches. With no triangle, all of them.

local count = require("lib.count")

local reach = {}

---False for a tile that lies outside a triangle, and has no sums to start or finish either.
---@param nest Nest
---@param place Place
---@return Condition
function reach.has_work(nest, place)
    local triangle = nest.form.triangle
    if not triangle then
        return true
    end
    local longest = triangle:ends(place.scope, place.left.rows)
    if triangle.index.role == "kept" then
        return triangle:meets(longest, 0, place.left.columns)
    end
    local between = count.both(count.negate(place.carry.first), count.negate(place.carry.last))
    local outside = count.negate(triangle:meets(longest, 0, place.left.depth))
    return count.negate(count.both(between, outside))
end

---The part of a region that its rows reach in a triangle. It keeps a block of depth, to finish in.
---@param nest Nest
---@param scope Scope
---@param region Region
---@return Region
function reach.region(nest, scope, region)
    local unit, triangle = scope.unit, nest.form.triangle
    if not triangle or #nest.form.rows.indices > 1 or #nest.form.columns.indices > 1 then
        return region
    end
    local name = triangle.index.role == "kept" and "columns" or "depth"
    local axis, rows = nest.axes[name] or nest.depth.axis, nest.axes.rows
    if axis.tiles == 1 then
        return region
    end
    local top = count.mul(region.rows[1], rows.tile)
    local height = count.sub(count.min(count.mul(region.rows[2], rows.tile), rows.extent), top)
    local corner = rows:enter(axis:enter(scope, 0), region.rows[1])
    local from, to = triangle:span(unit, (triangle:ends(corner, height)), axis.extent)
    local least = name == "depth" and 1 or 0
    from = count.min(count.div(from, axis.tile), count.sub(region[name][2], least))
    from = unit:count("from", count.max(from, region[name][1]))
    to = count.max(count.ceil_div(to, axis.tile), count.add(from, least))
    local reached = { [name] = { from, unit:count("to", count.min(to, region[name][2])) } }
    return setmetatable(reached, { __index = region }) --[[@as Region]]
end

return reach
