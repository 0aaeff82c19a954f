-- A template of your own, which docs/writing-a-template.md walks through: a statement over two
-- indices, in register tiles of a few rows by a few vectors, with a task for each band of rows.
--
--     copt-gen examples/template/distances.yaml --templates examples/template

local Unit = require("lib.unit")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local frame = require("lib.frame")
local reduce = require("lib.reduce")

---@param group Group
---@return boolean, string?
local function accepts(group)
    local statement = group.statements[1]
    if #group.statements > 1 or #statement.indices ~= 2 then
        return false, "it is not one statement over two indices"
    end
    local fits = true
    for _, index in ipairs(group.indices) do
        fits = fits and index.uniform
    end
    expr.walk({ statement.value }, function(e)
        fits = fits and e.reduction ~= "cumsum"
        return true
    end)
    return fits, "the range of one index depends on another"
end

---@param target Target
---@param machine Machine
---@return Space
local function space(_, target, machine)
    return {
        parameters = {
            { name = "rows", values = { 1, 2, 3, 4, 6, 8 } },
            { name = "vectors", values = { 1, 2, 3, 4 } },
            { name = "grain", values = { 0, 1 << 14, 1 << 17, 1 << 20 } },
        },
        -- The tile's sums, one row of loaded vectors and one broadcast must all stay in registers.
        valid = function(point)
            return (point.rows + 1) * point.vectors + 1 <= target.vector_registers
        end,
        guesses = { { rows = 4, vectors = 2, grain = machine.threads > 1 and 1 << 17 or 0 } },
    }
end

---Writes the code of one tile, whose first row and column `corner` stands at.
---@param corner Scope
---@param statement Statement
---@param rows integer
---@param vectors integer
---@param lanes integer
---@param live Count? how many lanes are in use, if not all
local function tile(corner, statement, rows, vectors, lanes, live)
    local row, column = statement.indices[1], statement.indices[2]
    local scopes = {}
    for r = 0, rows - 1 do
        for v = 0, vectors - 1 do
            local at = corner:shift(row, r):shift(column, v * lanes)
            scopes[#scopes + 1] = at:across(column, lanes, live)
        end
    end
    reduce.together(scopes, { statement.value })
    for _, scope in ipairs(scopes) do
        scope:store(statement)
    end
end

---Writes the loops along `rows` rows: whole tiles, then single vectors, the last maybe partial.
---@param scope Scope that stands at the first of the rows
---@param statement Statement
---@param rows integer
---@param vectors integer
local function band(scope, statement, rows, vectors)
    local unit, column = scope.unit, statement.indices[2]
    local lanes = cost.lanes(unit.target, { statement.value })
    local stop = scope:count(column.stop)
    local rest =
        unit:count("rest", count.sub(stop, count.mod(scope:extent(column), vectors * lanes)))
    unit:loop("j", scope:count(column.start), rest, vectors * lanes, function(j)
        tile(scope:at(column, j), statement, rows, vectors, lanes)
    end)
    unit:loop("j", rest, stop, lanes, function(j)
        local live = unit:count("live", count.min(lanes, count.sub(stop, j)))
        tile(scope:at(column, j), statement, rows, 1, lanes, live)
    end)
end

---@param group Group
---@param target Target
---@param point Point
---@return string
local function emit(group, target, point)
    local unit, statement = Unit.new(target), group.statements[1]
    local row, column = statement.indices[1], statement.indices[2]
    frame.task(unit, group, "one_band", function(scope)
        local first =
            unit:count("first", count.add(scope:count(row.start), count.mul("task", point.rows)))
        local stop = scope:count(row.stop)
        unit:block(("if (%s + %d <= %s)"):format(first, point.rows, stop), function()
            band(scope:at(row, first), statement, point.rows, point.vectors)
            unit:line("return;")
        end)
        unit:loop("i", first, stop, 1, function(i)
            band(scope:at(row, i), statement, 1, point.vectors)
        end)
    end)
    frame.entry(unit, group, function(scope)
        frame.return_if_empty(scope, statement.indices)
        local work =
            { scope:extent(row), scope:extent(column), cost.work_at(scope, { statement.value }) }
        local bands = count.ceil_div(scope:extent(row), point.rows)
        frame.run(unit, "one_band", bands, frame.threads(unit, work, point.grain))
    end)
    return unit:source()
end

---@type Template
return { accepts = accepts, space = space, emit = emit }
