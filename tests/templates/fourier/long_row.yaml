# Past the nearest cache, and past a work-group's local memory.
name: long_row
sizes: {N: 16384}
inputs: {x: 'c64[N]'}
outputs: {y: 'c64[N]'}
compute: y[j] = dft(x[j] for j)
