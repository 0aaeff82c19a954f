-- The register tiles of outer products: the sums of one block of depth, for a few rows and columns.

local access = require("lib.access")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.contraction.form")
local mask = require("lib.contraction.mask")
local memory = require("lib.memory")
local operations = require("lib.operations")
local terms = require("lib.contraction.terms")

---@class Source where a tile finds one operand
---@field side Side
---@field axis Axis
---@field offset Count of this piece within its tile
---@field panels Panels? if it is packed
---@field panel Count?
---@field filling boolean? the tile reads the array, and fills the panel for those that follow

---@class Tile
---@field nest Nest
---@field scope Scope at its first row and column, and the block's start
---@field left Count from entering the block
---@field rows Source
---@field columns Source
---@field height integer
---@field width integer in vectors for an outer product, in elements for dot products
---@field live Count? the lanes in its last vector, if not all
---@field lookaheads Lookahead[]? they advance in each round of its loop
---@field whole boolean it is no edge, and so worth unrolling

---@class Sums what a tile gives
---@field vectors string[][] by row, then along the columns
---@field lanes integer
---@field live Count? in each row's last vector

local tile = {}

-- Two multiply-adds start each cycle and take four, so this many must be independent.
local CHAINS = 8

---Declares sums[chain][row][column]. A small tile has several chains, which take steps in turn.
---@param t Tile
---@param c_type string
---@param unroll integer
---@return string[][][]
function tile.declare_sums(t, c_type, unroll)
    local unit, sums = t.scope.unit, {}
    if t.whole then
        memory.vacate(unit)
    end
    for chain = 1, math.min(unroll, math.max(1, CHAINS // (t.height * t.width))) do
        sums[chain] = {}
        for i = 1, t.height do
            sums[chain][i] = {}
            for j = 1, t.width do
                sums[chain][i][j] = unit:fresh("sum")
            end
            local start = " = " .. terms.identity(t.nest.form)
            unit:line("%s %s%s;", c_type, table.concat(sums[chain][i], start .. ", "), start)
        end
    end
    return sums
end

---Adds the other chains to the first, and gives that.
---@param t Tile
---@param lanes integer
---@param sums string[][][]
---@return string[][]
function tile.join_chains(t, lanes, sums)
    for chain = 2, #sums do
        for i, row in ipairs(sums[chain]) do
            for j, sum in ipairs(row) do
                terms.combine(t.scope.unit, t.nest.form, lanes, sums[1][i][j], sum)
            end
        end
    end
    return sums[1]
end

---@class Operands the operands at one position of depth
---@field row fun(i: integer): string
---@field column fun(j: integer): string

---Takes one step of depth into the sums, or two where terms go in pairs. The shorter side is loaded
---first, and stays in registers while the other passes.
---@param scope Scope
---@param f Form
---@param lanes integer
---@param sums string[][]
---@param ... Operands
function tile.take(scope, f, lanes, sums, ...)
    local unit, steps, height, width = scope.unit, { ... }, #sums, #sums[1]
    local c_type, loaded = unit:type(f.type, lanes), {}
    local function operand(step, side, n)
        local key = ("%d %s %d"):format(step, side, n)
        loaded[key] = loaded[key] or unit:constant(c_type, side, steps[step][side](n))
        return loaded[key]
    end
    local function term(step, i, j)
        return terms.of(scope, f, lanes, operand(step, "row", i), operand(step, "column", j))
    end
    for long = 1, math.max(height, width) do
        for short = 1, math.min(height, width) do
            local i, j = long, short
            if height < width then
                i, j = short, long
            end
            if #steps == 2 then
                terms.combine_pair(unit, f, lanes, sums[i][j], term(1, i, j), term(2, i, j))
            else
                terms.combine(unit, f, lanes, sums[i][j], term(1, i, j))
            end
        end
    end
end

---Asks for what the operand's loads will read at `scope`.
---@param scope Scope
---@param source { side: Side, axis: Axis }
---@param level integer? the cache to bring it to
function tile.prefetch(scope, source, level)
    for _, load in ipairs(expr.find(source.side.factors, "load")) do
        local moves = source.axis.index and expr.step(load, source.axis.index) ~= 0
        if moves and #expr.find(load.args, "load") == 0 then
            memory.prefetch(scope.unit, access.pointer(scope, load), level)
        end
    end
end

---Advances the cursors that fetch the next blocks.
---@param t Tile
function tile.look_ahead(t)
    for _, cursor in ipairs(t.whole and t.lookaheads or {}) do
        cursor:advance(t.scope.unit)
    end
end

---The steps of depth in one round of the tile's loop.
---@param t Tile
---@return integer
function tile.unrolling(t)
    local chains = math.max(1, CHAINS // (t.height * t.width))
    return t.whole and t.nest.route.unroll or math.min(2, chains)
end

---The element of row `i` at one position of depth, in every lane.
---@param t Tile
---@param at Scope
---@param position Count
---@param i integer
---@return string
local function row_vector(t, at, position, i)
    local unit, f, rows = at.unit, t.nest.form, t.rows
    local packed = rows.panels
        and rows.panels:at(rows.panel, position, count.add(rows.offset, i - 1))
    local value = packed and ("*(%s)"):format(packed)
        or form.value(f, rows.side, at:shift(rows.axis.index, i - 1))
    return operations.splat(unit, f.type, expr.lanes(unit.target, f.type), value)
end

---Vector `j` of the columns at one position of depth.
---@param t Tile
---@param at Scope
---@param position Count
---@param j integer
---@return string
local function column_vector(t, at, position, j)
    local unit, f, route, columns = at.unit, t.nest.form, t.nest.route, t.columns
    local lanes, index = expr.lanes(unit.target, f.type), columns.axis.index ---@cast index Index
    local offset = (j - 1) * lanes
    local starts_line = t.whole and (j - 1) * unit.target.vector_bytes % 64 == 0
    local packed = columns.panels
        and columns.panels:at(columns.panel, position, count.add(columns.offset, offset))
    if packed and not columns.filling then
        if starts_line and route.prefetch_packed > 0 then
            local distance = route.prefetch_packed * t.width * lanes
            memory.prefetch(unit, ("%s + %d"):format(packed, distance))
        end
        return memory.load(unit, f.type, lanes, packed)
    end
    at = at:shift(index, offset)
    if starts_line and route.prefetch_depth + route.prefetch_tiles > 0 then
        local ahead = at:shift(index, route.prefetch_tiles * t.width * lanes)
        tile.prefetch(ahead:shift(t.nest.depth.index, route.prefetch_depth), columns)
    end
    at = at:across(index, lanes, j == t.width and t.live or nil)
    at.lane.aligned = index.start.value == 0
    local value = form.value(f, columns.side, at)
    if packed then
        memory.store(unit, f.type, lanes, packed, value)
    end
    return value
end

---The operands at one position of depth.
---@param t Tile
---@param at Scope
---@param position Count
---@return Operands
local function operands(t, at, position)
    return {
        row = function(i)
            return row_vector(t, at, position, i)
        end,
        column = function(j)
            return column_vector(t, at, position, j)
        end,
    }
end

---Takes a run of terms that all rows have.
---@param t Tile
---@param sums string[][][]
---@param line Scope at the first of them
---@param first Count its position
---@param length Count
local function take_run(t, sums, line, first, length)
    local unit, f, depth = t.scope.unit, t.nest.form, t.nest.depth
    local lanes, unroll = expr.lanes(unit.target, f.type), tile.unrolling(t)
    local function step(k)
        return operands(t, line:shift(depth.index, k), count.add(first, k))
    end
    local together = unroll > 1 and terms.go_in_pairs(f, unit.target) and 2 or 1
    local covered = depth:whole_steps(unit, length, unroll, function(k)
        tile.look_ahead(t)
        for u = 0, unroll - 1, together do
            local steps = { step(count.add(k, u)), step(count.add(k, u + 1)) }
            local chain = sums[u // together % #sums + 1]
            tile.take(line, f, lanes, chain, table.unpack(steps, 1, together))
        end
    end)
    if covered ~= length then
        unit:loop("k", covered, length, 1, function(k)
            tile.take(line, f, lanes, sums[1], step(k))
        end)
    end
end

---Takes a block of a triangle of terms: those that all rows have, then the rest row by row.
---@param t Tile
---@param sums string[][][]
---@param triangle Triangle
local function take_triangle(t, sums, triangle)
    local scope, unit, f = t.scope, t.scope.unit, t.nest.form
    local longest, shortest = triangle:ends(scope, t.height)
    local from, to = triangle:span(unit, shortest, t.left)
    local length = unit:count("terms", count.sub(to, from))
    take_run(t, sums, scope:shift(triangle.index, from), from, length)
    local earliest, latest = triangle:span(unit, longest, t.left)
    local rest = triangle.side == "stop" and { to, latest } or { earliest, from }
    unit:loop("k", rest[1], rest[2], 1, function(k)
        local all = operands(t, scope:shift(triangle.index, k), k)
        for i, row in ipairs(sums[1]) do
            local own = { column = all.column }
            function own.row()
                return all.row(i)
            end
            local edge = triangle:ends(scope:shift(triangle.leader, i - 1), 1)
            unit:when(triangle:meets(edge, k, count.add(k, 1)), function()
                tile.take(scope, f, expr.lanes(unit.target, f.type), { row }, own)
            end)
        end
    end)
end

---Outer products: vectors run along the columns, and each row's element is broadcast.
---@param t Tile
---@return Sums
function tile.outer(t)
    local unit, f = t.scope.unit, t.nest.form
    local lanes = expr.lanes(unit.target, f.type)
    local sums = tile.declare_sums(t, unit:type(f.type, lanes), tile.unrolling(t))
    local wanted = t.columns.filling or mask.keeps_any(f, t.scope, t.height, t.width * lanes)
    unit:when(wanted, function()
        if f.triangle and f.triangle.index.role == "reduced" then
            return take_triangle(t, sums, f.triangle)
        end
        t.nest.depth:lines(t.scope, t.left, function(line, first, length)
            take_run(t, sums, line, first, length)
        end)
    end)
    return { vectors = tile.join_chains(t, lanes, sums), lanes = lanes, live = t.live }
end

return tile
