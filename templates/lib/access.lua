-- Reads and writes of array elements for the printer: addresses, boundary words and gathers.

local count = require("lib.count")
local edge = require("lib.edge")
local element = require("lib.element")
local gather = require("lib.gather")
local memory = require("lib.memory")
local operations = require("lib.operations")
local packed = require("lib.packed")
local shuffle = require("lib.shuffle")

local access = {}

-- Where subscript i lands in an extent of n. The checker refuses these reads of an empty array.
local FOLDS = {
    clamp = "return greater(0, lesser(i, n - 1));",
    wrap = "if ((u64)i < (u64)n) return i;\n    i %= n;\n    return i < 0 ? i + n : i;",
    mirror = [[if ((u64)i < (u64)n) return i;
    if (n == 1) return 0;
    i %= 2 * n - 2;
    if (i < 0) i += 2 * n - 2;
    return i < n ? i : 2 * n - 2 - i;]],
}

---@param unit Unit
---@param array Array
---@return string? # the C function that takes a subscript into the array, if its boundary has one
local function fold_of(unit, array)
    local word = array.boundary
    return FOLDS[word]
        and unit:need("fold_" .. word, function()
            return ("INLINE i64 fold_%s(i64 i, i64 n) {\n    %s\n}"):format(word, FOLDS[word])
        end)
end

---@param scope Scope
---@param load Expr
---@param dimension integer
---@return boolean
local function may_leave(scope, load, dimension)
    return load.outside[dimension] and not (scope.inside and scope.inside(load, dimension))
end

---@param scope Scope
---@param array Array
---@param dimension integer
---@return Count stride, Count origin, integer? period
local function layout_of(scope, array, dimension)
    local layout = scope.layouts[array.id]
    if layout then
        return layout.strides[dimension],
            layout.origins[dimension],
            (layout.periods or {})[dimension]
    end
    return scope:count(array.strides[dimension]), 0
end

---@param scope Scope
---@param load Expr
---@param dimension integer
---@param subscript Count
---@return string
local function within(scope, load, dimension, subscript)
    return ("(u64)(%s) < (u64)(%s)"):format(subscript, scope:count(load.array.extents[dimension]))
end

---The element's address, and the condition under which it is in the array.
---@param scope Scope with no lanes
---@param load Expr
---@param trusted Index? subscripts that use it are taken as they are
---@param zeroed integer? a dimension whose subscript is taken as 0
---@return string pointer, Condition present
function access.place(scope, load, trusted, zeroed)
    local array = load.array
    local offset, shift, present = 0, 0, true ---@type Count, Count, Condition
    for d, arg in ipairs(load.args) do
        local subscript = d == zeroed and 0 or scope:count(arg)
        if d ~= zeroed and may_leave(scope, load, d) and not (trusted and arg.uses[trusted.id]) then
            local fold = fold_of(scope.unit, array)
            if fold then
                subscript = ("%s(%s, %s)"):format(fold, subscript, scope:count(array.extents[d]))
            else
                present = count.both(present, within(scope, load, d, subscript))
            end
        end
        local stride, origin, period = layout_of(scope, array, d)
        if period then
            subscript, origin =
                ("(i64)((u64)(%s) %% %d)"):format(count.sub(subscript, origin), period), 0
        end
        local moving, fixed = count.split(subscript)
        offset = count.add(offset, count.mul(count.sub(moving, origin), stride))
        shift = count.add(shift, count.mul(fixed, stride))
    end
    -- With their constants last, neighbouring reads plainly share one base register.
    offset = count.add(offset, shift)
    return offset == 0 and array.name or ("%s + (%s)"):format(array.name, offset), present
end

---The address of the first lane's element, which may lie outside the array.
---@param scope Scope
---@param load Expr
---@return string
function access.pointer(scope, load)
    return (access.place(scope:lane_at(0), load))
end

---The elements from one lane to the next, or nil if that varies.
---@param scope Scope
---@param load Expr
---@return Count?
function access.lane_step(scope, load)
    local total = 0 ---@type Count
    for d, arg in ipairs(load.args) do
        local step = arg.steps[scope.lane.index.id]
        if step == false then
            return nil
        elseif step then
            total =
                count.add(total, count.mul(scope:count(step), (layout_of(scope, load.array, d))))
        end
    end
    return total
