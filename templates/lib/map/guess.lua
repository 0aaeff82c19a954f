-- The machine model's guesses for a map. Each kind of work has a list of changes to one base point.

local Slide = require("lib.slide")
local choices = require("lib.choices")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.map.form")
local tile = require("lib.map.tile")

local guess = {}

guess.GRAIN = 1 << 15 -- instructions, were they scalar
local WIDE_STENCIL = 4 -- accesses an array, beyond which rows gain by sharing their loads

local BASE = {
    rows = 1,
    vectors = 2,
    row_block = 16,
    column_block = 4096,
    prefetch = 0,
    ways = 1,
    streams = 0,
    shifts = 0,
    order = "blocks_inside",
    grain = guess.GRAIN,
}

---Whole cache lines on both sides, and a few dozen long runs of the source at a time.
---@param is_large boolean
---@return Point[]
local function for_transposes(is_large)
    local first = { rows = 16, row_block = 256, column_block = 64, order = "blocks_outside" }
    if is_large then
        first.streams, first.prefetch = 1, 512
    end
    return {
        first,
        choices.with(first, { column_block = 32, order = "blocks_inside" }),
        choices.with(first, { rows = 4, row_block = 1024, column_block = 16, prefetch = 0 }),
        choices.with(first, { rows = 8, row_block = 64, streams = 0, prefetch = 0 }),
        choices.with(first, { row_block = 16, column_block = 256, streams = 0, prefetch = 0 }),
    }
end

---@param rows_share boolean whether the rows of a tile have loads in common
---@return Point[]
local function for_reductions(rows_share)
    local tall, wide = { rows = 4, vectors = 2, column_block = 256 }, { vectors = 4 }
    return {
        rows_share and tall or wide,
        { rows = 2 },
        rows_share and wide or tall,
        { vectors = 2 },
        { rows = 4, vectors = 1 },
        { vectors = 1 },
    }
end

---Long tiles along a window that slides, if a reduction has one.
---@param values Expr[]
---@param o Orientation
---@param lanes integer
---@return Point[]
local function for_windows(values, o, lanes)
    for _, reduction in ipairs(expr.outermost(values)) do
        if o.row and Slide.tap(reduction, o.column, o.row, 1) then
            return {
                { rows = 3, vectors = 3 },
                { rows = 2, vectors = 4 },
                { rows = 4, vectors = 2 },
            }
        elseif Slide.tap(reduction, o.column, o.column, lanes) then
            return { { vectors = 8 } }
        end
    end
    return {}
end

---For element-wise work and stencils.
---@param group Group
---@param o Orientation
---@param bytes number that are written
---@param machine Machine
---@return Point[]
local function for_streams(group, o, bytes, machine)
    local values, accesses = form.contents(group)
    local changes = {
        {},
        { streams = 1 },
        { prefetch = 2048, row_block = 32, order = "blocks_outside" },
        { streams = 1, prefetch = 1024 },
        { vectors = 4, prefetch = 512 },
        { rows = 2 },
        { vectors = 1 },
    }
    if bytes > 4 * machine.l3 then
        changes[1], changes[2] = changes[2], changes[1]
    end
    if #tile.shifts(values, o.column) > 1 then
        local cached = { vectors = 4, shifts = 1, prefetch = bytes > machine.l2 and 512 or 0 }
        local streamed = { vectors = 8, shifts = 1, streams = 1, prefetch = 2048 }
        table.insert(changes, 1, cached)
        table.insert(changes, bytes > machine.l3 and 1 or 2, streamed)
    end
    if #accesses > WIDE_STENCIL * #group.arrays then
        table.insert(changes, 1, { rows = 4, prefetch = 1024 })
    end
    return changes
end

---@param group Group
---@param o Orientation
---@param machine Machine
---@return Point[]
local function changes_for(group, o, machine)
    local values, accesses = form.contents(group)
    local transposes, rows_share, bytes = false, false, 0
    for _, load in ipairs(accesses) do
        rows_share = rows_share
            or o.row and load.uses[o.column.id] and not load.uses[o.row.id]
            or false
        transposes = transposes or tile.is_transposed(load, o.row, o.column) and o.row.typical >= 8
    end
    for _, statement in ipairs(group.statements) do
        bytes = bytes + choices.typical(statement.indices) * element.bytes(statement.target.type)
    end
    if transposes then
        return for_transposes(bytes > 4 * machine.l2)
    end
    local rows = o.row and o.row.typical < 8 and o.row.typical or nil
    local changes = rows and { { rows = rows, vectors = 1 }, { rows = rows, streams = 1 }, {} }
        or #expr.find(values, "reduce") > 0 and for_reductions(rows_share)
        or for_streams(group, o, bytes, machine)
    if bytes > 4 * machine.l2 and not rows_share then
        -- Memory serves a few distant streams faster than one.
        local spread = { rows = rows, ways = 2, row_block = 1, column_block = o.row and 4096 or 64 }
        table.insert(changes, 2, spread)
        table.insert(changes, 3, choices.with(spread, { streams = 1, prefetch = 1024 }))
        table.insert(changes, 4, choices.with(spread, { ways = 4 }))
    end
    return changes
end

---Shrinks the blocks until every thread has a few.
---@param point Point
---@param o Orientation
---@param lanes integer
---@param threads integer
local function share_among(point, o, lanes, threads)
    local rows, columns = o.row and o.row.typical or 1, o.column.typical
    local function blocks()
        return choices.typical(o.others)
            * math.ceil(rows / point.row_block)
            * math.ceil(columns / point.column_block)
    end
    while threads > 1 and blocks() < 4 * threads do
        if rows > point.rows and point.row_block >= 4 * point.rows then
            point.row_block = point.row_block // 4
        elseif point.column_block >= 4 * lanes * point.vectors then
            point.column_block = point.column_block // 4
        else
            break
        end
    end
end

---@param group Group
---@param o Orientation
---@param lanes integer
---@param machine Machine
---@return Point[]
function guess.points(group, o, lanes, machine)
    local points, changes = {}, for_windows((form.contents(group)), o, lanes)
    for _, change in ipairs(changes_for(group, o, machine)) do
        changes[#changes + 1] = change
    end
    for i, change in ipairs(changes) do
        points[i] = choices.with(BASE, change)
        points[i].rows = math.min(points[i].rows, o.row and math.max(1, o.row.typical) or 1)
        points[i].vectors =
            math.min(points[i].vectors, math.max(1, (o.column.typical + lanes - 1) // lanes))
        share_among(points[i], o, lanes, machine.threads)
    end
    points[#points + 1] = choices.with(BASE, { rows = 1, vectors = 1 })
    return points
end

return guess
