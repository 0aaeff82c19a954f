-- The host side of an OpenCL group: C that holds the OpenCL source and enqueues its kernels.
--
-- Every kernel of the source takes the same arguments: the group's sizes as `long`, its inputs and
-- outputs in order, and `__global char *scratch`. A scalar input goes by value, in its stored type;
-- all else is a `__global` pointer to the start of a buffer, which is null if the array is empty.
-- Buffers are aligned to 16 bytes, and scratch to 64.

local Unit = require("lib.unit")
local bands = require("lib.opencl.bands")
local count = require("lib.count")
local element = require("lib.element")
local frame = require("lib.frame")

local host = {}

---Enqueues a kernel after all earlier ones. `global` counts work-items, and is rounded up to whole
---work-groups; if any count is 0, nothing runs. One to three dimensions.
---@alias Launch fun(kernel: string, global: Count[], work_group: integer[], extras: LaunchExtras?)

-- Each adds an argument to the kernel, in this order.
---@class LaunchExtras
---@field bands Bands? a `long`, to be added to the number of the work-group
---@field has_counters boolean? `__global uint *`: 4096 zeros, which the kernel must leave so

---@class HostProgram
---@field source string OpenCL C 1.2
---@field launches fun(scope: Scope, launch: Launch) writes host C, which may read sizes and scalar
--- inputs but no array
---@field scratch (fun(scope: Scope): Buffer[])? they lie in order, each rounded up to 64 bytes

---NVIDIA's cards that a program is made for.
---@class Specialisation
---@field capability integer the least
---@field ptx string? an architecture of just that capability. The source is then C, which LLVM
--- compiles to PTX.
---@field dialect Dialect? of that C

---@class SpecialProgram : HostProgram
---@field cards Specialisation
---@field suits fun(scope: Scope): Condition whether it can serve a call

-- The structs are those of runtime/call.h.
host.STRUCTS = [[
typedef struct {
    f64 start, pitch;
} copt_frontier;
typedef struct {
    i64 work_groups, points, step_points;
    const copt_frontier *touched, *finished;
} copt_bands;
typedef struct {
    const void *program;
    const char *kernel;
    i64 global[3], work_group[3];
    const copt_bands *bands;
    int has_counters;
} copt_launch;
typedef struct {
    u64 key;
    const char *source;
    int size_count, array_count;
    const u8 *value_bytes;
} copt_program;]]

local PROGRAM = [[
const char copt_$name[] =
$source;
static const u8 ${name}_widths[] = {$widths};
static const copt_program ${name}_program = {$key, copt_$name, $sizes, $arrays, ${name}_widths};]]

---FNV-1a, by which the runtime finds the built program.
---@param text string
---@return integer
local function hash(text)
    local state = 0xcbf29ce484222325
    for i = 1, #text do
        state = (state ~ text:byte(i)) * 0x100000001b3
    end
    return state
end

---@param text string
---@return string
local function string_literal(text)
    local escaped = text:gsub('[\\"]', "\\%0"):gsub("[^\n -~]", function(character)
        return ("\\%03o"):format(character:byte())
    end)
    return '    "' .. escaped:gsub("\n", '\\n"\n    "') .. '"'
end

---@param group Group
---@param name string
---@param source string
---@return string
local function program_definition(group, name, source)
    local widths = {}
    for _, array in ipairs(group.arrays) do
        if array.role ~= "temporary" then
            local by_value = array.role == "input" and #array.extents == 0
            widths[#widths + 1] = (array.paired and 2 or by_value and 1 or 0)
                * element.bytes(array.type)
        end
    end
    return Unit.fill(PROGRAM, {
        name = name,
        source = string_literal(source),
        widths = table.concat(widths, ", "),
        key = element.literal("u64", hash(source)),
        sizes = #group.sizes,
        arrays = #widths,
    })
end

---@param counts Count[]
---@return string
local function three(counts)
    return ("{%s, %s, %s}"):format(counts[1], counts[2] or 1, counts[3] or 1)
end

---Defines a program, and writes its launches.
---@param scope Scope
---@param name string
---@param program HostProgram
local function launch_all(scope, name, program)
    local unit = scope.unit
    unit:need("copt_launch", function()
        return host.STRUCTS
    end)
    unit:need("copt_" .. name, function()
        return program_definition(scope.group, name, program.source)
    end)
    program.launches(scope, function(kernel, global, work_group, extras)
        assert(#global == #work_group and #global <= 3, "a launch has 1 to 3 dimensions")
        extras = extras or {}
        unit:line(
            'call->launch(call, &(copt_launch){&%s_program, "%s", %s, %s, %s, %d});',
            name,
            kernel,
            three(global),
            three(work_group),
            extras.bands and bands.describe(scope, extras.bands) or 0,
            extras.has_counters and 1 or 0
        )
    end)
end

---@param scope Scope
---@param special SpecialProgram?
---@return Condition
local function is_served_by(scope, special)
    if not special then
        return false
    end
    local cards = special.cards
    local has_card = ("call->capability %s %d"):format(cards.ptx and "==" or ">=", cards.capability)
    return count.both(has_card, special.suits(scope))
end

---The text for a template's `emit` to return.
---@param group Group
---@param target Target
---@param program HostProgram
---@param special SpecialProgram? runs in its place where it can
---@return string
function host.emit(group, target, program, special)
    local unit = Unit.new(target)
    local function either(scope, body)
        local is_special = is_served_by(scope, special)
        unit:when(is_special, function()
            body(special, "opencl")
        end, function()
            body(program, is_special and "portable" or "opencl")
        end)
    end
    frame.entry(unit, group, function(scope)
        either(scope, function(chosen, name)
            if chosen.cards and chosen.cards.ptx then
                unit:need("copt_ptx_target", function()
                    return ('const char copt_ptx_target[] = "%s";'):format(chosen.cards.ptx)
                end)
            end
            launch_all(scope, name, chosen)
        end)
    end)
    if program.scratch or special and special.scratch then
        frame.scratch(unit, group, function(scope)
            either(scope, function(chosen)
                frame.return_bytes(unit, chosen.scratch and chosen.scratch(scope) or {})
            end)
        end)
    end
    return unit:source()
end

return host
