-- Ways for calls in which one side turns out to be only a few elements wide. Such a call is bound
-- by reading the other operand once, which packing would double, so each gets a route that streams
-- it.

local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local model = require("lib.contraction.model")

local thin = {}

local MOST_ROWS = 4

---A route that streams the columns operand in its own order, if that is a contiguous one.
---@param f Form
---@param target Target
---@return table?
local function streaming(f, target)
    local depth = form.last(f.depth)
    local panels = form.panels(f.columns)
    if panels then
        local width = math.max(2, panels.width // expr.lanes(target, f.type))
        return {
            rows = math.min(MOST_ROWS, (target.vector_registers - 4) // width),
            width = width,
            depth = model.WHOLE,
            prefetch_depth = 32,
        }
    elseif form.contiguous(f.columns, form.last(f.columns.indices)) then
        return {
            rows = MOST_ROWS,
            width = 2,
            depth = 8,
            unroll = 2,
            prefetch_tiles = 4,
            outer = "rows",
        }
    elseif form.contiguous(f.columns, depth) and not f.pairwise then
        local width = math.min(expr.lanes(target, f.type), target.vector_registers // 8)
        local layout = form.contiguous(f.rows, depth) and "no" or "lines"
        return {
            kind = "dot",
            rows = MOST_ROWS,
            width = width,
            depth = 2048,
            row_block = MOST_ROWS,
            unroll = 1,
            pack_rows = layout,
            outer = "rows",
        }
    end
    return nil
end

---@param forms Form[]
---@param target Target
---@param grain integer
---@return Way[]
function thin.ways(forms, target, grain)
    local ways = {}
    for _, f in ipairs(forms) do
        local row, route = f.rows.indices[1], streaming(f, target)
        local is_matrix = #f.rows.indices == 1 and #f.columns.indices == 1 and not f.triangle
        if route and is_matrix and not row.extent then
            route.split, route.grain = "columns", grain
            ways[#ways + 1] = {
                name = "thin" .. #ways + 1,
                form = f,
                route = choices.with(model.DEFAULTS, route),
                applies = function(scope)
                    local rows = scope:extent(row)
                    return count.both(
                        count.at_least(MOST_ROWS, rows),
                        count.at_least(scope:extent(f.columns.indices[1]), rows)
                    )
                end,
            }
        end
    end
    return ways
end

return thin
