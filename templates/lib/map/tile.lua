-- A register tile of element-wise statements: a few rows of a few vectors, computed together so
-- that they share loads and the loops of their reductions.

local abreast = require("lib.abreast")
local access = require("lib.access")
local ahead = require("lib.map.ahead")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local neighbours = require("lib.map.neighbours")
local operations = require("lib.operations")
local reduce = require("lib.reduce")
local shuffle = require("lib.shuffle")
local stage = require("lib.map.stage")

local tile = {}

---Whether a load is contiguous down a tile's rows, and so best read that way and transposed.
---@param load Expr
---@param row Index?
---@param column Index
---@return boolean
function tile.is_transposed(load, row, column)
    local step = expr.step(load, column)
    return row ~= nil
        and load.type ~= "bool"
        and load.array.role == "input"
        and expr.step(load, row) == 1
        and load.address[column.id] ~= false
        and step ~= 0
        and step ~= 1
end

---Reads a transposed load for whole squares of rows, so that the printer finds its values.
---@param sweep Sweep
---@param column Scope[] one vector of each row
---@param load Expr
local function read_transposed(sweep, column, load)
    local unit, lanes = column[1].unit, sweep.lanes
    local square = shuffle.square(load.type, lanes)
    for first = 1, #column - square + 1, square do
        local values = shuffle.read_transposed(unit, load.type, lanes, function(lane)
            return column[first]:lane_at(lane):across(assert(sweep.row), square):value(load)
        end)
        for i, value in ipairs(values) do
            column[first + i - 1]:define(load, value)
        end
    end
end

---Streams a vector if all its lanes are live.
---@param scope Scope
---@param target Expr
---@param value string
local function stream(scope, target, value)
    local unit, lanes, name = scope.unit, scope.lane.lanes, element.stored(target.type)
    local function whole()
        local stored = operations.cast(unit, target.type, name, lanes, value)
        memory.stream(unit, name, lanes, access.pointer(scope, target), stored)
    end
    local function part()
        access.store(scope, target, value)
    end
    unit:choose({ count.at_least(scope.lane.live or lanes, lanes), whole }, { true, part })
end

---Stores one vector of each row, where the rows together fill a contiguous run of the output.
---@param column Scope[]
---@param statement Statement
---@param values string[]
local function store_interleaved(column, statement, values)
    local unit, lanes, name = column[1].unit, column[1].lane.lanes, statement.target.type
    local pointer = access.pointer(column[1], statement.target)
    for i, vector in ipairs(shuffle.interleave(unit, name, lanes, values)) do
        memory.store(unit, name, lanes, ("%s + %d"):format(pointer, (i - 1) * lanes), vector)
    end
end

---Computes all of a tile before any of it is stored, if the registers allow. A load waits for an
---earlier store to the same place in another page, and longest for a streamed one.
---@param scopes Scope[][]
---@param statement Statement
local function compute_ahead(scopes, statement)
    if 2 * #scopes * #scopes[1] > scopes[1][1].unit.target.vector_registers then
        return
    end
    for _, row in ipairs(scopes) do
        for _, scope in ipairs(row) do
            scope:value(statement.value)
        end
    end
end

---@param sweep Sweep
---@param scopes Scope[][]
---@param statement Statement
local function store(sweep, scopes, statement)
    local target, values = statement.target, {}
    local interleaved = #scopes > 1
        and target.type ~= "bool"
        and expr.step(target, sweep.row) == 1
        and expr.step(target, sweep.column) == #scopes
        and statement.array.role ~= "temporary"
    compute_ahead(scopes, statement)
    for i, row in ipairs(scopes) do
        for j, scope in ipairs(row) do
            local value = scope:spread(statement.value, sweep.lanes)
            values[j] = values[j] or {}
            values[j][i] = value
            if sweep.streams and tile.can_stream(statement, sweep.column) then
                stream(scope, target, value)
            elseif not interleaved or scope.lane.live then
                access.store(scope, target, value)
            end
        end
    end
    if statement.array.updated then
        scopes[1][1]:forget(statement.array)
    end
    for j, scope in ipairs(scopes[1]) do
        if interleaved and not scope.lane.live then
            store_interleaved(tile.column(scopes, j), statement, values[j])
        end
        for i, row in ipairs(scopes) do
            row[j]:define(target, values[j][i])
        end
    end
