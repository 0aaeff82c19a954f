-- The C that all groups share on the CPU, so that it is compiled once: the maths, the folds, and
-- the walk over blocks of rows with its threads, strides and tails.

local Accumulator = require("lib.accumulator")
local Unit = require("lib.unit")
local element = require("lib.element")
local form = require("lib.quick.form")
local fragment = require("lib.quick.fragment")
local maths = require("lib.maths.init")
local operations = require("lib.operations")

local shared = {}

local CHEAP = { floor = true, ceil = true, round = true, sqrt = true, min = true, max = true }
local BINARY = { pow = true, atan2 = true, floordiv = true, mod = true }

---By target and key. Writing these anew for each group would take most of a template's time.
---@type table<string, { name: string, text: string }>
local written = {}

---Adds the helpers that `define` asks of a unit, and gives the name that it gives.
---@param unit Unit
---@param key string
---@param define fun(blank: Unit): string
---@return string
local function remembered(unit, key, define)
    local place = unit.target.name .. " " .. key
    if not written[place] then
        local blank = Unit.new(unit.target)
        local name = define(blank)
        written[place] = { name = name, text = fragment.helpers(blank) }
    end
    unit:need(key, function()
        return written[place].text
    end)
    return written[place].name
end

local HIDDEN = '__attribute__((visibility("hidden"))) '

---Declares `symbol`, which is defined in an object of its own.
---@param unit Unit
---@param symbol string
---@param declare fun(blank: Unit): string gives the declaration, with no semicolon
---@param define fun(blank: Unit): string gives the definition
---@return string symbol
local function import(unit, symbol, declare, define)
    return remembered(unit, symbol, function(blank)
        return blank:need(symbol, function()
            local apart = Unit.new(unit.target)
            apart:line("%s%s;", HIDDEN, declare(apart))
            apart:line(define(apart))
            return HIDDEN .. declare(blank) .. ";" .. fragment.import(symbol, apart)
        end)
    end)
end

---As `maths.call`, but all except the cheapest functions stay out of line.
---@param unit Unit
---@param op string
---@param name TypeName
---@param lanes integer?
---@return string
function shared.maths(unit, op, name, lanes)
    local own = ("shared_%s_%s"):format(op, unit:type(name, lanes))
    if CHEAP[op] then
        return remembered(unit, own, function(blank)
            return maths.call(blank, op, name, lanes)
        end)
    end
    local function head(blank)
        local pattern = BINARY[op] and "$T $own($T x, $T y)" or "$T $own($T x)"
        return Unit.fill(pattern, { T = blank:type(name, lanes), own = own })
    end
    return import(unit, own, head, function(blank)
        local inner = maths.call(blank, op, name, lanes)
        return ("%s { return %s(%s); }"):format(head(blank), inner, BINARY[op] and "x, y" or "x")
    end)
end

local SWEEP_TYPES = [[
typedef struct {
    void *start;
    i64 step, width;
} stream;
typedef void (*row_function)(const copt_call *call, void *const *at, i64 first, i64 count);
typedef struct {
    const void *identity;
    u64 (*add)(u64 total, const void *terms, i64 count);
    u64 (*merge)(u64 total, u64 other);
} fold;]]

---@param declaration string which may use those types
---@return fun(blank: Unit): string
local function with_sweep_types(declaration)
    return function(blank)
        blank:need("stream", function()
            return SWEEP_TYPES
        end)
        return declaration
    end
end

local SWEEP_HEAD = [[
u64 run_sweep(const copt_call *call, row_function rows, const stream *streams, i64 stream_count,
              i64 count, const fold *fold)]]

