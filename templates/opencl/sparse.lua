-- Reductions over ranges that an array gives: a CSR matrix times a vector or a matrix, embedding
-- bags. A team of work-items shares each result. With `cut`, the rows that are far longer than
-- others are only listed; whole work-groups then take pieces of them, and a last kernel merges
-- those. `cut` is the number of pieces of all rows together, and so the most rows in the list.

local Form = require("lib.sparse.form")
local Program = require("lib.opencl.program")
local count = require("lib.count")
local grid = require("lib.grid")
local sparse = require("lib.opencl.sparse")

---@type Template
return {
    priority = 65,

    accepts = function(group)
        local form, objection = Form.new(group)
        return form ~= nil, objection
    end,

    space = function(group, target)
        local form, sizes = assert(Form.new(group)), Program.sizes(target, 32, 512)
        local team = #form.others > 0 and 1 or target.device.is_gpu and 8 or 1
        return {
            parameters = {
                { name = "size", values = sizes },
                { name = "team", values = { 1, 2, 4, 8, 16, 32, 64 } },
                { name = "cut", values = form:may_cut_rows() and { 0, 16, 256, 2048 } or { 0 } },
            },
            guesses = {
                { size = 128, team = team, cut = 2048 },
                { cut = 0 },
                { team = 2, cut = 0 },
                { team = 32, cut = 0 },
                { team = 1 },
            },
            valid = function(point)
                return point.team <= point.size
            end,
        }
    end,

    emit = function(group, target, point)
        local form = assert(Form.new(group))
        local program = Program.new(group, target, point.cut > 0 and function(scope)
            return {
                { name = "listed", type = "u32", shape = { 1 } },
                { name = "long_rows", type = "i64", shape = { point.cut } },
                table.unpack(form:piece_buffers(scope, point.cut)),
            }
        end or nil)
        local function if_any(tasks)
            return function(scope)
                return count.mul(count.min(1, grid.points(scope, group.outer)), tasks(scope))
            end
        end
        if point.cut > 0 then
            program:each("reset", 1, function()
                return 1
            end, function(scope)
                scope.unit:line("*listed = 0;")
            end)
        end
        program:add({
            name = "rows",
            size = point.size,
            work_groups = function(scope)
                return count.ceil_div(grid.points(scope, group.outer), point.size // point.team)
            end,
            body = function(scope)
                sparse.rows(scope, form, point)
            end,
        })
        if point.cut > 0 then
            program:add({
                name = "pieces",
                size = point.size,
                work_groups = if_any(function()
                    return point.cut
                end),
                body = function(scope)
                    sparse.pieces(scope, form, point)
                end,
            })
            local results = if_any(function(scope)
                return count.mul(point.cut, grid.points(scope, form.others))
            end)
            program:each("merge", point.size, results, function(scope, task)
                sparse.merge(scope, form, point, task)
            end)
        end
        return program:emit()
    end,
}
