-- Running sums with the lanes along the summed index.
--
-- Each vector is summed within itself, independently of the others, so that only one addition a
-- vector waits for the one before. Sums start anew in each block and are added to the total of the
-- earlier blocks, which is kept wide: an error is never carried far.

local Accumulator = require("lib.accumulator")
local Partial = require("lib.rows.partial")
local access = require("lib.access")
local ahead = require("lib.rows.ahead")
local along = require("lib.rows.along")
local blocks = require("lib.rows.blocks")
local count = require("lib.count")
local element = require("lib.element")
local line = require("lib.rows.line")
local memory = require("lib.memory")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")
local subrange = require("lib.subrange")

local prefix = {}

local BLOCK = 512

---@class PrefixStyle
---@field lanes integer
---@field vectors integer in one step
---@field prefetch integer bytes ahead
---@field streams boolean

---@param sums Accumulator
---@param from fun(lane: integer): integer? nil for a lane of 0
---@return Accumulator # with its lanes moved
local function moved(sums, from)
    local lanes = assert(sums.lanes)
    return sums:derive(lanes, function(field, name)
        local zero = operations.constant(sums.unit, name, lanes, 0)
        return shuffle.pick(sums[field], zero, lanes, function(lane)
            return from(lane) or lanes + lane
        end)
    end)
end

---Turns each vector of terms into its running sums, within 128 bits first, where moves are cheap.
---The vectors advance in step, so that their chains of additions overlap.
---@param vectors Accumulator[]
---@return Accumulator[] wholes for each, the sum of all its terms in every lane
local function sum_within(vectors)
    local lanes, wholes = assert(vectors[1].lanes), {}
    local square, distance = shuffle.square(vectors[1].type, lanes), 1
    while distance < square do
        for _, sums in ipairs(vectors) do
            sums:merge(moved(sums, function(lane)
                return lane % square >= distance and lane - distance or nil
            end))
        end
        distance = 2 * distance
    end
    for j, sums in ipairs(vectors) do
        wholes[j] = moved(sums, function(lane)
            return lane | (square - 1)
        end)
    end
    while distance < lanes do
        for j, whole in ipairs(wholes) do
            local other = moved(whole, function(lane)
                return lane ~ distance
            end)
            vectors[j]:merge(moved(other, function(lane)
                return lane & distance ~= 0 and lane or nil
            end))
            whole:merge(other)
        end
        distance = 2 * distance
    end
    return wholes
end

---@param style PrefixStyle
---@param scope Scope
---@param statement Statement
---@param step Step
---@param carry Accumulator the block's sum so far, in every lane
---@param base Accumulator? that of the blocks before
local function take_step(style, scope, statement, step, carry, base)
    local unit, sum, lanes = scope.unit, statement.value, style.lanes
    local terms, results = step:scopes(scope, sum.indices[1]), step:scopes(scope, sum.along)
    ahead.fetch_streams(terms, sum.args, step.main and style.prefetch or 0)
    along.evaluate({ lanes = lanes, vectors = 1 }, terms, sum.args)
    local vectors = {}
    for j, at in ipairs(terms) do
        local term = operations.cast(unit, sum.type, carry.type, lanes, Partial.term(at, sum))
        vectors[j] = carry:derive(lanes, function(field)
            return field == "value" and term or "0"
        end)
    end
    for j, whole in ipairs(sum_within(vectors)) do
        local at, sums = results[j], vectors[j]
        sums:merge(carry)
        carry:merge(whole)
        if base then
            sums:merge(base)
        end
        if style.streams and step.main then
            local pointer = access.pointer(at, statement.target)
            memory.stream(unit, sum.type, lanes, pointer, sums:finish())
        else
            at:store(statement, sums:finish())
        end
    end
end

---@param style PrefixStyle
---@param scope Scope
---@param statement Statement
---@param kept Index
---@param total Accumulator?
local function in_blocks(style, scope, statement, kept, total)
    local unit, sum, accumulate = scope.unit, statement.value, scope.group.numerics.accumulate
    blocks.each(scope, { kept }, BLOCK, function(lines)
        local carry, base = Accumulator.new(unit, sum, accumulate, style.lanes), nil
        if total then
            base = carry:derive(style.lanes, function(field, name)
                return ("(%s)%s"):format(name, total[field])
            end)
        end
        lines(function(at, length)
            line.each(unit, style.lanes, style.vectors, at.bound[kept.id], length, function(step)
                take_step(style, scope, statement, step, carry, base)
            end)
        end)
        if total then
            total:merge(carry:derive(nil, function(field)
                return carry[field] .. "[0]"
            end))
        end
    end)
end

---Whether a range is so short that, if no terms come before it, it needs no total.
---@param kept Index
---@return boolean
function prefix.is_short(kept)
    return kept.extent ~= nil and kept.extent <= BLOCK
end

---Stores the running sums of a range.
---@param style PrefixStyle
---@param scope Scope
---@param statement Statement
---@param kept Index the cumsum's, with that range
---@param total Accumulator? of the terms before it, as a scalar; nil only if `prefix.is_short`
function prefix.emit(style, scope, statement, kept, total)
    if not style.streams then
        return in_blocks(style, scope, statement, kept, total)
    end
    -- Streamed stores must fill whole cache lines, so the results before the first go apart.
    local unit, from, extent = scope.unit, scope:count(kept.start), scope:extent(kept)
    local pointer = access.pointer(scope:at(kept, from), statement.target)
    local bytes = element.bytes(statement.value.type)
    local head = ("(i64)(-(u64)(%s) %% 64 / %d)"):format(pointer, bytes)
    local aligned = unit:count("aligned", count.add(from, count.min(head, extent)))
    local single = { lanes = style.lanes, vectors = 1, prefetch = 0, streams = false }
    in_blocks(single, scope, statement, subrange.of(scope, kept, from, aligned), total)
    local rest = subrange.of(scope, kept, aligned, count.add(from, extent))
    in_blocks(style, scope, statement, rest, total)
end

return prefix
