-- Reductions over ranges that an array gives: a CSR matrix times a vector or a matrix, embedding
-- bags, sums of segments. Tasks get equal numbers of entries. With a dense index beside the row,
-- a tile of vectors along it stays in registers while the row's entries pass.

local Axis = require("lib.axis")
local Balance = require("lib.sparse.balance")
local Band = require("lib.sparse.band")
local Form = require("lib.sparse.form")
local Lookup = require("lib.sparse.lookup")
local Row = require("lib.sparse.row")
local Unit = require("lib.unit")
local block = require("lib.sparse.block")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local element = require("lib.element")
local frame = require("lib.frame")

local GRAIN = 1 << 15
-- The rows between tests for a band or block grow with the square of the tests that failed: 1 up to
-- `PATIENCE`, and at most 257.
local PATIENCE, MOST_MISSES = 8, 128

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

---@param scope Scope
---@param row SparseRow
---@param first Count
---@param stop Count
local function one_by_one(scope, row, first, stop)
    local form, point = row.form, row.point
    scope.unit:loop(form.row.name, first, stop, 1, function(number)
        local at = scope:at(form.row, number)
        local from, to = form:range(at)
        row:lead(at:at(form.entry, from), 1)
        each_tile(at, form, point, function(scopes)
            row:reduce(scopes, from, to, function(done)
                form:store(done)
            end)
        end)
    end)
end

---Takes bands and blocks of rows where it finds them, and the other rows one by one.
---@param scope Scope
---@param row SparseRow
---@param first Count
---@param stop Count
local function by_patterns(scope, row, first, stop)
    local unit = scope.unit
    local number, misses = unit:fresh("next"), unit:fresh("misses")
    unit:block(
        ("for (i64 %s = %s, %s = 0; %s < %s;)"):format(number, first, misses, number, stop),
        function()
            local before = unit:constant("i64", "before", number)
            if row.point.bands == 1 then
                Band.run(scope, row, number, stop)
            end
            if row.point.blocks == 1 then
                block.run(scope, row, number, stop)
            end
            local more = count.min(count.add(misses, 1), MOST_MISSES)
            unit:line("%s = %s > %s ? 0 : %s;", misses, number, before, more)
            local stretch = ("1 + (u32)(%s * %s) / %d"):format(misses, misses, PATIENCE * PATIENCE)
            local last = unit:count("last", count.min(number .. " + " .. stretch, stop))
            one_by_one(scope, row, number, last)
            unit:line("%s = %s;", number, last)
        end
    )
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
    local walk = point.bands + point.blocks > 0 and by_patterns or one_by_one
    walk(scope, Row.new(scope, form, point), first, stop)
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
    local row = Row.new(scope, form, point)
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
    local row = Row.new(scope, form, point)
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
            row:store(at, totals)
        end)
    end)
end

---Of the arrays that entries look rows up in; a run-time extent counts as a large one.
---@param form SparseForm
---@return number
local function gathered_bytes(form)
    local total = 0.0
    for _, load in ipairs(Row.gathers(form)) do
        local bytes = element.bytes(load.type) + 0.0
        for _, extent in ipairs(load.array.extents) do
            bytes = bytes * (extent.value or math.huge)
        end
        total = total + bytes
    end
    return total
end

---@param form SparseForm
---@param target Target
---@param machine Machine
---@param most_vectors integer
---@return Point[]
local function guesses_for(form, target, machine, most_vectors)
    local first = { method = "scalar", unroll = 1, vectors = most_vectors, grain = GRAIN }
    local distant = gathered_bytes(form) > machine.l3 / 8
    local list = {
        { prefetch = distant and 8 or 0 },
        { prefetch = distant and 0 or 8 },
        { prefetch = 0, unroll = 2, lead = 1024 },
        { prefetch = 16, vectors = most_vectors // 2 },
    }
    if #form.others == 0 then
        local lanes, lookup = math.min(lanes_of(form, target), 8), Lookup.find(form)
        local masked = { unroll = math.max(lanes, 2), runs = 0, bands = 0, blocks = 0 }
        masked.method = Row.may_overhang(form) and "masked" or "vector"
        masked.blend = lookup and lookup:can_blend(target, lanes) and 1 or 0
        local scalar = { method = "scalar", unroll = 2, blend = 0, runs = 0, bands = 0, blocks = 0 }
        list = {
            choices.with(masked, { bands = 1, blocks = 1, lead = 2048 }),
            masked,
            choices.with(masked, { blocks = 1, runs = 1 }),
            choices.with(masked, { bands = 1, lead = 1024 }),
            choices.with(masked, { blocks = 1 }),
            choices.with(masked, { runs = 1, method = "vector", blend = 0 }),
            choices.with(masked, { blend = 0, lead = 1024 }),
            scalar,
        }
    end
    for i, changes in ipairs(list) do
        list[i] = choices.with(first, changes)
    end
    return list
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
        local needed = column and ((column.extent or (8 * lanes)) + lanes - 1) // lanes or 1
        local vectors = choices.up_to({ 1, 2, 4, 8, 16 }, math.min(room, needed))
        local lookup, along = Lookup.find(form), Row.takes_vectors(form)
        local function switch(name, possible)
            return { name = name, values = possible and { 0, 1 } or { 0 } }
        end
        methods[2] = along and "vector" or nil
        methods[3] = along and Row.may_overhang(form) and "masked" or nil
        local gathers = column and #Row.gathers(form) > 0
        local narrow = along and lookup and lookup:is_narrow()
        -- Which rows go together depends on where the tasks start, as does a cut.
        local groups = along and lookup and Row.may_overhang(form) and form:may_cut_rows()
        return {
            parameters = {
                { name = "method", values = methods },
                { name = "unroll", values = column and { 1, 2, 4 } or { 1, 2, 4, 8, 16 } },
                switch("blend", narrow and target.features.avx2),
                switch("runs", narrow),
                switch("bands", groups and Band.suits(form, assert(lookup))),
                switch("blocks", groups),
                { name = "vectors", values = vectors },
                { name = "prefetch", values = gathers and { 0, 4, 8, 16, 32 } or { 0 } },
                { name = "lead", values = { 0, 512, 1024, 2048 } },
                { name = "grain", values = choices.grains(machine, GRAIN) },
            },
            guesses = guesses_for(form, target, machine, vectors[#vectors]),
            valid = function(point)
                if point.method == "scalar" then
                    return point.blend + point.runs + point.blocks == 0
                end
                return point.unroll > 1
                    and (point.blend == 0 or assert(lookup):can_blend(target, point.unroll))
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
