// GEMM for any operands: gemm_tiles.cl with the inner product that suits the device.

#define PACK_KERNEL pack
#define GEMM_KERNEL gemm

#include "gemm_portable.cl"
#include "gemm_tensor.cl"
#include "gemm_tiles.cl"
