-- What one version of a kernel takes for granted: that some run-time strides and extents are
-- multiples of its packets' widths. The host launches another version where they are not.

local count = require("lib.count")
local expr = require("lib.expr")

---@class Hopes
---@field private sizes Expr[]
---@field private widths table<integer, integer> by their ids; powers of two
local Hopes = {}
Hopes.__index = Hopes

---@return Hopes
function Hopes.new()
    return setmetatable({ sizes = {}, widths = {} }, Hopes)
end

---Whether the host could test `e`.
---@param e Expr
---@return boolean
function Hopes.can_test(e)
    return e.op ~= "const" and expr.is_size(e)
end

---@param e Expr
---@param width integer
function Hopes:add(e, width)
    if not self.widths[e.id] then
        self.sizes[#self.sizes + 1] = e
    end
    self.widths[e.id] = math.max(self.widths[e.id] or 1, width)
end

---@return boolean
function Hopes:any()
    return #self.sizes > 0
end

---@param scope Scope
---@return Condition
function Hopes:are_met(scope)
    local all = true ---@type Condition
    for _, e in ipairs(self.sizes) do
        all = count.both(all, count.mod(scope:count(e), self.widths[e.id]) .. " == 0")
    end
    return all
end

return Hopes