end

---Whether a statement's stores may go around the caches.
---@param statement Statement
---@param column Index
---@return boolean
function tile.can_stream(statement, column)
    return statement.array.role == "output"
        and not statement.array.updated
        and expr.step(statement.target, column) == 1
end

---@param scopes Scope[][]
---@param j integer
---@return Scope[] # vector number j of each row
function tile.column(scopes, j)
    local column = {}
    for i, row in ipairs(scopes) do
        column[i] = row[j]
    end
    return column
end

---Prefetches for a tile, and shares its neighbouring reads. A stencil's lines may be short, so the
---tiles at their ends prefetch too.
---@param sweep Sweep
---@param scopes Scope[][] by row
---@param roots Expr[]
---@param main boolean
function tile.read_ahead(sweep, scopes, roots, main)
    if sweep.prefetch > 0 and (main or tile.has_edges(sweep)) then
        local accesses = { table.unpack(roots) }
        for _, statement in ipairs(tile.has_edges(sweep) and sweep.statements or {}) do
            if not (sweep.streams and tile.can_stream(statement, sweep.column)) then
                accesses[#accesses + 1] = statement.target
            end
        end
        ahead.prefetch(sweep, scopes, accesses, tile.is_transposed)
    end
    if sweep.shifts then
        neighbours.share(scopes, expr.outermost(roots, "load"))
    end
end

---The values of a template's parameter for `Sweep.shifts`.
---@param roots Expr[]
---@param column Index
---@return integer[]
function tile.shifts(roots, column)
    return #neighbours.find(expr.outermost(roots, "load"), column) > 0 and { 0, 1 } or { 0 }
end

---Whether some reads need checks near the ends of the box, as a stencil's do.
---@param sweep Sweep
---@return boolean
function tile.has_edges(sweep)
    return sweep.interior ~= nil and #sweep.interior.indices > 0
end

---@param sweep Sweep
---@param i integer a row of a tile
---@param j integer a vector of it
---@return TilePlace[]
local function places_of(sweep, i, j)
    local places = {}
    if sweep.row and sweep.rows > 1 then
        places[1] = { index = sweep.row, stride = 1, place = i - 1 }
    end
    if sweep.vectors > 1 then
        places[#places + 1] = { index = sweep.column, stride = sweep.lanes, place = j - 1 }
    end
    return places
end

---Computes the statements for a tile.
---@param sweep Sweep
---@param scope Scope at its first element
---@param height integer
---@param lives Count[] the live lanes of each vector of a row
---@param main boolean whether it is the main loop's
function tile.emit(sweep, scope, height, lives, main)
    local scopes, all, roots = {}, {}, {}
    -- Which points fall in main tiles may follow from an address, and sliding reorders their terms.
    local slides = main and not scope.group.numerics.deterministic
    for i = 1, height do
        scopes[i] = {}
        for j, live in ipairs(lives) do
            local at = scope:shift(sweep.row, i - 1):shift(sweep.column, (j - 1) * sweep.lanes)
            scopes[i][j] = at:across(sweep.column, sweep.lanes, live)
            scopes[i][j].places = slides and places_of(sweep, i, j) or nil
            all[#all + 1] = scopes[i][j]
        end
    end
    for i, statement in ipairs(sweep.statements) do
        roots[i] = statement.value
    end
    local loads = expr.outermost(roots, "load")
    if sweep.prepare then
        sweep.prepare(all, main)
    end
    tile.read_ahead(sweep, scopes, roots, main)
    for _, load in ipairs(loads) do
        for j, live in ipairs(lives) do
            if live == sweep.lanes and tile.is_transposed(load, sweep.row, sweep.column) then
                read_transposed(sweep, tile.column(scopes, j), load)
            end
        end
    end
    stage.all(all, roots)
    local done = 0
    for i, statement in ipairs(sweep.statements) do
        if i > done then
            done = expr.independent_run(sweep.statements, i)
            reduce.together(all, { table.unpack(roots, i, done) })
            abreast.maths(all, { table.unpack(roots, i, done) })
        end
        store(sweep, scopes, statement)
    end
    if sweep.finish then
        sweep.finish(scopes, main)
    end
end

return tile
