-- Tests what lib.maths promises a template. Usage: lua interface.lua TEMPLATES CLANG

package.path = arg[1] .. "/?.lua"
local Unit = require("lib.unit")
local maths = require("lib.maths.init")

---@return Unit
local function sse2_unit()
    return Unit.new({
        name = "x86-64",
        architecture = "x86_64",
        features = { sse2 = true },
        vector_bytes = 16,
        vector_registers = 16,
    })
end

local tests = {}

function tests.only_operations_of_the_language_are_offered()
    assert(maths.has("exp") and maths.has("floordiv"))
    assert(maths.has("add") == false and maths.has("power_of_two") == false)
end

function tests.a_bad_request_is_refused_by_name()
    for message, request in pairs({
        ["add of f32"] = { "add", "f32", 4 },
        ["exp of i32"] = { "exp", "i32", 4 },
        ["power of two of lanes, not 12"] = { "exp", "f32", 12 },
    }) do
        local accepted, reason = pcall(maths.call, sse2_unit(), table.unpack(request))
        assert(not accepted and reason:find(message, 1, true), reason)
    end
end

function tests.a_second_request_defines_nothing_more()
    local unit = sse2_unit()
    local name = maths.call(unit, "sin", "f32", 8)
    local source = unit:source()
    assert(maths.call(unit, "sin", "f32", 8) == name and unit:source() == source)
end

function tests.every_width_compiles_in_one_unit()
    local unit = sse2_unit()
    for _, element in ipairs({ "f32", "f64" }) do
        for power = 0, 6 do
            maths.call(unit, "pow", element, 1 << power)
            maths.call(unit, "sin", element, 1 << power)
        end
    end
    local flags = "--target=x86_64-linux-gnu -fsyntax-only -Werror -Wno-psabi -xc -"
    local compiler = assert(io.popen(("%q %s"):format(arg[2], flags), "w"))
    compiler:write(unit:source())
    assert(compiler:close())
end

for name, test in pairs(tests) do
    print(name)
    test()
end
