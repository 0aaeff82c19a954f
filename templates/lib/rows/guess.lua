-- The first guesses of the `rows` template, from the length of a row and the work on it.

local choices = require("lib.choices")
local direction = require("lib.rows.direction")
local expr = require("lib.expr")
local space = require("lib.rows.space")

local guess = {}

---The likely length of a row's longest vector loop.
---@param f RowsForm
---@return integer
function guess.row_length(f)
    local longest = 1
    for _, reduction in ipairs(f.reductions) do
        local order = direction.order(assert(reduction.indices), reduction.args, f.lanes)
        longest = math.max(longest, order[#order].typical)
    end
    for _, pass in ipairs(f.passes) do
        longest = math.max(longest, #pass.indices > 0 and pass.indices[#pass.indices].typical or 1)
    end
    return longest
end

---Whether every loop is cheap enough to wait for memory.
---@param f RowsForm
---@return boolean
local function is_light(f)
    local roots = { table.unpack(f.reductions) }
    for _, pass in ipairs(f.passes) do
        roots[#roots + 1] = #pass.indices > 0 and pass.statements[1].value or nil
    end
    local light = true
    expr.walk(roots, function(e)
        light = light and (e.op == "reduce" or e.cost < 10)
    end)
    return light
end

---@param f RowsForm
---@param machine Machine
---@return Point[] # what each guess changes of the plainest point, the best first
local function changes_for(f, machine)
    local length, rows = guess.row_length(f), choices.typical(f.outer)
    local row_bytes, light = 4 * length, is_light(f)
    local distant = light and row_bytes * rows > machine.l3 / 4
    if #f.outer > 1 and f.flat or length <= (light and 16 or 8) * f.lanes then
        local interleaved = { rows = 4, vectors = 1, ways = 4, prefetch = 1024 }
        return {
            distant and #f.outer == 1 and interleaved or { rows = 8, vectors = 1 },
            { rows = 8, vectors = 1 },
            { rows = 4, vectors = 2 },
            { rows = 2, vectors = 2 },
            interleaved,
        }
    end
    local streams = space.written(f.group, f.outer) > machine.l3 / 4 and 1 or 0
    if row_bytes > machine.l2 / 2 then
        local parts = { parts = 4, vectors = 2, one_pass = 1, streams = streams }
        return space.variations(parts, { {}, { parts = 1, vectors = 4 }, { vectors = 1 } })
    elseif #f.passes == 1 or f.flat and light then
        local several = { rows = 4, vectors = 1, one_pass = distant and 1 or 0 }
        return {
            rows >= 4 and several or {},
            { rows = 4, vectors = 2, one_pass = 1 },
            { ways = 4, prefetch = 1024 },
            { rows = 2 },
            { vectors = 8 },
        }
    end
    local spills = 4 * row_bytes > machine.l1
    local base = { streams = streams, vectors = light and 8 or 4, level = spills and 2 or 1 }
    base.next_rows = row_bytes * rows > machine.l2 and "all" or "no"
    base.one_pass = spills and 1 or 0
    return space.variations(base, {
        {},
        { streams = 1 - streams },
        { vectors = light and 4 or 8 },
        { rows = 4, vectors = 2, next_rows = "no" },
        { ways = 4 },
    })
end

---@param f RowsForm
---@param machine Machine
---@return Point[]
function guess.points(f, machine)
    local changes = changes_for(f, machine)
    table.move({ {}, { vectors = 2 }, { vectors = 1 } }, 1, 3, #changes + 1, changes)
    return space.variations({
        rows = 1,
        vectors = 4,
        parts = 1,
        ways = 1,
        block = 16,
        prefetch = 0,
        next_rows = "no",
        level = 1,
        one_pass = 0,
        streams = 0,
        grain = space.GRAIN,
    }, changes)
end

return guess
