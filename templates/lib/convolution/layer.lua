-- Recognises a convolution among the forms of a contraction, and gives each index its role.
--
-- One operand is the image. Its kept indices are the points, and a reduced index that shares a
-- subscript with one is that point's tap. Its other reduced indices are the channels.

local choices = require("lib.choices")
local expr = require("lib.expr")
local form = require("lib.contraction.form")

---@class Window one dimension of the points
---@field index Index
---@field tap Index?
---@field stride integer? if the image is a function of stride * index + dilation * tap
---@field dilation integer?

---@class Layer
---@field form Form
---@field planar boolean whether vectors run along the last window; else along the filters
---@field image Side
---@field filters Side with no indices if it is depthwise
---@field windows Window[] in the image's order in memory, as are the channels
---@field points Index[] the windows' indices
---@field channels Index[]
---@field depth Index[] all the reduced indices, in the filters' order in memory

local layer = {}

local LONGEST_LINE, FEWEST_POINTS, FEW_TAPS = 128, 32, 3

---The place of `index` among the subscripts of the first load that has it, from the slowest.
---@param loads Expr[]
---@param index Index
---@return integer
local function rank(loads, index)
    for _, load in ipairs(loads) do
        local strides = load.array.strides
        for d = #load.args, 1, -1 do
            if load.args[d].uses[index.id] then
                local backward = strides[1].value == 1 and strides[#strides].value ~= 1
                return backward and #strides + 1 - d or d
            end
        end
    end
    return 0
end

---@param indices Index[]
---@param side Side
---@return Index[]
local function in_memory_order(indices, side)
    local sorted, loads = { table.unpack(indices) }, expr.find(side.factors, "load")
    table.sort(sorted, function(x, y)
        local first, second = rank(loads, x), rank(loads, y)
        return first < second or first == second and x.id < y.id
    end)
    return sorted
end

---@param e Expr
---@param index Index
---@return integer? # how much `e` grows with the index, if that is a constant other than 0
local function slope(e, index)
    local step = e.steps and e.steps[index.id]
    return step and step.op == "const" and step.value ~= 0 and math.tointeger(step.value) or nil
end

---The stride and dilation, if the image has the two indices in that one sum alone.
---@param image Side
---@param index Index
---@param tap Index
---@return integer? stride, integer? dilation
local function slide(image, index, tap)
    local stride, dilation, slides = nil, nil, true
    expr.walk(image.factors, function(e)
        local a, b = slope(e, index), slope(e, tap)
        if a and b then
            stride, dilation = stride or a, dilation or b
            slides = slides and a * dilation == b * stride
        elseif
            e.index == index
            or e.index == tap
            or e.op == "load" and e.address[index.id] == false
        then
            slides = false
        end
        return not (a and b)
    end)
    if slides then
        return stride, dilation
    end
    return nil, nil
end

---@param image Side
---@param index Index
---@param free Index[] the reduced indices that are no taps yet; loses the one that becomes one
---@return Window
local function window_of(image, index, free)
    for _, load in ipairs(expr.find(image.factors, "load")) do
        for _, subscript in ipairs(load.args) do
            for i, tap in ipairs(subscript.uses[index.id] and free or {}) do
                if subscript.uses[tap.id] then
                    local stride, dilation = slide(image, index, table.remove(free, i))
                    return { index = index, tap = tap, stride = stride, dilation = dilation }
                end
            end
        end
    end
    return { index = index }
end

---@param f Form
---@param planar boolean
---@return Layer?
local function cast(f, planar)
    local image, filters = planar and f.columns or f.rows, planar and f.rows or f.columns
    local points, free = in_memory_order(image.indices, image), in_memory_order(f.depth, image)
    if #points == 0 or planar and form.last(points) ~= form.last(image.indices) then
        return nil
    end
    local windows, channels = {}, {}
    for i, index in ipairs(points) do
        windows[i] = window_of(image, index, free)
    end
    for _, index in ipairs(free) do
        channels[#channels + 1] = expr.any_uses(image.factors, index) and index or nil
    end
    return {
        form = f,
        planar = planar,
        image = image,
        filters = filters,
        windows = windows,
        points = points,
        channels = channels,
        depth = in_memory_order(f.depth, filters),
    }
end

---Whether the lines of points are short, or likely to be: those of a batch of images with planes.
---@param l Layer
---@param dimensions integer that an image has beyond its points
---@return boolean
local function has_short_lines(l, dimensions)
    local line, all = l.points[#l.points].extent, choices.most(l.points)
    if line then
        return line <= LONGEST_LINE and all > line and all >= FEWEST_POINTS
    end
    return #l.points + dimensions > 2
end

---Whether a band pays when one filter alone reads it, as in a depthwise convolution: if the lines
---are mostly padded edge, and `map` could not settle each edge's checks in a little code.
---@param l Layer
---@return boolean
local function pays_alone(l)
    local last = l.windows[#l.windows]
    if not (l.planar and last.stride) or expr.step(l.form.statement.target, last.index) ~= 1 then
        return false
    end
    local padded = false
    for _, load in ipairs(expr.find(l.image.factors, "load")) do
        padded = padded or expr.may_leave(load)
    end
    local unrolls = last.index.extent and (last.tap.extent or math.huge) <= FEW_TAPS
    return padded and not unrolls and has_short_lines(l, #l.form.batch - 1)
end

---Filters that share an image need no window if it has short lines, which a plain contraction would
---tile one by one.
---@param l Layer
---@return boolean
local function is_convolution(l)
    if #l.filters.indices == 0 then
        return pays_alone(l)
    end
    for _, window in ipairs(l.windows) do
        if window.tap then
            return true
        end
    end
    return has_short_lines(l, 0) and #l.filters.indices == 1
end

---Every way to see a group as a convolution.
---@param group Group
---@return Layer[] layers, string? reason if there are none
function layer.of_group(group)
    local layers, forms = {}, form.of_group(group)
    for _, f in ipairs(forms) do
        for _, planar in ipairs({ false, true }) do
            local l = cast(f, planar)
            layers[#layers + 1] = l and is_convolution(l) and l or nil
        end
    end
    return layers, #layers == 0 and "it has no image that is worth copying into bands" or nil
end

---A product as text that does not depend on the order of its factors.
---@param factors Expr[]
---@param scale integer
---@return string
local function product(factors, scale)
    local ids = {}
    while #factors > 0 do
        local e = table.remove(factors)
        if e.op == "mul" then
            table.move(e.args, 1, 2, #factors + 1, factors)
        elseif e.op == "const" then
            scale = scale * e.value
        else
            ids[#ids + 1] = e.id
        end
    end
    table.sort(ids)
    return scale .. " " .. table.concat(ids, " ")
end

---Whether `inner` running past its end gives what the next value of `outer` does.
---@param roots Expr[] reductions within them are left out
---@param outer Index
---@param inner Index
---@param inside boolean? the reads are known to be within their arrays
---@return boolean
function layer.joins(roots, outer, inner, inside)
    local joins = inner.extent ~= nil or inner.start.value == 0
    expr.walk(roots, function(e)
        if e.op == "reduce" or not (e.uses[outer.id] or e.uses[inner.id]) then
            return false
        elseif e.op ~= "load" then
            joins = joins and e.op ~= "index"
            return true
        end
        for d, subscript in ipairs(e.args) do
            local moves = subscript.uses[outer.id] or subscript.uses[inner.id]
            joins = joins and (inside or not (moves and e.outside[d]))
        end
        local long, short = e.address[outer.id], e.address[inner.id]
        joins = joins
                and long
                and short
                and product({ long }, 1) == product(
                    { short, not inner.extent and inner.stop or nil },
                    inner.extent or 1
                )
            or false
        return false
    end)
    return joins
end

return layer
