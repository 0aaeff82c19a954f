-- Matrix products with row-wise work between them, a strip of rows at a time: attention, a product
-- and its softmax or nearest neighbours, the layers of a perceptron. Threads share the strips.

local Unit = require("lib.unit")
local Walk = require("lib.strips.walk")
local chain = require("lib.strips.chain")
local choices = require("lib.choices")
local cost = require("lib.cost")
local form = require("lib.contraction.form")
local frame = require("lib.frame")
local model = require("lib.contraction.model")
local space = require("lib.rows.space")

local WIDEST = 4
local FEW_ROWS = 8 -- for so few, packing costs more than it saves
local MOST_CODE = 1200 -- vector instructions in one step of the statements between the products

---@param f Form
---@param target Target
---@param point Point
---@return Route
local function route_for(f, target, point)
    local s, depth = model.sizes(f, target), form.last(f.depth)
    local in_place = form.is_plain(f.rows) and form.contiguous(f.rows, depth)
    local route = choices.with(model.DEFAULTS, {
        rows = math.min(point.rows, s.rows),
        width = math.min(point.width, s.vectors),
        depth = point.depth,
        unroll = point.unroll,
        prefetch_packed = point.prefetch,
        outer = "rows",
        column_block = point.stays == "columns" and 1 or model.WHOLE,
        pack_rows = in_place and "no"
            or form.contiguous(f.rows, depth) and "lines"
            or "interleaved",
        pack_columns = "whole",
    })
    if point.packs == 0 and form.contiguous(f.columns, form.last(f.columns.indices)) then
        route.pack_columns, route.prefetch_depth = "no", point.prefetch
    elseif point.packs == 0 and form.contiguous(f.columns, depth) and not f.triangle then
        route.kind, route.width = "dot", math.min(point.width, s.lanes, s.columns)
        route.pack_rows, route.pack_columns = in_place and "no" or "lines", "no"
        route.depth, route.unroll, route.prefetch_tiles = model.WHOLE, 1, point.prefetch // 8
    end
    return route
end

---@param c Chain
---@param target Target
---@param point Point
---@return Course
local function course_for(c, target, point)
    local course = choices.with(point, { routes = {} }) --[[@as Course]]
    for i, f in ipairs(c.products) do
        course.routes[i] = route_for(f, target, point)
    end
    return course
end

---@param c Chain
---@param target Target
---@param machine Machine
---@return Point[]
local function guesses_for(c, target, machine)
    local rows, vectors, shared_bytes = 1, math.maxinteger, 0
    for _, f in ipairs(c.products) do
        local s = model.sizes(f, target)
        rows = math.max(rows, s.rows)
        vectors = math.min(vectors, s.vectors)
        shared_bytes = shared_bytes + s.all_columns * s.depth * s.bytes
    end
    local tiles = model.tiles(target, rows, math.max(2, vectors), WIDEST)
    local first, second = tiles[1], tiles[2] or tiles[1]
    local base = { rows = first.rows, width = first.width, unroll = 4, stays = "columns" }
    base.batch, base.vectors, base.grain = 1, 4, space.GRAIN
    -- Each strip reads all of the shared operands, and each task packs them anew.
    base.tiles = shared_bytes <= machine.l2 and 4 or 8
    base.tasks = choices.typical(c.rows:others(c.row)) >= 4 * machine.threads and 4 or 1
    local packed = { packs = 1, depth = 256, prefetch = 0 }
    local streamed = { packs = 0, depth = 16, prefetch = 16 }
    return space.variations(choices.with(base, rows > FEW_ROWS and packed or streamed), {
        {},
        { tiles = 2, stays = "rows", depth = 512 },
        { tiles = 16 },
        { rows = second.rows, width = second.width },
        { batch = 2, vectors = 2 },
        rows > FEW_ROWS and { packs = 0 } or packed,
        { vectors = 1 },
    })
end

---@type Template
return {
    priority = 45,

    accepts = function(group, target)
        local c, reason = chain.of(group, target)
        return c ~= nil, reason
    end,

    space = function(group, target, machine)
        local c, code = assert(chain.of(group, target)), 0
        for _, link in ipairs(c.links) do
            for _, statement in ipairs(link.product and {} or link.statements) do
                code = code + cost.code({ statement.value })
            end
        end
        local rows = c.row and c.row.extent
        local batches = c.row and not c.rows:is_ragged(c.row) and code > 0
        return {
            parameters = {
                { name = "rows", values = choices.range(1, math.min(14, rows or 14)) },
                { name = "width", values = choices.range(1, WIDEST) },
                { name = "tiles", values = c.row and { 1, 2, 4, 8, 16, 32 } or { 1 } },
                { name = "depth", values = { 8, 16, 32, 64, 128, 256, 512, 1024 } },
                { name = "stays", values = { "columns", "rows" } },
                { name = "packs", values = { 0, 1 } },
                { name = "unroll", values = { 1, 2, 4, 8 } },
                { name = "prefetch", values = { 0, 8, 16, 32 } },
                { name = "batch", values = batches and { 1, 2, 4 } or { 1 } },
                { name = "vectors", values = code > 0 and { 1, 2, 4, 8 } or { 1 } },
                { name = "tasks", values = machine.threads > 1 and { 1, 2, 4, 8 } or { 1 } },
                space.grain(c.rows, machine),
            },
            guesses = guesses_for(c, target, machine),
            valid = function(point)
                local size = point.batch * point.vectors
                return model.fits_registers(target, point.rows, point.width)
                    and point.rows * point.tiles % point.batch == 0
                    and point.batch <= c.rows.lanes
                    and (size == 1 or size * code <= MOST_CODE)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, c = Unit.new(target), assert(chain.of(group, target))
        local course = course_for(c, target, point)
        frame.task(unit, group, "strips", function(scope)
            Walk.new(scope, c, course):run(scope)
        end)
        frame.entry(unit, group, function(scope)
            local walk = Walk.new(scope, c, course)
            frame.run(unit, "strips", walk.tasks, walk.threads)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, Walk.new(scope, c, course).buffers)
        end)
        return unit:source()
    end,
}
