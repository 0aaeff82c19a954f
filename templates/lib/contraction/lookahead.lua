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

---The load to follow and the index that it is contiguous in, if its block is a rectangle.
---@param f Form
---@param side Side
---@return Expr? load, Index? along, Index? across
local function rectangle(f, side)
    local index, depth = form.last(side.indices), f.depth[1]
    if not index or #f.depth > 1 then
        return nil, nil, nil
    end
    for _, load in ipairs(expr.find(side.factors, "load")) do
        if load.address[index.id] and load.address[depth.id] then
            if expr.step(load, index) == 1 then
                return load, index, depth
            elseif expr.step(load, depth) == 1 then
                return load, depth, index
            end
        end
    end
    return nil, nil, nil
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
    local unit, load, along, across = scope.unit, rectangle(f, side)
    if not (load and across) then
        return nil
    end
    local bytes, start, offset = element.bytes(load.type), unit:fresh("ahead"), unit:fresh("into")
    local all = count.mul(count.mul(elements, terms), bytes)
    unit:line("const char *%s = (const char *)(%s);", start, access.pointer(scope, load))
    unit:line("i64 %s = 0;", offset)
    return setmetatable({
        start = start,
        offset = offset,
        run = unit:count("run", count.mul(along == f.depth[1] and terms or elements, bytes)),
        gap = unit:count(
            "gap",
            count.mul(scope:count(load.address[across.id] --[[@as Expr]]), bytes)
        ),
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
