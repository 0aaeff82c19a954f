-- An example of a template of your own: one loop of element-wise work, a few vectors at a time.
--
--     copt-gen specs/saxpy.yaml --templates examples/template

local Unit = require("lib.unit")
local cost = require("lib.cost")
local count = require("lib.count")
local frame = require("lib.frame")

---@type Template
return {
    accepts = function(group)
        local statement = group.statements[1]
        local fits = #group.statements == 1 and #statement.indices == 1
        return fits, "it is not one statement over one index"
    end,

    space = function()
        return {
            parameters = { { name = "vectors", values = { 1, 2, 4 } } },
            guesses = { { vectors = 2 } },
        }
    end,

    emit = function(group, target, point)
        local unit, statement = Unit.new(target), group.statements[1]
        local index, lanes = statement.indices[1], cost.lanes(target, { statement.value })
        local step = lanes * point.vectors
        frame.entry(unit, group, function(scope)
            local start, stop = scope:count(index.start), scope:count(index.stop)
            local rest = unit:count("rest", count.sub(stop, count.mod(scope:extent(index), step)))
            unit:loop("i", start, rest, step, function(i)
                for offset = 0, step - 1, lanes do
                    scope:at(index, count.add(i, offset)):across(index, lanes):store(statement)
                end
            end)
            unit:loop("i", rest, stop, 1, function(i)
                scope:at(index, i):store(statement)
            end)
        end)
        return unit:source()
    end,
}
