-- Lets the work-group that ends last go on with what the others left in scratch, which saves a
-- launch. OpenCL 1.2 orders no memory between work-groups, so this is only for devices that do.

local Unit = require("lib.unit")
local element = require("lib.element")

local relay = {}

local BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

relay.COUNTERS = 4096 -- COPT_COUNTERS of runtime/call.h

---@param target Target
---@return boolean
function relay.works_on(target)
    return not target.device.is_gpu or target.device.vendor == "nvidia"
end

---Whether values of this type can be passed.
---@param name TypeName
---@return boolean
function relay.carries(name)
    return element.bytes(name) == 4 or element.bytes(name) == 8
end

---@param unit Unit
local function fence(unit)
    local is_gpu = unit.target.device.is_gpu
    unit:line(
        is_gpu and '__asm__ volatile("membar.gl;" ::: "memory");'
            or "mem_fence(CLK_GLOBAL_MEM_FENCE);"
    )
end

-- Atomic accesses pass by a compute unit's own cache.
local WORDS = [[
INLINE void publish_$T(__global $T *place, $T value) {
    const union { $T whole; u32 words[$N]; } bits = {value};
    for (int i = 0; i < $N; i++) atomic_xchg((__global u32 *)place + i, bits.words[i]);
}
INLINE $T collect_$T(__global $T *place) {
    union { $T whole; u32 words[$N]; } bits;
    for (int i = 0; i < $N; i++) bits.words[i] = atomic_or((__global u32 *)place + i, 0);
    return bits.whole;
}]]

---@param unit Unit
---@param name TypeName
local function need_words(unit, name)
    unit:need("publish_" .. name, function()
        return Unit.fill(WORDS, { T = name, N = element.bytes(name) // 4 })
    end)
end

-- How a shelf is reached whose states pass between the work-groups of one launch.
---@type ShelfAccess
relay.access = {
    write = function(unit, name, cell, value)
        need_words(unit, name)
        return ("publish_%s(&%s, %s)"):format(name, cell, value)
    end,
    read = function(unit, name, cell)
        need_words(unit, name)
        return ("collect_%s(&%s)"):format(name, cell)
    end,
}

---Ends all but the last of the `parts` work-groups that come here with one `counter`. It must stand
---in the outermost block of a kernel with counters.
---@param unit Unit
---@param counter Count below COUNTERS, unless there is just one part
---@param parts Count
function relay.keep_last(unit, counter, parts)
    unit:line("__local int is_last;")
    unit:line(BARRIER)
    unit:block("if (item == 0)", function()
        fence(unit) -- It orders what the barrier has shown to this work-item too.
        local pattern = "is_last = %s == 1 || atomic_inc(counters + %s) == %s - 1;"
        unit:line(pattern, parts, counter, parts)
        unit:line("if (is_last && %s > 1) atomic_xchg(counters + %s, 0);", parts, counter)
        unit:block("if (is_last)", function()
            fence(unit)
        end)
    end)
    unit:line(BARRIER)
    unit:line("if (!is_last) return;")
end

return relay
