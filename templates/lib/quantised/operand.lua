-- The vectors of a quantised operand in one step of depth, where each lane has a run of terms.

local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local operations = require("lib.operations")
local runs = require("lib.quantised.runs")
local shuffle = require("lib.shuffle")

---@class RunOperand
---@field private runs Runs
---@field private scope Scope at the step's first term
---@field private k Index
---@field private lanes integer
---@field private live Count?
---@field private loaded table<integer, string> by the load's id
local Operand = {}
Operand.__index = Operand

local TOP_BYTE = 1 << 24

---The casts to f32 of integers that are computed from bytes and fit in bytes. Such an integer is
---computed in four times as many lanes.
---@param found Runs
---@param scope Scope
---@param k Index
---@return Expr[]
local function byte_casts(found, scope, k)
    local casts = {}
    expr.walk(found.fine, function(e)
        local integer = e.op == "cast" and e.type == "f32" and e.args[1]
        local holder = integer and scope.ranges:holding({ integer }, 1)
        if
            integer
            and holder
            and element.bytes(holder) == 1
            and runs.terms_in_byte(found, integer, k)
        then
            casts[#casts + 1] = e
            return false
        end
        return e.op ~= "load"
    end)
    return casts
end

---How many times too large `fine` gives its values. A signed byte needs one instruction less if it
---stays at the top of its word.
---@param found Runs
---@param scope Scope
---@param k Index
---@return integer
function Operand.excess(found, scope, k)
    local only = #found.fine == 1 and not found.in_order and found.fine[1]
    local bare = only and byte_casts(found, scope, k)[1] == only
    return only and bare and scope.ranges:holding(only.args, 1) == "i8" and TOP_BYTE or 1
end

---@param found Runs
---@param scope Scope
---@param k Index
---@param lanes integer
---@param live Count? lanes that have a run
---@return RunOperand
function Operand.new(found, scope, k, lanes, live)
    local self = { runs = found, scope = scope, k = k, lanes = lanes, live = live, loaded = {} }
    return setmetatable(self, Operand)
end

---One element for each lane's run.
---@private
---@param leaf RunLeaf
---@param pointer string
---@return string
function Operand:shared(leaf, pointer)
    local unit, load, sharing = self.scope.unit, leaf.node, leaf.divisor // self.runs.length
    if sharing >= self.lanes then
        return operations.splat(unit, load.type, self.lanes, "*(" .. pointer .. ")")
    end
    local stride = self.scope:count(load.array.strides[leaf.dimension])
    local live = self.live and count.ceil_div(self.live, sharing)
    local few = memory.load_strided(unit, load.type, self.lanes // sharing, pointer, stride, live)
    return shuffle.pick(few, few, self.lanes, function(lane)
        return lane // sharing
    end)
end

---@private
---@param leaf RunLeaf
---@return string
function Operand:load(leaf)
    local unit, load = self.scope.unit, leaf.node
    if not self.loaded[load.id] then
        local pointer = access.pointer(self.scope, load)
        local text = leaf.is_word
                and memory.load(
                    unit,
                    "u32",
                    self.lanes,
                    ("(const u32 *)(%s)"):format(pointer),
                    self.live
                )
            or self:shared(leaf, pointer)
        local c_type = unit:type(leaf.is_word and "u32" or load.type, self.lanes)
        self.loaded[load.id] = unit:constant(c_type, "stored", text)
    end
    return self.loaded[load.id]
end

---The operands of `words` steps together, with their words transposed. A lane of each has, in turn,
---the runs that make up long run number `lane % words * lanes / words + lane // words`.
---@param found Runs
---@param scope Scope
---@param k Index
---@param lanes integer
---@param words integer
---@return RunOperand[]
function Operand.words(found, scope, k, lanes, words)
    local operands = {}
    for w = 1, words do
        operands[w] = Operand.new(found, scope:shift(k, (w - 1) * found.length * lanes), k, lanes)
    end
    for _, leaf in ipairs(found.loads) do
        local vectors = {}
        for w, operand in ipairs(leaf.is_word and operands or {}) do
            vectors[w] = operand:load(leaf)
        end
        for w, vector in
            ipairs(leaf.is_word and shuffle.transpose(scope.unit, "u32", lanes, vectors) or {})
        do
            operands[w].loaded[leaf.node.id] = vector
        end
    end
    return operands
end

---A scope for one phase. With four times the lanes, a lane is a byte of a word.
---@private
---@param phase integer
---@param lanes integer
---@return Scope
function Operand:phase(phase, lanes)
    local at, unit = self.scope:shift(self.k, phase):across(self.k, lanes), self.scope.unit
    function at.serve(_, load)
        local leaf = self.runs.leaves[load.id]
        if not (leaf and leaf.is_word) then
            return leaf and self:load(leaf)
        end
        local bits, part = 8 * element.bytes(load.type), self:load(leaf)
        if lanes == self.lanes then
            part = ("%s >> %d"):format(part, phase // leaf.divisor * bits)
            part = operations.convert(unit, "u" .. bits, lanes, part)
        end
        return ("(%s)%s"):format(unit:type(load.type, lanes), part)
    end
    for _, leaf in pairs(self.runs.leaves) do
        if not leaf.dimension then
            local value = operations.constant(unit, leaf.node.type, lanes, phase % leaf.divisor)
            at:define(leaf.node, "(" .. value .. ")")
        end
    end
    return at
end

---Four phases of an integer, less `bias`, as the bytes of each lane: `first`, and those that follow
---it by quarters of a run.
---@param integer Expr
---@param first integer
---@param bias integer
---@return string
function Operand:bytes(integer, first, bias)
    local unit, lanes, parts = self.scope.unit, self.lanes, {}
    local c_type = unit:type("u8", 4 * lanes)
    if runs.terms_in_byte(self.runs, integer, self.k) then
        parts[1] =
            operations.convert(unit, "u8", 4 * lanes, self:phase(first, 4 * lanes):value(integer))
    else
        for byte = 0, 3 do
            local value = self:phase(first + byte * self.runs.length // 4, lanes):value(integer)
            parts[byte + 1] = ("(%s & 255) << %d"):format(
                operations.convert(unit, "u32", lanes, value),
                8 * byte
            )
        end
    end
    local text = ("(%s)(%s) - (u8)%d"):format(c_type, table.concat(parts, " | "), bias % 256)
    return unit:constant(c_type, "weights", text)
end

---@private
---@param cast Expr from `byte_casts`
---@param phase integer
---@return string
function Operand:from_bytes(cast, phase)
    local unit, lanes, integer = self.scope.unit, self.lanes, cast.args[1]
    local terms = assert(runs.terms_in_byte(self.runs, integer, self.k))
    local holder = assert(self.scope.ranges:holding({ integer }, 1))
    local bytes = self:bytes(integer, phase % terms, 0)
    local place = holder == "i8" and 3 or 0
    local zeros = operations.constant(unit, "u8", 4 * lanes, 0)
    local spread = shuffle.pick(bytes, zeros, 4 * lanes, function(byte)
        return byte % 4 == place and byte - place + phase // terms or 4 * lanes + byte
    end)
    local lowered = place > 0 and Operand.excess(self.runs, self.scope, self.k) == 1
    local words = ("(%s)%s%s"):format(unit:type("i32", lanes), spread, lowered and " >> 24" or "")
    return unit:constant(
        unit:type("f32", lanes),
        "weight",
        operations.convert(unit, "f32", lanes, words)
    )
end

---@param at Scope
---@param factors Expr[]
---@return string
local function product(at, factors)
    local values = {}
    for i, factor in ipairs(factors) do
        values[i] = at:spread(factor, at.lane.lanes)
    end
    return at.unit:constant(
        at.unit:type("f32", at.lane.lanes),
        "factor",
        table.concat(values, " * ")
    )
end

---The product of the factors that change within a run, times `excess`.
---@param phase integer
---@return string
function Operand:fine(phase)
    if self.runs.in_order then
        local at = self.scope:shift(self.k, phase * self.lanes):across(self.k, self.lanes)
        function at.serve(_, load)
            local leaf = self.runs.leaves[load.id]
            return leaf and not leaf.is_word and self:load(leaf) or nil
        end
        return product(at, self.runs.fine)
    end
    local at = self:phase(phase, self.lanes)
    for _, cast in ipairs(byte_casts(self.runs, self.scope, self.k)) do
        at:define(cast, self:from_bytes(cast, phase))
    end
    return product(at, self.runs.fine)
end

---@param e Expr that is the same throughout a run
---@return string
function Operand:value(e)
    return self:phase(0, self.lanes):spread(e, self.lanes)
end

---The product of the other factors, if there are any.
---@return string?
function Operand:coarse()
    return #self.runs.coarse > 0 and product(self:phase(0, self.lanes), self.runs.coarse) or nil
end

return Operand
