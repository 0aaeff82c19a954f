-- Recognises an operand that repeats in runs along the reduced index k: several weights in a byte
-- or a word (`k // 2` and `k % 2`), and scales that a block shares (`k // 32`).
--
-- A vector lane takes a whole run of terms, one *phase* after another. So each `k % c` is a
-- constant in a phase, and each load is either one 32-bit word or one element for the whole run.

local element = require("lib.element")
local expr = require("lib.expr")

local runs = {}

---@class RunLeaf a part of the operand that depends on k directly
---@field node Expr a load, or a remainder of k
---@field divisor integer of k
---@field dimension integer? of a load, the one that k moves
---@field is_word boolean? a lane reads its run as one word

---@class Runs
---@field length integer terms in a run
---@field leaves table<integer, RunLeaf> by the node's id
---@field loads RunLeaf[] those that are loads
---@field fine Expr[] the factors that change within a run
---@field coarse Expr[] the others
---@field in_order boolean each term has an element of its own, and a whole step shares the rest. So
--- a phase can just as well be the next terms in order, which x86 widens as it loads them.

local LONGEST = 32

---@param e Expr
---@param k Index
---@param op "floordiv"|"mod"
---@return integer? # the divisor, if `e` is that operation on k, perhaps written with bits
local function divisor_of(e, k, op)
    local by = #e.args == 2 and e.args[1].op == "index" and e.args[1].index == k and e.args[2]
    local value = by and by.op == "const" and math.tointeger(by.value)
    if not value or value < 0 then
        return nil
    elseif op == "floordiv" and e.op == "shr" and value < 31 then
        return 1 << value
    elseif op == "mod" and e.op == "bitand" and value & (value + 1) == 0 then
        return value + 1
    end
    return e.op == op and value > 0 and value or nil
end

---@param load Expr
---@param k Index
---@return RunLeaf?
local function read_of(load, k)
    local leaf
    for d, subscript in ipairs(load.args) do
        if subscript.uses[k.id] then
            local divisor = subscript.op == "index" and 1 or divisor_of(subscript, k, "floordiv")
            if leaf or not divisor then
                return nil
            end
            leaf = { node = load, divisor = divisor, dimension = d }
        end
    end
    return not expr.may_leave(load) and load.type ~= "bool" and leaf or nil
end

