-- Windows of an image that share their copies. Where the rows operand reads line `s * p + r`, the
-- terms of a window from line s on are the first terms of the window below it. So only a *segment*
-- of s lines is copied for each pixel, and a row's later segments lie whole image lines further on.
--
-- A segment is padded to whole steps of a tile. The columns have zeros there, which is enough for
-- integers.

local choices = require("lib.choices")
local count = require("lib.count")
local expr = require("lib.expr")
local form = require("lib.grouped.form")
local grid = require("lib.grid")
local interior = require("lib.interior")
local memory = require("lib.memory")

---@class GroupedWindows
---@field images Index[] the rows' indices outside the next two
---@field down Index p
---@field across Index
---@field line Index r
---@field within Index[] the other reduced indices
---@field lines integer s
---@field segments integer in a window
---@field terms integer in a whole segment
---@field padded integer the same in whole steps
---@field length integer of a window, with the padding between its segments
---@field pitch integer from one pixel's segment to the next one's
local Windows = {}
Windows.__index = Windows

local STEP = 64 -- terms
local STRIP_BYTES = 1 << 17

---How many steps of `line` equal one of `down`, if the value depends on them in no other way.
---@param value Expr
---@param down Index
---@param line Index
---@return integer?
local function lines_in_step(value, down, line)
    local found, regular = nil, true
    expr.walk({ value }, function(e)
        for _, subscript in ipairs(e.op == "load" and e.args or {}) do
            if subscript.uses[down.id] or subscript.uses[line.id] then
                local far, near = subscript.steps[down.id], subscript.steps[line.id]
                local ratio = far
                        and near
                        and far.op == "const"
                        and near.op == "const"
                        and math.tointeger(far.value / near.value)
                    or 0
                regular, found = regular and ratio > 0 and ratio == (found or ratio), ratio
            end
        end
        regular = regular and not (e.op == "index" and (e.index == down or e.index == line))
        return e.op ~= "load"
    end)
    return regular and found or nil
end

