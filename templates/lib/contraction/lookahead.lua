-- Brings an operand's next block into L2 while the tiles work on the present one. A cursor walks
-- the block in memory order, a few bytes in each round of the tiles' loops, so that the memory's
-- time hides behind the arithmetic and the later packing finds its source in the cache.

local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local memory = require("lib.memory")

---@class Lookahead
---@field private start string variable: the present run of contiguous bytes
---@field private offset string variable: within it
---@field private run Count its bytes
---@field private gap Count bytes from one run to the next
---@field private step Count bytes in each round
local Lookahead = {}
Lookahead.__index = Lookahead

local LINE = 64

---The load to follow, if its block is runs of contiguous elements at even distances.
---@param f Form
---@param side Side
---@param scope Scope
---@param elements Count
---@param terms Count
---@return Expr? load, Count run, Count gap in elements
local function runs_of(f, side, scope, elements, terms)
    local index, depth, panels = form.last(side.indices), f.depth[1], form.panels(side)
    if not index or #f.depth > 1 then
        return nil, 0, 0
    elseif panels then
        local load = panels.load
        return load, count.mul(terms, panels.width), scope:count(load.array.strides[1])
    end
    for _, load in ipairs(expr.find(side.factors, "load")) do
        local by_index, by_depth = load.address[index.id], load.address[depth.id]
        if by_index and by_depth and expr.step(load, index) == 1 then
            return load, elements, scope:count(by_depth)
        elseif by_index and by_depth and expr.step(load, depth) == 1 then
            return load, terms, scope:count(by_index)
        end
    end
    return nil, 0, 0
end

---Declares a cursor at the start of a block; nil if the operand has no rectangular blocks.
---@param f Form
---@param side Side
---@param scope Scope at the block's first element
---@param elements Count of the block along the side
---@param terms Count of the block along depth
---@param rounds Count calls of `advance` until the block is needed
---@return Lookahead?
function Lookahead.new(f, side, scope, elements, terms, rounds)
    local unit, load, run, gap = scope.unit, runs_of(f, side, scope, elements, terms)
    if not load then
        return nil
    end
    local bytes, start, offset = element.bytes(load.type), unit:fresh("ahead"), unit:fresh("into")
    local all = count.mul(count.mul(elements, terms), bytes)
    unit:line("const char *%s = (const char *)(%s);", start, access.pointer(scope, load))
    unit:line("i64 %s = 0;", offset)
    return setmetatable({
        start = start,
        offset = offset,
        run = unit:count("run", count.mul(run, bytes)),
        gap = unit:count("gap", count.mul(gap, bytes)),
        step = unit:count("step", count.min(LINE, count.ceil_div(all, count.max(rounds, 1)))),
    }, Lookahead)
end

---One round, with no branch.
---@param unit Unit
function Lookahead:advance(unit)
    memory.prefetch(unit, self.start .. " + " .. self.offset, 2)
    unit:line("%s += %s;", self.offset, self.step)
    local ended = ("__builtin_unpredictable(%s >= %s)"):format(self.offset, self.run)
    unit:line("%s = %s ? %s + %s : %s;", self.start, ended, self.start, self.gap, self.start)
    unit:line("%s = %s ? 0 : %s;", self.offset, ended, self.offset)
end

return Lookahead
