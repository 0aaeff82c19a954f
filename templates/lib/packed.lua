-- Reads of an array that lies in panels, as a `packed` operand of a product does:
--
--   W[n // width, ..., k // group, n % width, k % group]     or, with a group of 1,
--   W[n // width, ..., k, n % width]
--
-- The last dimensions are dense, so a step of a panel is `width * group` elements side by side.

local element = require("lib.element")

local packed = {}

---@class PanelRead
---@field load Expr
---@field across Index n
---@field width integer
---@field group integer
---@field along Expr k
---@field lane integer the dimension of `n % width`

---@param e Expr
---@param op string
---@return Expr? dividend, integer divisor
local function division(e, op)
    if e.op == op and e.args[2].op == "const" then
        return e.args[1], math.tointeger(e.args[2].value) or 0
    end
    return nil, 0
end

---@param load Expr
---@param lane integer
---@param group integer
---@param along Expr
---@return PanelRead?
local function match(load, lane, group, along)
    local across, width = division(load.args[lane], "mod")
    local same, divisor = division(load.args[1], "floordiv")
    if not across or across.op ~= "index" or same ~= across or divisor ~= width then
        return nil
    end
    for d, arg in ipairs(load.args) do
        if load.outside[d] or d ~= 1 and d ~= lane and arg.uses[across.index.id] then
            return nil
        end
    end
    local array = load.array
    local dense = array.strides[lane].value == group
        and array.strides[lane - 1].value == width * group
    if not dense or array.extents[lane].value ~= width or array.role ~= "input" then
        return nil
    end
    return {
        load = load,
        across = across.index,
        width = width,
        group = group,
        along = along,
        lane = lane,
    }
end

---@param e Expr
---@return PanelRead? nil unless `e` is such a load
function packed.of(e)
    local rank = e.op == "load" and e.type ~= "bool" and #e.args or 0
    if rank >= 4 then
        local along, group = division(e.args[rank], "mod")
        local same, divisor = division(e.args[rank - 2], "floordiv")
        local whole = e.array.extents[rank].value == group and e.array.strides[rank].value == 1
        if along and same == along and divisor == group and whole then
            return group * element.bytes(e.type) == 4 and match(e, rank - 1, group, along) or nil
        end
    end
    return rank >= 3 and match(e, rank, 1, e.args[rank - 1]) or nil
end

---As `of`, if the panels run across `index`.
---@param e Expr
---@param index Index?
---@return PanelRead?
function packed.across(e, index)
    local read = packed.of(e)
    return read and read.across == index and read or nil
end

return packed