---@param g Grouped
---@return GroupedWindows? # nil unless its rows are windows that overlap from line to line
function Windows.of(g)
    local own, all, within = g.rows.indices, choices.fixed(g.depth), { table.unpack(g.depth) }
    local first = 1
    while within[first].extent == 1 and first < #within - 1 do
        first = first + 1
    end
    local line = table.remove(within, first)
    local down, across = own[#own - 1], own[#own]
    local suits = g.engine == "tiles" and g.type == "i32" and not form.is_offset(g.columns)
    local lines = suits
        and down
        and all
        and #g.depth > 1
        and lines_in_step(g.rows.value, down, line)
    if not lines or lines >= line.extent or (choices.fixed({ down, across }) or STEP) < STEP then
        return nil
    end
    local terms = assert(math.tointeger(all // line.extent * lines))
    local segments, padded = (line.extent + lines - 1) // lines, (terms + STEP - 1) // STEP * STEP
    local last_column = g.columns.indices[#g.columns.indices]
    local takes_zeros = not g.columns.given and expr.contiguous(g.columns.value, last_column)
    if not takes_zeros and (padded > terms or all % STEP ~= 0) then
        return nil
    end
    return setmetatable({
        images = { table.unpack(own, 1, #own - 2) },
        down = down,
        across = across,
        line = line,
        within = within,
        lines = lines,
        segments = segments,
        terms = terms,
        padded = padded,
        length = math.tointeger(all) + (segments - 1) * (padded - terms),
        pitch = memory.odd_lines("u8", terms),
    }, Windows)
end

---Whether sharing is likely faster. It is not if it adds steps whose rows come from L2.
---@param machine Machine
---@return boolean
function Windows:pays(machine)
    local plain = self.length - (self.segments - 1) * (self.padded - self.terms)
    local halo = (self.segments - 1) * choices.typical({ self.across }) * self.pitch
    return count.ceil_div(self.length, STEP) == count.ceil_div(plain, STEP)
        or halo < machine.l1 * 2 / 3
end

---@param scope Scope
---@return Count # the rows of an image
function Windows:pixels(scope)
    return grid.points(scope, { self.down, self.across })
end

---@param scope Scope
---@return Count # the segments that a strip needs beyond one for each of its rows
function Windows:halo(scope)
    return count.mul(self.segments - 1, scope:extent(self.across))
end

---The rows that are copied at once: enough that the halo is a small part of them.
---@param scope Scope
---@param tile integer rows
---@return Count
function Windows:strip(scope, tile)
    local least = count.max(count.mul(4, self:halo(scope)), STRIP_BYTES // self.pitch + 1)
    return scope.unit:count("strip", count.round_up(least, tile))
end

---The term at a position of the padded depth, and the term at which its segment ends.
---@param unit Unit
---@param position Count
---@return Count term, Count stop
function Windows:term_at(unit, position)
    local segment, offset = grid.divide(unit, position, self.padded)
    local start = count.mul(segment, self.terms)
    return count.add(start, offset), count.add(start, self.terms)
end

---@param scope Scope
---@param step Count
---@return Count # the elements from a row's first to those of that step
function Windows:step_offset(scope, step)
    local steps, below = self.padded // STEP, count.mul(scope:extent(self.across), self.pitch)
    return count.add(
        count.mul(count.div(step, steps), below),
        count.mul(count.mod(step, steps), STEP)
    )
end

---Cuts a range of rows where one image ends and the next begins.
---@param scope Scope
---@param range Count[]
---@param body fun(range: Count[])
function Windows:each_image(scope, range, body)
    local unit, pixels = scope.unit, self:pixels(scope)
    unit:loop(
        "image",
        count.div(range[1], pixels),
        count.ceil_div(range[2], pixels),
        1,
        function(image)
            local start = count.mul(image, pixels)
            body({
                unit:count("from", count.max(range[1], start)),
                unit:count("to", count.min(range[2], count.add(start, pixels))),
            })
        end
    )
end

---Copies one line of the windows of some pixels side by side.
---@private
---@param source GroupedSource
---@param scope Scope with all but `across` and `within` bound
---@param range Count[] of pixels, from the line's start
---@param to Count where the first pixel of the line would go
function Windows:copy_line(source, scope, range, to)
    local box = interior.of(scope, { source.side.value }, { self.across })
    source.unit:line("#pragma nounroll")
    source.unit:block(
        ("for (i64 pixel = %s; pixel < %s; pixel++)"):format(range[1], range[2]),
        function()
            local at = scope:past_start(self.across, "pixel")
            source:copy_row(at, box, self.within, count.add(to, count.mul("pixel", self.pitch)))
        end
    )
end

---Copies the segments of a strip of rows, which lie in one image.
---@param source GroupedSource
---@param scope Scope
---@param first Count
---@param height Count
---@param to string
function Windows:copy(source, scope, first, height, to)
    local unit, width = source.unit, scope:extent(self.across)
    local image, start = grid.divide(unit, first, self:pixels(scope))
    local stop = unit:count("stop", count.add(count.add(start, height), self:halo(scope)))
    scope = grid.enter(scope, self.images, image)
    unit:loop("line", count.div(start, width), count.ceil_div(stop, width), 1, function(number)
        -- Below the last pixels, the lines are read as later ones of their windows.
        local p = unit:count("down", count.min(number, count.sub(scope:extent(self.down), 1)))
        local from = unit:count("from", count.mul(count.sub(number, p), self.lines))
        local before = unit:count("before", count.sub(count.mul(number, width), start))
        local range = {
            unit:count("from", count.max(0, count.sub(0, before))),
            unit:count("to", count.min(width, count.sub(stop, count.mul(number, width)))),
        }
        unit:loop("r", 0, count.min(self.lines, count.sub(self.line.extent, from)), 1, function(r)
            local at = scope:past_start(self.down, p):past_start(self.line, count.add(from, r))
            local place =
                count.add(count.mul(before, self.pitch), count.mul(r, self.terms // self.lines))
            self:copy_line(source, at, range, count.add(to, place))
        end)
    end)
end

---Copies whole windows out of their segments, for the instructions that want them in one piece.
---@param scope Scope
---@param operands WordOperands
---@param height Count
---@param to string with room for rows of `segments * padded` terms
---@return WordOperands
function Windows:join(scope, operands, height, to)
    local unit, steps = scope.unit, self.segments * self.padded // STEP
    unit:loop("row", 0, height, 1, function(row)
        unit:loop("step", 0, steps, 1, function(step)
            local from = count.add(count.mul(row, self.pitch), self:step_offset(scope, step))
            local place = count.mul(count.add(count.mul(row, steps), step), STEP)
            unit:line(
                "__builtin_memcpy(%s + %s, %s + %s, %d);",
                to,
                place,
                operands.rows,
                from,
                STEP
            )
        end)
    end)
    return choices.with(operands, { rows = to, row_stride = steps * STEP })
end

return Windows
