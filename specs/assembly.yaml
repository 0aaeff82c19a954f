# Finite-element assembly: each entry of an element's matrix is added to one of the NNZ stored
# values of the global sparse matrix, which `slot` names. A negative slot, as for a node with a fixed
# value, is dropped.
name: assembly
sizes:
  E: any
  NODES: 4
  NNZ: any
inputs:
  element_matrix: f64[E, NODES, NODES]
  slot: i32[E, NODES, NODES]
outputs:
  val: f64[NNZ]
compute: |
  val[p] = sum(element_matrix[e, a, b] for e, a, b if slot[e, a, b] == p)
tune:
  shapes:
    - {E: 262144, NNZ: 2368521}
