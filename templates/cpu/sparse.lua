-- Reductions over ranges that an array gives: a CSR matrix times a vector or a matrix, embedding
-- bags, sums of segments. Tasks get equal numbers of entries. With a dense index beside the row,
-- a tile of vectors along it stays in registers while the row's entries pass.

local Axis = require("lib.axis")
local Balance = require("lib.sparse.balance")
local Form = require("lib.sparse.form")
local Row = require("lib.sparse.row")
local Unit = require("lib.unit")
local access = require("lib.access")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local frame = require("lib.frame")
local memory = require("lib.memory")
local window = require("lib.sparse.window")

local GRAIN = 1 << 15

---@param form SparseForm
---@param target Target
---@return integer
local function lanes_of(form, target)
    local lanes, column = cost.lanes(target, form.reductions), form.others[#form.others]
    return math.min(lanes, count.power_of_two(column and column.extent or lanes))
end

---Runs `body` for each tile of the other indices, as a scope for each of its vectors.
---@param scope Scope
---@param form SparseForm
---@param point Point
---@param body fun(scopes: Scope[])
local function each_tile(scope, form, point, body)
    local unit, lanes = scope.unit, lanes_of(form, scope.unit.target)
    if #form.others == 0 or lanes == 1 then
        return scope:loops(form.others, function(at)
            body({ at })
        end)
    end
    local axis = Axis.new(scope, form.others, point.vectors * lanes)
    local column = assert(axis.index)
    unit:loop("tile", 0, axis.tiles, 1, function(tile)
        local at, left = axis:enter(scope, tile)
        axis:vectors(unit, left, lanes, function(offset, vectors, live)
            local scopes = {}
            for v = 1, vectors do
                local first = at:shift(column, count.add(offset, (v - 1) * lanes))
                scopes[v] = first:across(column, lanes, v == vectors and live or nil)
            end
            body(scopes)
        end)
    end)
end

---Asks for the arrays that run along the entries, `point.lead` bytes past the row's start.
---@param scope Scope
---@param form SparseForm
---@param point Point
local function lead(scope, form, point)
    expr.walk(point.lead > 0 and form.bodies or {}, function(e)
        if e.op == "load" and #e.args == 1 and e.args[1].index == form.entry then
            local pointer = access.pointer(scope:at(form.entry, scope:count(form.entry.start)), e)
            memory.prefetch(scope.unit, ("(const char *)(%s) + %d"):format(pointer, point.lead))
        end
        return e.op ~= "reduce"
    end)
end

---@param scope Scope
---@param form SparseForm
---@param point Point
local function rows(scope, form, point)
    local unit, balance = scope.unit, Balance.new(scope, form, point.grain)
    local first, stop = balance:cut(scope, "task"), balance:cut(scope, "(task + 1)")
    if form:may_cut_rows() then
        frame.carve(unit, Balance.buffers(scope, form))
        balance:put_off(scope, first, stop)
    end
    unit:line("if (%s >= %s) return;", first, stop)
    local limit = scope:at(form.row, count.sub(stop, 1)):count(form.entry.stop)
    local row = Row.new(form, point, unit:count("limit", limit))
    if point.method == "window" then
        window.declare(scope, row)
    end
    unit:loop(form.row.name, first, stop, 1, function(number)
        local at = scope:at(form.row, number)
        local function whole_row(from, to)
            each_tile(at, form, point, function(scopes)
                row:reduce(scopes, from, to, function(done)
                    form:store(done)
                end)
            end)
        end
        lead(at, form, point)
        if point.method == "window" then
            window.row(at, row, whole_row)
        else
            whole_row(form:range(at))
        end
    end)
end

---One piece of the long row that is being cut.
---@param scope Scope
---@param form SparseForm
---@param point Point
local function piece(scope, form, point)
    local unit, balance = scope.unit, Balance.new(scope, form, point.grain)
    frame.carve(unit, Balance.buffers(scope, form))
    local at = scope:at(form.row, unit:count("row", ("put_off[%s]"):format(balance.tasks)))
    local start, stop = form:range(at)
    local from, to = frame.share(unit, count.sub(stop, start), balance.tasks, "task")
    from, to = unit:count("from", count.add(start, from)), unit:count("to", count.add(start, to))
    local row = Row.new(form, point, to)
    each_tile(at, form, point, function(scopes)
        row:finish(scopes, row:in_blocks(scopes, from, to), function(done)
            balance:store_piece(done)
        end)
    end)
end

---Cuts each row that a task put off, and merges its pieces.
---@param scope Scope
---@param balance SparseBalance
---@param point Point
local function long_rows(scope, balance, point)
    local unit, form = scope.unit, balance.form
    local row = Row.new(form, point, 0)
    frame.carve(unit, Balance.buffers(scope, form))
    unit:loop("owner", 0, balance.tasks, 1, function(owner)
        local number = unit:count("row", ("put_off[%s]"):format(owner))
        unit:line("if (%s < 0) continue;", number)
        unit:line("put_off[%s] = %s;", balance.tasks, number)
        frame.run(unit, "piece", balance.tasks, balance.threads)
        scope:at(form.row, number):loops(form.others, function(at)
            local totals = row:start({ at }, "f64")
            unit:loop("part", 0, balance.tasks, 1, function(part)
                for r, total in ipairs(totals) do
                    total:step(("*(%s)"):format(form:piece_pointer(at, r, part)))
                end
            end)
            row:finish({ at }, totals, function(done)
                form:store(done)
            end)
        end)
    end)
end

---@param form SparseForm
---@param most_vectors integer
---@return Point[]
local function guesses_for(form, most_vectors)
    local first = { method = "scalar", unroll = 4, span = 1, vectors = most_vectors, lead = 0 }
    first.prefetch, first.grain = 0, GRAIN
    local guesses = {}
    for i, changes in
        ipairs(#form.others > 0 and {
            { unroll = 1, prefetch = 8 },
            { unroll = 1 },
            { unroll = 2, lead = 1024 },
            { unroll = 1, prefetch = 16, vectors = most_vectors // 2 },
        } or {
            { lead = 1024 },
            { method = "window", unroll = 8, span = 2 },
            { method = "window", unroll = 4, lead = 2048 },
            { unroll = 2 },
            { unroll = 1 },
            { method = "vector", unroll = 8, lead = 1024 },
        })
    do
        guesses[i] = choices.with(first, changes)
    end
    return guesses
end

---@type Template
return {
    priority = 65,

    accepts = function(group)
        local form, objection = Form.new(group)
        return form ~= nil, objection
    end,

    space = function(group, target, machine)
        local form, methods = assert(Form.new(group)), { "scalar" }
        local column, lanes = form.others[#form.others], lanes_of(form, target)
        local room = math.max(1, target.vector_registers // 2 // #form.reductions)
        local needed = column and ((column.extent or 8 * lanes) + lanes - 1) // lanes or 1
        local vectors = choices.up_to({ 1, 2, 4, 8, 16 }, math.min(room, needed))
        methods[2] = not column and form:may_cut_rows() and "vector" or nil
        methods[#methods + 1] = window.suits(form) and "window" or nil
        return {
            parameters = {
                { name = "method", values = methods },
                { name = "unroll", values = column and { 1, 2, 4 } or { 1, 2, 4, 8, 16 } },
                { name = "span", values = window.suits(form) and { 1, 2, 3, 4 } or { 1 } },
                { name = "vectors", values = vectors },
                {
                    name = "prefetch",
                    values = #Row.gathers(form) > 0 and { 0, 4, 8, 16, 32 } or { 0 },
                },
                { name = "lead", values = { 0, 512, 1024, 2048 } },
                { name = "grain", values = choices.grains(machine, GRAIN) },
            },
            guesses = guesses_for(form, vectors[#vectors]),
            valid = function(point)
                return (point.method == "window" or point.span == 1)
                    and (point.method == "scalar" or point.prefetch == 0 and point.unroll > 1)
            end,
        }
    end,

    emit = function(group, target, point)
        local unit, form = Unit.new(target), assert(Form.new(group))
        frame.task(unit, group, "rows", function(scope)
            rows(scope, form, point)
        end)
        if form:may_cut_rows() then
            frame.task(unit, group, "piece", function(scope)
                piece(scope, form, point)
            end)
            frame.scratch(unit, group, function(scope)
                frame.return_bytes(unit, Balance.buffers(scope, form))
            end)
        end
        frame.entry(unit, group, function(scope)
            frame.return_if_empty(scope, group.outer)
            local balance = Balance.new(scope, form, point.grain)
            frame.run(unit, "rows", balance.tasks, balance.threads)
            if form:may_cut_rows() then
                long_rows(scope, balance, point)
            end
        end)
        return unit:source()
    end,
}
