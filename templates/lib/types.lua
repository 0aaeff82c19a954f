---@meta
-- The template interface, version 1: what a template is given, and what it gives back.
-- All that it is given is read-only. Equal expressions are one table, so `==` compares structure.

---@alias TypeName "bool"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f32"|"f64"
---| "f16" # this and bf16 are only loaded, stored, cast and bitcast; in C they are their bits
---| "bf16"

---@class Group
---@field version integer
---@field sizes string[] C names of the run-time sizes, in the order of `call->sizes`
---@field arrays Array[] inputs and outputs in the order of `call->arrays`, then temporaries
---@field indices Index[]
---@field statements Statement[] they take effect in order
---@field outer Index[] indices of every statement whose values do not meet: whatever the group
--- writes, it reads only at these same indices. Their loops can enclose all the statements.
---@field numerics Numerics

---@class Numerics
---@field accumulate "default"|"f64"|"compensated"
---@field deterministic boolean
---@field multiply "exact"|"tf32"|"bf16"

---@class Array
---@field id integer its place in `group.arrays`
---@field name string a C name, unique in the group. Given names end in `_`; a template's must not.
---@field type TypeName
---@field role "input"|"output"|"temporary"
---@field extents Expr[] none for a scalar
---@field strides Expr[] in elements
---@field boundary "none"|"pad"|"clamp"|"wrap"|"mirror"
---@field pad Expr? the constant of `pad`
---@field alignment integer bytes
---@field paired boolean a complex scalar input: its one extent is 2, and a device gets it by value
---@field updated boolean an output whose old values are read. Element-wise siblings may read its
--- new ones by the same expression: `Scope:store` sees to that, and else `Scope:forget` it.

---@class Index
---@field id integer its place in `group.indices`
---@field name string a C name, unique in the group
---@field role "kept"|"reduced"
---@field start Expr
---@field stop Expr excluded; the range is empty if it is not above `start`
---@field extent integer? the trip count, if it is a constant
---@field typical integer a likely trip count, for `space` alone: `emit` must not depend on it
---@field uniform boolean whether the bounds use no index

---@class Statement
---@field array Array
---@field indices Index[] its loops, outermost first
---@field target Expr the element written, as a load
---@field value Expr
---@field recurrence { index: Index, backward: boolean }? that index runs in order, and the value
--- reads the array at earlier steps. `Scope:forget` it after each.
---@field scatter Scatter? if the value is one. Its statement is then alone in the group.

-- A reduction over `where(filter, term, identity)` whose filter equates indices with keys.
---@class Scatter
---@field indices Index[] of the statement
---@field keys Expr[] for each of them, an i64 that uses none of them. Nor do the reduced ranges.
---@field condition Expr the rest of the filter
---@field term Expr

-- A field that is said to be "of" one kind of node is nil in the others.
---@class Expr
---@field id integer unique in the group, and above those of its arguments
---@field op string a name from gen/kernel/op.h: "const", "size", "index", "load", "add"...
---@field type TypeName
---@field args Expr[] operands; a load's subscripts; a reduction's body
---@field uses table<integer, true> the ids of its free indices, those in loop bounds too
---@field cost integer of this node alone, roughly in vector instructions
---@field value number of a constant: an integer (a u64 as its bits, a bool as 0 or 1) or a float
---@field name string of a size
---@field index Index of an index
---@field steps table<integer, Expr|false> of an i64 expression, for each index id in `uses`: its
--- growth when that index grows by 1, or false if that is not the same everywhere
---@field array Array of a load
---@field address table<integer, Expr|false> of a load: as `steps`, for its place in memory, in
--- elements and ignoring boundaries
---@field outside boolean[] of a load: whether each subscript may leave the array. The read then
--- follows the boundary word; with none it gives 0 and must touch nothing.
---@field reduction string of a reduction: sum, prod, min, max, argmin, argmax, any, all, cumsum,
--- or dft_real or dft_imag, which lib.fourier.form takes apart
---@field indices Index[] of a reduction, outermost first
---@field along Index? of a cumsum: the kept index. The reduced one stops at `along + 1`.

---@class Target
---@field name string
---@field kind "cpu"|"opencl" a template in a folder `opencl` sees only the second
---@field device Device? of an OpenCL target, whose fields below are those of its host code
---@field architecture "x86_64"|"aarch64"
---@field features table<string, true> by LLVM's names: avx2, fma, avx512f, ["sse4.1"], neon...
---@field vector_bytes integer
---@field vector_registers integer

---@class Device
---@field vendor string one word
---@field is_gpu boolean
---@field compute_units integer
---@field max_work_group integer work-items
---@field max_work_items integer[] in each of three dimensions
---@field local_bytes integer
---@field capability integer the compute capability of one of NVIDIA's cards, as in 90; else 0
---@field has_f64 boolean
---@field has_fma boolean

---@class Machine
---@field threads integer to tune for
---@field l1 integer bytes
---@field l2 integer
---@field l3 integer
---@field line integer

-- By name, one of each parameter's values: an integer or a word, as the space listed it.
---@alias Point table<string, any>

---@class Parameter
---@field name string
---@field values (integer|string)[] at most 255, ordered so that neighbours behave alike

---@class Space
---@field parameters Parameter[] at most 32, those that matter most first
---@field guesses Point[] the best first. A number snaps to the nearest value, a missing parameter
--- takes the first guess's value (or its own first), and guesses that are not valid are dropped.
---@field valid (fun(point: Point): boolean)?

---@class Template
---@field priority integer? of those that accept, the highest gives the first guess. By default 100,
--- above every built-in one.
---@field code_limit integer? in bytes. The search passes over an object that is larger than this,
--- and also over a quarter larger than the first guess's.
---@field recurrences boolean? others are offered no group that has one
---@field scatters boolean? its time is linear in a scatter's terms. Others are offered a scatter
--- only if its keys choose among at most 8 elements.
---@field transforms boolean? only such a template is asked about a Fourier transform
---@field fallback boolean? searched only when nothing else accepts
---@field accepts fun(group: Group, target: Target): boolean, string? false comes with the reason
---@field space fun(group: Group, target: Target, machine: Machine): Space
---@field emit fun(group: Group, target: Target, point: Point): string
