#include "gen/kernel/type.h"

const type_info type_table[TYPE_COUNT] = {
    [TYPE_BOOL] = {"bool", "bool", 1, false, false},
    [TYPE_I8] = {"i8", "int8_t", 1, false, true},
    [TYPE_I16] = {"i16", "int16_t", 2, false, true},
    [TYPE_I32] = {"i32", "int32_t", 4, false, true},
    [TYPE_I64] = {"i64", "int64_t", 8, false, true},
    [TYPE_U8] = {"u8", "uint8_t", 1, false, false},
    [TYPE_U16] = {"u16", "uint16_t", 2, false, false},
    [TYPE_U32] = {"u32", "uint32_t", 4, false, false},
    [TYPE_U64] = {"u64", "uint64_t", 8, false, false},
    [TYPE_F32] = {"f32", "float", 4, true, true},
    [TYPE_F64] = {"f64", "double", 8, true, true},
    [TYPE_F16] = {"f16", "uint16_t", 2, true, true},
    [TYPE_BF16] = {"bf16", "uint16_t", 2, true, true},
};
