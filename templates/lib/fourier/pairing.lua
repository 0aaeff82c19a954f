-- Between complex numbers in memory, whose parts alternate, and a vector for each part.

local access = require("lib.access")
local count = require("lib.count")
local element = require("lib.element")
local expr = require("lib.expr")
local memory = require("lib.memory")
local shuffle = require("lib.shuffle")

local pairing = {}

---The loads and indices that vary with `index`, outside transforms and subscripts.
---@param roots Expr[]
---@param index Index
---@return Expr[]
function pairing.leaves(roots, index)
    local leaves = {}
    expr.walk(roots, function(e)
        local is_transform = e.reduction == "dft_real" or e.reduction == "dft_imag"
        local is_leaf = e.op == "load" or e.op == "index" or e.op == "reduce"
        if is_leaf and not is_transform and e.uses[index.id] then
            leaves[#leaves + 1] = e
        end
        return not is_leaf
    end)
    return leaves
end

---Which part a load reads, if it reads pairs that lie side by side along `index`.
---@param e Expr
---@param index Index
---@param type_name TypeName
---@return integer?
function pairing.part_of(e, index, type_name)
    local last = #e.args
    local fits = e.op == "load"
        and e.type == type_name
        and expr.step(e, index) == 2
        and not expr.may_leave(e)
        and e.array.extents[last].value == 2
        and e.array.strides[last].value == 1
    return fits and e.args[last].op == "const" and math.tointeger(e.args[last].value) or nil
end

---@param f FourierTransform
---@param index Index
---@return boolean # whether the results are pairs that lie side by side along `index`
function pairing.fits_target(f, index)
    local target = f.statement.target
    return f.part ~= nil
        and target.type == f.type
        and expr.step(target, f.part) == 1
        and expr.step(target, index) == 2
end

---@param e FourierEngine
---@param x string
---@param y string the elements that follow
---@param woven boolean?
---@return Phasor
function pairing.part(e, x, y, woven)
    local z = {}
    for part = 1, 2 do
        z[part] = e.butterfly:let(
            "%s",
            shuffle.pick(x, y, e.lanes, function(lane)
                return 2 * (woven and e:woven(lane) or lane) + part - 1
            end)
        )
    end
    return z
end

---The live lanes of the two vectors in memory.
---@param lane Lane
---@return Count?, Count?
local function lives(lane)
    local reals = lane.live and count.mul(lane.live, 2)
    return reals and count.min(reals, lane.lanes),
        reals and count.max(count.sub(reals, lane.lanes), 0)
end

---A pass walks too many streams at once for the hardware to follow.
---@param e FourierEngine
---@param pointer string to a vector of complex numbers
local function look_ahead(e, pointer)
    local bytes = e.prefetch > 0 and 2 * e.lanes * element.bytes(e.butterfly.type) or 0
    for offset = 0, bytes - 1, 64 do
        memory.prefetch(e.unit, ("(const char *)(%s) + %d"):format(pointer, e.prefetch + offset), 2)
    end
end

---@param e FourierEngine
---@param scope Scope
---@param load Expr
---@param woven boolean?
---@return string? # nil unless it reads pairs along the lanes
function pairing.load(e, scope, load, woven)
    local lane = scope.lane
    local part = lane and pairing.part_of(load, lane.index, load.type)
    if not (lane and part and load.type == e.butterfly.type) then
        return nil
    end
    local pointer, halves, live = access.pointer(scope, load), {}, { lives(lane) }
    if part == 0 then
        look_ahead(e, pointer)
    end
    for half = 1, 2 do
        local address = ("%s + %d"):format(pointer, (half - 1) * lane.lanes - part)
        halves[half] = memory.load(scope.unit, load.type, lane.lanes, address, live[half])
    end
    return pairing.part(e, halves[1], halves[2], woven)[part + 1]
end

---@param e FourierEngine
---@param scope Scope at the real part
---@param target Expr
---@param z Phasor
---@param woven boolean?
function pairing.store(e, scope, target, z, woven)
    local lanes, lane_of = scope.lane.lanes, {}
    for lane = 0, lanes - 1 do
        lane_of[woven and e:woven(lane) or lane] = lane
    end
    local pointer, live = access.pointer(scope, target), { lives(scope.lane) }
    look_ahead(e, pointer)
    for half = 0, 1 do
        local mixed = shuffle.pick(z[1], z[2], lanes, function(lane)
            return lane_of[(half * lanes + lane) // 2] + lane % 2 * lanes
        end)
        local address = ("%s + %d"):format(pointer, half * lanes)
        memory.store(scope.unit, target.type, lanes, address, mixed, live[half + 1])
    end
end

return pairing
