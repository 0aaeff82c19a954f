-- The expression printer. A scope says what each index is, and which one runs across vector lanes;
-- `value` then adds the lines that compute an expression there.
--
-- A value is computed once for the same bindings while its C block is open. So a C variable that an
-- index is bound to must not change or be shadowed within a block.

local Ranges = require("lib.range")
local access = require("lib.access")
local branch = require("lib.branch")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local narrow = require("lib.narrow")
local operations = require("lib.operations")
local philox = require("lib.philox")
local reduce = require("lib.reduce")
local shuffle = require("lib.shuffle")

---@class Lane
---@field index Index its value in the first lane is the bound one, and grows by 1 a lane
---@field lanes integer
---@field live Count? how many lanes are in range, at least 1; all if nil
---@field aligned boolean? the template vouches that the first lane's value is a multiple of `lanes`

---@class Layout of a temporary that a template keeps in its own way
---@field strides Count[]
---@field origins Count[] the subscripts of the element at the array's pointer
---@field periods table<integer, integer>? by dimension, where a ring wraps; never across lanes

---@class Scope
---@field unit Unit
---@field group Group
---@field bound table<integer, Count> by index id
---@field lane Lane?
---@field places TilePlace[]? in a register tile whose reductions may slide along it
---@field takes_both_sides boolean? of every `where`, with no branch
---@field inside (fun(load: Expr, dimension: integer): boolean)? vouches for a subscript
---@field readers table<integer, fun(scope: Scope): string>? by a load's id: its kept vectors
---@field serve (fun(scope: Scope, load: Expr): string?)? asked first for the value of any load
---@field layouts table<integer, Layout> by array id; shared by all scopes of a function
---@field ranges Ranges
---@field private known table<string, { text: string, block: { open: boolean }, expr: Expr }>
---@field private used table<integer, integer[]> the index ids in each expression
local Scope = {}
Scope.__index = Scope

---@param unit Unit
---@param group Group
---@return Scope
function Scope.new(unit, group)
    local fields = { unit = unit, group = group, bound = {}, layouts = {}, known = {}, used = {} }
    fields.ranges = Ranges.new()
    return setmetatable(fields, Scope)
end

---@return Scope
function Scope:copy()
    return setmetatable({
        unit = self.unit,
        group = self.group,
        bound = setmetatable({}, { __index = self.bound }),
        lane = self.lane,
        places = self.places,
        takes_both_sides = self.takes_both_sides,
        inside = self.inside,
        readers = self.readers,
        serve = self.serve,
        layouts = self.layouts,
        ranges = self.ranges,
        known = self.known,
        used = self.used,
    }, Scope)
end

---A scope in which `index` is `value`; in the first lane, if it is the lanes' index.
---@param index Index? nothing changes if nil
---@param value Count
---@return Scope
function Scope:at(index, value)
    local scope = self:copy()
    if index then
        scope.bound[index.id] = value
    end
    return scope
end

---A scope in which `index` is `by` further on.
---@param index Index?
---@param by Count
---@return Scope
function Scope:shift(index, by)
    return index and self:at(index, count.add(self.bound[index.id], by)) or self
end

---A scope in which `index` is `offset` past its start.
---@param index Index
---@param offset Count
---@return Scope
function Scope:past_start(index, offset)
    return self:at(index, self.unit:count(index.name, count.add(self:count(index.start), offset)))
end

---A scope in which the bound `index` runs across lanes.
---@param index Index
---@param lanes integer
---@param live Count?
---@return Scope
function Scope:across(index, lanes, live)
    local scope = self:copy()
    scope.lane = { index = index, lanes = lanes, live = live ~= lanes and live or nil }
    return scope
end

---The scalar scope of one lane.
---@param lane Count
---@return Scope
function Scope:lane_at(lane)
    local scope = self:shift(self.lane and self.lane.index, lane):copy()
    scope.lane = nil
    return scope
