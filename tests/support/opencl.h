/* OpenCL for tests, which run on the default device: PoCL's where there is no GPU. */
#pragma once

/* Call it before OpenCL opens. PoCL then builds each kernel once for all tests. */
void opencl_prepare(void);
