// Asynchronous copies, and the barriers and pipelines that wait for them. A wait of block scope is
// taken as one for the whole block.
inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes) { __builtin___pipeline_memcpy_async(to, from, bytes, 0); }

namespace cuda {
namespace std = ::std;
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread };
enum class pipeline_role { producer, consumer };
template <class T = void> struct maximum { template <class U> constexpr U operator()(U a, U b) const { return a < b ? b : a; } };
template <class T = void> struct minimum { template <class U> constexpr U operator()(U a, U b) const { return b < a ? b : a; } };
template <class A, class B> constexpr auto ceil_div(A a, B b) { return (a + b - 1) / b; }

// Every order is taken as the strongest.
using ::std::memory_order;
using ::std::memory_order_relaxed; using ::std::memory_order_acquire; using ::std::memory_order_release;
using ::std::memory_order_acq_rel; using ::std::memory_order_seq_cst;
#define __ATOMIC(where) \
  T load(int = 0) const { return *(volatile T *)where; } \
  void store(T value, int = 0) const { *(volatile T *)where = value; } \
  operator T() const { return load(); } \
  T exchange(T value, int = 0) const { return atomicExch((T *)where, value); } \
  bool compare_exchange_strong(T &expected, T value, int = 0, int = 0) const { \
    T wanted = expected; \
    return (expected = atomicCAS((T *)where, wanted, value)) == wanted; \
  } \
  bool compare_exchange_weak(T &expected, T value, int = 0, int = 0) const { return compare_exchange_strong(expected, value); } \
  T fetch_add(T value, int = 0) const { return atomicAdd((T *)where, value); } \
  T fetch_sub(T value, int = 0) const { return fetch_add(-value); } \
  T fetch_min(T value, int = 0) const { return atomicMin((T *)where, value); } \
  T fetch_max(T value, int = 0) const { return atomicMax((T *)where, value); } \
  T fetch_and(T value, int = 0) const { return atomicAnd((T *)where, value); } \
  T fetch_or(T value, int = 0) const { return atomicOr((T *)where, value); } \
  T operator+=(T value) const { return fetch_add(value) + value; } \
  T operator++() const { return fetch_add(1) + 1; } \
  T operator++(int) const { return fetch_add(1); }
template <class T, thread_scope Scope = thread_scope_system> struct atomic_ref {
  T *__place;
  explicit atomic_ref(T &place) : __place(&place) {}
  __ATOMIC(__place)
};
template <class T, thread_scope Scope = thread_scope_system> struct atomic {
  T __value;
  __ATOMIC(&__value)
};
#undef __ATOMIC
inline void atomic_thread_fence(memory_order, thread_scope = thread_scope_system) { __threadfence(); }

template <size_t Alignment> struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;
  explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
  constexpr operator size_t() const { return value; }
};

template <class Size, class T> constexpr size_t __alignment_of = alignof(::std::conditional_t<::std::is_void_v<T>, char, T>);
template <size_t Alignment, class T> constexpr size_t __alignment_of<aligned_size_t<Alignment>, T> = Alignment;

// The threads of a group take turns at pieces as large as the alignment allows.
template <class T, class Size> void __copy(unsigned rank, unsigned threads, T *to, const void *from, Size size) {
  constexpr size_t piece = __alignment_of<Size, T> < 16 ? __alignment_of<Size, T> : 16;
  for (size_t at = rank * piece; at < (size_t)size; at += threads * piece)
    __builtin___pipeline_memcpy_async((char *)to + at, (const char *)from + at, piece, 0);
}

template <thread_scope Scope> struct barrier {
  typedef unsigned long arrival_token;
  unsigned long __state;
  arrival_token arrive(ptrdiff_t count = 1) { return __builtin_atomicAdd(&__state, count); }
  void wait(arrival_token) const { __pipeline_commit(); __pipeline_wait_prior(0); __syncthreads(); }
  void wait_parity(bool) const { wait(0); }
  void arrive_and_wait() { wait(arrive()); }
};
template <thread_scope Scope> void init(barrier<Scope> *b, ptrdiff_t expected) { b->__state = expected; }

template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
  unsigned long __barriers[2 * Stages];
  unsigned __users;
};

template <thread_scope Scope> struct pipeline {
  bool __has_roles;
  unsigned *__users;
  void __meet() {
    if constexpr (Scope != thread_scope_thread) {
      __builtin_atomicAdd(__users, 1);
      if (__has_roles) __barrier_sync_count(0, 0); else __syncthreads();
    }
  }
  void producer_acquire() {}
  void producer_commit() { __pipeline_commit(); }
  void consumer_wait() { __pipeline_wait_prior(0); __meet(); }
  void consumer_release() { __meet(); }
  bool quit() { return true; }
};
inline pipeline<thread_scope_thread> make_pipeline() { return {false}; }
template <class Group, thread_scope Scope, unsigned char Stages, class... Role>
pipeline<Scope> make_pipeline(Group group, pipeline_shared_state<Scope, Stages> *state, Role...) {
  if (group.thread_rank() == 0) state->__users = group.size();
  group.sync();
  return {sizeof...(Role) > 0, &state->__users};
}
template <unsigned char Prior> void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) { __pipeline_wait_prior(Prior); }
template <thread_scope Scope> void pipeline_producer_commit(pipeline<thread_scope_thread> &, barrier<Scope> &) { __pipeline_commit(); }

template <class T, class Size, class Waiter> void memcpy_async(T *to, const void *from, Size size, Waiter &) { __copy(0, 1, to, from, size); }
template <class Group, class T, class Size, class Waiter> void memcpy_async(Group group, T *to, const void *from, Size size, Waiter &) {
  __copy(group.thread_rank(), group.size(), to, from, size);
}
} // namespace cuda

namespace cooperative_groups {
template <class Group, class T, class Size> void memcpy_async(Group group, T *to, const T *from, Size size) {
  cuda::__copy(group.thread_rank(), group.size(), to, from, size);
  __pipeline_commit();
}
template <class Group, class T> void memcpy_async(Group group, T *to, size_t room, const T *from, size_t count) {
  cooperative_groups::memcpy_async(group, to, from, std::min(room, count) * sizeof(T));
}
template <unsigned Prior, class Group> void wait_prior(Group group) { __pipeline_wait_prior(Prior); group.sync(); }
template <class Group> void wait(Group group) { wait_prior<0>(group); }
} // namespace cooperative_groups
