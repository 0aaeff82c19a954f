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
local IN_ORDER = [[INLINE $V philox_blocks_$V(u64 seed, $W counters) {
    const $W factors = $FACTORS;
    $V words = ($V)(counters & $FIRSTS), keys = ($V)($FIRSTS & (u32)seed | ~$FIRSTS & seed >> 32);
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
---@return string # a function that gives the words of the blocks with these counters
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
    local kept, set = table.unpack(philox.OPS[e.op])
    local call = ("%s(%s, %s, %d, %d)"):format(helper, args[1], args[2], kept, set)
    return operations.convert(unit, "u32", lanes, call)
end

---Whether the lanes take consecutive draws of one stream.
---@param scope Scope
---@param e Expr
---@return boolean
local function is_consecutive(scope, e)
    local step = scope:varies(e)
        and not scope:varies(e.args[1])
        and e.args[2].steps[scope.lane.index.id]
    return step and step.value == 1 and scope.lane.lanes % 4 == 0 or false
end

---The two words of a pair are nodes of their own, so their blocks are kept under this stand-in.
---@param e Expr
---@return any
local function blocks_of(e)
    local id = ("blocks %d %d"):format(e.args[1].id, e.args[2].id)
    return { id = id, op = "blocks", args = e.args, uses = e.uses }
end

---@param scopes Scope[] a power of two of them, with one seed
---@param e Expr
local function compute_blocks(scopes, e)
    local unit, lanes, counters = scopes[1].unit, scopes[1].lane.lanes, {}
    for i, scope in ipairs(scopes) do
        local block = ("(u64)(%s) / 4"):format(scope:lane_at(0):count(e.args[2]))
        local steps = literal(unit, "u64", lanes // 2, function(lane)
            return lane // 2
        end)
        counters[i] = ("(%s + %s)"):format(block, steps)
    end
    local helper, seed = in_order(unit, #scopes * lanes), scopes[1]:value(e.args[1])
    local call = ("%s(%s, %s)"):format(helper, seed, shuffle.join(counters, lanes // 2))
    local words = unit:constant(unit:type("u32", #scopes * lanes), "words", call)
    for i, scope in ipairs(scopes) do
        local own = shuffle.slice(words, (i - 1) * lanes, lanes)
        scope:define(blocks_of(e), unit:constant(unit:type("u32", lanes), "words", own))
    end
end

---Computes the blocks that a draw needs in these scopes, a few in each call: a block is one long
---chain of dependent steps.
---@param scopes Scope[] with the same number of lanes
---@param e Expr
function philox.prepare(scopes, e)
    local waiting = {}
    for _, scope in ipairs(scopes) do
        if is_consecutive(scope, e) and not scope:lookup(blocks_of(e)) then
            local same_seed = scope:key(e.args[1]) == (waiting[1] or scope):key(e.args[1])
            waiting[#waiting + 1] = same_seed and scope or nil
        end
    end
    for _, size in ipairs({ 4, 2, 1 }) do
        while #waiting >= size do
            compute_blocks({ table.unpack(waiting, 1, size) }, e)
            waiting = { table.unpack(waiting, size + 1) }
        end
    end
end

---The value of a draw. Lanes that take consecutive draws from the start of a block share blocks.
---@param scope Scope
---@param e Expr
---@return string
function philox.node(scope, e)
    local lanes = scope:lanes_of(e)
    if not (lanes and is_consecutive(scope, e)) then
        return each_lane(scope, e, lanes, "INLINE")
    end
    philox.prepare({ scope }, e)
    local words, bits = assert(scope:lookup(blocks_of(e))), philox.OPS[e.op]
    local direct = shuffle.pick(words, words, lanes, function(lane)
        return lane - lane % 4 + (lane & bits[1] | bits[2])
    end)
    -- The last blocks before the counter wraps are left to the general way too.
    local first = scope.unit:count("draw", scope:lane_at(0):count(e.args[2]))
    return scope:usually(e, ("%s >= 0 && (%s & 3) == 0"):format(first, first), direct, function()
        return each_lane(scope, e, lanes, "OUTLINE")
    end)
end

return philox
