-- A group whose reductions all run over one range that an array gives for each row, as in a CSR
-- matrix or an embedding bag.

local count = require("lib.count")
local expr = require("lib.expr")
local grid = require("lib.grid")

---@class SparseForm
---@field group Group
---@field reductions Expr[] the outermost ones
---@field bodies Expr[] theirs
---@field entry Index the reduced index
---@field row Index the one that its range depends on
---@field others Index[] the other kept indices, the one along which the results lie closest last
---@field packed boolean whether each row starts where the one before it stops
local Form = {}
Form.__index = Form

---Whether the range is `pointers[row]..pointers[row + 1]`.
---@param entry Index
---@return boolean
local function is_packed(entry)
    local start, stop = entry.start, entry.stop
    if start.op == "cast" and stop.op == "cast" then
        start, stop = start.args[1], stop.args[1]
    end
    if start.op ~= "load" or stop.array ~= start.array or #start.args ~= 1 then
        return false
    end
    local following = stop.args[1]
    return start.args[1].op == "index"
        and following.op == "add"
        and following.args[1] == start.args[1]
        and following.args[2].value == 1
end

---@param group Group
---@return Expr[]
local function outermost_reductions(group)
    local values, reductions = {}, {}
    for i, statement in ipairs(group.statements) do
        values[i] = statement.value
    end
    expr.walk(values, function(e)
        reductions[#reductions + 1] = e.op == "reduce" and e or nil
        return e.op ~= "reduce"
    end)
    return reductions
end

---@param group Group
---@return boolean
local function is_one_box(group)
    local indices = group.statements[1].indices
    local fits = grid.is_box(indices) and #group.outer == #indices
    for _, statement in ipairs(group.statements) do
        fits = fits and #statement.indices == #indices and statement.array.role == "output"
    end
    return fits and expr.independent_run(group.statements, 1) == #group.statements
end

---@param group Group
---@return SparseForm? form
---@return string? objection
function Form.new(group)
    local reductions, bodies = outermost_reductions(group), {}
    local entry = reductions[1] and reductions[1].indices[1]
    if not entry or #expr.find({ entry.start }, "load") == 0 or not is_one_box(group) then
        return nil, "it is not a box of reductions over ranges that an array gives"
    end
    for i, reduction in ipairs(reductions) do
        if #reduction.indices > 1 or reduction.indices[1] ~= entry then
            return nil, "its reductions have different ranges"
        elseif reduction.reduction:find("^arg") or reduction.along then
            return nil, "it has a reduction that depends on the order of its terms"
        end
        bodies[i] = reduction.args[1]
    end
    local rows, others = grid.split(group.statements[1].indices, function(index)
        return entry.start.uses[index.id] or entry.stop.uses[index.id]
    end)
    if #rows ~= 1 then
        return nil, "its ranges do not depend on just one index"
    end
    for _, statement in ipairs(group.statements) do
        if expr.reads(entry.start, statement.array) or expr.reads(entry.stop, statement.array) then
            return nil, "it overwrites its ranges"
        end
    end
    return setmetatable({
        group = group,
        reductions = reductions,
        bodies = bodies,
        entry = entry,
        row = rows[1],
        others = grid.by_step(others, { group.statements[1].target }),
        packed = is_packed(entry),
    }, Form),
        nil
end

---The scope's row's range of entries, whose end is not below its start.
---@param scope Scope
---@return string from, string to
function Form:range(scope)
    local from = scope.unit:constant("i64", "from", scope:count(self.entry.start))
    local to = ("greater(%s, %s)"):format(from, scope:count(self.entry.stop))
    return from, scope.unit:constant("i64", "to", to)
end

---A scope at a row and its first entry, which stays there when `number` changes.
---@param scope Scope
---@param number string
---@return Scope head, string from, string length # which is negative if the range falls
function Form:enter(scope, number)
    local unit = scope.unit
    local at = scope:at(self.row, unit:constant("i64", "first", number))
    local from = unit:constant("i64", "from", at:count(self.entry.start))
    local length = unit:constant("i64", "length", count.sub(at:count(self.entry.stop), from))
    return at:at(self.entry, from), from, length
end

---The entries of all rows, of which there must be one, if their ranges follow one another.
---@param scope Scope
---@return string
function Form:entries(scope)
    local first = scope:at(self.row, scope:count(self.row.start))
    local last = scope:at(self.row, count.sub(scope:count(self.row.stop), 1))
    local entries = count.sub(last:count(self.entry.stop), first:count(self.entry.start))
    return scope.unit:constant("i64", "entries", entries)
end

---Whether long rows may be cut. That rounds their pieces, and makes the bits depend on the threads.
---@return boolean
function Form:may_cut_rows()
    local numerics = self.group.numerics
    local cuts = numerics.accumulate == "default" and not numerics.deterministic
    for _, reduction in ipairs(self.reductions) do
        cuts = cuts and reduction.type ~= "bool"
    end
    return cuts
end

---Room for each reduction's results in some pieces of long rows.
---@param scope Scope
---@param pieces Count
---@return Buffer[]
function Form:piece_buffers(scope, pieces)
    local buffers, shape = {}, { pieces, grid.points(scope, self.others) }
    for r, reduction in ipairs(self.reductions) do
        buffers[r] = { name = ("pieces%dx"):format(r), type = reduction.type, shape = shape }
    end
    return buffers
end

---Where a piece keeps its result of reduction number `r`.
---@param scope Scope
---@param r integer
---@param piece Count
---@return string
function Form:piece_pointer(scope, r, piece)
    local offset = piece
    for _, index in ipairs(self.others) do
        local place = count.sub(scope.bound[index.id], scope:count(index.start))
        offset = count.add(count.mul(offset, scope:extent(index)), place)
    end
    return ("pieces%dx + (%s)"):format(r, offset)
end

---Writes the statements' elements, once the reductions are defined in `scope`.
---@param scope Scope
function Form:store(scope)
    for _, statement in ipairs(self.group.statements) do
        scope:store(statement)
    end
end

return Form
