// Entry points of a decode kernel. The manifest knows of only the first.

#include "attention.cuh"

#define ATTENTION(name, head_dim)                                              \
  extern "C" __global__ void name(Arguments args) { decode<head_dim>(args); }

ATTENTION(decode_64, 64)
// ATTENTION(decode_96, 96)
ATTENTION(decode_128,
          128)
