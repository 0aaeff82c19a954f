/* How much memory this process may use. */
#pragma once

/* Bytes: the least of the physical memory, the container's limit and the address space's. */
double machine_memory(void);
