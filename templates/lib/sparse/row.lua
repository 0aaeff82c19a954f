-- The reductions of one sparse row on the CPU, for a scalar scope or for a tile of vectors.

local Accumulator = require("lib.accumulator")
local Lookup = require("lib.sparse.lookup")
local access = require("lib.access")
local ahead = require("lib.rows.ahead")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local reduce = require("lib.reduce")
local shuffle = require("lib.shuffle")

---@class SparseRow
---@field form SparseForm
---@field point Point
---@field lookup SparseLookup
---@field limit Count of a packed form: every entry from the present one below this exists
local Row = {}
Row.__index = Row

---@param scope Scope
---@param form SparseForm that has a row
---@param point Point
---@return SparseRow
function Row.new(scope, form, point)
    local last = scope:at(form.row, count.sub(scope:count(form.row.stop), 1))
    local limit = scope.unit:count("limit", last:count(form.entry.stop))
    return setmetatable(
        { form = form, point = point, lookup = Lookup.find(form), limit = limit },
        Row
    )
end

---Whether vectors may run along the entries.
---@param form SparseForm
---@return boolean
function Row.takes_vectors(form)
    local takes = #form.others == 0 and form.group.numerics.accumulate == "default"
    for _, body in ipairs(form.bodies) do
        takes = takes and body.type ~= "bool"
    end
    return takes
end

---Whether the terms can be computed for the next rows' entries too.
---@param form SparseForm
---@return boolean
function Row.may_overhang(form)
    local may = form.packed
    expr.walk(form.bodies, function(e)
        local reads = e.op == "load" or e.op == "reduce"
        may = may and not (reads and e.uses[form.row.id] and e.uses[form.entry.id])
        return not reads
    end)
    return may
end

