-- One C source in the making: its lines, and the types and helpers that they turn out to need.

---How a language other than the CPU's C differs from it. It has scalar values only.
---@class Dialect
---@field prelude string
---@field spelling Spelling?
---@field vector_literal string? a pattern for a type and its elements, if not as in OpenCL
---@field widen table<TypeName, string> bodies of its own conversions of `a` from f16 or bf16
---@field narrow table<TypeName, string> and of those to them
---@field machine table? what the maths take for the target, if not the host
---@field apply fun(unit: Unit, op: string, name: TypeName, args: string[]): string? nil if as in C
---@field reinterpret fun(to: TypeName, value: string): string

---@class Unit
---@field target Target
---@field dialect Dialect?
---@field maths (fun(unit: Unit, op: string, name: TypeName, lanes: integer?): string)? in place of
--- `maths.call`
---@field counter TypeName of loop variables and counts
---@field hopes Hopes? of the OpenCL kernel in the making
---@field current { open: boolean } the innermost C block; what it declares is visible while open
---@field private helpers string[]
---@field private defined table<string, true>
---@field private lines string[]
---@field private depth integer
---@field private serial integer
local Unit = {}
Unit.__index = Unit

Unit.BASICS = [[
typedef __INT8_TYPE__ i8;
typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef u16 f16;
typedef u16 bf16;
typedef float f32;
typedef double f64;
#define INLINE static inline __attribute__((always_inline))
#define OUTLINE static __attribute__((noinline))
INLINE i64 lesser(i64 a, i64 b) { return a < b ? a : b; }
INLINE i64 greater(i64 a, i64 b) { return a > b ? a : b; }
]]

-- `copt_call` is the struct of runtime/call.h.
local PRELUDE = Unit.BASICS
    .. [[
typedef void (*copt_task)(const void *context, i64 task, int worker);
typedef struct copt_call {
    const i64 *sizes;
    void *const *arrays;
    char *scratch;
    void (*parallel)(int threads, i64 count, copt_task task, const void *context);
    int threads;
    int (*claim_tiles)(void);
    void (*launch)(const struct copt_call *call, const void *launch);
    void *device;
    int capability;
} copt_call;
]]

---@param target Target
---@param dialect Dialect?
---@return Unit
function Unit.new(target, dialect)
    return setmetatable({
        target = target,
        dialect = dialect,
        counter = "i64",
        current = { open = true },
        helpers = {},
        defined = {},
        lines = {},
        depth = 0,
        serial = 0,
    }, Unit)
end

---Replaces each `$word` or `${word}` in `pattern` from `values`.
---@param pattern string
---@param values table<string, string|number>
---@return string
function Unit.fill(pattern, values)
    local function value(word)
        return tostring(values[word] or error("no value for $" .. word))
    end
    return (pattern:gsub("%${([%w_]+)}", value):gsub("%$([%w_]+)", value))
end

---Defines the helper `name` once, after the helpers that `define` itself asks for.
---@param name string
---@param define fun(): string
---@return string name
function Unit:need(name, define)
    if not self.defined[name] then
        self.defined[name] = true
        local definition = define()
        self.helpers[#self.helpers + 1] = definition
    end
    return name
end

---The C name of a type: `f32` with no `lanes`, else an extended vector such as `f32x8`.
---@param element string not "bool"
---@param lanes integer?
---@return string
function Unit:type(element, lanes)
    if not lanes then
        return element
    end
    local name = element .. "x" .. lanes
    return self:need(name, function()
        return ("typedef %s %s __attribute__((ext_vector_type(%d)));"):format(element, name, lanes)
    end)
end

local SCALAR_TYPES = " i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 "

---A name that no other line uses.
---@param stem string
---@return string
function Unit:fresh(stem)
    self.serial = self.serial + 1
    local name = stem .. self.serial
    -- A variable such as i64 would hide the type.
    return SCALAR_TYPES:find(" " .. name .. " ", 1, true) and self:fresh(stem) or name
end

---Adds a line, formatted if there are values.
---@param line string
---@param ... string|number
function Unit:line(line, ...)
    if select("#", ...) > 0 then
        line = line:format(...)
    end
    self.lines[#self.lines + 1] = line == "" and "" or ("    "):rep(self.depth) .. line
end

---Declares a constant, and gives its name.
---@param c_type string
---@param stem string
---@param value string|integer
---@return string
function Unit:constant(c_type, stem, value)
    local name = self:fresh(stem)
    local pattern = c_type:sub(-1) == "*" and "%sconst %s = %s;" or "const %s %s = %s;"
    self:line(pattern, c_type, name, value)
    return name
end

---Declares a variable, and gives its name.
---@param c_type string
---@param stem string
---@param value string|integer
---@return string
function Unit:variable(c_type, stem, value)
    local name = self:fresh(stem)
    self:line("%s %s = %s;", c_type, name, value)
    return name
end

---A count as a single word: itself if it is one, else a new constant.
---@param stem string
---@param value Count
---@return Count
function Unit:count(stem, value)
    if type(value) == "number" or value:match("^[%w_]+$") then
        return value
    end
    return self:constant(self.counter, stem, value)
end

---Adds `head {`, what `body` adds, and `}`.
---@param head string
---@param body fun()
function Unit:block(head, body)
    self:line(head == "" and "{" or head .. " {")
    local around = self.current
    self.current, self.depth = { open = true }, self.depth + 1
    body()
    self.current.open = false
    self.current, self.depth = around, self.depth - 1
    self:line("}")
    if self.depth == 0 then
        self:line("")
    end
end

---Adds the first of the cases whose condition holds. A condition that is a boolean is settled here.
---@param ... [Condition, fun()]
function Unit:choose(...)
    local keyword = "if"
    for _, case in ipairs({ ... }) do
        if case[1] == true then
            if keyword == "if" then
                case[2]()
            else
                self:block("else", case[2])
            end
            return
        elseif case[1] then
            self:block(("%s (%s)"):format(keyword, case[1]), case[2])
            keyword = "else if"
        end
    end
end

---Adds `body` under a condition, and `otherwise` for when it fails.
---@param condition Condition
---@param body fun()
---@param otherwise fun()?
function Unit:when(condition, body, otherwise)
    self:choose({ condition, body }, otherwise and { true, otherwise })
end

---Runs `body` for a variable from `from` below `to`. No loop is written for a single known trip.
---@param stem string
---@param from Count
---@param to Count
---@param step Count
---@param body fun(at: Count)
function Unit:loop(stem, from, to, step, body)
    if type(from) == "number" and type(to) == "number" and type(step) == "number" then
        if to <= from then
            return
        elseif to - from <= step then
            return self:block("", function()
                body(from)
            end)
        end
    end
    local name = self:fresh(stem)
    local head = "for (" .. self.counter .. " $v = $from; $v < $to; $v += $step)"
    self:block(Unit.fill(head, { v = name, from = from, to = to, step = step }), function()
        body(name)
    end)
end

---@return string
function Unit:source()
    local prelude = self.dialect and self.dialect.prelude or PRELUDE
    return prelude .. table.concat(self.helpers, "\n") .. "\n\n" .. table.concat(self.lines, "\n")
end

---The source in pieces: the prelude, each helper, and the lines.
---@return string[]
function Unit:pieces()
    local pieces = { self.dialect and self.dialect.prelude or PRELUDE }
    table.move(self.helpers, 1, #self.helpers, 2, pieces)
    pieces[#pieces + 1] = table.concat(self.lines, "\n")
    return pieces
end

return Unit
