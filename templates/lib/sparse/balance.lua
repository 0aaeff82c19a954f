-- Shares a sparse matrix among tasks by its entries, not its rows. A row that is longer than a
-- whole share is put off, and then cut into pieces for all threads.

local cost = require("lib.cost")
local count = require("lib.count")
local frame = require("lib.frame")
local grid = require("lib.grid")
local memory = require("lib.memory")

---@class SparseBalance
---@field form SparseForm
---@field first Count the first row
---@field stop Count past the last
---@field weight string of all rows
---@field threads Count
---@field tasks Count
local Balance = {}
Balance.__index = Balance

local ROW_WEIGHT = 4 -- what a row costs by itself, in entries
local LEAST_CUT_ROW = 4096

---The rows must not be empty.
---@param scope Scope
---@param form SparseForm
---@param grain integer
---@return SparseBalance
function Balance.new(scope, form, grain)
    local unit, row = scope.unit, form.row
    local self = { form = form, first = scope:count(row.start), stop = scope:count(row.stop) }
    local rows = count.mul(scope:extent(row), ROW_WEIGHT)
    self.weight = unit:constant("f64", "weight", count.add("(f64)" .. form:entries(scope), rows))
    local work = { self.weight, cost.work_at(scope, form.bodies), grid.points(scope, form.others) }
    self.threads = frame.threads(unit, work, grain)
    self.tasks = unit:count("tasks", frame.tasks(self.threads))
    return setmetatable(self, Balance)
end

---The first row of a task, by bisection. It never falls from one task to the next, even if the
---rows' starts do.
---@param scope Scope
---@param task Count up to `tasks`
---@return string
function Balance:cut(scope, task)
    local unit, form = scope.unit, self.form
    local low, high = unit:fresh("low"), unit:fresh("high")
    local origin = scope:at(form.row, self.first):count(form.entry.start)
    local aim = ("(f64)(%s) + %s * (%s) / %s"):format(origin, self.weight, task, self.tasks)
    aim = unit:constant("f64", "aim", aim)
    unit:line("i64 %s = %s < %s ? %s : %s;", low, task, self.tasks, self.first, self.stop)
    unit:line("i64 %s = %s > 0 ? %s : %s;", high, task, self.stop, self.first)
    unit:block(("while (%s < %s)"):format(low, high), function()
        local middle = unit:constant("i64", "middle", ("%s + (%s - %s) / 2"):format(low, high, low))
        local start = scope:at(form.row, middle):count(form.entry.start)
        local before = count.mul(count.sub(middle, self.first), ROW_WEIGHT)
        unit:line("if ((f64)(%s) + %s < %s) %s = %s + 1;", start, before, aim, low, middle)
        unit:line("else %s = %s;", high, middle)
    end)
    return low
end

---`put_off` has each task's long row, or -1, and last the one that is being cut.
---@param scope Scope
---@param form SparseForm
---@return Buffer[]
function Balance.buffers(scope, form)
    local tasks = frame.tasks("call->threads")
    local put_off = { name = "put_off", type = "i64", shape = { count.add(tasks, 1) } }
    return { put_off, table.unpack(form:piece_buffers(scope, tasks)) }
end

---Notes the task's last row if it is long, as no other of its rows can be, and lowers `to` past it.
---@param scope Scope
---@param from string
---@param to string a variable
function Balance:put_off(scope, from, to)
    local unit = scope.unit
    unit:line("put_off[task] = -1;")
    unit:block(("if (%s > 1 && %s < %s)"):format(self.tasks, from, to), function()
        local last = unit:constant("i64", "last", to .. " - 1")
        local start, stop = self.form:range(scope:at(self.form.row, last))
        local length = unit:constant("i64", "length", count.sub(stop, start))
        local long = "if (%s > %d && %s > %s / %s) put_off[task] = --%s;"
        unit:line(long, length, LEAST_CUT_ROW, length, self.weight, self.tasks, to)
    end)
end

---@param scope Scope in which the reductions are those of the task's piece
function Balance:store_piece(scope)
    for r, reduction in ipairs(self.form.reductions) do
        local pointer, lane = self.form:piece_pointer(scope, r, "task"), scope.lane
        if lane then
            local value = scope:spread(reduction, lane.lanes)
            memory.store(scope.unit, reduction.type, lane.lanes, pointer, value, lane.live)
        else
            scope.unit:line("*(%s) = %s;", pointer, scope:value(reduction))
        end
    end
end

return Balance