end

---@param scope Scope
---@param array Array
---@param lanes integer?
---@param present Condition
---@param stored string what is in memory
---@return string
local function or_padding(scope, array, lanes, present, stored)
    local value = operations.cast(scope.unit, element.stored(array.type), array.type, lanes, stored)
    if present == true then
        return value
    end
    local pad = operations.padding(scope.unit, array, lanes)
    return ("%s ? %s : %s"):format(present, value, pad)
end

---@param scope Scope
---@param load Expr whose address is not linear along the lanes
---@return string
local function scattered(scope, load)
    local array, moving = load.array, {}
    for d, arg in ipairs(load.args) do
        moving[#moving + 1] = scope:varies(arg) and d or nil
    end
    local d = moving[1]
    if #moving > 1 or array.type == "bool" or scope.layouts[array.id] then
        return gather.by_lane(scope, load)
    end
    local base, present = access.place(scope:lane_at(0), load, nil, d)
    if present ~= true then
        return gather.by_lane(scope, load)
    end
    return gather.lookup({
        scope = scope,
        load = load,
        subscript = load.args[d],
        extent = scope:count(array.extents[d]),
        stride = scope:count(array.strides[d]),
        checked = may_leave(scope, load, d),
        base = base,
    })
end

---A contiguous read that crosses the array's edge in one subscript, by a masked load of the part
---within it; nil where the target or the boundary word has no such form.
---@param scope Scope
---@param load Expr
---@param d integer the subscript
---@param pointer string
---@param present Condition of the other subscripts
---@return string?
local function window(scope, load, d, pointer, present)
    local unit, array, lanes = scope.unit, load.array, scope.lane.lanes
    local first, mask = scope:lane_at(0):count(load.args[d]), element.mask(array.type)
    local function lanes_below(limit)
        local clipped = count.max(0, count.min(limit, scope.lane.live or lanes))
        return ("(%s < (%s)%s)"):format(shuffle.iota(unit, mask, lanes), mask, clipped)
    end
    if array.boundary == "wrap" or array.boundary == "mirror" or array.type == "bool" then
        return nil
    end
    local extent = scope:count(array.extents[d])
    local before, not_past = lanes_below(count.sub(0, first)), lanes_below(count.sub(extent, first))
    local inside = ("~%s & %s"):format(before, not_past)
    local loaded = memory.load_where(unit, array.type, lanes, pointer, inside)
    if not loaded then
        return nil
    end
    local fill = operations.padding(unit, array, lanes)
    if array.boundary == "clamp" then
        local function outermost(subscript)
            local value = ("(%s)[%s]"):format(pointer, count.sub(subscript, first))
            return operations.splat(unit, array.type, lanes, value)
        end
        fill = ("(%s ? %s : %s)"):format(before, outermost(0), outermost(count.sub(extent, 1)))
    end
    local chosen = ("((%s) ? %s : %s)"):format(inside, loaded, fill)
    return or_padding(scope, array, lanes, present, chosen)
end

---The same without masks, for a vector that does cross. It reads more of the line than the live
---lanes, which is safe in an input.
---@param scope Scope
---@param load Expr
---@param d integer
---@return string?
local function across_edge(scope, load, d)
    local unit, array, first = scope.unit, load.array, scope:lane_at(0)
    if array.role ~= "input" or array.type == "bool" or scope.layouts[array.id] then
        return nil
    end
    local line, present = access.place(first, load, nil, d)
    local vector = edge.load(unit, {
        array = array,
        lanes = scope.lane.lanes,
        line = line,
        first = first:count(load.args[d]),
        extent = scope:count(array.extents[d]),
        pad = operations.padding(unit, array),
        fold = fold_of(unit, array),
    })
    return or_padding(scope, array, scope.lane.lanes, present, vector)
end

---A vector across a panel. Of elements in groups, it loads whole groups and shifts one down.
---@param scope Scope
---@param read PanelRead
---@return string
local function from_panel(scope, read)
    local unit, lane, load, first = scope.unit, assert(scope.lane), read.load, scope:lane_at(0)
    local last = #load.args
    local direct
    if read.group == 1 then
        direct = memory.load(unit, load.type, lane.lanes, (access.place(first, load)), lane.live)
    else
        local pointer = ("(const u32 *)(%s)"):format((access.place(first, load, nil, last)))
        local bits = 8 * element.bytes(load.type)
        local shifted = ("(%s >> (u32)(%s))"):format(
            memory.load(unit, "u32", lane.lanes, pointer, lane.live),
            count.mul(first:count(load.args[last]), bits)
        )
        direct = ("(%s)%s"):format(
            unit:type(load.type, lane.lanes),
            operations.convert(unit, "u" .. bits, lane.lanes, shifted)
        )
    end
    if lane.aligned and read.width % lane.lanes == 0 then
        return direct
    end
    local stop = count.add(first:count(load.args[read.lane]), lane.live or lane.lanes)
    return scope:usually(load, count.at_least(read.width, stop), direct, function()
        return scope:by_lane(load, false)
    end)
end

---@param scope Scope
---@param load Expr
---@return string
local function vector_load(scope, load)
    local unit, lane, array = scope.unit, scope.lane, load.array
    ---@cast lane Lane
    local step = access.lane_step(scope, load)
    if not step then
        local read = packed.across(load, lane.index)
        return read and from_panel(scope, read) or scattered(scope, load)
    end
    local first, last = scope:lane_at(0), scope:lane_at(count.sub(lane.live or lane.lanes, 1))
    local pointer, present = access.place(first, load, lane.index)
    local stored =
        memory.load_strided(unit, element.stored(array.type), lane.lanes, pointer, step, lane.live)
    local direct = or_padding(scope, array, lane.lanes, present, stored)
    local all_inside, crossing = true, {} ---@type Condition, integer[]
    for d, arg in ipairs(load.args) do
        if may_leave(scope, load, d) and arg.uses[lane.index.id] then
            crossing[#crossing + 1] = d
            all_inside = count.both(all_inside, within(scope, load, d, first:count(arg)))
            all_inside = count.both(all_inside, within(scope, load, d, last:count(arg)))
        end
    end
    if all_inside == true then
        return direct
    end
    local d = crossing[1]
    local unit_steps = step == 1
        and scope:count(load.args[d].steps[lane.index.id] --[[@as Expr]]) == 1
    local contiguous = #crossing == 1 and unit_steps and array.strides[d].value == 1
    local masked = contiguous and window(scope, load, d, pointer, present)
    if masked and array.boundary ~= "none" then
        return masked
    end
    return scope:usually(load, all_inside, direct, function()
        local text = masked or contiguous and across_edge(scope, load, d)
        if not text or array.boundary ~= "none" then
            return text or scope:by_lane(load, false)
        end
        -- The unchosen side of a `where` is often wholly outside.
        local reaches = count.both(
            count.at_least(last:count(load.args[d]), 0),
            count.negate(count.at_least(first:count(load.args[d]), scope:count(array.extents[d])))
        )
        local zero = operations.constant(unit, array.type, lane.lanes, 0)
        return count.pick(reaches, "(" .. text .. ")", zero) --[[@as string]]
    end)
end

---@param scope Scope
---@param load Expr
---@return string
function access.load(scope, load)
    local array = load.array
    if scope:varies(load) then
        return vector_load(scope, load)
    elseif #load.args == 0 and array.role == "input" then
        return or_padding(scope, array, nil, true, array.name)
    end
    local pointer, present = access.place(scope, load)
    return or_padding(scope, array, nil, present, "*(" .. pointer .. ")")
end

---@param scope Scope
---@param target Expr
---@param value string a vector if the target varies
function access.store(scope, target, value)
    local unit, lane, name = scope.unit, scope.lane, element.stored(target.type)
    local pointer = access.pointer(scope, target)
    if not (lane and scope:varies(target)) then
        return unit:line("*(%s) = %s;", pointer, value)
    end
    value = operations.cast(unit, target.type, name, lane.lanes, value)
    local step = assert(access.lane_step(scope, target))
    memory.store_strided(unit, name, lane.lanes, pointer, step, value, lane.live)
end

return access
