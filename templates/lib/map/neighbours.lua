-- A stencil's reads beside one another in a line. All but one of them straddle cache lines, so a
-- tile may read just that one, and shift its vectors against each other for the rest.

local expr = require("lib.expr")
local operations = require("lib.operations")
local shuffle = require("lib.shuffle")

local neighbours = {}

---@class Neighbour
---@field load Expr
---@field offset integer what its subscript adds to the column

---The constant that a subscript adds to `column`, if it is no more than that sum.
---@param e Expr
---@param column Index
---@return integer?
local function offset_of(e, column)
    if e.op == "index" then
        return e.index == column and 0 or nil
    elseif (e.op == "add" or e.op == "sub") and e.args[2].op == "const" then
        local inner, term = offset_of(e.args[1], column), math.tointeger(e.args[2].value)
        return inner and (e.op == "add" and inner + term or inner - term)
    end
    return nil
end

---Names the line that a contiguous load reads.
---@param load Expr
---@param column Index
---@return string? line, integer? offset
local function line_of(load, column)
    local parts, offset = { load.array.id }, nil ---@type (integer|string)[], integer?
    if load.type == "bool" or load.array.updated or expr.step(load, column) ~= 1 then
        return nil
    end
    for d, subscript in ipairs(load.args) do
        parts[d + 1] = subscript.id
        if subscript.uses[column.id] then
            parts[d + 1], offset = "column", not offset and offset_of(subscript, column) or nil
            if not offset then
                return nil
            end
        end
    end
    return table.concat(parts, " "), offset
end

---The lines that are read at several places, each with its reads in order.
---@param loads Expr[]
---@param column Index
---@return Neighbour[][]
function neighbours.find(loads, column)
    local by_name, lines = {}, {}
    for _, load in ipairs(loads) do
        local name, offset = line_of(load, column)
        if name then
            by_name[name] = by_name[name] or {}
            table.insert(by_name[name], { load = load, offset = offset })
        end
    end
    for _, reads in pairs(by_name) do
        table.sort(reads, function(x, y)
            return x.offset < y.offset
        end)
        lines[#lines + 1] = #reads > 1 and reads or nil
    end
    return lines
end

---Gives `read` its vector at one of two adjacent places, from those of `middle` at both.
---@param left Scope
---@param right Scope
---@param middle Neighbour
---@param read Neighbour
local function shift(left, right, middle, read)
    local lanes, by = left.lane.lanes, read.offset - middle.offset
    if by == 0 or by >= lanes or by <= -lanes then
        return
    end
    local x, y = left:value(middle.load), right:value(middle.load)
    local picked = shuffle.pick(x, y, lanes, function(lane)
        return lane + by % lanes
    end)
    local c_type = operations.type(left.unit, read.load.type, lanes)
    local scope = by > 0 and left or right
    scope:define(read.load, left.unit:constant(c_type, "shifted", picked))
end

---Defines the reads that lie within the whole vectors of a tile, so that the printer finds them.
---@param scopes Scope[][] by row
---@param loads Expr[] that every point makes
function neighbours.share(scopes, loads)
    for _, reads in ipairs(neighbours.find(loads, scopes[1][1].lane.index)) do
        for _, row in ipairs(scopes) do
            for j = 2, #row do
                for _, read in ipairs(row[j].lane.live and {} or reads) do
                    shift(row[j - 1], row[j], reads[(#reads + 1) // 2], read)
                end
            end
        end
    end
end

return neighbours
