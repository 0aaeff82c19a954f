-- How a product of narrow groups is cut into tasks: by its batch, then in a grid of whole tiles.

local count = require("lib.count")
local form = require("lib.grouped.form")
local frame = require("lib.frame")
local grid = require("lib.grid")

---@class GroupedDivision
---@field threads Count
---@field tasks Count
---@field tiles table<string, Count> of the "batch", "rows" and "columns"
---@field package unit Unit
---@field package points table<string, Count>
---@field package sizes table<string, integer> of a tile
---@field package parts table<string, Count>
local Division = {}
Division.__index = Division

local PACKING_ROWS = 16 -- packing a column costs about as much as multiplying it by so many rows

---@param unit Unit
---@param route GroupedRoute
---@param points table<string, Count> of the "batch", "rows", "columns" and "depth"
---@return GroupedDivision
function Division.new(unit, route, points)
    local self =
        setmetatable({ unit = unit, points = points, tiles = {}, parts = {}, tasks = 1 }, Division)
    self.sizes = { batch = 1, rows = route.rows, columns = route.panels * form.PANEL }
    local work =
        { points.batch, count.add(points.rows, PACKING_ROWS), points.columns, points.depth }
    local threads = frame.threads(unit, work, route.grain)
    if route.threads == "half" and threads ~= 1 then
        threads = unit:count("threads", count.ceil_div(threads, 2))
    end
    local wanted = threads == 1 and 1
        or unit:count("wanted", ("%s > 1 ? %s * %d : 1"):format(threads, threads, route.tasks))
    local function take(name, most)
        self.tiles[name] = unit:count("tiles", count.ceil_div(points[name], self.sizes[name]))
        local parts = wanted == 1 and 1
            or unit:count("parts", count.max(1, count.min(self.tiles[name], most or wanted)))
        self.parts[name], self.tasks = parts, count.mul(self.tasks, parts)
        wanted = unit:count("wanted", count.ceil_div(wanted, parts))
    end
    take("batch")
    if route.split == "columns" then
        take("columns")
        take("rows")
    else
        local even = route.split == "both"
            and frame.row_parts(unit, wanted, points.rows, points.columns)
        take("rows", even or nil)
        take("columns")
    end
    self.threads = threads
    return self
end

---The present task's share.
---@return table<string, Count[]> # from and to, in points of the "batch", "rows" and "columns"
function Division:ranges()
    local unit, ranges, rest = self.unit, {}, "task" ---@type Unit, table, Count
    for _, name in ipairs({ "columns", "rows", "batch" }) do
        local part
        rest, part = grid.divide(unit, rest, self.parts[name])
        local from, to = frame.share(unit, self.tiles[name], self.parts[name], part)
        from, to = count.mul(from, self.sizes[name]), count.mul(to, self.sizes[name])
        ranges[name] =
            { unit:count("from", from), unit:count("to", count.min(to, self.points[name])) }
    end
    return ranges
end

return Division