---@param roots Expr[]
---@param k Index
---@return RunLeaf[]? # nil if k is used in any other way
local function leaves_of(roots, k)
    local leaves, regular = {}, true
    expr.walk(roots, function(e)
        local modulus = divisor_of(e, k, "mod")
        if not e.uses[k.id] then
            return false
        elseif not modulus and e.op ~= "load" and e.op ~= "index" then
            return true
        end
        local leaf = modulus and { node = e, divisor = modulus }
            or e.op == "load" and read_of(e, k)
            or nil
        regular, leaves[#leaves + 1] = regular and leaf ~= nil, leaf
        return false
    end)
    return regular and leaves or nil
end

---@param leaf RunLeaf
---@param length integer
---@return boolean
local function fills_a_word(leaf, length)
    return leaf.dimension ~= nil
        and (length > leaf.divisor or length > 1 and not element.is_float(leaf.node.type))
        and element.bytes(leaf.node.type) * length == 4 * leaf.divisor
        and leaf.node.array.strides[leaf.dimension].value == 1
end

---Whether each of a vector's runs reads one element, in the same pattern at every step.
---@param leaf RunLeaf
---@param length integer
---@param lanes integer
---@return boolean
local function is_shared(leaf, length, lanes)
    local by, step = leaf.divisor, length * lanes
    return by % length == 0 and (by % step == 0 or step % by == 0)
end

---How many of the leaves are words in runs of `length`; nil if a leaf does not fit such runs.
---@param leaves RunLeaf[]
---@param length integer
---@param lanes integer
---@return integer?
local function words_in(leaves, length, lanes)
    local words = 0
    for _, leaf in ipairs(leaves) do
        local by, shared = leaf.divisor, is_shared(leaf, length, lanes)
        if fills_a_word(leaf, length) then
            words = words + 1
        elseif leaf.dimension and not shared or not leaf.dimension and length % by ~= 0 then
            return nil
        end
    end
    return words
end

---@param product Expr
---@param factors Expr[]
local function flatten(product, factors)
    if product.op == "mul" then
        flatten(product.args[1], factors)
        flatten(product.args[2], factors)
    else
        factors[#factors + 1] = product
    end
end

---Whether `e` reads only what a run shares, only what changes within it, or both.
---@param found Runs
---@param e Expr
---@param k Index
---@return "coarse"|"fine"|"mixed"
function runs.pace(found, e, k)
    local changes, shares = false, false
    for _, leaf in ipairs(assert(leaves_of({ e }, k))) do
        local is_fine = not leaf.dimension or found.leaves[leaf.node.id].is_word == true
        changes, shares = changes or is_fine, shares or not is_fine
    end
    return not changes and "coarse" or shares and "mixed" or "fine"
end

---@param f Form
---@param found Runs
local function sort_factors(f, found)
    local factors = {}
    for _, factor in ipairs(f.columns.factors) do
        flatten(factor, factors)
    end
    for _, factor in ipairs(factors) do
        local changes = runs.pace(found, factor, f.depth[1]) ~= "coarse"
        table.insert(changes and found.fine or found.coarse, factor)
    end
end

---The runs of the form's columns operand: the shortest in which the most loads are words.
---@param f Form
---@param target Target
---@return Runs?
function runs.of(f, target)
    local k, lanes = f.depth[1], expr.lanes(target, "f32")
    local leaves = #f.depth == 1 and k.start.value == 0 and leaves_of(f.columns.factors, k) or {}
    local divides, length, most = false, nil, -1
    for _, leaf in ipairs(leaves) do
        divides = divides or leaf.divisor > 1
    end
    for shift = 0, divides and math.log(LONGEST, 2) or -1 do
        local words = words_in(leaves, 1 << shift, lanes)
        if words and words > most then
            length, most = 1 << shift, words
        end
    end
    if not length then
        return nil
    end
    local found = { length = length, leaves = {}, loads = {}, fine = {}, coarse = {} }
    found.in_order = target.architecture == "x86_64" and length > 1
    for _, leaf in ipairs(leaves) do
        leaf.is_word, found.leaves[leaf.node.id] = fills_a_word(leaf, length), leaf
        found.loads[#found.loads + 1] = leaf.dimension and leaf or nil
        local whole = leaf.divisor == 1 or leaf.divisor % (length * lanes) == 0
        found.in_order = found.in_order and leaf.dimension ~= nil and whole
    end
    sort_factors(f, found)
    if #found.fine == 0 then
        found.fine, found.coarse = found.coarse, {}
    end
    return found
end

---How many runs side by side, up to four, share all that one shares; 0 if even one is too long.
---@param found Runs
---@param longest number terms
---@param lanes integer
---@return integer
function runs.words_together(found, longest, lanes)
    for _, words in ipairs({ 4, 2, 1 }) do
        local fits = words * found.length <= longest
        for _, leaf in ipairs(found.loads) do
            fits = fits and (leaf.is_word or is_shared(leaf, words * found.length, lanes))
        end
        if fits then
            return words
        end
    end
    return 0
end

---The terms that share each byte of `e`'s loads, if `e` follows from those bytes alone.
---@param found Runs
---@param e Expr
---@param k Index
---@return integer?
function runs.terms_in_byte(found, e, k)
    local terms = found.length // 4
    for _, leaf in ipairs(terms > 0 and leaves_of({ e }, k) or {}) do
        local known = found.leaves[leaf.node.id]
        local fits = known.is_word and known.divisor == terms
            or not known.dimension and terms % known.divisor == 0
        if not fits then
            return nil
        end
    end
    return terms > 0 and e.uses[k.id] and terms or nil
end

return runs