---The reads whose place an entry's data decides, and that can be found for the next rows' too.
---@param form SparseForm
---@return Expr[]
function Row.gathers(form)
    local found = {}
    expr.walk(form.packed and form.bodies or {}, function(e)
        local gathers = e.op == "load" and e.address[form.entry.id] == false
        found[#found + 1] = gathers and not e.uses[form.row.id] and e or nil
        return e.op ~= "reduce"
    end)
    return found
end

---Asks for the arrays that run along the entries, `point.lead` bytes past the scope's entry.
---@param scope Scope
---@param entries integer
function Row:lead(scope, entries)
    local form, bytes = self.form, self.point.lead
    for _, load in ipairs(bytes > 0 and ahead.streams(form.bodies, form.entry) or {}) do
        if #load.args == 1 then
            ahead.fetch(scope, load, form.entry, entries, bytes)
        end
    end
end

---Asks for what a later entry gathers.
---@param scopes Scope[]
---@param entry Count
function Row:prefetch(scopes, entry)
    local unit, form = scopes[1].unit, self.form
    local later = count.min(count.add(entry, self.point.prefetch), count.sub(self.limit, 1))
    later = unit:count("later", count.max(entry, later))
    for _, load in ipairs(Row.gathers(form)) do
        local lane = scopes[1]:varies(load) and scopes[1].lane
        local every = lane and math.max(1, 64 // (lane.lanes * element.bytes(load.type))) or #scopes
        for i = 1, #scopes, every do
            memory.prefetch(unit, access.pointer(scopes[i]:at(form.entry, later), load))
        end
    end
end

---@param scopes Scope[]
---@param accumulate "default"|"f64"|"compensated"
---@param lanes integer? along the entries
---@return Accumulator[] # for each scope, one for each reduction
function Row:start(scopes, accumulate, lanes)
    local accumulators = {}
    for _, scope in ipairs(scopes) do
        for _, reduction in ipairs(self.form.reductions) do
            local own = scope:varies(reduction) and scope.lane.lanes or lanes
            table.insert(accumulators, Accumulator.new(scope.unit, reduction, accumulate, own))
        end
    end
    return accumulators
end

---@param scopes Scope[]
---@param entry Count
---@param accumulators Accumulator[]
---@param lanes integer? along the entries
function Row:step(scopes, entry, accumulators, lanes)
    local form = self.form
    for s, scope in ipairs(scopes) do
        scope = scope:at(form.entry, entry)
        scope = lanes and scope:across(form.entry, lanes) or scope
        if lanes and self.lookup then
            self.lookup:define(scope, self.point)
        end
        for r, reduction in ipairs(form.reductions) do
            reduce.step(scope, reduction, accumulators[(s - 1) * #form.reductions + r])
        end
    end
end

---All lanes of an accumulator as one. It must be neither widened nor compensated.
---@param accumulator Accumulator
---@return string
function Row.fold(accumulator)
    local unit, name, lanes = accumulator.unit, accumulator.type, assert(accumulator.lanes)
    return shuffle.fold(unit, name, lanes, { accumulator.value }, function(x, y, width)
        return accumulator:combine(x, y, width)
    end) .. "[0]"
end

---The whole rounds of `point.unroll` entries, in as many chains of additions.
---@param scopes Scope[]
---@param from Count
---@param whole Count
---@param totals Accumulator[]
---@param accumulate "default"|"f64"|"compensated"
function Row:rounds(scopes, from, whole, totals, accumulate)
    local unit, unroll = scopes[1].unit, self.point.unroll
    local lanes = self.point.method == "vector" and unroll or nil
    local chains = { lanes and self:start(scopes, accumulate, lanes) or totals }
    chains[2] = not lanes and #scopes < 4 and self:start(scopes, accumulate) or nil
    unit:line("#pragma nounroll")
    unit:loop("entry", from, whole, unroll, function(first)
        for turn = 0, unroll - 1, lanes or 1 do
            if self.point.prefetch > 0 then
                self:prefetch(scopes, count.add(first, turn))
            end
            self:step(scopes, count.add(first, turn), chains[turn % #chains + 1], lanes)
        end
    end)
    for i, total in ipairs(totals) do
        if lanes then
            total:step(Row.fold(chains[1][i]))
        elseif chains[2] then
            total:merge(chains[2][i])
        end
    end
end

---The mask of the first lanes of a vector of entries.
---@param unit Unit
---@param entries Count
---@return string
function Row:live(unit, entries)
    local lanes = self.point.unroll
    local live = ("%s < (i32)(%s)"):format(shuffle.iota(unit, "i32", lanes), entries)
    return unit:constant(unit:type("i32", lanes), "live", live)
end

---Takes a vector of entries whose look-ups are defined.
---@param scope Scope across the entries
---@param parts Accumulator[]
---@param live string? a mask of those that count
function Row:step_where(scope, parts, live)
    local unit, lanes = scope.unit, self.point.unroll
    for r, part in ipairs(parts) do
        local name, term = part.type, scope:addend(self.form.bodies[r], lanes)
        local nothing =
            operations.constant(unit, name, lanes, Accumulator.identity(part.kind, name))
        part:step(live and operations.select(unit, name, lanes, live, term, nothing) or term)
    end
end

---Whole vectors of entries, the last reaching into the next rows, whose terms are masked out. Most
---short rows then take the same number of rounds, which spares them a mispredicted branch.
---@param scope Scope
---@param from Count
---@param to Count
---@param totals Accumulator[]
function Row:masked(scope, from, to, totals)
    local unit, form, lanes = scope.unit, self.form, self.point.unroll
    local parts, entry = self:start({ scope }, "default", lanes), unit:fresh("entry")
    unit:line("#pragma nounroll")
    unit:block(("for (i64 %s = %s;; %s += %d)"):format(entry, from, entry, lanes), function()
        local at = scope:at(form.entry, entry):across(form.entry, lanes)
        local live = self:live(unit, count.sub(to, entry))
        if self.lookup then
            self.lookup:define(at, self.point, live)
        end
        self:step_where(at, parts, live)
        unit:line("if (%s + %d >= %s) break;", entry, lanes, to)
    end)
    for r, total in ipairs(totals) do
        unit:line("%s = %s;", total.value, Row.fold(parts[r]))
    end
end

---@param scopes Scope[]
---@param from Count
---@param to Count
---@param accumulate "default"|"f64"|"compensated"
---@return Accumulator[]
function Row:run(scopes, from, to, accumulate)
    local unit, unroll = scopes[1].unit, self.point.unroll
    local totals = self:start(scopes, accumulate)
    local function singly(first)
        unit:line("#pragma nounroll")
        unit:loop("entry", first, to, 1, function(entry)
            if self.point.prefetch > 0 then
                self:prefetch(scopes, entry)
            end
            self:step(scopes, entry, totals)
        end)
    end
    if self.point.method == "masked" then
        unit:block(
            ("if (__builtin_expect(%s + %d <= %s, 1))"):format(to, unroll, self.limit),
            function()
                self:masked(scopes[1], from, to, totals)
            end
        )
        unit:block("else", function()
            singly(from)
        end)
    elseif unroll > 1 then
        local whole =
            unit:count("whole", ("%s - ((%s - %s) & %d)"):format(to, to, from, unroll - 1))
        self:rounds(scopes, from, whole, totals, accumulate)
        singly(whole)
    else
        singly(from)
    end
    return totals
end

---Sums blocks of entries in f32, and only the blocks in f64.
---@param scopes Scope[]
---@param from Count
---@param to Count
---@return Accumulator[]
function Row:in_blocks(scopes, from, to)
    local unit, totals = scopes[1].unit, self:start(scopes, "f64")
    unit:loop("block", from, to, reduce.SHORT, function(first)
        local last = unit:count("last", count.min(count.add(first, reduce.SHORT), to))
        for i, part in ipairs(self:run(scopes, first, last, "default")) do
            totals[i]:merge(part)
        end
    end)
    return totals
end

---Runs `body` in each scope, with the reductions defined as the accumulators' results.
---@param scopes Scope[]
---@param totals Accumulator[]
---@param body fun(scope: Scope)
function Row:finish(scopes, totals, body)
    local reductions = self.form.reductions
    for s, scope in ipairs(scopes) do
        for r, reduction in ipairs(reductions) do
            scope:define(reduction, totals[(s - 1) * #reductions + r]:finish())
        end
        body(scope)
    end
end

---Writes the results of the scope's row, or of its vector of rows.
---@param scope Scope
---@param totals Accumulator[]
function Row:store(scope, totals)
    self:finish({ scope }, totals, function(done)
        self.form:store(done)
    end)
end

---Writes the results of one of a vector of rows.
---@param scope Scope at that row
---@param totals Accumulator[]
---@param lane Count
function Row:store_lane(scope, totals, lane)
    local own = {}
    for r, total in ipairs(totals) do
        own[r] = total:derive(nil, function(field)
            return ("%s[%s]"):format(total[field], lane)
        end)
    end
    self:store(scope, own)
end

---Runs `body` in each scope, with the reductions defined over the entries from `from` below `to`.
---@param scopes Scope[]
---@param from Count
---@param to Count
---@param body fun(scope: Scope)
function Row:reduce(scopes, from, to, body)
    local asked, widens = self.form.group.numerics.accumulate, false
    for _, e in ipairs(self.form.reductions) do
        widens = widens or e.type == "f32" and (e.reduction == "sum" or e.reduction == "prod")
    end
    widens = widens or self.point.method == "masked" -- which counts entries in 32 bits
    local long = ("__builtin_expect(%s - %s > %d, 0)"):format(to, from, reduce.SHORT)
    scopes[1].unit:choose({
        widens and asked == "default" and long,
        function()
            self:finish(scopes, self:in_blocks(scopes, from, to), body)
        end,
    }, {
        true,
        function()
            self:finish(scopes, self:run(scopes, from, to, asked), body)
        end,
    })
end

return Row