end

---Runs `body` for each point of the loops of `indices`, outermost first.
---@param indices Index[]
---@param body fun(scope: Scope)
---@param from integer? the first of them to take
function Scope:loops(indices, body, from)
    local index = indices[from or 1]
    if not index then
        return body(self)
    end
    self.unit:loop(index.name, self:count(index.start), self:count(index.stop), 1, function(at)
        self:at(index, at):loops(indices, body, (from or 1) + 1)
    end)
end

---Whether `value(e)` is a vector.
---@param e Expr
---@return boolean
function Scope:varies(e)
    return self.lane ~= nil and e.uses[self.lane.index.id] == true
end

---The lanes of `value(e)`; nil if it is a scalar.
---@param e Expr
---@return integer?
function Scope:lanes_of(e)
    return self:varies(e) and self.lane.lanes or nil
end

---Equal in two scopes just when `e` has the same value in both.
---@param e Expr
---@return string
function Scope:key(e)
    local ids = self.used[e.id]
    if not ids then
        ids = {}
        for id in pairs(e.uses) do
            ids[#ids + 1] = id
        end
        self.used[e.id] = ids
    end
    local parts = { e.id } ---@type Count[]
    for i, id in ipairs(ids) do
        parts[i + 1] = self.bound[id] or error(self.group.indices[id].name .. " is not bound")
    end
    if self:varies(e) then
        local lane = self.lane ---@cast lane Lane
        parts[#parts + 1] = ("%d %d %s"):format(lane.index.id, lane.lanes, lane.live or "")
    end
    return table.concat(parts, ";")
end

---Says that `text` is the value of `e` here, until the present block closes.
---@param e Expr
---@param text string a word or in brackets
function Scope:define(e, text)
    self.known[self:key(e)] = { text = text, block = self.unit.current, expr = e }
end

---@param e Expr
---@return string? text if it has been computed here
function Scope:lookup(e)
    local entry = self.known[self:key(e)]
    return entry and entry.block.open and entry.text or nil
end

---The vector of `e`, computed one live lane at a time; the others are 0.
---@param e Expr
---@param unrolled boolean
---@param prepare fun(single: Scope, lane: Count)? runs first in each lane
---@return string
function Scope:by_lane(e, unrolled, prepare)
    local unit, live = self.unit, self.lane.live or self.lane.lanes
    local name = unit:variable(operations.type(unit, e.type, self.lane.lanes), "lanes", 0)
    if unrolled and count.known(live) and live > 1 then
        unit:line("#pragma unroll")
    end
    unit:loop("lane", 0, live, 1, function(lane)
        local single = self:lane_at(lane)
        if prepare then
            prepare(single, lane)
        end
        unit:line("%s[%s] = %s%s;", name, lane, e.type == "bool" and "-" or "", single:value(e))
    end)
    return name
end

---The vector of `e`: `direct` if `likely` holds, else what `otherwise` adds the lines for.
---@param e Expr
---@param likely Condition
---@param direct string
---@param otherwise fun(): string
---@return string
function Scope:usually(e, likely, direct, otherwise)
    local unit, name = self.unit, self.unit:fresh("edge")
    unit:line("%s %s;", operations.type(unit, e.type, self.lane.lanes), name)
    unit:when(("__builtin_expect(%s, 1)"):format(likely == true and 1 or likely or 0), function()
        unit:line("%s = %s;", name, direct)
    end, function()
        unit:line("%s = %s;", name, otherwise())
    end)
    return name
end

---@param e Expr
---@return boolean
local function is_float_product(e)
    return e.op == "mul" and element.is_float(e.type)
end

---As `spread`, but a float product is left unevaluated so that it fuses with the sum around it.
---@param e Expr
---@param lanes integer?
---@return string
function Scope:addend(e, lanes)
    if is_float_product(e) and (not lanes or self:varies(e)) and not self:lookup(e) then
        return ("(%s * %s)"):format(self:spread(e.args[1], lanes), self:spread(e.args[2], lanes))
    end
    return self:spread(e, lanes)
end

---@private
---@param e Expr
---@return string
function Scope:compute(e)
    local lanes = self:lanes_of(e)
    local special = lanes and (branch.node(self, e) or narrow.node(self, e))
    if special then
        return special
    elseif e.op == "index" then
        local iota = shuffle.iota(self.unit, "i64", self.lane.lanes)
        return ("%s + (%s)"):format(iota, self.bound[e.index.id])
    elseif philox.OPS[e.op] then
        return philox.node(self, e)
    elseif e.op == "load" then
        local reader = lanes and self.readers and self.readers[e.id] or access.load
        return self.serve and self.serve(self, e) or reader(self, e)
    end
    local args, fuses = {}, e.op == "add" or e.op == "sub"
    for i, arg in ipairs(e.args) do
        args[i] = fuses and self:addend(arg, lanes) or self:spread(arg, lanes)
    end
    return operations.node(self.unit, e, lanes, args)
end

---The value of `e` as a word or in brackets: a vector if it varies across the lanes.
---@param e Expr
---@return string
function Scope:value(e)
    if e.op == "const" then
        return operations.constant(self.unit, e.type, nil, e.value)
    elseif e.op == "size" then
        return e.name
    elseif e.op == "index" and not self:varies(e) then
        return ("((i64)(%s))"):format(self:count(e))
    end
    local text = self:lookup(e)
    if text then
        return text
    elseif e.op == "reduce" then
        reduce.together({ self }, { e })
        return (assert(self:lookup(e)))
    end
    local c_type = operations.type(self.unit, e.type, self:lanes_of(e))
    text = self.unit:constant(c_type, "t", self:compute(e))
    self:define(e, text)
    return text
end

---The value of `e` with `lanes` lanes, whether or not it varies; a scalar if `lanes` is nil.
---@param e Expr
---@param lanes integer?
---@return string
function Scope:spread(e, lanes)
    return self:varies(e) and self:value(e)
        or operations.splat(self.unit, e.type, lanes, self:value(e))
end

local FOLDING = { add = count.add, sub = count.sub, mul = count.mul }

---The value of an i64 expression that does not vary, folded where it is known.
---@param e Expr
---@return Count
function Scope:count(e)
    if e.op == "const" and e.value ~= math.mininteger then
        return math.tointeger(e.value) --[[@as integer]]
    elseif e.op == "index" then
        return self.bound[e.index.id] or error(e.index.name .. " is not bound")
    elseif FOLDING[e.op] and not self:lookup(e) then
        local value = FOLDING[e.op](self:count(e.args[1]), self:count(e.args[2]))
        return (count.known(value) or #value < 80) and value or self:value(e)
    end
    return self:value(e)
end

---How many values `index` takes.
---@param index Index
---@return Count
function Scope:extent(index)
    local trips = count.sub(self:count(index.stop), self:count(index.start))
    local plain_size = index.stop.op == "size" and trips == index.stop.name
    return index.extent or self.unit:count("extent", plain_size and trips or count.max(trips, 0))
end

---Drops the values that were computed from `array`, which has been written since.
---@param array Array
function Scope:forget(array)
    local reads = {}
    for key, entry in pairs(self.known) do
        local id = entry.expr.id
        if entry.block.open and reads[id] == nil then
            reads[id] = expr.reads(entry.expr, array)
        end
        if reads[id] or not entry.block.open then
            self.known[key] = nil
        end
    end
end

---Writes the statement's element, or its live lanes.
---@param statement Statement
---@param value string? by default the statement's own
function Scope:store(statement, value)
    local lanes = self:lanes_of(statement.target)
    access.store(self, statement.target, value or self:spread(statement.value, lanes))
    if statement.array.updated then
        self:forget(statement.array)
    end
end

return Scope
