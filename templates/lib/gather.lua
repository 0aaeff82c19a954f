-- Vector reads whose address is not linear along the lanes: look-ups, and subscripts with // or %.

local count = require("lib.count")
local element = require("lib.element")
local gathers = require("lib.x86_gathers")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local gather = {}

---@class Lookup a read of which just one subscript varies
---@field scope Scope
---@field load Expr
---@field subscript Expr
---@field extent Count
---@field stride Count
---@field checked boolean whether the subscript may leave the array
---@field base string the address at a subscript of 0

---Whether a subscript is as cheap to compute again in each lane as to take from a vector.
---@param e Expr
---@return boolean
local function is_plain(e)
    if e.op == "cast" and not element.is_float(e.args[1].type) then
        return is_plain(e.args[1])
    end
    for _, step in pairs(e.op == "load" and e.address or {}) do
        if not step then
            return false
        end
    end
    return e.op == "load" and e.array.role == "input"
end

---One lane at a time, from the vectors of those subscripts that are not linear.
---@param scope Scope
---@param load Expr
---@return string
function gather.by_lane(scope, load)
    local unit, lanes, vectors = scope.unit, scope.lane.lanes, {}
    for d, arg in ipairs(load.args) do
        if arg.steps[scope.lane.index.id] == false and not is_plain(arg) then
            local name = scope.ranges:holding({ arg }, 4) or "i64"
            local value = operations.convert(unit, name, lanes, scope:value(arg))
            vectors[d] = unit:constant(unit:type(name, lanes), "places", value)
        end
    end
    return scope:by_lane(load, true, function(single, lane)
        for d, arg in ipairs(load.args) do
            if vectors[d] then
                single:define(arg, ("((i64)%s[%s])"):format(vectors[d], lane))
            end
        end
    end)
end

