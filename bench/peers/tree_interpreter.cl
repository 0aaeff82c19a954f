/* A stack machine that scores all trees in one launch. A work-group follows one tree, so its
 * branches are uniform, and each work-item takes four rows at a time with the top of the stack in
 * registers. The structs are those of examples/regression/trees.h. */
enum { COLUMN, CONSTANT, SIN, COS, EXP, LOG, SQRT, ADD, SUBTRACT, MULTIPLY, DIVIDE };
enum { MOST_NODES = 31, SIZE = 128 };
typedef struct {
    int symbol;
    float value;
} node;
typedef struct {
    int count;
    node nodes[MOST_NODES];
} tree;

float4 evaluate(__global const tree *t, long quads, __global const float4 *X) {
    float4 stack[MOST_NODES / 2 + 2], top = 0;
    int depth = 0;
    for (int at = t->count - 1; at >= 0; at--) {
        const node n = t->nodes[at];
        switch (n.symbol) {
        case COLUMN: stack[depth++] = top, top = X[(int)n.value * quads]; break;
        case CONSTANT: stack[depth++] = top, top = n.value; break;
        case SIN: top = sin(top); break;
        case COS: top = cos(top); break;
        case EXP: top = exp(top); break;
        case LOG: top = log(top); break;
        case SQRT: top = sqrt(top); break;
        case ADD: top += stack[--depth]; break;
        case SUBTRACT: top -= stack[--depth]; break;
        case MULTIPLY: top *= stack[--depth]; break;
        default: top /= stack[--depth];
        }
    }
    return top;
}

__kernel __attribute__((reqd_work_group_size(SIZE, 1, 1)))
void score(__global const tree *trees, long quads, __global const float4 *X,
           __global const float4 *y, __global float *totals) {
    __local float shelf[SIZE];
    const int item = get_local_id(0);
    float4 sum = 0;
    for (long i = get_global_id(0); i < quads; i += get_global_size(0)) {
        const float4 miss = evaluate(trees + get_group_id(1), quads, X + i) - y[i];
        sum += miss * miss;
    }
    shelf[item] = sum.x + sum.y + sum.z + sum.w;
    for (int reach = SIZE / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < reach) shelf[item] += shelf[item + reach];
    }
    if (item == 0) totals[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = shelf[0];
}
