-- The loops of a scatter, from the outside in: `outer`, the reduced indices, then `rest`.

local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")

---@class ScatterForm
---@field statement Statement
---@field scatter Scatter
---@field reduction Expr
---@field keys table<integer, Expr> by index id
---@field outer Index[] the statement's indices that keys or reduced ranges need
---@field rest Index[] its others, in order: those with a key, and `inner`
---@field keyed Index[]
---@field inner Index[]
---@field free Index[] those of `outer` and `inner` whose ranges need no key
local Form = {}
Form.__index = Form

-- The guess for the length of a range that data settles.
Form.SPARSE_ROW = 16

---@param index Index
---@param other Index
---@return boolean
local function range_uses(index, other)
    return index.start.uses[other.id] or index.stop.uses[other.id] or false
end

---@param indices Index[]
---@param test fun(index: Index): boolean?
---@return boolean
local function any(indices, test)
    for _, index in ipairs(indices) do
        if test(index) then
            return true
        end
    end
    return false
end

---@param statement Statement that has a `scatter`
---@return ScatterForm
function Form.new(statement)
    local scatter, indices = assert(statement.scatter), statement.indices
    local self = { statement = statement, scatter = scatter, reduction = statement.value }
    self.keys, self.outer, self.rest, self.keyed, self.inner, self.free = {}, {}, {}, {}, {}, {}
    for i, index in ipairs(scatter.indices) do
        self.keys[index.id] = scatter.keys[i]
    end
    local needing, late = { table.unpack(statement.value.indices) }, {}
    for i = #indices, 1, -1 do
        local index = indices[i]
        local needed = any(scatter.indices, function(keyed)
            return self.keys[keyed.id].uses[index.id]
        end) or any(needing, function(other)
            return range_uses(other, index)
        end)
        needing[#needing + 1] = needed and index or nil
        table.insert(needed and self.outer or self.rest, 1, index)
        if not needed then
            table.insert(self.keys[index.id] and self.keyed or self.inner, 1, index)
        end
    end
    for _, index in ipairs(indices) do
        local waits = self.keys[index.id]
            or any(late, function(other)
                return range_uses(index, other)
            end)
        table.insert(waits and late or self.free, index)
    end
    return setmetatable(self, Form)
end

---The form of a group that is one scatter over a box whose extents follow from the sizes.
---@param group Group
---@return ScatterForm? form
---@return string? objection
function Form.of_box(group)
    local statement = group.statements[1]
    if #group.statements > 1 or not statement.scatter then
        return nil, "it is not a scatter"
    end
    for _, index in ipairs(statement.indices) do
        if not expr.is_sized(index) then
            return nil, "the range of " .. index.name .. " is not given by sizes"
        end
    end
    return Form.new(statement), nil
end

---The statement's indices in the order of its array's dimensions.
---@return Index[]
function Form:by_dimension()
    local indices = {}
    for d, subscript in ipairs(self.statement.target.args) do
        indices[d] = subscript.index
    end
    return indices
end

---About how many terms there are for each point of `outer`, from the sizes alone.
---@param scope Scope
---@return Count
function Form:terms(scope)
    local terms = 1 ---@type Count
    for _, index in ipairs(self.reduction.indices) do
        terms = count.mul(terms, expr.is_sized(index) and scope:extent(index) or Form.SPARSE_ROW)
    end
    return scope.unit:count("terms", terms)
end

---Among how many elements the keys of a box choose; at least 1.
---@param scope Scope
---@return Count
function Form:choices(scope)
    return count.max(1, grid.points(scope, self.keyed))
end

---The indices that `scope` has not bound.
---@param scope Scope
---@param indices Index[]
---@return Index[]
function Form.unbound(scope, indices)
    local left = {}
    for _, index in ipairs(indices) do
        left[#left + 1] = not scope.bound[index.id] and index or nil
    end
    return left
end

---Binds an index to its key.
---@param scope Scope at a term
---@param index Index
---@param from Count the keys to take
---@param to Count not below `from`
---@return Scope, string hits the condition that the key is among those
function Form:enter_key(scope, index, from, to)
    local unit = scope.unit
    local key = unit:constant("i64", index.name, scope:value(self.keys[index.id]))
    local length = unit:count("length", count.sub(to, from))
    return scope:at(index, key), ("(u64)%s - (u64)(%s) < (u64)%s"):format(key, from, length)
end

---Runs `body` if the filter's further conditions hold.
---@param scope Scope
---@param body fun(scope: Scope)
function Form:if_passing(scope, body)
    local condition = self.scatter.condition
    scope.unit:when(
        condition.op == "const" and condition.value == 1 or scope:value(condition),
        function()
            body(scope)
        end
    )
end

---Runs `body` at each element that the term at hand goes to.
---@param scope Scope at a term
---@param body fun(scope: Scope)
---@param level integer? the first of `rest` to take
function Form:elements(scope, body, level)
    local index = self.rest[level or 1]
    local function further(at)
        self:elements(at, body, (level or 1) + 1)
    end
    if not index then
        self:if_passing(scope, body)
    elseif self.keys[index.id] then
        local from = scope:count(index.start)
        local at, hits =
            self:enter_key(scope, index, from, count.max(scope:count(index.stop), from))
        scope.unit:block(("if (%s)"):format(hits), function()
            further(at)
        end)
    else
        scope:loops(Form.unbound(scope, { index }), further)
    end
end

return Form
