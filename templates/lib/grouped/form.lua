-- A contraction as a product of narrow groups. A few consecutive terms of each operand share a
-- 32-bit word, and one instruction multiplies two such words and adds up the products.
--
-- A factor is `stored - bias - zero`: `stored` fits the instruction, `bias` is the 128 that changes
-- a byte's signedness, and `zero` is the formula's own zero point. Both leave the sum by algebra,
-- which is exact since integers wrap.

local Ranges = require("lib.range")
local choices = require("lib.choices")
local contraction = require("lib.contraction.form")
local element = require("lib.element")
local expr = require("lib.expr")
local grid = require("lib.grid")
local packed = require("lib.packed")

---"tiles" is AMX, "dot" takes bytes or bf16, and "pairs" takes i16. "widened" reads narrow columns
---as they lie, and widens the even and then the odd elements of their words.
---@alias GroupedEngine "tiles"|"dot"|"pairs"|"widened"

---@class GroupedSide
---@field indices Index[]
---@field value Expr
---@field type TypeName of the stored elements
---@field bias integer
---@field zero Expr? the same for all terms
---@field adds boolean? whether `zero` is added to the value instead
---@field given PanelRead? if the caller has packed it just as the instruction wants

---@class Grouped
---@field engine GroupedEngine
---@field statement Statement
---@field sum Expr
---@field type TypeName of the sums
---@field rows GroupedSide
---@field columns GroupedSide
---@field batch Index[]
---@field depth Index[]

local form = {}

form.PANEL = 16 -- columns whose words lie side by side

---The elements in a word.
---@param side GroupedSide
---@return integer
function form.group(side)
    return 4 // element.bytes(side.type)
end

---Whether the factor differs from what is stored.
---@param side GroupedSide
---@return boolean
function form.is_offset(side)
    return side.zero ~= nil or side.bias ~= 0
end

---Whether the rows operand's elements are already what the instruction takes.
---@param g Grouped
---@return boolean
function form.rows_are_stored(g)
    local value, is_spread = g.rows.value, g.engine == "widened" and g.type == "i32"
    return value.op == "load" and value.type == g.rows.type and not is_spread
end

---@param name TypeName u8 or i8
---@return TypeName
function form.opposite(name)
    return name == "u8" and "i8" or "u8"
end

---@param e Expr
---@param name TypeName
---@return boolean
local function fits(e, name)
    local low, high = Ranges.new():of(e)
    local least, most = element.limits(name)
    return not element.is_float(e.type) and low >= least and high <= most
end

---@param e Expr
---@return Expr # without the casts that change no value
local function bare(e)
    local inner = e.args[1]
    local keeps = e.op == "cast" and inner.type ~= "bool" and not element.is_float(e.type)
    return keeps and fits(inner, e.type) and bare(inner) or e
end

---@param e Expr
---@param indices Index[]
---@return boolean
local function uses_any(e, indices)
    return #grid.split(indices, function(index)
        return e.uses[index.id]
    end) > 0
end

---@param side Side
---@param value Expr
---@param name TypeName
---@return GroupedSide
local function stored_as(side, value, name)
    return { indices = side.indices, value = value, type = name, bias = 0 }
end

---An operand of one factor as bytes and a zero point, if it is that.
---@param side Side
---@param depth Index[]
---@return GroupedSide?
function form.as_bytes(side, depth)
    local factor = side.factors[1]
    local ways = { { factor } }
    if factor.op == "sub" or factor.op == "add" then
        ways[2] = factor.args
        ways[3] = factor.op == "add" and { factor.args[2], factor.args[1] } or nil
    end
    for _, way in ipairs(ways) do
        local value, zero = bare(way[1]), way[2]
        local name = fits(value, "u8") and "u8" or fits(value, "i8") and "i8"
        if name and not (zero and uses_any(zero, depth)) then
            local found = stored_as(side, value, name)
            found.zero, found.adds = zero, factor.op == "add"
            return found
        end
    end
    return nil
end

---@param side Side
---@return GroupedSide?
local function as_shorts(side)
    local value = bare(side.factors[1])
    return fits(value, "i16") and stored_as(side, value, "i16") or nil
end

---@param side Side
---@param may_round boolean
---@return GroupedSide?
local function as_bf16(side, may_round)
    local factor = side.factors[1]
    local exact = factor.op == "cast" and factor.args[1].type == "bf16"
    return (exact or may_round) and stored_as(side, exact and factor.args[1] or factor, "bf16")
        or nil
end

