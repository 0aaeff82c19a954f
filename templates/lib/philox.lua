-- The words of a Philox4x32-10 stream. Word i is word i % 4 of the block whose counter is i // 4.

local Unit = require("lib.unit")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local philox = {}

-- By op: the bits of a draw's number that it keeps, and those that it sets.
philox.OPS = { draw = { 3, 0 }, draw_even = { 2, 0 }, draw_odd = { 2, 1 } }

-- Each word has a 64-bit lane, whose upper half is ignored.
local EACH_LANE = [[$KIND $V philox_$V($V seed, $V place, u64 keep, u64 set) {
    const u64 low = 0xFFFFFFFF;
    $V a = place >> 2, b = place >> 34, c = 0, d = 0, first_key = seed, second_key = seed >> 32;
#pragma unroll
    for (int turn = 0; turn < 10; turn++) {
        const $V first = (a & low) * 0xD2511F53u, second = (c & low) * 0xCD9E8D57u;
        a = second >> 32 ^ b ^ first_key, b = second, c = first >> 32 ^ d ^ second_key, d = first;
        first_key += 0x9E3779B9u, second_key += 0xBB67AE85u;
    }
    const $V word = (place & keep) | set;
    return (word & 2) != 0 ? ((word & 1) != 0 ? d : c) : ((word & 1) != 0 ? b : a);
}]]

-- A block's four words lie side by side, so one multiplication serves both of a round's products.
local IN_ORDER = [[INLINE $V philox_blocks_$V(u64 seed, u64 block) {
    const $W counters = (block + $STEPS) & $FIRSTS, factors = $FACTORS;
    $V words = ($V)counters, keys = ($V)($FIRSTS & (u32)seed | ~$FIRSTS & seed >> 32);
#pragma unroll
    for (int turn = 0; turn < 10; turn++) {
        const $V products = ($V)((($W)words & 0xFFFFFFFF) * factors);
        words = $REVERSED ^ (($V)(($W)words >> 32) ^ keys);
        keys += $GROWTH;
    }
    return words;
}]]

---@param unit Unit
---@param name TypeName
---@param lanes integer
---@param value fun(lane: integer): string|integer
---@return string
local function literal(unit, name, lanes, value)
    local values = {}
    for lane = 0, lanes - 1 do
        values[lane + 1] = value(lane)
    end
    return ("((%s){%s})"):format(unit:type(name, lanes), table.concat(values, ", "))
end

---@param unit Unit
---@param lanes integer a multiple of 4
---@return string # a function that gives the words of consecutive blocks
local function in_order(unit, lanes)
    local function alternating(name, count, pattern)
        return literal(unit, name, count, function(lane)
            return pattern[lane % #pattern + 1]
        end)
    end
    local parts = {
        V = unit:type("u32", lanes),
        W = unit:type("u64", lanes // 2),
        FIRSTS = alternating("u64", lanes // 2, { "~0ull", 0 }),
        FACTORS = alternating("u64", lanes // 2, { "0xD2511F53", "0xCD9E8D57" }),
        GROWTH = alternating("u32", lanes, { "0x9E3779B9", 0, "0xBB67AE85", 0 }),
        STEPS = literal(unit, "u64", lanes // 2, function(lane)
            return lane // 2
        end),
        REVERSED = shuffle.pick("products", "products", lanes, function(lane)
            return lane ~ 3
        end),
    }
    return unit:need("philox_blocks_" .. parts.V, function()
        return Unit.fill(IN_ORDER, parts)
    end)
end

---@param scope Scope
---@param e Expr
---@param lanes integer?
---@param kind "INLINE"|"OUTLINE"
---@return string
local function each_lane(scope, e, lanes, kind)
    local unit, args = scope.unit, {}
    local wide = unit:type("u64", lanes)
    local helper = unit:need("philox_" .. wide, function()
        return Unit.fill(EACH_LANE, { KIND = kind, V = wide })
    end)
    for i, arg in ipairs(e.args) do
        args[i] = operations.convert(unit, "u64", lanes, scope:spread(arg, lanes))
    end
    local call = ("%s(%s, %s, %d, %d)"):format(
        helper,
        args[1],
        args[2],
        table.unpack(philox.OPS[e.op])
    )
    return operations.convert(unit, "u32", lanes, call)
end

---The value of a draw. Lanes that take consecutive draws from the start of a block share blocks.
---@param scope Scope
---@param e Expr
---@return string
function philox.node(scope, e)
    local unit, seed, place = scope.unit, e.args[1], e.args[2]
    local lanes = scope:varies(e) and scope.lane.lanes or nil
    local step = lanes and not scope:varies(seed) and place.steps[scope.lane.index.id]
    if not (lanes and step and step.value == 1 and lanes % 4 == 0) then
        return each_lane(scope, e, lanes, "INLINE")
    end
    -- The two words of a pair are nodes of their own, so the blocks are kept under another name.
    ---@type any
    local blocks = {
        id = ("blocks %d %d"):format(seed.id, place.id),
        op = "blocks",
        args = e.args,
        uses = e.uses,
    }
    local first = unit:count("draw", scope:lane_at(0):count(place))
    if not scope:lookup(blocks) then
        local call = ("%s(%s, (u64)%s / 4)"):format(in_order(unit, lanes), scope:value(seed), first)
        scope:define(blocks, unit:constant(unit:type("u32", lanes), "words", call))
    end
    local words, bits = assert(scope:lookup(blocks)), philox.OPS[e.op]
    local direct = shuffle.pick(words, words, lanes, function(lane)
        return lane - lane % 4 + (lane & bits[1] | bits[2])
    end)
    -- The last blocks before the counter wraps are left to the general way too.
    local aligned = ("%s >= 0 && (%s & 3) == 0"):format(first, first)
    return scope:usually(e, aligned, direct, function()
        return each_lane(scope, e, lanes, "OUTLINE")
    end)
end

return philox
