#include "tests/formulas/grammar.h"

#include "base/arena.h"

const production float_production = {
    "{($F + $F)|($F + $F)|($F - $F)|($F * $F)|($F * $F)|($F / (abs($F) + 1))|(-$F)|"
    "{min|max}($F, $F)|max($F, 0)|where($B, $F, $F)|clip($F, -0.5, 0.75)|($F ** {2|3})|"
    "{abs|sign|floor|ceil|round|tanh|sigmoid|erf|sin|cos}($F)|{exp|expm1|tan}(clip($F, -1, 1))|"
    "{sqrt|rsqrt|log|log1p}(abs($F) + 0.5)|{sqrt|log|exp}($P(*))|"
    "{atan2($F, $F)|pow(abs($F) + 0.5, clip($F, -2, 2))|($F {//|%} 0.75)|($I / 3)}|"
    "{f32|f32|f32|f64|f16|bf16}({$F|$I|$B})}",
    "{$L|$L|$L|$L|$L|$L|$A(*)|$A(*)|$A(*)|$U|{0.5|2.0|-1.25|pi}|f32($C)}",
};

const production integer_production = {
    "{($I {+|-|*|&|\\||^} $I)|($I {+|-|*} $I)|($I {//|%} {$I|3|-7|16})|($I {<<|>>} {$I|3|($I & "
    "7)})|"
    "{min|max}($I, $I)|{abs|sign|-}($I)|where($B, $I, $I)|($G(*) ** 2)|"
    "{i8|u8|i16|u16|i32|u32|i64|u64}({$I|$B|($F * 100)})|bitcast({i8|u8|i16|u16|u32}, $I)}",
    "{$M|$M|$M|$G(*)|$G(*)|{1|3|100}|$C}",
};

const production bool_production = {
    "{($F {<|<=|>|>=} $F)|($F > 0)|($I {<|<=|>|>=|==|!=} $I)|($B {and|or} $B)|(not $B)|isnan($F)}",
    "{($L > 0)|($L < $L)|($M {<|>=|!=} $M)|($C % 2 == 0)}",
};

#define KEPT "{i|i|ij|ij|ij|ijb|bijc}"
#define FOLD "{sum|sum|sum|max|min|mean|var}"
#define OPERAND(indices)                                                                           \
    "{$P(" indices ")|$P(" indices ")|$P(" indices ")|$A(" indices ")|$A(" indices ")|"            \
    "max($P(" indices "), 0)|($P(" indices ") - $L(" indices "))|tanh($P(" indices "))}"
#define LEFT OPERAND("013")
#define RIGHT "{" OPERAND("032") "|" OPERAND("32") "}"
#define EPILOGUE                                                                                   \
    "$Y(012){h[$N(012)]|h[$N(012)]|max(h[$N(012)] + $L, 0)|$A() * h[$N(012)] + 0.5 * $U|"          \
    "h[$N(012)] * sigmoid(h[$N(012)])|h[$N(012)] + $F}\n"
#define STEP                                                                                       \
    "{$T({|i|j|ij|ij|ji})$F|$Y({i|j|ij})$F|$W({i|ij})$I|{$T(i)|$Y(i)}" FOLD "($F(ij) for $R(j))|"  \
    "$T(j)" FOLD "($F(ij) for $R(i))|$T()" FOLD "($F(ij) for $R(ij))|"                             \
    "$T(ij)$F - " FOLD "($F(iv) for $R(v))|$T(ij)sum($L(iv) * $L(vj) for $R(v))}\n"
#define BORDER "{clamp|wrap|mirror|pad(0)|pad(1.5)}"
#define COMPLEX "{c64|c64|c128}"
#define PHASOR                                                                                     \
    "{z[i, j]|z[i, j]|conj(z[i, j])|z[i, j] * g|complex($F(ij), $L(ij))|z[i, j] + 1j * $L(ij)}"
#define ROW "x[$N(1)]"