---The depth in the order of a packed operand, if its steps follow each other without a gap.
---@param read PanelRead
---@param depth Index[]
---@return Index[]?
local function packed_depth(read, depth)
    local load, order = read.load, {}
    local last = read.lane - 1
    for d = 2, last do
        local subscript, extent = d == last and read.along or load.args[d], load.array.extents[d]
        local index = subscript.op == "index"
            and subscript.index.role == "reduced"
            and subscript.index
        if index then
            local whole = d < last and index.stop == extent
                or d == last
                    and index.extent
                    and index.extent == (extent.value or 0) * read.group
            if index.start.value ~= 0 or #order > 0 and not whole then
                return nil
            end
            order[#order + 1] = index
        elseif #order > 0 or uses_any(subscript, depth) then
            return nil
        end
    end
    local same = #order == #depth and #grid.split(depth, grid.among(order)) == #depth
    return same and order or nil
end

---@param f Form
---@param engine GroupedEngine
---@param rows GroupedSide?
---@param columns GroupedSide?
---@return Grouped?
local function assemble(f, engine, rows, columns)
    if not (rows and columns) then
        return nil
    end
    local read = #columns.indices == 1 and packed.across(columns.value, columns.indices[1])
    local usable = read
        and read.width == form.PANEL
        and read.load.type == columns.type
        and read.across.start.value == 0
    local depth = read and usable and packed_depth(read, f.depth)
    columns.given = depth and read or nil
    rows.indices = grid.by_step(rows.indices, { f.statement.target })
    return {
        engine = engine,
        statement = f.statement,
        sum = f.sum,
        type = element.is_float(f.type) and "f32" or "i32",
        rows = rows,
        columns = columns,
        batch = f.batch,
        depth = depth or grid.by_step(f.sum.indices, expr.find({ rows.value }, "load")),
    }
end

---x86 multiplies unsigned bytes by signed ones, and Arm bytes of one kind. The side that changes
---costs a sum over the other, so it is the one whose zero point calls for that sum anyway.
---@param g Grouped
---@param mixed boolean
local function match_signs(g, mixed)
    if (g.rows.type ~= g.columns.type) ~= mixed then
        local in_rows = g.columns.given or g.rows.zero and not g.columns.zero
        local side = in_rows and g.rows or g.columns
        side.type = form.opposite(side.type)
        side.bias = fits(side.value, side.type) and 0 or side.type == "u8" and 128 or -128
    end
end

---@param f Form
---@param target Target
---@param offer fun(engine: GroupedEngine, rows: GroupedSide?, columns: GroupedSide?): Grouped?
local function offer_integers(f, target, offer)
    -- The first AVX has no integer instructions as wide as its registers.
    local features = target.features
    local x86 = target.architecture == "x86_64" and features.avx == features.avx2
    if features["amx-int8"] and features.avx512vnni then
        offer("tiles", form.as_bytes(f.rows, f.depth), form.as_bytes(f.columns, f.depth))
    end
    local has_dot = features.dotprod
        or features[target.vector_bytes == 64 and "avx512vnni" or "avxvnni"]
    local dot = has_dot
        and offer("dot", form.as_bytes(f.rows, f.depth), form.as_bytes(f.columns, f.depth))
    if dot then
        match_signs(dot, x86)
    elseif x86 and not offer("widened", as_shorts(f.rows), form.as_bytes(f.columns, f.depth)) then
        offer("pairs", as_shorts(f.rows), as_shorts(f.columns))
    end
end

---@param f Form
---@param target Target
---@param may_round boolean
---@param offer fun(engine: GroupedEngine, rows: GroupedSide?, columns: GroupedSide?): Grouped?
local function offer_floats(f, target, may_round, offer)
    if target.features["amx-bf16"] then
        offer("tiles", as_bf16(f.rows, may_round), as_bf16(f.columns, may_round))
    end
    -- On the CPUs that have tiles too, `vdpbf16ps` is slower than two multiply-adds.
    local dot = target.features.avx512bf16
        and not target.features["amx-bf16"]
        and (choices.fixed(f.rows.indices) or math.huge) > 2
        and offer("dot", as_bf16(f.rows, may_round), as_bf16(f.columns, may_round))
    if not dot then
        offer("widened", stored_as(f.rows, f.rows.factors[1], "f32"), as_bf16(f.columns, false))
    end
end

---Every way to compute a group, those along its last index first.
---@param group Group
---@param target Target
---@param tiles boolean whether to give the ways on AMX, or those on vectors
---@return Grouped[] ways, string? reason if there are none
function form.of_group(group, target, tiles)
    local forms, reason = contraction.of_group(group)
    local ways = {}
    for _, f in ipairs(forms) do
        local function offer(engine, rows, columns)
            local g = assemble(f, engine, rows, columns)
            if g and (engine ~= "widened" or g.columns.given) then
                ways[#ways + 1] = (engine == "tiles") == tiles and g or nil
                return g
            end
        end
        local is_pair = #f.rows.factors == 1 and #f.columns.factors == 1
        if is_pair and (f.type == "i32" or f.type == "u32") then
            offer_integers(f, target, offer)
        elseif is_pair and f.type == "f32" then
            offer_floats(f, target, group.numerics.multiply == "bf16", offer)
        end
    end
    return ways, reason or #ways == 0 and "the target has no product for such operands" or nil
end

return form
