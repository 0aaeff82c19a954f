-- Reductions and what follows from them: softmax, layer norm, sums of rows, of columns and of whole
-- arrays, argmax, matrix-vector products. A team of work-items shares each row, and holds it in
-- registers if it is short enough. Rows that are too few to fill the device are cut into parts.

local Hopes = require("lib.opencl.hopes")
local Packet = require("lib.opencl.packet")
local Program = require("lib.opencl.program")
local Shelf = require("lib.opencl.shelf")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.opencl.rows.form")
local grid = require("lib.grid")
local kernels = require("lib.opencl.rows.kernels")
local relay = require("lib.opencl.relay")
local siblings = require("lib.opencl.siblings")

local FEW_TERMS = 49 -- a window, for which one work-item is enough
local MOST_INSTRUCTIONS = 6000

---Whether the reductions are over small windows.
---@param f DeviceRows
---@return boolean
local function is_windows(f)
    for _, batch in ipairs(f.levels[1]) do
        if choices.most(batch.indices) > FEW_TERMS then
            return false
        end
    end
    return true
end

---Whether neighbouring rows' terms lie closer together than one row's.
---@param f DeviceRows
---@param index Index
---@return boolean
local function prefers_across(f, index)
    local column, along, across = f.outer[#f.outer], 0, 0
    for _, load in ipairs(f.loads) do
        if column and load.uses[index.id] and load.uses[column.id] then
            along = along + (grid.least_step({ load }, index) == 1 and 1 or 0)
            across = across + (grid.least_step({ load }, column) == 1 and 1 or 0)
        end
    end
    return across > 0 and across >= along
end

---Whether the launch that reduces the parts of a row could also finish it.
---@param f DeviceRows
---@param target Target
---@return boolean
local function can_relay(f, target)
    for _, batch in ipairs(f.levels[#f.levels]) do
        for _, term in ipairs(batch.terms) do
            if not relay.carries(element.computed(term.type)) then
                return false
            end
        end
    end
    return not f.sweeps and relay.works_on(target)
end

---@param f DeviceRows
---@param target Target
---@param each integer about how many terms a work-item should have in hand
---@param largest integer work-group
---@return Point
local function guess(f, target, each, largest)
    local indices = f.levels[1][1].indices
    local index, rows = indices[#indices], choices.typical(f.outer)
    local filled = Program.items_to_fill(target)
    local across, rereads = prefers_across(f, index), f.sweeps or #f.levels > 1
    local width = across and 1 or Packet.natural(f.loads, index, Hopes.new())
    local packets = math.max(1, count.ceil_div(index.typical, width) --[[@as integer]])
    local to_fill = math.min(packets, math.ceil(filled / math.max(1, rows)))
    local team = across and to_fill or math.max(to_fill, packets * width // each)
    local holdable = rereads and not across and index.extent and index.extent <= 2 * each * 1024
    local most = across and largest // 32 or holdable and math.max(largest, team // 2) or largest
    team = math.min(
        count.power_of_two(team),
        count.power_of_two(most),
        Program.sizes(target, 1024, 1024)[1]
    )
    local slots = count.power_of_two(count.ceil_div(packets, team) --[[@as integer]])
    local cut = rows * team < filled / 2
        and slots * width > 4 * each
        and not (f.in_place and f.sweeps)
    return {
        size = math.max(team, across and largest or 128),
        team = team,
        layout = across and "across" or "along",
        width = width,
        unroll = holdable and not cut and slots
            or math.min(slots, math.max(1, math.min(8, each // width))),
        split = cut and 8 or 0,
        finish = cut and can_relay(f, target) and "last" or "apart",
    }
end

---@type Template
return {
    priority = 40,

    accepts = function(group)
        local f, reason = form.of(group)
        if f and #f.levels == 0 then
            return false, "no reduction gives one value a row"
        elseif f and form.repeats_lines(f, group) then
            return false, "it would compute a line of reductions many times over"
        elseif f and siblings.of(group) and is_windows(f) then
            return false, "its reductions are short"
        end
        return f ~= nil, reason
    end,

    space = function(group, target)
        local f, values = assert(form.of(group)), expr.values(group.statements)
        local code, states = cost.code(values), #expr.find(values, "reduce")
        local first = guess(f, target, 16, 256)
        return {
            parameters = {
                { name = "size", values = Program.sizes(target, 32, 1024) },
                { name = "team", values = Program.sizes(target, 1, 1024) },
                { name = "layout", values = #f.outer > 0 and { "along", "across" } or { "along" } },
                { name = "width", values = Packet.widths(group) },
                { name = "unroll", values = { 1, 2, 4, 8, 16, 32 } },
                {
                    name = "split",
                    values = f.in_place and f.sweeps and { 0 } or { 0, 2, 4, 8, 16, 32 },
                },
                {
                    name = "finish",
                    values = can_relay(f, target) and { "apart", "last" } or { "apart" },
                },
            },
            guesses = {
                first,
                guess(f, target, 32, 256),
                guess(f, target, 8, 512),
                guess(f, target, 16, 1024),
                choices.with(first, { width = 16, unroll = 2, team = math.min(first.team, 32) }),
                choices.with(first, { width = 1, unroll = 1 }),
                { size = 32, team = math.min(first.team, 32), width = 1, unroll = 1 },
                { team = 1, width = 1, unroll = 1, split = 0, finish = "apart" },
            },
            valid = function(point)
                local elements = point.width * point.unroll
                local bytes = point.team > 1 and states * point.size * Shelf.BYTES or 0
                bytes = point.finish == "last" and 2 * bytes + 4 or bytes
                return point.team <= point.size
                    and (point.split > 0 or point.finish == "apart")
                    and bytes <= target.device.local_bytes
                    and (elements == 1 or elements <= 64 and elements * code <= MOST_INSTRUCTIONS)
            end,
        }
    end,

    emit = function(group, target, point)
        ---@cast point RowsPoint
        local job = { form = assert(form.of(group)), point = point, target = target }
        return kernels.emit(group, job)
    end,
}
