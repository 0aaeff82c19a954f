-- Brings operands into the order of words. A packed row is contiguous along the depth. A panel has
-- a line of 16 words for each step, as a `packed` input does, and ends in zeros.

local Source = require("lib.grouped.source")
local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local form = require("lib.grouped.form")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

local pack = {}

local PANEL, SQUARE = form.PANEL, Source.SQUARE
local TERMS_AHEAD = 16

---Writes a line of a panel from a vector for each element of its words.
---@param source GroupedSource
---@param to string
---@param read fun(position: integer): string
local function zip(source, to, read)
    local name, group, parts = source.side.type, form.group(source.side), {}
    for position = 1, group do
        parts[position] =
            source.unit:constant(source.unit:type(name, PANEL), "part", read(position - 1))
    end
    local function held(stem, value)
        local variable = source.unit:fresh(stem)
        source.unit:line("%s %s = %s;", source.unit:type(name, source.line), variable, value)
        if group == 4 and source.unit.target.features.avx512vbmi then
            memory.settle(source.unit, { variable }) -- or one permutation becomes eleven
        end
        return variable
    end
    local all = held("all", shuffle.join(parts, PANEL))
    local zipped = shuffle.pick(all, all, source.line, function(lane)
        return lane % group * PANEL + lane // group
    end)
    memory.store(source.unit, name, source.line, to, held("zipped", zipped))
end

---Asks for a line that a later step of depth reads, since they lie too far apart for the hardware.
---@param source GroupedSource
---@param scope Scope
---@param terms Count ahead
local function prefetch(source, scope, terms)
    for _, load in ipairs(source.loads) do
        local step = source.depth:step(scope, load)
        if step and load.uses[source.own.index.id] and not source.in_panels then
            local pointer = count.add(access.pointer(scope, load), count.mul(step, terms))
            memory.prefetch(source.unit, tostring(pointer))
        end
    end
end

---Writes one step of whole panels straight from the operand.
---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param width Count
---@param term Count the step's first
---@param place fun(offset: Count): string
local function zip_directly(source, scope, first, width, term, place)
    local group, terms = form.group(source.side), {}
    for position = 0, group - 1 do
        terms[position] = source.depth:enter(scope, count.add(term, position))
    end
    source.unit:loop("offset", 0, width, PANEL, function(offset)
        zip(source, place(offset), function(position)
            local at = source.own:enter(terms[position], count.add(first, offset))
            at = at:across(source.own.index, PANEL)
            if position == 0 then
                -- A panel takes a part of a line from each term, so the terms take turns.
                local turn = count.mod(count.div(offset, PANEL), group)
                prefetch(source, at, count.add(TERMS_AHEAD, turn))
            end
            return source:read(at)
        end)
    end)
end

---Writes one step of panels through `staged`, which takes any edge.
---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param width Count
---@param terms Count[] the step's first, and the one from which there are zeros
---@param place fun(offset: Count): string
local function zip_staged(source, scope, first, width, terms, place)
    local unit, name = source.unit, source.side.type
    local pitch = unit:count("pitch", count.add(width, source.line))
    local function staged(position, offset)
        return ("(%s *)staged + %s"):format(name, count.add(count.mul(position, pitch), offset))
    end
    unit:loop("position", 0, form.group(source.side), 1, function(position)
        local number = unit:count("term", count.add(terms[1], position))
        local function copy()
            source:copy(
                source.depth:enter(scope, number),
                source.own,
                first,
                width,
                staged(position, 0)
            )
        end
        local function clear()
            local bytes = count.mul(pitch, element.bytes(name))
            unit:line("__builtin_memset(%s, 0, %s);", staged(position, 0), bytes)
        end
        unit:when(count.below(number, terms[2]), copy, clear)
    end)
    unit:loop("offset", 0, width, PANEL, function(offset)
        zip(source, place(offset), function(position)
            return memory.load(unit, name, PANEL, staged(position, offset))
        end)
    end)
end