---For `i % n` and `i // n`: when the lanes' elements lie side by side, and their vector then.
---@param lookup Lookup
---@return Condition?, string?
local function run_of(lookup)
    local scope, e, name = lookup.scope, lookup.subscript, lookup.load.type
    local unit, lanes, first = scope.unit, scope.lane.lanes, scope:lane_at(0)
    local step = (e.op == "mod" or e.op == "floordiv") and e.args[1].steps[scope.lane.index.id]
    if lookup.checked or not step or step.value ~= 1 or scope:varies(e.args[2]) then
        return nil
    end
    local divisor, at = first:count(e.args[2]), first:count(e)
    local pointer = ("%s + %s"):format(lookup.base, count.mul(at, lookup.stride))
    if e.op == "mod" then
        return count.at_least(divisor, count.add(at, scope.lane.live or lanes)),
            memory.load_strided(unit, name, lanes, pointer, lookup.stride, scope.lane.live)
    end
    local rest, known =
        count.sub(first:count(e.args[1]), count.mul(at, divisor)), count.known(divisor)
    if known and known > 1 and known < lanes and lanes % known == 0 and not scope.lane.live then
        local few = memory.load_strided(unit, name, lanes // known, pointer, lookup.stride)
        return rest .. " == 0",
            shuffle.pick(few, few, lanes, function(lane)
                return lane // known
            end)
    end
    return count.both(count.at_least(divisor, 1), count.at_least(divisor, count.add(rest, lanes))),
        operations.splat(unit, name, lanes, "*(" .. pointer .. ")")
end

---Whether every row is read at the same places, as when an image is resized. Those are mostly near
---one another.
---@param lookup Lookup
---@return boolean
local function resamples(lookup)
    local load, shared = lookup.load, false
    for id in pairs(load.uses) do
        local is_kept = lookup.scope.group.indices[id].role == "kept"
        shared = shared or is_kept and not lookup.subscript.uses[id]
    end
    return shared and load.array.role == "input" and element.bytes(load.type) == 4
end

local FAR = 1 << 30 -- no line that is gathered with checks is this long

---The subscripts as i32. Those of a checked read may be drawn in to `FAR`, so that a step beyond an
---i32 still fits.
---@param lookup Lookup
---@return string?
local function places_of(lookup)
    local scope, e, offset = lookup.scope, lookup.subscript, 0
    local unit, lanes = scope.unit, scope.lane.lanes
    local step = (e.op == "add" or e.op == "sub") and e.args[2].op == "const" and e.args[2].value
    if lookup.checked and step and step > -FAR // 2 and step < FAR // 2 then
        e, offset = e.args[1], e.op == "add" and step or -step
    end
    if scope.ranges:holding({ e }, 4) ~= "i32" then
        return nil
    end
    local function constant(value)
        return operations.constant(unit, "i32", lanes, value)
    end
    local places = operations.convert(unit, "i32", lanes, scope:value(e))
    if offset ~= 0 then
        local op, limit = offset > 0 and "min" or "max", offset > 0 and FAR or -FAR
        local drawn_in = operations.apply(unit, op, "i32", lanes, { places, constant(limit) })
        places = drawn_in .. " + " .. constant(offset)
    end
    return unit:constant(unit:type("i32", lanes), "places", places)
end

---@param lookup Lookup
---@param places string
---@return string
local function gathered(lookup, places)
    local scope, array = lookup.scope, lookup.load.array
    local unit, lanes = scope.unit, scope.lane.lanes
    local iota = shuffle.iota(unit, "i32", lanes)
    local mask = ("(%s < (i32)(%s))"):format(iota, scope.lane.live or lanes)
    if lookup.checked then
        local zero = operations.constant(unit, "i32", lanes, 0)
        local highest = ("(%s)"):format(count.sub(lookup.extent, 1))
        local last = operations.splat(unit, "i32", lanes, highest)
        if array.boundary == "clamp" then
            places = operations.apply(unit, "min", "i32", lanes, { places, last })
            places = operations.apply(unit, "max", "i32", lanes, { places, zero })
        else
            mask = ("%s & (%s >= %s) & (%s <= %s)"):format(mask, places, zero, places, last)
        end
    end
    local all_inside = not scope.lane.live and (not lookup.checked or array.boundary == "clamp")
    if all_inside and resamples(lookup) then
        local helper = gathers.nearby(unit, array.type, lanes)
        return ("%s(%s, %s, %s)"):format(helper, lookup.base, places, lookup.extent)
    end
    local rest = operations.padding(unit, array, lanes)
    local helper = gathers.anywhere(unit, array.type, lanes)
    return ("%s(%s, %s, %s, %s)"):format(helper, lookup.base, places, mask, rest)
end

---By the target's own instruction, where it has one.
---@param lookup Lookup
---@return string?
local function by_instruction(lookup)
    local scope, array = lookup.scope, lookup.load.array
    local folds = lookup.checked and (array.boundary == "wrap" or array.boundary == "mirror")
    local is_short = not lookup.checked or count.below(lookup.extent, FAR)
    if folds or not is_short or lookup.stride ~= 1 then
        return nil
    end
    local is_listed = is_plain(lookup.subscript) and not lookup.checked and not resamples(lookup)
    if is_listed and scope.unit.target.name:find("^znver") then
        return nil -- AMD's gather is slower than plain loads of the subscripts and the elements
    end
    local places = gathers.exist(scope.unit, array.type, scope.lane.lanes) and places_of(lookup)
    if not places or is_short == true then
        return places and gathered(lookup, places) or nil
    end
    return scope:usually(lookup.load, is_short, gathered(lookup, places), function()
        return scope:by_lane(lookup.load, false)
    end)
end

---@param lookup Lookup
---@return string
function gather.lookup(lookup)
    local scope, load = lookup.scope, lookup.load
    local together, direct = run_of(lookup)
    if not together then
        return by_instruction(lookup) or gather.by_lane(scope, load)
    end
    return scope:usually(load, together, assert(direct), function()
        return by_instruction(lookup) or scope:by_lane(load, false)
    end)
end

return gather
