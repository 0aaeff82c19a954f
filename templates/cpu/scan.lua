-- A cumsum. Along a contiguous index, vectors are summed within themselves, and threads share the
-- rows; or they share the pieces of a few long rows, which are then read twice. Along any other
-- index, vectors run across a strip of columns, and threads share the strips.

local Axis = require("lib.axis")
local Totals = require("lib.rows.totals")
local Unit = require("lib.unit")
local across = require("lib.scan.across")
local along = require("lib.rows.along")
local choices = require("lib.choices")
local cost = require("lib.cost")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.scan.form")
local frame = require("lib.frame")
local memory = require("lib.memory")
local operations = require("lib.operations")
local pieces = require("lib.rows.pieces")
local prefix = require("lib.scan.prefix")
local range = require("lib.scan.range")
local space = require("lib.rows.space")
local subrange = require("lib.subrange")

local WORK_A_TERM = 6 -- instructions, besides those that compute it

---@class Scan
---@field form ScanForm
---@field style PrefixStyle
---@field axes Axis[] the lines, and the strips or the pieces of each
---@field threads Count
---@field pieces Count
---@field totals Totals? of a strip's columns, or of all pieces
---@field buffers Buffer[]

---@param scope Scope
---@param f ScanForm
---@param point Point
---@return Scan
local function divide(scope, f, point)
    local width = count.round_up(point.width, f.lanes * point.vectors)
    local axes = { Axis.new(scope, f.lines, 1), Axis.new(scope, { f.column }, width) }
    local terms = expr.is_sized(f.kept) and scope:extent(f.kept) or 64
    local work = { axes[1].tiles, axes[2].extent, terms, cost.code(f.sum.args) + WORK_A_TERM }
    local style = choices.with(point, { lanes = f.lanes, streams = point.streams == 1 })
    ---@type Scan
    local s = { form = f, style = style, axes = axes, threads = 1, pieces = 1, buffers = {} }
    local grain = point.grain
    if point.split == "pieces" then
        s.threads, s.pieces = pieces.count(scope, work, grain)
        s.totals = Totals.new(scope, f.sum, { axes[1].tiles, s.pieces }, nil, s.buffers)
    else
        s.threads = frame.threads(scope.unit, work, (f.column or #f.lines > 0) and grain or 0)
        s.totals = f.column and Totals.new(scope, f.sum, { width }, s.threads, s.buffers)
    end
    return s
end

---@param s Scan
---@param scope Scope
---@param terms Index the range
---@return Accumulator
local function sum_of(s, scope, terms)
    local style = { lanes = s.style.lanes, vectors = s.style.vectors, prefetch = s.style.prefetch }
    function style.narrow()
        return terms
    end
    return along.totals(style, scope:at(s.form.kept, 0), { s.form.sum })[1]
end

---Stores the results of one line, or of one piece of it.
---@param s Scan
---@param scope Scope
---@param piece Count
local function scan_line(s, scope, piece)
    local f, unit = s.form, scope.unit
    local parts = range.of(scope, f.sum)
    local alone = s.pieces == 1 and range.is_plain(f.sum) and not s.style.streams
    local total = not (alone and prefix.is_short(f.kept)) and sum_of(s, scope, parts.before) or nil
    unit:loop("piece", 0, piece, 1, function(earlier)
        assert(total):merge(s.totals:load(count.add(count.sub("task", piece), earlier)))
    end)
    local kept = pieces.of(scope, parts.results, s.pieces, piece)
    prefix.emit(s.style, scope, f.statement, kept, total)
    scope:loops({ parts.empty }, function(at)
        at:store(f.statement, operations.constant(unit, f.sum.type, nil, 0))
    end)
end

---@param s Scan
---@param scope Scope
local function scan_tiles(s, scope)
    local f = s.form
    frame.each_tile(scope, s.axes, { 1, 2 }, s.threads, function(tile, ranges)
        tile:loops(f.ragged, function(at)
            if not f.column then
                return scan_line(s, at, 0)
            end
            local strip =
                choices.with(s.style, { column = f.column, width = ranges[2][2], place = 0 })
            across.emit(strip --[[@as Strip]], at, f.statement, assert(s.totals))
        end)
    end)
end

---@param s Scan
---@param scope Scope
---@return Scope scope, Count piece of the task
local function enter_piece(s, scope)
    local at = s.axes[1]:enter(scope, scope.unit:count("line", count.div("task", s.pieces)))
    return at, scope.unit:count("piece", count.mod("task", s.pieces))
end

---@param s Scan
---@param scope Scope
local function sum_piece(s, scope)
    local at, piece = enter_piece(s, scope)
    scope.unit:block(("if (%s + 1 < %s)"):format(piece, s.pieces), function()
        local own = pieces.of(at, s.form.kept, s.pieces, piece)
        local terms =
            subrange.of(at, s.form.sum.indices[1], at:count(own.start), at:count(own.stop))
        s.totals:save("task", sum_of(s, at, terms))
    end)
end

---@type Template
return {
    priority = 30,

    accepts = function(group, target)
        local f, reason = form.of(group, target)
        return f ~= nil, reason
    end,

    space = function(group, target, machine)
        local f = assert(form.of(group, target))
        local column, written = f.column, space.written(group, {})
        local splits = not column and #f.ragged == 0 and range.is_plain(f.sum)
        local plain_stores = column or f.statement.array.updated or group.numerics.deterministic
        local streams = not plain_stores and expr.step(f.statement.target, f.kept) == 1
        local lines = choices.typical(f.lines)
        local base = { vectors = 2, depth = 4, grain = space.GRAIN, prefetch = 1024 }
        base.width = column and math.floor(math.min(4096, column.typical * lines / machine.threads))
        base.streams = written > machine.l3 / 2 and f.kept.typical >= 256 and 1 or 0
        base.split = splits and 2 * lines < machine.threads and "pieces" or "lines"
        return {
            parameters = {
                { name = "vectors", values = { 1, 2, 4 } },
                { name = "split", values = splits and { "lines", "pieces" } or { "lines" } },
                { name = "width", values = column and { 64, 256, 1024, 2048, 4096 } or { 1 } },
                { name = "depth", values = column and { 2, 4, 8, 16, 32 } or { 1 } },
                { name = "prefetch", values = { 0, 512, 1024, 2048, 4096 } },
                { name = "streams", values = streams and { 0, 1 } or { 0 } },
                { name = "grain", values = choices.grains(machine, space.GRAIN) },
            },
            guesses = space.variations(base, {
                {},
                { streams = 1 - base.streams, depth = 8 },
                { vectors = 4, prefetch = 0 },
                { vectors = 1, split = base.split == "lines" and splits and "pieces" or "lines" },
            }),
        }
    end,

    emit = function(group, target, point)
        local unit, f = Unit.new(target), assert(form.of(group, target))
        local function task(name, body)
            frame.task(unit, group, name, function(scope)
                local s = divide(scope, f, point)
                frame.carve(unit, s.buffers)
                body(s, scope)
                if point.streams == 1 then
                    memory.fence(unit)
                end
            end)
        end
        if point.split == "pieces" then
            task("sums", sum_piece)
            task("scans", function(s, scope)
                scan_line(s, enter_piece(s, scope))
            end)
        else
            task("scans", scan_tiles)
        end
        frame.entry(unit, group, function(scope)
            local s = divide(scope, f, point)
            local tasks = frame.tasks(s.threads)
            if point.split == "pieces" then
                tasks = count.mul(s.axes[1].tiles, s.pieces)
                frame.run(unit, "sums", tasks, s.threads)
            end
            frame.run(unit, "scans", tasks, s.threads)
        end)
        frame.scratch(unit, group, function(scope)
            frame.return_bytes(unit, divide(scope, f, point).buffers)
        end)
        return unit:source()
    end,
}
