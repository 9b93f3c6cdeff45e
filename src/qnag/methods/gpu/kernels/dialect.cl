// All that differs between CUDA C and OpenCL C. The files of this folder are joined into one source, which
// is compiled with TILE_BITS defined, and with Real and RealBits for the precision.

#define ON_DEVICE
#define MEMBERS (1 << kMemberBits)
#define THREADS (1 << (TILE_BITS - kMemberBits))

// How many blocks of each kernel a multiprocessor should hold, which limits their registers.
#define FORWARD_BLOCKS (sizeof(Real) == 8 ? 3 : 4)
#define BACKWARD_BLOCKS (sizeof(Real) == 8 ? 2 : 3)
#define APPLY_BLOCKS FORWARD_BLOCKS

#ifdef __OPENCL_VERSION__

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef ulong Index;
#define KERNEL(blocks_at_once) __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define IN_PLACE const
#define GLOBAL __global
#define SHARED __local
#define SHARED_MEMORY(Type, name) \
  __local Type name##_storage;    \
  __local Type* const name = &name##_storage
#define THREAD ((unsigned)get_local_id(0))
#define BLOCK ((Index)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT_ONES(bits) popcount(bits)
#define SINE_AND_COSINE(angle, sine, cosine) sine = sincos(angle, &cosine)

#else

typedef unsigned long long Index;
#define KERNEL(blocks_at_once) extern "C" __global__ __launch_bounds__(THREADS, blocks_at_once) void
#define FUNCTION __device__ __forceinline__
#define IN_PLACE const __grid_constant__  // or each thread would copy the argument
#define GLOBAL
#define SHARED
#define SHARED_MEMORY(Type, name)                      \
  extern __shared__ __align__(16) char shared_bytes[]; \
  Type* const name = (Type*)shared_bytes
#define THREAD threadIdx.x
#define BLOCK ((Index)blockIdx.x)
#define BARRIER() __syncthreads()
#define COUNT_ONES(bits) __popc(bits)
#define SINE_AND_COSINE(angle, sine, cosine) sincos(angle, &sine, &cosine)

#endif

// Copies an amplitude from global to shared memory. It has arrived once the thread has called FINISH_COPIES.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
// These pass through no register and take no room in the first cache, which is small beside two tiles.
template <class Amplitude>
FUNCTION void start_copy(Amplitude* to, const Amplitude* from) {
  const auto address = (unsigned)__cvta_generic_to_shared(to);
  if (sizeof(Amplitude) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(address), "l"(from));
  }
}
#define START_COPY(to, from) start_copy(to, from)
#define FINISH_COPIES() asm volatile("cp.async.wait_all;" ::: "memory")
#else
#define START_COPY(to, from) *(to) = *(from)
#define FINISH_COPIES()
#endif

// Arrays stay in registers only if every loop over them is unrolled.
#define FOR_EACH_MEMBER(m) _Pragma("unroll") for (unsigned m = 0; m < MEMBERS; ++m)
#define FOR_EACH_MEMBER_BIT(i) _Pragma("unroll") for (unsigned i = 0; i < kMemberBits; ++i)

// Runs a statement with `name` equal to `value`, a member's number, and known when it is compiled.
#define WITH_CONSTANT(name, value, statement) \
  switch (value) {                            \
    CONSTANT_CASE(name, 0, statement)         \
    CONSTANT_CASE(name, 1, statement)         \
    CONSTANT_CASE(name, 2, statement)         \
    CONSTANT_CASE(name, 3, statement)         \
    CONSTANT_CASE(name, 4, statement)         \
    CONSTANT_CASE(name, 5, statement)         \
    CONSTANT_CASE(name, 6, statement)         \
    CONSTANT_CASE(name, 7, statement)         \
  }
#define CONSTANT_CASE(name, number, statement) \
  case number: {                               \
    const unsigned name = number;              \
    statement;                                 \
  } break;