const family families[] = {
    {"map", "$S(1" KEPT "){|$T(1)$F\n|$W(1)$I\n}{$Y(1)$F|$Y(1)$F|$Z(1)$V}\n{||$Z(1)$V\n}"},
    {"updates",
     "$S(1{i|i|ij|ji|ijb})$O(p: t[$X(1)])$O(q: {t|t|f16|i32}[$X(1)])"
     "{|$Y(1)p[$N(1)] + q[$N(1)]\n}p[$N(1)] = p[$N(1)] / 2 + {$F(1)|q[$N(1)]|tanh(q[$N(1)])}\n"
     "q[$N(1)] = q[$N(1)] - {p[$N(1)] / 2|tanh(p[$N(1)])|$P(*) * p[$N(1)]}\n"
     "{|$Y(1)p[$N(1)] / 2 + tanh(q[$N(1)])\n}{|$Y()sum(p[$N(1)] * q[$N(1)] for $R(1))\n}"},
    {"layout",
     "{$Y({ij|ijb|bijc}){$P(*)|$P(*)|$P(*) + $P(*)|$P(*) * 2}\n|$Z({ij|ijb})$G(*)\n|"
     "$D(x: t[I, 3])$Y(i)x[i, 0]\n$Y(i)x[i, 1]\n$Y(i)x[i, 2]\n|"
     "$D(x: t[I * J])$Y(ij)x[{i * J + j|j * I + i}]\n|"
     "$D(x: t[I, J])$D(z: t[I, K])$O(y: t[I, J + K + J])y[i, v] = where({v < J|J > v}, x[i, v], "
     "where(v >= J + K, {|-}x[i, v - J - K], z[i, v - J] * $A(i)))\n|"
     "$D(x: t[2 * I, J])$Y(ij)x[2 * i{| + 1}, J - 1 - j]\n}"},
    {"reduction",
     "$S(1{||i|i|i|ij|ij})$S(2{k|k|k|kl})"
     "{$Y(1)" FOLD "({$P(12)|$F(12)} for $R(2))|$Y(1)" FOLD "($P(12) for $R(2)) * $F|"
     "$Z(1){argmin|argmax}({$P(1k)|$V(1k)} for $R(k))|$Z(1){sum|min|max|prod}($I(12) for $R(2))|"
     "$Z(1){any|all}($B(12) and $B(12) for $R(2))|$Y(1)prod(1 + $P(12) / 64 for $R(2))}\n"
     "{||$Y(1)" FOLD "($F(12) for $R(2))\n}"},
    {"tally",
     "{$S(1{i|ij|ij|ijb}){$O(y: t[$X(1)])y[$N(1)] = {$F(1)|y[$N(1)] - $A() * $F(1)}\n|"
     "$O(y: t[$X(1)])$Y(1)$F\ny[$N(1)] = $F(1)\n}|"
     "$S(1ij)$D(x: t[I, J] " BORDER ")$O(y: t[I, J])"
     "y[i, j] = x[i - 1, j] + x[i, j + 1] {- x[i, j - 2]|- y[i, j]}\n}"
     "{$Y()" FOLD "(y[$N(1)] * {y[$N(1)]|$F(1)} for $R(1)){| * $F| + $U}\n|"
     "$Z(){any|all|sum}(y[$N(1)] > $L(1) for $R(1))\n}{||$Y()max(abs(y[$N(1)]) for $R(1))\n}"},
    {"scan", "$S(1{j|ij|ji|ijb}){$Y(1)cumsum({$A(1)|$A(1) * tanh($L)} for j){| * $F}|"
             "$Z(1)cumsum($G(1) for j)}\n"},
    {"pairwise",
     "$D(x: t[I, K])$D(c: t[J, K])"
     "{$Y(ij){sqrt|}(sum({(x[i, k] - c[j, k]) ** 2|abs(x[i, k] - c[j, k])} for k))\n|"
     "$Y(ij){min|max}(x[i, k] + c[j, k] for k)\n|"
     "d[i, j] = sum((x[i, k] - c[j, k]) ** 2 for k)\n$Z(i)argmin(d[i, j] for j)\n"
     "{|$Y(i)min(d[i, j] for j)\n}|"
     "$D(p: t[I])$D(q: t[I])w[i, u] = rsqrt((p[u] - p[i]) ** 2 + (q[u] - q[i]) ** 2 + 0.1)\n"
     "$Y(i)sum((p[u] - p[i]) * w[i, u] for u)\n$Y(i)sum((q[u] - q[i]) * w[i, u] for u)\n}"},
    {"contraction", "$S(1{i|i|i|i|ic})$S(2{j|j|j|j|jd|})$S(3{k|k|k|k|kl})$S(0{|||b})"
                    "h[$N(012)] = sum(" LEFT " * " RIGHT " for $R(3)) for $R(012)\n" EPILOGUE},
    {"factors",
     "$D(p: f32[I, K])$D(q: f32[K, J])$D(w: f32[K])$O(y: f32[I, J])"
     "{y[i, j] = {sum|mean}(p[i, k] * q[k, j] {*|/} {3|w[k]|$A(i)|$A(j)|$A(ik)}{|| / K} for k)|"
     "h[i, j, k] = p[i, k] * q[k, j]\ny[i, j] = sum(h[i, j, k] * w[k] for k)}\n"},
    {"triangle", "$S(0{|||b})$S(5{0..i + 1|0..i + 1|0..i|i..I|i + 1..I|0..I - i|0..min(i + 3, I)|"
                 "max(i - 2, 0)..I|2..min(2 * i, I)|0..min(i + J, I)})"
                 "{$Y(0{iu|iu|ui}){sum($P(0ik) * $P({0uk|ku}) for k){|| + $U| * $F}|"
                 "min($P(0ik) + $P(uk) for k)} for u in $5|"
                 "$Y(0{ij|ij|ji}){sum({$P(0iu)|$P(0iu)|exp($P(0iu))} * $P({0uj|ju}) for u in "
                 "$5){|| + $U| * $F}|"
                 "max($P(0iu) + $P(uj) for u in $5)}|"
                 "w[$N(0iu)] = sum($A(0ik) * $A(0uk) for k) for u in $5\n"
                 "m[$N(0i)] = max(w[$N(0iu)] for u in $5)\n"
                 "$Y(0id)sum(exp(w[$N(0iu)] - m[$N(0i)]) * $A(0ud) for u in $5)|"
                 "h[$N(0ij)] = sum($P(0ik) * $P(kj) for k)\n$Y(0ij){where({j <= i|j < 2 * i - 9|j "
                 "> i and j < i + 7}, "
                 "h[$N(0ij)], $F)|where({j > i|j + i < 20 or j >= I}, -inf, h[$N(0ij)] * $F)}{|| + "
                 "h[$N(0ij)]}}\n"},
    {"division",
     "$S(4{2|2|3|4})$D(x: t[I, J])"
     "{$O(y: t[$4 * I, 2 * J]{|| colmajor})y[u, v] = x[u // $4, v // 2] {+ u % $4|* x[(u + 1) // 8 "
     "% I, "
     "v % J]|- y[u, v]|+ where(v % 2 == 0, u, -v)}|"
     "$D(q: t[$4 * I, K])$D(c: t[I, J, K])w[u, j] = sum(q[u, k] * c[u // $4, j, k] for k)\n"
     "{$O(y: t[$4 * I, J])y[u, j] = w[u, j]{| - max(w[u, v] for v)}|"
     "$O(y: t[$4 * I, K])y[u, k] = sum(tanh(w[u, j]) * c[u // $4, j, k] for j)}}\n"},
    {"streams",
     "$D(x: t[I, K])s[i] = sum(x[i, k] * $A(k) for k)\n"
     "{$Y(i)s[i] / (1 + " FOLD "(x[i, k] ** 2 for k))|$Y(i)s[i]\n$Y(i)sum(x[i, k] * $A(k) for k)|"
     "e[i, k] = exp(x[i, k] - s[i] / K)\nz[i] = sum(e[i, k] for k)\n$Y()mean(log(z[i]) for i)\n"
     "$Y(ik)e[i, k] / z[i]|"
     "$D(p: t[I, 3])r[i, u] = sum((p[u, v] - p[i, v]) ** 2 for v) + 0.5\n$O(y: t[I, 3])"
     "y[i, v] = sum((p[u, v] - p[i, v]) * {r[i, u] ** -1.5|rsqrt(r[i, u])|s[u] / r[i, u] ** 7} for "
     "u)}\n"},
    {"integer-contraction", "$Z(ij)sum($G(ik) * $G({kj|jk}) for k){| + $I}\n"},
    {"bytes",
     "$D(x: {u8|i8|u8|i16}[I, K]{|| colmajor})$D(w: {i8|i8|u8}[K, J]{|| colmajor| packed})"
     "$D(p: u8[I])$D(q: i8[J])"
     "$Z({ij|ji})sum((x[i, k]{|| - p[i]| + 5}) * (w[k, j]{|| - q[j]}) for k){| + $I| * $F}\n"},
    {"layers", "h[i, k] = {max|min}(sum($P(il) * $P(lk) for l), 0)\n"
               "g[i, j] = sum(h[i, k] * $P(kj) for k){| + sum($P(il) * $P(lj) for l)}\n"
               "$Y(ij)g[i, j]{| - mean(g[i, v] for v)| / (1 + max(abs(g[i, v]) for v))}\n"},
    {"rows",
     "{$S(1ij)$S(2i)$S(3j)|$S(1ij)$S(2i)$S(3j)|$S(1ji)$S(2i)$S(3j)|$S(1bij)$S(2bi)$S(3j)|"
     "$S(1bji)$S(2bi)$S(3j)|$S(1ijk)$S(2i)$S(3jk)}"
     "{$D(x: t[$X(1)])|$D(x: t[$X(1)])|" ROW " = $A(1) + $F(1)\n}"
     "{m[$N(2)] = max(" ROW " for $N(3))\ne[$N(1)] = exp(" ROW " - m[$N(2)])\n"
     "z[$N(2)] = sum(e[$N(1)] for $N(3))\n"
     "{$Y(1)e[$N(1)] / z[$N(2)]|$Y(2)m[$N(2)] + log(z[$N(2)])|"
     "$Y(1)" ROW " - m[$N(2)] - log(z[$N(2)])}\n|"
     "z[$N(2)] = sum(exp(" ROW ") for $N(3))\n$Y(1)exp(" ROW ") / z[$N(2)]\n|"
     "m[$N(2)] = mean(" ROW " for $N(3))\nz[$N(2)] = rsqrt(var(" ROW " for $N(3)) + 0.01)\n"
     "$Y(1)(" ROW " - m[$N(2)]) * z[$N(2)] * $A(3) + $A(3)\n{|$Y(2)z[$N(2)]\n}|"
     "z[$N(2)] = rsqrt(mean(" ROW " ** 2 for $N(3)) + 0.01)\n$Y(1)" ROW " * z[$N(2)] * $F\n|"
     "$T(2)" FOLD "(" ROW " * $F(1) for $N(3))\n$T(2)" FOLD "($F(1) for $R(3))\n$Y(1)$F + $L\n}"},
    {"attention",
     "$S(1{|b|b})w[$N(1ij)] = {sum($A(1ik) * $A({1jk|1kj}) for k) * 0.25|"
     "where(j <= i, sum($A(1ik) * $A(1jk) for k), -inf)}\nm[$N(1i)] = max(w[$N(1ij)] for j)\n"
     "e[$N(1ij)] = exp(w[$N(1ij)] - m[$N(1i)])\nz[$N(1i)] = sum(e[$N(1ij)] for j)\n"
     "$Y(1id){sum(e[$N(1ij)] * $A(1jd) for j) / z[$N(1i)]|"
     "sum(e[$N(1ij)] / z[$N(1i)] * $A(1jd) for j)}\n"},
    {"stencil",
     "{$D(x: t[I] " BORDER ")$Y(i)x[i - {1|2|9}] + $F * x[i] - x[i + {1|3|40}]\n|"
     "$D(x: t[I, J] " BORDER ")$Y(ij)x[i - 1, j] + x[i + 1, j] + x[i, j - {1|2}] + x[i, j + 1]\n|"
     "$D(x: t[I + 2, J + 2])$Y(ij)x[i, j + 1] + x[i + 2, j + 1] - x[i + 1, j] * x[i + 1, j + 2]\n|"
     "$D(x: t[B, I, J] " BORDER ")$Y(bij)x[b - 1, i, j] + x[b + 1, i, j] + x[b, i - 1, j] + "
     "x[b, i, j + 1] - 4 * x[b, i, j]\n|"
     "$D(x: t[I, J])$Y(ij)where(j > 0, x[i, j - 1], 0) + where(i + 1 < I, x[i + 1, j], $F)\n}"},
    {"channels", "$S(4{2|3|3|4})$D(x: {t|t|u8}[I, J, $4] " BORDER ")$O(y: {t|t|u8}[I, J, $4])"
                 "{y[i, j, c] = x[i, j - {1|2|20}, c] - x[i {+ 1|- 1}, j + {0|1|3}, c]{|| + y[i, "
                 "j, c]| * c| * $A(i)}"
                 "{|| for j in 2..J - 1}|"
                 "y[i, j, c] = {sum|max}(x[i + r - 1, j + s - S // 2, c] * $A(rs) for $R(rs))|"
                 "p[i, j, c] = sum(x[i, j - s, c] * $A(s) for $R(s)) for i in -1..I, j in 0..J + "
                 "1, c in 0..$4\n"
                 "y[i, j, c] = p[i - 1, j, c] + p[i, j + 1, c]}\n"},
    {"phases",
     "$S(4{2|2|3})$S(5{i - r + 1|i + r|r - i + 7})$S(6{3|4|5})$D(x: t[C, I, J] "
     "{pad(0)|pad(0)|clamp})"
     "$D(w: t[C, K, $6, 4])$O(y: t[K, $4 * I, 2 * J]{|| colmajor})y[k, i, j] = "
     "{sum(x[c, ($5) // $4, (j - s) // 2] * w[c, k, r, s] for c, r, s if ($5) % $4 == 0 and "
     "(j - s) % 2 == 0{|| and c != r})|"
     "sum(where(($5) % $4 == 0, x[c, ($5) // $4, j // 2] * w[c, k, r, i % 4], 0) for c, r)}"
     "{|| + y[k, i, j]| * $A(k) + i}\n"},
    {"window",
     "{$S(4i + k)$S(5I + K)$S(6)|$S(4i - k + K)$S(5I + K + 1)$S(6)|$S(4{i - k|i + k - "
     "3})$S(5I)$S(6" BORDER ")}"
     "{$D(x: t[$5] $6)$Y(i){sum(x[$4] * $A(k) for $R(k))|" FOLD "(x[$4] for $R(k))}|"
     "$D(x: {t|u8}[$5, J + 7] $6)$D(w: t[K, 7])"
     "$Y(ij){sum|sum|max}(x[$4, j + s] {*|-} w[k, s] for {k, s|s, k})|"
     "$D(x: t[B, $5] $6)$Y(bi)sum(x[b, $4] * $A(bk) for $R(k))\n$Y(bi)min(x[b, $4] for $R(k))|"
     "$D(x: t[I + K, J])$Y(ij)" FOLD "(x[u, j] * $F(ij) for u in i..i + K)|"
     "$D(x: t[I])$Y(i)" FOLD "(x[u] for u in {max(0, i - K)..i + 1|i..min(i + K, I)|0..I - i})|"
     "$D(x: t[I, I] pad(0))$O(y: t[I, I])y[i, v] = " FOLD
     "(x[i, u] for u in v..v + {3|20}) for v in i..I|"
     "$D(x: {t|i32}[I, I])$Y({i|ij})" FOLD
     "(x[u, i] * $A(u) for u in {0..i|i + 1..I|0..I - i})}\n"},
    {"pipeline",
     "{$D(x: t[I + 4, J + 4])|$D(x: t[I, J] " BORDER ")}"
     "p[i, j] = (x[i, j] + x[i, j + 1] + x[i + 1, j + 2]) / 3 for i in 0..I + 3, j in 0..J + 2\n"
     "{$Y(ij)p[i, j] + p[i + 1, j] + p[i + 2, j{| + 1}]\n|"
     "$D(w: t[3])$Y(ij){sum|max|mean}(p[i + r, j + s]{| * w[r]} for r in 0..3, s in 0..2)\n|"
     "q[i, j] = p[i, j] * p[i + 1, j + 1] - p[i + 1, j] for i in 0..I + 2, j in 0..J + 1\n"
     "$Y(ij)q[i, j] + q[i + 2, j + 1] * {p[i + 1, j + 1]|$F}\n{|$Y(ij)q[i + 1, j] - p[i, j]\n}}"},
    {"convolution",
     "{$S(4i + r)$S(5j + s)$S(6I + R)$S(7J + S)$S(8)|"
     "$S(4i + r - 1)$S(5j + s - 1)$S(6I)$S(7J)$S(8{pad(0)|pad(0)|" BORDER "})|"
     "$S(42 * i + r - 1)$S(52 * j + s - 1)$S(62 * I)$S(72 * J)$S(8pad(0))|"
     "$S(4i + 2 * r)$S(5j + 2 * s)$S(6I + 2 * R)$S(7J + 2 * S)$S(8)}"
     "{$D(x: t[B, C, $6, $7] $8)$S(9x[b, c, $4, $5])$S(0bkij)$S(1bcij)$S(2kcrs)$S(3crs)|"
     "$D(x: t[B, $6, $7, C] $8)$S(9x[b, $4, $5, c])$S(0bijk)$S(1bijc)$S(2{rsck|krsc})$S(3rsc)}"
     "{h[$N(0)] = sum($9 * $A(2) for $R(crs))|h[$N(0)] = sum($9 * $A(2) for $R(rsc))|"
     "$S(01)h[$N(0)] = {sum($9 * $A(3) for $R(rs))|{max|mean}($9 for $R(rs))}} for $R(0)\n"
     "$S(1)$S(2)" EPILOGUE},
    {"irregular", "{$D(row: i32[I + 1])$D(col: {i32|i64}[K])$D(val: t[K])$D(x: t[J])"
                  "$Y(i){sum|max|mean}(val[k] * x[col[k]] for k in row[i]..row[i + 1])\n|"
                  "$D(at: {i32|i64|u32}[I])$D(x: t[K, J]{|| " BORDER "})$Y(ij)x[at[i], j] * $F\n|"
                  "$D(x: t[I, I])$Y(i)" FOLD "(x[i, u] * $F(iu) for u in {0..i + 1|i..I})\n|"
                  "$D(x: t[I, I])$Y()" FOLD "(x[i, u] for i in 0..I, u in 0..i + 1)\n}"},
    {"resample",
     "$D(x: {t|t|i32}[I, K] {clamp|clamp|pad(0)|mirror})$D(at: i32[J])"
     "to[j] = {i32(floor(j * {0.4|1.5|3.0|-0.7} * K / J)){|| + 2147483600}|at[j]} for j in 0..J\n"
     "$Y(ij)x[i, to[j]] - x[i{|| + 1}, to[j] {+ 1|- 2|+ 100}] * $L(j)\n"},
    {"sparse", "$D(row: {i32|i32|i64|u32}[I + 1])$D(col: {i32|i64|u16}[K])$S(1{i|i|i|ij|ij|ji|bij})"
               "$S(4for k in row[i]..row[i + 1]{|||| if $B(k)})"
               "{$D(x: t[L])$Y(1)" FOLD "($A(k) * x[col[k]]{|| * $L(1k)} $4){|| + $U| * $F}|"
               "$D(x: t[L, J])$Y({ij|ij|ji})" FOLD "({$A(k) * |}x[col[k], j] $4){|| + $U}|"
               "$Z(1){sum|min|max}($I(1k) $4)|$Z(1){any|all}($B(1k) $4)|"
               "$D(stop: i32[I])$Y(1)" FOLD "($L(1k) for k in row[i]..stop[i])}\n"},
    {"recurrence",
     "{$D(x: t[I, J] pad(0))h[i, j] = $F(ij) + x[i, j - 1] - x[i, j - 3] + "
     "where(j > 0, 0.5 * h[i, j - 1], 1){| - where(j > 1, 0.75 * h[i, j - 2], 0)} for i in 0..I, j "
     "in 0..J forward\n"
     "{$Y({ij|ji})h[i, j]{| * $F}\n|g[i, j] = h[i, j] - where(j + 1 < J, $L(ij) * g[i, j + 1] / 2, "
     "0) "
     "for j in 0..J backward\n$Y(ij)g[i, j] + h[i, j]\n}|"
     "h[j, i] = $L(ij) + where(j > 0, {max(h[j - 1, i], 0) / 2|h[j - 1, I - 1 - i] / 2|"
     "tanh(sum($L(iu) * h[j - 1, u] for u in 0..I) / I)|h[j // 2, i] / 2}, 0) for i in 0..I, j in "
     "0..J forward\n$Y(ij)h[j, i]\n|"
     "h[i, j] = $L(ij) - sum($L(jv) * h[i, v] for v in 0..j) / J for i in 0..I, j in 0..J "
     "forward\n$Y(ij)h[i, j]\n|"
     "h[j] = $G(j) + where(j < J - 1, 3 * h[j + 1], 1) for j in 0..J backward\n$Z(j)h[j]\n}"},
    {"random", "$D(key: {u64|i32})$D(at: i64[J])"
               "h[i, j] = {uniform|normal}({7|key|key + i}, {j|i * J + j|i * J + j|j - 5|3 * "
               "i|at[j]}) for i in 0..I, j in 0..J\n"
               "{$Y({ij|ji})h[i, j] + $F|$Y({|i|j})mean(h[u, v] * h[u, v] for $R(uv))}\n"},
    {"filter",
     "$S(1{|i|i|ij})$S(2{k|k|kl})"
     "{$Y(1)" FOLD "($F(12) for $R(2) if $B(12))|$Y(1)prod(1 + $P(12) / 64 for $R(2) if $B(12))|"
     "$Z(1){argmin|argmax}($V(1k) for $R(k) if $B(1k))|"
     "$Z(1){sum|min|max}($I(12) for $R(2) if $B(12))|"
     "$Z(1){any|all}($B(12) for $R(2) if $B(12))|$Y(ik)cumsum($A(ik) for k if $B(ik))|"
     "$D(x: t[K])$Y(1)" FOLD "(x[k - 1] * $F(1k) for $R(k) if k > 0 and x[k - 1] < $L(1k))}\n"},
    {"scatter",
     "$D(at: {i32|i32|i64|u8|i16|u32|u64}[K])"
     "{$S(1i)$S(4at[k] == i)|$S(1{ij|ij|ji|bij})$S(4{at[k] == i|at[k] == i|i + 1 == at[k]})|"
     "$S(1{ij|ijb})$D(to: i32[K])$S(4at[k] == i and j == to[k])|"
     "$S(1{bi|bij})$D(to: i32[B, K])$S(4to[b, k] == i)|"
     "$S(1{i|ij})$D(x: t[K])$S(4{i32|floor}(x[k] * I) == i)}"
     "$S(5{|| and $B(k)| and $B(1k)})"
     "{$Y(1)" FOLD "({$A(k)|$L(1k)|$F(1k)} for $R(k) if $4$5){|| + $U}|"
     "$Y(1)" FOLD "($L(1kl) for $R(kl) if $4$5)|$Z(1)sum(1 for $R(k) if $4$5)|"
     "$Z(1){argmin|argmax}($V(1k) for $R(k) if $4$5)|$Z(1){sum|min|max|prod}($I(1k) for $R(k) if "
     "$4$5)|"
     "$Z(1){any|all}($B(1k) for $R(k) if $4$5)|"
     "$D(row: i32[L + 1])$Y(1)sum($A(k) * $L(1l) for l in 0..L, k in row[l]..row[l + 1] if "
     "$4$5)}\n"},
    {"nesting",
     "$D(x: t[I, J])"
     "{$Y(ij)x[i, j] - " FOLD "(x[i, v] * " FOLD
     "(x[u, v] + $F(iu) for $R(u)) for v in {0|1}..J)\n|"
     "$Y(i)" FOLD "(x[i, j] * sum($P(jk) * $P(ik) for k) for j in {0|1}..J)\n|"
     "$Y(i)" FOLD "(cumsum(x[i, j] for j) * $L(ij) for j in {0|1}..J)\n|"
     "$Y(ij)where(i > 0, " FOLD "(x[i - 1, v] for v), $F) + " FOLD "(x[u, j] for u in 0..i + 1)\n|"
     "p[i, j] = {cumsum(x[i, j] for j)|exp(x[i, j])|x[i, j - 1]} for i in 0..I, j in 1..J\n"
     "$Y(ij){where(j > 0, p[i, j], 0)|" FOLD "(p[i, v] for v in 1..J) * x[i, j]}\n|"
     "p[i, j] = exp(x[i, j]) for i in 0..I, j in 0..min(i + 1, J)\n"
     "$Y(i)" FOLD "(p[i, j] for j in 0..min(i + 1, J))\n|"
     "$D(at: i32)$O(cache: t[I + K, J])cache[k, j] = x[k - at, j] / sum(abs(x[k - at, v]) for v)"
     " for k in at..at + I\n{|$Y(j)max(cache[k, j] for k in 0..at + I)\n}}"},
    {"complex",
     "$D(z: " COMPLEX "[I, J]{|| colmajor})$D(g: c64)w[i, j] = {" PHASOR " {+|*|/} " PHASOR "|"
     "{exp|sqrt|log|tanh|-}(z[i, j])|where($B(ij), " PHASOR
     ", 2j)|cumsum(z[i, j] for j)} for $R(ij)\n"
     "{$Y(ij){abs|real|imag}(w[i, j])|$O(y: c64[I, J])y[i, j] = w[i, j]{| + y[i, j]| * y[i, j]}|"
     "$O(y: c64[I])y[i] = {sum|mean}(w[i, j] * z[i, j] for j)|"
     "$D(q: c64[J, K])$O(y: c64[I, K])y[i, k] = sum(w[i, j] * q[j, k] for j)|"
     "$D(q: c64[J] {pad(1)|pad(2j)|wrap})$O(y: c64[I, J])y[i, j] = w[i, j] - q[j + 1]}\n"},
    {"fourier",
     "$D(z: " COMPLEX "[I, J]{|| colmajor})$D(g: c64)"
     "w[i, j] = {dft|dft|idft}({" PHASOR
     "|$A(ij)|$A(ij) * $A(j)} for {j in 0..J|i in 0..I}) for $R(ij)\n"
     "{$Y(ij){abs(w[i, j]) ** 2|real(w[i, j]) + $L}|$Y(j)sum(abs(w[i, j]) for i)|"
     "$O(y: c64[I, J])y[i, j] = {w[i, j]|w[i, j] * z[i, j]|w[i, j] + y[i, j]|"
     "{dft|idft}(w[i, j] for {i|j})|w[i, j] + dft(y[i, j] for j)|w[i, j] for j in J // 3..J}|"
     "$O(y: c64[I, (J + 1) // 2])y[i, j] = w[i, j]}\n"},
    {"sequence", "{|$E(ij)}{|$E(i)}" STEP STEP STEP "{|" STEP STEP "}$Y(i)$F\n$Y(ij)$F\n"},
};

const int family_count = COUNT_OF(families);
