-- A task's walk over its strips of a chain. Each strip passes through all the statements, so the
-- temporaries take only a strip's room. An operand that all strips share is packed once, and again
-- only when an index that it uses has moved on.

local Axis = require("lib.axis")
local Nest = require("lib.contraction.nest")
local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local frame = require("lib.frame")
local stages = require("lib.rows.stages")

---@class Course one way to run a chain
---@field routes Route[] by product; with a row index, all have tiles of the same height
---@field tiles integer in a strip
---@field batch integer rows that the statements between the products take at a time
---@field vectors integer for each of those
---@field tasks integer for each thread
---@field grain integer

---@class Walk
---@field threads Count
---@field tasks Count
---@field buffers Buffer[]
---@field private chain Chain
---@field private course Course
---@field private lines Axis the outer indices but the row
---@field private strips Axis
---@field private nests table<integer, Nest> by link
---@field private place fun(at: Scope)
local Walk = {}
Walk.__index = Walk

---@param scope Scope
---@param c Chain
---@param course Course
---@return Walk
function Walk.new(scope, c, course)
    local unit, height = scope.unit, c.row and course.tiles * course.routes[1].rows or 1
    local self = setmetatable({ chain = c, course = course, nests = {} }, Walk)
    self.lines, self.strips =
        Axis.new(scope, c.rows:others(c.row), 1), Axis.new(scope, { c.row }, height)
    self.threads = frame.threads(unit, c.rows:work(scope), course.grain)
    self.tasks =
        count.pick(count.at_least(self.threads, 2), count.mul(self.threads, course.tasks), 1)
    self.buffers, self.place =
        c.rows:temporaries(scope, c.row, count.min(height, self.strips.extent), false, self.threads)
    local products = 0
    for i, link in ipairs(c.links) do
        if link.product then
            products = products + 1
            local route = choices.with(course.routes[products], { row_block = c.row and height })
            self.nests[i] = Nest.new(scope, link.product, route)
            for _, buffer in ipairs(self.nests[i]:buffers(self.threads)) do
                table.insert(self.buffers, buffer)
            end
        end
    end
    return self
end

---Declares what a product's packed operand was last packed for.
---@param unit Unit
---@param nest Nest
---@param outer Index[]
---@return fun(at: Scope) # packs it, unless it is the same here
local function packer(unit, nest, outer)
    local f, packed, places = nest.form, unit:variable("int", "packed", 0), {}
    for _, indices in ipairs({ outer, f.batch }) do
        for _, index in ipairs(indices) do
            if expr.any_uses(f.columns.factors, index) then
                places[#places + 1] = { index = index, name = unit:variable("i64", "packed_at", 0) }
            end
        end
    end
    return function(at)
        local stale = "!" .. packed
        for _, place in ipairs(places) do
            stale = ("%s || %s != %s"):format(stale, place.name, at.bound[place.index.id])
        end
        unit:block(("if (%s)"):format(stale), function()
            nest:pack_whole(at)
            unit:line("%s = 1;", packed)
            for _, place in ipairs(places) do
                unit:line("%s = %s;", place.name, at.bound[place.index.id])
            end
        end)
    end
end

---@private
---@param scope Scope at the strip's first row
---@param strip Count its number
---@param nest Nest
---@param pack fun(at: Scope)?
function Walk:multiply(scope, strip, nest, pack)
    local rows, tiles = { 0, nest.axes.rows.tiles }, self.course.tiles
    if self.chain.row then
        local from = scope.unit:count("from", count.mul(strip, tiles))
        rows = { from, scope.unit:count("to", count.min(count.add(from, tiles), rows[2])) }
    end
    scope:loops(nest.form.batch, function(at)
        if pack then
            pack(at)
        end
        local columns, depth = { 0, nest.axes.columns.tiles }, { 0, nest.depth.axis.tiles }
        nest:run(at, { rows = rows, columns = columns, depth = depth })
    end)
end

---@private
---@param scope Scope at the strip's first row
---@param left Count its rows
---@param statements Statement[]
function Walk:row_by_row(scope, left, statements)
    local c, course = self.chain, self.course
    local function batch(at, rows)
        local style = { lanes = c.rows.lanes, vectors = course.vectors, row = c.row, rows = rows }
        stages.emit(at, statements, style)
    end
    if not c.row then
        return batch(scope, 1)
    end
    self.strips:runs(scope, left, course.batch, batch)
end

---Writes a task's body.
---@param scope Scope
function Walk:run(scope)
    local unit, packers = scope.unit, {}
    frame.carve(unit, self.buffers)
    for i, nest in pairs(self.nests) do
        packers[i] = nest.route.pack_columns == "whole"
                and packer(unit, nest, self.chain.rows.outer)
            or nil
    end
    local total = count.mul(self.lines.tiles, self.strips.tiles)
    if total == 0 then
        return
    end
    local from, to = frame.share(unit, total, self.tasks, "task")
    unit:loop("number", from, to, 1, function(number)
        local line =
            self.lines:enter(scope, unit:count("line", count.div(number, self.strips.tiles)))
        local strip = unit:count("strip", count.mod(number, self.strips.tiles))
        local at, left = self.strips:enter(line, strip)
        self.place(at)
        for i, link in ipairs(self.chain.links) do
            unit:block("", function()
                if link.product then
                    self:multiply(at, strip, self.nests[i], packers[i])
                else
                    self:row_by_row(at, left, link.statements)
                end
            end)
        end
    end)
end

return Walk