---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param width Count
---@param to string
local function interleave(source, scope, first, width, to)
    local unit, group = source.unit, form.group(source.side)
    unit:loop("step", 0, source.words, 1, function(step)
        local term, stop = source:term_at(count.mul(step, group))
        local done = 0 ---@type Count
        local function place(offset)
            local panel = count.mul(count.div(offset, PANEL), source.panel_stride)
            return ("%s + %s"):format(to, count.add(panel, count.mul(step, source.line)))
        end
        if source.own.is_line then
            local exist = count.at_least(stop, count.add(term, group))
            local whole = count.mul(count.div(width, PANEL), PANEL)
            done = unit:count("done", count.pick(exist, whole, 0))
            unit:when(count.at_least(done, 1), function()
                zip_directly(source, scope, first, done, term, place)
            end)
        end
        unit:when(count.below(done, width), function()
            local from = unit:count("first", count.add(first, done))
            local rest = unit:count("rest", count.sub(width, done))
            zip_staged(source, scope, from, rest, { term, stop }, function(offset)
                return place(count.add(done, offset))
            end)
        end)
    end)
end

---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param width Count
---@param to string
local function transpose(source, scope, first, width, to)
    local unit, name, lanes = source.unit, source.side.type, source.unit.target.vector_bytes // 4
    local staged = ("(%s *)staged"):format(name)
    local function row(number)
        return ("(%s + %s)"):format(staged, count.mul(number, source.row_stride))
    end
    unit:loop("offset", 0, width, PANEL, function(offset)
        local height = unit:count("height", count.min(PANEL, count.sub(width, offset)))
        source:copy_rows(scope, count.add(first, offset), height, staged)
        unit:when(count.below(height, PANEL), function()
            local missing = count.mul(count.sub(PANEL, height), source.row_stride)
            unit:line(
                "__builtin_memset(%s, 0, %s);",
                row(height),
                count.mul(missing, element.bytes(name))
            )
        end)
        local panel = ("(i32 *)(%s + %s)"):format(
            to,
            count.mul(count.div(offset, PANEL), source.panel_stride)
        )
        unit:loop("step", 0, source.words, SQUARE, function(step)
            for lane = 0, PANEL - 1, lanes do
                local lines = shuffle.read_transposed(unit, "i32", lanes, function(i)
                    return memory.load(
                        unit,
                        "i32",
                        SQUARE,
                        ("(i32 *)%s + %s"):format(row(lane + i), step)
                    )
                end)
                for i, line in ipairs(lines) do
                    local place = count.add(count.mul(step, PANEL), (i - 1) * PANEL + lane)
                    memory.store(unit, "i32", lanes, ("%s + %s"):format(panel, place), line)
                end
            end
        end)
    end)
end

---Packs some of the operand's own points into panels.
---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param width Count at least 1
---@param to string
function pack.panels(source, scope, first, width, to)
    if source.by_depth then
        return transpose(source, scope, first, width, to)
    end
    interleave(source, scope, first, width, to)
end

---Packs some of the operand's own points into rows. Unless it is read by depth, they pass through
---panels in `turned`, and `to` must have room for whole panels.
---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param height Count at least 1
---@param to string
function pack.rows(source, scope, first, height, to)
    if source.by_depth then
        return source:copy_rows(scope, first, height, to)
    end
    local unit = source.unit
    interleave(source, scope, first, height, "turned")
    unit:loop("offset", 0, height, PANEL, function(offset)
        local panel = count.mul(count.div(offset, PANEL), source.panel_stride)
        unit:loop("step", 0, source.words, SQUARE, function(step)
            local lines = {}
            for i = 1, SQUARE do
                local line = count.mul(count.add(step, i - 1), source.line)
                lines[i] = memory.load(unit, "i32", PANEL, "turned + " .. count.add(panel, line))
            end
            lines = shuffle.transpose(unit, "i32", PANEL, lines)
            for i = 0, PANEL - 1 do
                local row = count.mul(count.add(offset, i), source.row_stride)
                local piece = shuffle.slice(lines[i % SQUARE + 1], i - i % SQUARE, SQUARE)
                memory.store(
                    unit,
                    "i32",
                    SQUARE,
                    ("(i32 *)(%s + %s) + %s"):format(to, row, step),
                    piece
                )
            end
        end)
    end)
end

---Puts the terms of packed i16 rows in the order in which bytes are widened.
---@param source GroupedSource
---@param height Count
---@param rows string
function pack.spread(source, height, rows)
    local unit, lanes = source.unit, source.unit.target.vector_bytes // 2
    unit:loop("term", 0, count.mul(height, source.row_stride), lanes, function(term)
        local place = ("%s + %s"):format(rows, term)
        local terms = memory.load(unit, "i16", lanes, place)
        memory.store(
            unit,
            "i16",
            lanes,
            place,
            shuffle.pick(terms, terms, lanes, function(lane)
                return lane - lane % 4 + lane % 2 * 2 + lane % 4 // 2
            end)
        )
    end)
end

return pack
