-- One task's way through a scatter on the CPU: over its elements, and over its terms.

local ahead = require("lib.rows.ahead")
local batch = require("lib.scatter.batch")
local choices = require("lib.choices")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local frame = require("lib.frame")
local memory = require("lib.memory")

---@class ScatterWalk
---@field results ScatterTable
---@field form ScatterForm
---@field point Point
---@field shared Index the index of which the task takes a share
---@field parts Count
---@field shares table<integer, Count[]> by index id: ranges that have been worked out
---@field cleared string? a variable: the first index has been cleared below this, under `lazy`
---@field copies ScatterCopy[] that `cleared` tells of
---@field column Index? the array's last index, if vectors may run along it
local Walk = {}
Walk.__index = Walk

local SHORT_LOOPS = 64 -- terms; so few are left to the compiler to unroll
-- Under `lazy`, so few keys are cleared at a time that their lines can be asked for in between.
local CLEARED_AHEAD = 64
local MOST_PREFETCHED_BYTES = 1024

---@param scope Scope
---@param results ScatterTable
---@param point Point
---@param shared Index
---@param parts Count
---@return ScatterWalk
function Walk.new(scope, results, point, shared, parts)
    local target = results.form.statement.target
    local self = { results = results, form = results.form, point = point, shares = {} }
    self.shared, self.parts = shared, parts
    if target.type ~= "bool" and target.array.strides[#target.args].value == 1 then
        self.column = target.args[#target.args].index
    end
    setmetatable(self, Walk)
    self.shares[shared.id] = expr.is_sized(shared) and { self:range(scope, shared) } or nil
    return self
end

---The place among the reduced indices of the innermost long one.
---@param form ScatterForm
---@return integer
function Walk.long_level(form)
    local indices, terms = form.reduction.indices, 1.0
    for level = #indices, 2, -1 do
        terms = terms * (indices[level].extent or math.huge)
        if terms > SHORT_LOOPS then
            return level
        end
    end
    return 1
end

---The task's part of an index's range.
---@param scope Scope
---@param index Index
---@return Count from, Count to
function Walk:range(scope, index)
    local share = self.shares[index.id]
    if share then
        return share[1], share[2]
    end
    local unit, start = scope.unit, scope.unit:count("start", scope:count(index.start))
    local parts = index == self.shared and self.parts or 1
    local from, to = frame.share(unit, scope:extent(index), parts, "task")
    return unit:count("from", count.add(start, from)), unit:count("to", count.add(start, to))
end

---@param scope Scope
---@param indices Index[]
---@param body fun(scope: Scope)
---@param level integer?
function Walk:loops(scope, indices, body, level)
    local index = indices[level or 1]
    if not index then
        return body(scope)
    end
    local from, to = self:range(scope, index)
    scope.unit:loop(index.name, from, to, 1, function(at)
        self:loops(scope:at(index, at), indices, body, (level or 1) + 1)
    end)
end

---As `loops`, with vectors along `column` if it is among the indices.
---@param scope Scope
---@param indices Index[]
---@param body fun(scope: Scope)
function Walk:vectors(scope, indices, body)
    local unit, column, others = scope.unit, self.column, {}
    for _, index in ipairs(indices) do
        others[#others + 1] = index ~= column and index or nil
    end
    if not column or #others == #indices or (column.extent or 4) < 4 then
        return self:loops(scope, indices, body)
    end
    local lanes = expr.lanes(unit.target, self.results.model.input)
    self:loops(scope, others, function(line)
        local from, to = self:range(line, column)
        local left = unit:count("left", count.mod(count.sub(to, from), lanes))
        local whole = unit:count("whole", count.sub(to, left))
        unit:loop(column.name, from, whole, lanes, function(at)
            body(line:at(column, at):across(column, lanes))
        end)
        unit:when(count.at_least(left, 1), function()
            body(line:at(column, whole):across(column, lanes, left))
        end)
    end)
end

---Clears the elements whose first index lies from `cleared` below `to`.
---@param scope Scope
---@param to Count
function Walk:clear_up_to(scope, to)
    local shares =
        choices.with(self.shares, { [self.form:by_dimension()[1].id] = { self.cleared, to } })
    setmetatable(choices.with(self, { shares = shares }), Walk):clear(scope, self.copies)
    scope.unit:line("%s = %s;", self.cleared, to)
end

---Where keys mostly rise, as over a mesh, clearing just ahead of them finds the lines in the cache.
---@param scope Scope at a term
---@param index Index the array's first
function Walk:clear_to_key(scope, index)
    local unit, key = scope.unit, scope:value(self.form.keys[index.id])
    local _, to = self:range(scope, index)
    local beyond = "if (__builtin_expect(%s >= %s, 0) && %s < %s)"
    unit:block(beyond:format(key, self.cleared, key, to), function()
        self:clear_up_to(scope, unit:count("to", count.min(count.add(key, CLEARED_AHEAD), to)))
    end)
end

---@param scope Scope
---@param copies ScatterCopy[]
function Walk:clear(scope, copies)
    self:vectors(scope, self.form:by_dimension(), function(at)
        for _, copy in ipairs(copies) do
            self.results:clear(at, copy)
            if self.cleared and self.point.lead > 0 then
                local pointer = self.results:pointer(at, copy, "value")
                memory.prefetch(
                    at.unit,
                    ("(const char *)(%s) + %d"):format(pointer, self.point.lead)
                )
            end
        end
    end)
end

---Runs `body` with the keys bound, if they all lie within the task's ranges.
---@param scope Scope at a term
---@param body fun(scope: Scope)
function Walk:keys(scope, body)
    local hits = true ---@type Condition
    for _, index in ipairs(self.form.keyed) do
        local from, to = self:range(scope, index)
        if self.cleared and index == self.form:by_dimension()[1] then
            self:clear_to_key(scope, index)
            to = self.cleared or to
        end
        local hit
        scope, hit = self.form:enter_key(scope, index, from, to)
        hits = count.both(hits, hit)
    end
    scope.unit:block(("if (__builtin_expect(%s, 1))"):format(hits), function()
        body(scope)
    end)
end

---@param scope Scope at a term
---@param copy ScatterCopy
function Walk:add(scope, copy)
    local form, per_element = self.form, false
    for _, index in ipairs(form.inner) do
        per_element = per_element or form.scatter.condition.uses[index.id] or false
    end
    local function add(at)
        self.results:add(at, copy)
    end
    self:keys(scope, function(keyed)
        if per_element then
            return self:loops(keyed, form.inner, function(at)
                form:if_passing(at, add)
            end)
        end
        form:if_passing(keyed, function(passing)
            self:vectors(passing, form.inner, add)
        end)
    end)
end

---Asks for the first of the elements that a term goes to.
---@param scope Scope at a term
---@param copy ScatterCopy
function Walk:prefetch(scope, copy)
    local unit, results, length = scope.unit, self.results, 1
    local step = 64 // element.bytes(results.fields[1].type)
    self:keys(scope, function(at)
        for _, index in ipairs(self.form.inner) do
            at = at:at(index, (self:range(at, index)))
            length = index == self.column and (index.extent or (2 * step)) or length
        end
        for offset = 0, math.min(length, MOST_PREFETCHED_BYTES // 64 * step) - 1, step do
            memory.prefetch(unit, count.add(results:pointer(at, copy, "value"), offset) .. "")
        end
    end)
end

---Asks for what later terms read, `point.lead` bytes on.
---@param scope Scope at a term
---@param index Index
---@param terms integer
function Walk:lead(scope, index, terms)
    local form = self.form
    local roots = { form.scatter.term, form.scatter.condition, table.unpack(form.scatter.keys) }
    local within = { table.unpack(form.reduction.indices, Walk.long_level(form) + 1) }
    for _, other in ipairs(table.move(form.rest, 1, #form.rest, #within + 1, within)) do
        scope = scope:at(other, 0)
    end
    expr.walk(self.point.lead > 0 and roots or {}, function(e)
        local step = e.op == "load" and #expr.find(e.args, "load") == 0 and expr.step(e, index) or 0
        if step > 0 and step * terms * element.bytes(e.type) <= MOST_PREFETCHED_BYTES then
            ahead.fetch(scope, e, index, terms, self.point.lead)
        end
        return e.op ~= "load" and e.op ~= "reduce"
    end)
end

---Loops of fixed extents, the innermost written out.
---@param scope Scope
---@param indices Index[]
---@param body fun(scope: Scope)
local function short_loops(scope, indices, body)
    local last = indices[#indices]
    scope:loops({ table.unpack(indices, 1, #indices - 1) }, function(at)
        if last and last.uniform and last.start.value and last.extent > 1 then
            at.unit:line("#pragma unroll")
        end
        at:loops({ last }, body)
    end)
end

---The terms from `from` below `to` of the reduced index at `level`, and of the loops within it.
---@param scope Scope
---@param level integer
---@param from Count
---@param to Count
---@param copies ScatterCopy[] which neighbouring terms take in turn
function Walk:run(scope, level, from, to, copies)
    local unit, indices, point = scope.unit, self.form.reduction.indices, self.point
    local index, within = indices[level], { table.unpack(indices, level + 1) }
    local function term(place, copy)
        if point.prefetch > 0 then
            local later = count.min(count.add(place, point.prefetch), count.sub(to, 1))
            scope:at(index, unit:count("later", later)):loops(within, function(at)
                self:prefetch(at, copy)
            end)
        end
        short_loops(scope:at(index, place), within, function(at)
            self:add(at, copy)
        end)
    end
    local step = point.batch > 0 and point.batch or point.unroll
    local whole = unit:count("whole", count.sub(to, count.mod(count.sub(to, from), step)))
    if point.batch > 0 then
        whole = unit:count("whole", count.pick(batch.fits(scope, self.results), whole, from))
    end
    unit:loop(index.name, from, whole, step, function(first)
        if point.batch > 0 then
            return batch.add(self, scope:at(index, first), index, copies)
        end
        self:lead(scope:at(index, first), index, step)
        for turn = 0, step - 1 do
            term(count.add(first, turn), copies[turn % #copies + 1])
        end
    end)
    if whole ~= to then
        unit:loop(index.name, whole, to, 1, function(place)
            term(place, copies[1])
        end)
    end
end

---As `run`, but blocks of terms are summed in f32, in the task's own `near` copy.
---@param scope Scope
---@param level integer
---@param from Count
---@param to Count
---@param copy ScatterCopy that takes the blocks' sums
function Walk:in_blocks(scope, level, from, to, copy)
    local unit, form = scope.unit, self.form
    local near =
        Walk.new(scope, self.results:near(scope.group), self.point, self.shared, self.parts)
    local length = unit:count("length", count.mul(form:choices(scope), self.point.block))
    unit:loop("block", from, to, length, function(first)
        self:vectors(scope, form.rest, function(at)
            near.results:clear(at, 0)
        end)
        near:run(
            scope,
            level,
            first,
            unit:count("last", count.min(count.add(first, length), to)),
            { 0 }
        )
        self:vectors(scope, form.rest, function(at)
            local total = self.results:load(at, copy)
            total:merge(near.results:load(at, 0))
            self.results:store(at, copy, total)
        end)
    end)
end

---Clears the task's elements of the copies, and takes all of its terms into them.
---@param scope Scope
---@param copies ScatterCopy[]
function Walk:scatter(scope, copies)
    local form, level = self.form, Walk.long_level(self.form)
    local indices = form.reduction.indices
    local first, stop = self:range(scope, form:by_dimension()[1])
    if self.point.lazy == 1 then
        self.cleared, self.copies = scope.unit:fresh("cleared"), copies
        scope.unit:line("i64 %s = %s;", self.cleared, first)
    else
        self:clear(scope, copies)
    end
    self:loops(scope, form.outer, function(outer)
        self:loops(outer, { table.unpack(indices, 1, level - 1) }, function(at)
            local from, to = self:range(at, indices[level])
            if self.point.block > 0 then
                return self:in_blocks(at, level, from, to, copies[1])
            end
            self:run(at, level, from, to, copies)
        end)
    end)
    if self.cleared then
        self:clear_up_to(scope, stop)
    end
end

return Walk
