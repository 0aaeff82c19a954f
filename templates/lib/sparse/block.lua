-- Sparse rows that have the same columns, as in a matrix of small dense blocks, share their
-- look-ups. The columns are compared along the way, and the results dropped if any differ.

local count = require("lib.count")
local reduce = require("lib.reduce")
local shuffle = require("lib.shuffle")

local block = {}

local TALLEST = 6

---How many rows from the scope's on have its length and its first column.
---@param head Scope at a row and its first entry
---@param row SparseRow
---@param length string not 0
---@param most Count
---@return string
local function likely_height(head, row, length, most)
    local unit, form, columns = head.unit, row.form, row.lookup.columns
    local height, first = unit:fresh("height"), head:value(columns)
    unit:line("i64 %s = 1;", height)
    unit:block(("for (; %s < %s; %s++)"):format(height, most, height), function()
        local at = head:shift(form.row, height):shift(form.entry, count.mul(height, length))
        local stop = count.add(at.bound[form.entry.id], length)
        unit:line("if (%s != %s) break;", at:count(form.entry.stop), stop)
        unit:line("if (%s != %s) break;", at:value(columns), first)
    end)
    return height
end

---Takes one vector of entries in each row.
---@param scopes Scope[] for each row, across its entries
---@param row SparseRow
---@param parts Accumulator[][] for each row
---@param differences string
---@param live string? a mask of the entries that are the rows' own
local function step(scopes, row, parts, differences, live)
    local lookup, first = row.lookup, scopes[1]
    lookup:define(first, row.point, live)
    for h, at in ipairs(scopes) do
        if h > 1 then
            lookup:compare(differences, at, first, 0, live)
            for _, load in ipairs(lookup.loads) do
                at:define(load, first:value(load))
            end
        end
        row:step_where(at, parts[h], live)
    end
end

---Folds the lanes of each row's reductions, several rows at a time, and stores the results.
---@param head Scope
---@param row SparseRow
---@param parts Accumulator[][] for each row
local function store(head, row, parts)
    local unit, form, lanes = head.unit, row.form, row.point.unroll
    for down = 0, #parts - 1, lanes do
        local rows, totals = math.min(lanes, #parts - down), {}
        local width = math.max(2, count.power_of_two(rows))
        for r, model in ipairs(parts[1]) do
            local vectors = {}
            for i = 1, width do
                vectors[i] = parts[down + math.min(i, rows)][r].value
            end
            totals[r] = model:derive(width, function()
                return shuffle.fold(unit, model.type, lanes, vectors, function(x, y, n)
                    return model:combine(x, y, n)
                end)
            end)
        end
        row:store(head:shift(form.row, down):across(form.row, width, rows), totals)
    end
end

---Computes rows of one length, or adds a `break` unless they have the same columns.
---@param head Scope at the first row and its first entry
---@param row SparseRow
---@param length string
---@param height integer
local function compute(head, row, length, height)
    local unit, form, lanes, parts = head.unit, row.form, row.point.unroll, {}
    for h = 1, height do
        parts[h] = row:start({ head }, "default", lanes)
    end
    local differences = row.lookup:differences(unit, lanes)
    local function step_at(offset, live)
        local scopes = {}
        for h = 1, height do
            local entry = count.add(offset, count.mul(h - 1, length))
            scopes[h] =
                head:shift(form.row, h - 1):shift(form.entry, entry):across(form.entry, lanes)
        end
        row:lead(head:shift(form.entry, count.mul(offset, height)), height * lanes)
        step(scopes, row, parts, differences, live)
    end
    local last = unit:count("last", ("(%s - 1) & -%d"):format(length, lanes))
    unit:line("#pragma nounroll")
    unit:loop("offset", 0, last, lanes, step_at)
    step_at(last, row:live(unit, count.sub(length, last)))
    unit:line("if (!%s) break;", row.lookup:agree(unit, lanes, differences))
    store(head, row, parts)
end

---Computes blocks of rows for as long as they follow one another, and moves the row past them.
---@param scope Scope
---@param row SparseRow whose point takes vectors along the entries
---@param number string the variable that is the row
---@param stop Count past the task's last row
function block.run(scope, row, number, stop)
    local unit = scope.unit
    unit:block(("while (%s < %s)"):format(number, stop), function()
        local head, from, length = row.form:enter(scope, number)
        unit:line("if (%s < 1 || %s > %d) break;", length, length, reduce.SHORT)
        local most = unit:count("most", count.min(TALLEST, count.sub(stop, number)))
        local height, cases = likely_height(head, row, length, most), {}
        local reach = ("%s + %s * %s + %d"):format(from, height, length, row.point.unroll)
        unit:line("if (%s == 1 || %s > %s) break;", height, reach, row.limit)
        for known = 2, TALLEST do
            cases[known - 1] = {
                known == TALLEST or ("%s == %d"):format(height, known),
                function()
                    compute(head, row, length, known)
                end,
            }
        end
        unit:choose(table.unpack(cases))
        unit:line("%s += %s;", number, height)
    end)
end

return block