-- A group's own function sees only whole vectors of contiguous rows. Strided streams and the last
-- block go through buffers, where the last row fills the spare lanes. The last stream is written.
-- How rows are cut into parts depends on their number alone, so sums do not vary with the threads.
local SWEEP = [[
enum { MOST_LANES = 64, MOST_ROWS = 512, BUFFER_WORDS = 7936, MOST_PARTS = 256, PART_ROWS = 4096 };
typedef struct {
    const copt_call *call;
    row_function rows;
    const stream *streams;
    const fold *fold;
    i64 stream_count, count, part_rows;
    u64 *totals;
} sweep;
OUTLINE void copy_rows(void *to, i64 to_step, const void *from, i64 step, i64 width, i64 count) {
    if (width == 4) {
        for (i64 i = 0; i < count; i++) ((u32 *)to)[i * to_step] = ((const u32 *)from)[i * step];
    } else {
        for (i64 i = 0; i < count; i++) ((u64 *)to)[i * to_step] = ((const u64 *)from)[i * step];
    }
}
static void sweep_part(const void *context, i64 part, int worker) {
    const sweep *s = context;
    _Alignas(64) u64 buffers[BUFFER_WORDS];
    void *at[BUFFER_WORDS / MOST_LANES];
    const i64 last = s->stream_count - 1, end = lesser(s->count, (part + 1) * s->part_rows);
    const i64 block = lesser(MOST_ROWS, BUFFER_WORDS / s->stream_count & -MOST_LANES);
    const stream *result = &s->streams[last];
    u64 total = s->fold ? *(const u64 *)s->fold->identity : 0;
    for (i64 first = part * s->part_rows; first < end; first += block) {
        const i64 count = lesser(block, end - first), spare = -count & (MOST_LANES - 1);
        for (i64 i = 0; i <= last; i++) {
            const stream *x = &s->streams[i];
            char *place = (char *)x->start + first * x->step * x->width;
            at[i] = x->step == 1 && !spare ? place : (char *)(buffers + i * block);
            if (at[i] != place && i < last) {
                char *after = (char *)at[i] + count * x->width;
                copy_rows(at[i], 1, place, x->step, x->width, count);
                copy_rows(after, 1, after - x->width, 0, x->width, spare);
            }
        }
        s->rows(s->call, at, first, count);
        if (s->fold) {
            total = s->fold->add(total, at[last], count);
        } else if (result->step != 1 || spare) {
            char *place = (char *)result->start + first * result->step * result->width;
            copy_rows(place, result->step, at[last], 1, result->width, count);
        }
    }
    s->totals[part] = total;
}
$head {
    u64 totals[MOST_PARTS], total = fold ? *(const u64 *)fold->identity : 0;
    const i64 part_rows = (greater(count, 0) / (MOST_PARTS * PART_ROWS) + 1) * PART_ROWS;
    const i64 parts = (greater(count, 0) + part_rows - 1) / part_rows;
    const sweep s = {call, rows, streams, fold, stream_count, count, part_rows, totals};
    const i64 threads = lesser(call->threads, count / PART_ROWS);
    if (threads > 1) call->parallel(threads, parts, sweep_part, &s);
    for (i64 part = 0; part < parts; part++) {
        if (threads <= 1) sweep_part(&s, part, 0);
        if (fold) total = fold->merge(total, totals[part]);
    }
    return total;
}]]

---Defines `stream`, and gives the function that runs a sweep.
---@param unit Unit
---@return string
function shared.sweep(unit)
    return import(unit, "run_sweep", with_sweep_types(SWEEP_HEAD), function()
        return Unit.fill(SWEEP, { head = SWEEP_HEAD })
    end)
end

local FOLD = [[
static u64 ${name}_merge(u64 total, u64 other) {
    const $W a = __builtin_bit_cast($W, total), b = __builtin_bit_cast($W, other);
    return __builtin_bit_cast(u64, ($W)($merged));
}
static u64 ${name}_add(u64 total, const void *terms, i64 count) {
    $V a = $identity, b;
    i64 at = 0;
    for (; at + $lanes <= count; at += $lanes) {
        __builtin_memcpy(&b, (const $T *)terms + at, sizeof b);
        a = $stepped;
    }
    if (at < count) {
        $T rest[$lanes];
        for (i64 i = 0; i < $lanes; i++) {
            rest[i] = at + i < count ? ((const $T *)terms)[at + i] : $neutral;
        }
        __builtin_memcpy(&b, rest, sizeof b);
        a = $stepped;
    }
    $halving
    return ${name}_merge(total, __builtin_bit_cast(u64, ($W)$result));
}
static const $W ${name}_identity = $neutral;
const fold $name = {&${name}_identity, ${name}_add, ${name}_merge};]]

---@param unit Unit
---@param name string
---@param kind string
---@param term TypeName
---@return string
local function fold_text(unit, name, kind, term)
    local wide, lanes = shared.total_type(term), 4 * unit.target.vector_bytes // element.bytes(term)
    local function combine(type_name, width, x, y)
        return operations.apply(unit, form.COMBINE[kind], type_name, width, { x, y })
    end
    local halving, last, width = {}, "a", lanes
    while width > 2 do
        width = width // 2
        local value = combine(term, width, last .. ".lo", last .. ".hi")
        last = "half" .. width
        halving[#halving + 1] = ("const %s %s = %s;"):format(unit:type(term, width), last, value)
    end
    local identity = Accumulator.identity(kind, term)
    return Unit.fill(FOLD, {
        name = name,
        T = term,
        W = wide,
        V = unit:type(term, lanes),
        lanes = lanes,
        identity = operations.constant(unit, term, lanes, identity),
        neutral = operations.constant(unit, term, nil, identity),
        merged = combine(wide, nil, "a", "b"),
        stepped = combine(term, lanes, "a", "b"),
        halving = table.concat(halving, "\n    "),
        result = ("(%s)"):format(combine(term, nil, last .. ".x", last .. ".y")),
    })
end

---A fold takes each block in its terms' type, and the blocks' total in this one.
---@param term TypeName
---@return TypeName
function shared.total_type(term)
    return term:sub(1, 1) .. "64"
end

---The total of a sweep, from the bits that it returns.
---@param term TypeName
---@param bits string
---@return string
function shared.total(term, bits)
    return ("__builtin_bit_cast(%s, %s)"):format(shared.total_type(term), bits)
end

---Defines the `fold` of a reduction, and gives its name.
---@param unit Unit
---@param reduction Expr
---@return string
function shared.fold(unit, reduction)
    local kind, term = reduction.reduction, reduction.args[1].type
    local name = ("fold_%s_%s"):format(kind, term)
    return import(unit, name, with_sweep_types("extern const fold " .. name), function(blank)
        return fold_text(blank, name, kind, term)
    end)
end

return shared
