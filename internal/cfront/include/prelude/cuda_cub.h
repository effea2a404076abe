// CUB's commonest collectives of a warp or a block: reductions, scans, loads, stores and exchanges.
namespace cub {
typedef std::plus<> Sum;
typedef cuda::maximum<> Max;
typedef cuda::minimum<> Min;
template <class K, class V> struct KeyValuePair {
  K key;
  V value;
  KeyValuePair() = default;
  KeyValuePair(K k, V v) : key(k), value(v) {}
};
struct ArgMax { template <class P> P operator()(P a, P b) const { return b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a; } };
struct ArgMin { template <class P> P operator()(P a, P b) const { return b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a; } };
struct NullType {};
template <class T> struct Uninitialized {
  T __contents;
  T &Alias() { return __contents; }
};
template <int N> struct Log2 { static constexpr int VALUE = N > 1 ? std::bit_width((unsigned)N - 1) : 0; };
template <int Lanes, class T> T ShuffleIndex(T value, int lane, __Lanes mask) {
  return cooperative_groups::__moved(value, [=](auto x) { return __shfl_sync(mask, x, lane, Lanes); });
}
enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

// The result is in the first lane.
template <class T, int Lanes = warpSize> struct WarpReduce {
  struct TempStorage {};
  explicit WarpReduce(TempStorage &) {}
  template <class F> static T Reduce(T value, F f, int valid = Lanes) {
#pragma unroll
    for (int by = 1; by < Lanes; by *= 2) {
      T other = cooperative_groups::thread_block_tile<Lanes>::shfl_down(value, by);
      if ((int)__lane_id() % Lanes + by < valid) value = f(value, other);
    }
    return value;
  }
  static T Sum(T value, int valid = Lanes) { return Reduce(value, std::plus<T>(), valid); }
};

// The result is in the first thread. Every algorithm is taken as the default one.
template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1> struct BlockReduce {
  static constexpr int __threads = X * Y * Z, __warps = (__threads + 31) / 32;
  struct TempStorage { char __of_warps[__warps]; T __totals[__warps], __prefix; };
  TempStorage &__storage;
  explicit BlockReduce(TempStorage &storage) : __storage(storage) {}
  template <class F> T Reduce(T value, F f, int valid = __threads) {
    int thread = Y * Z == 1 ? threadIdx.x : cooperative_groups::__rank_in_block(), warp = thread / 32;
    value = WarpReduce<T, 32>::Reduce(value, f, valid % 32 == 0 ? 32 : std::min(valid - 32 * warp, 32));
    if (thread % 32 == 0) __storage.__totals[warp] = value;
    __syncthreads();
#pragma unroll
    for (int i = 1; i < __warps; i++)
      if (thread == 0 && 32 * i < valid) value = f(value, __storage.__totals[i]);
    return value;
  }
  template <int N, class F> T Reduce(T (&values)[N], F f) { return Reduce(std::accumulate(values + 1, values + N, values[0], f), f); }
  T Sum(T value, int valid = __threads) { return Reduce(value, std::plus<T>(), valid); }
  template <int N> T Sum(T (&values)[N]) { return Reduce(values, std::plus<T>()); }
};

template <class T, int Lanes = warpSize> struct WarpScan {
  struct TempStorage {};
  explicit WarpScan(TempStorage &) {}
  typedef cooperative_groups::thread_block_tile<Lanes> __Tile;
  template <class F> static void InclusiveScan(T value, T &result, F f) {
#pragma unroll
    for (int by = 1; by < Lanes; by *= 2) {
      T before = __Tile::shfl_up(value, by);
      if ((int)__lane_id() % Lanes >= by) value = f(before, value);
    }
    result = value;
  }
  static void InclusiveSum(T value, T &result) { InclusiveScan(value, result, std::plus<T>()); }
  static void InclusiveSum(T value, T &result, T &total) { InclusiveSum(value, result), total = Broadcast(result, Lanes - 1); }
  static void ExclusiveSum(T value, T &result, T &total) {
    InclusiveSum(value, value, total), value = __Tile::shfl_up(value, 1);
    result = __lane_id() % Lanes ? value : T();
  }
  static void ExclusiveSum(T value, T &result) { ExclusiveSum(value, result, value); }
  static T Broadcast(T value, unsigned lane) { return __Tile::shfl(value, lane); }
};

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

// Every algorithm takes the room that it does in CUB, and scans by warps.
template <class T, int X, BlockScanAlgorithm Algorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1> struct BlockScan {
  static constexpr int __threads = X * Y * Z, __warps = (__threads + 31) / 32;
  struct alignas(32) __ByWarps { T __totals[__warps]; char __of_warps[__warps]; T __prefix; };
  struct __Raking {
    char __of_warp;
    alignas(16) T __totals[(__threads + __warps - 1) / __warps * (__warps + (__warps % 2 == 0 && __warps > 2))];
    alignas(16) T __prefix;
  };
  typedef std::conditional_t<Algorithm == BLOCK_SCAN_WARP_SCANS && __threads % 32 == 0, __ByWarps, __Raking> TempStorage;
  TempStorage &__storage;
  explicit BlockScan(TempStorage &storage) : __storage(storage) {}
  static int __rank() { return Y * Z == 1 ? threadIdx.x : cooperative_groups::__rank_in_block(); }

  // Returns what the earlier threads' values come to, which for the first thread is nothing in particular.
  template <class F> T __before(T value, F f, T &total) {
    int warp = __rank() / 32, lane = __rank() % 32;
    WarpScan<T, 32>::InclusiveScan(value, value, f);
    if (lane == 31 || __rank() == __threads - 1) __storage.__totals[warp] = value;
    value = WarpScan<T, 32>::__Tile::shfl_up(value, 1);
    __syncthreads();
    total = __storage.__totals[0];
#pragma unroll
    for (int i = 1; i < __warps; i++) {
      if (i == warp) value = lane ? f(total, value) : total;
      total = f(total, __storage.__totals[i]);
    }
    return value;
  }
  // Last receives the total, or else is called with it by the first warp and gives the value to start from.
  template <bool Inclusive, int N, class F, class Last> void __scan(const T *values, T *results, F f, T start, bool has_start, Last &last) {
    T total, before = __before(std::accumulate(values + 1, values + N, values[0], f), f, total);
    if constexpr (__is_same(Last, T)) {
      last = total;
    } else {
      if (__rank() < 32) start = last(total);
      if (__rank() == 0) __storage.__prefix = start;
      __syncthreads();
      start = __storage.__prefix, has_start = true;
    }
    before = __rank() == 0 ? start : has_start ? f(start, before) : before;
#pragma unroll
    for (int i = 0; i < N; i++) {
      T after = i > 0 || has_start || __rank() > 0 ? f(before, values[i]) : values[i];
      results[i] = Inclusive ? after : before, before = after;
    }
  }
#define __SCANS(head, In, Out, count, values, results) \
  template <head class F, class Last = T> void InclusiveScan(In, Out, F f, Last &&last = T()) { __scan<true, count>(values, results, f, T(), false, last); } \
  template <head class Last = T> void InclusiveSum(In, Out, Last &&last = T()) { __scan<true, count>(values, results, std::plus<T>(), T(), false, last); } \
  template <head class Last = T> void ExclusiveSum(In, Out, Last &&last = T()) { __scan<false, count>(values, results, std::plus<T>(), T(), false, last); } \
  template <head class F, class Last = T> void ExclusiveScan(In, Out, T start, F f, Last &&last = T()) { __scan<false, count>(values, results, f, start, true, last); }
#define __COUNTED int N,
  __SCANS(, T value, T &result, 1, &value, &result)
  __SCANS(__COUNTED, T (&values)[N], T (&results)[N], N, values, results)
#undef __COUNTED
#undef __SCANS
};

enum BlockLoadAlgorithm { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE };
enum BlockStoreAlgorithm { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE };

// What loads and stores of a block's items share. The transposing kinds pass them through shared memory.
template <class T, int Threads, int Items, int Algorithm> struct __BlockTransfer {
  static constexpr bool __transposes = Algorithm >= BLOCK_LOAD_TRANSPOSE, __padded = Items > 4 && (Items & (Items - 1)) == 0;
  static constexpr int __stripe = Algorithm == BLOCK_LOAD_WARP_TRANSPOSE && Threads > warpSize ? warpSize : Threads;
  struct __Nothing {};
  struct __Room { alignas(16) T __items[Threads * Items + (__padded ? Threads * Items / 32 : 0)]; };

  static int __blocked(int i) { return cooperative_groups::__rank_in_block() * Items + i; }
  static int __striped(int i) {
    int thread = cooperative_groups::__rank_in_block();
    return thread / __stripe * __stripe * Items + thread % __stripe + i * __stripe;
  }
  static int __in_memory(int i) { return __transposes || Algorithm == BLOCK_LOAD_STRIPED ? __striped(i) : __blocked(i); }
  template <bool Loads> static void __transpose(T *room, T (&items)[Items]) {
    auto spaced = [](int at) { return __padded ? at + at / 32 : at; };
#pragma unroll
    for (int i = 0; i < Items; i++) room[spaced(Loads ? __striped(i) : __blocked(i))] = items[i];
    if constexpr (__stripe < Threads) __syncwarp(); else __syncthreads();
#pragma unroll
    for (int i = 0; i < Items; i++) items[i] = room[spaced(Loads ? __blocked(i) : __striped(i))];
  }
  // Copies a thread's items in vectors of up to 16 bytes, if that was asked for and the address allows it.
  template <class It> static bool __in_vectors(It to, It from, It memory) {
    constexpr int bytes = Items * sizeof(T), piece = (bytes & -bytes) < 16 ? bytes & -bytes : 16;
    struct alignas(piece) Piece { char contents[piece]; };
    if (Algorithm != BLOCK_LOAD_VECTORIZE || (size_t)memory % piece != 0) return false;
#pragma unroll
    for (int i = 0; i < bytes / piece; i++) ((Piece *)to)[i] = ((const Piece *)from)[i];
    return true;
  }
};

template <class T, int X, int Items> struct BlockExchange {
  typedef __BlockTransfer<T, X, Items, BLOCK_LOAD_TRANSPOSE> __InBlock;
  typedef __BlockTransfer<T, X, Items, BLOCK_LOAD_WARP_TRANSPOSE> __InWarp;
  typedef typename __InBlock::__Room TempStorage;
  TempStorage &__storage;
  explicit BlockExchange(TempStorage &storage) : __storage(storage) {}
#define __EXCHANGE(name, How, loads) \
  void name(T (&items)[Items]) { How::template __transpose<loads>(__storage.__items, items); } \
  void name(T (&from)[Items], T (&to)[Items]) { std::copy_n(from, Items, to), name(to); }
  __EXCHANGE(StripedToBlocked, __InBlock, true) __EXCHANGE(BlockedToStriped, __InBlock, false)
  __EXCHANGE(WarpStripedToBlocked, __InWarp, true) __EXCHANGE(BlockedToWarpStriped, __InWarp, false)
#undef __EXCHANGE
};

template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1> struct BlockLoad {
  typedef __BlockTransfer<T, X * Y * Z, Items, Algorithm> __How;
  typedef std::conditional_t<__How::__transposes, typename __How::__Room, typename __How::__Nothing> TempStorage;
  TempStorage &__storage;
  explicit BlockLoad(TempStorage &storage) : __storage(storage) {}
  template <class It> void Load(It from, T (&items)[Items], int valid) {
#pragma unroll
    for (int i = 0; i < Items; i++)
      if (valid == INT_MAX || __How::__in_memory(i) < valid) items[i] = from[__How::__in_memory(i)];
    if constexpr (__How::__transposes) __How::template __transpose<true>(__storage.__items, items);
  }
  template <class It, class U> void Load(It from, T (&items)[Items], int valid, U otherwise) {
    std::fill_n(items, Items, otherwise), Load(from, items, valid);
  }
  template <class It> void Load(It from, T (&items)[Items]) {
    if constexpr (std::__is_one_of<It, T *, const T *>) {
      if (__How::template __in_vectors<const T *>(items, from + __How::__blocked(0), from)) return;
    }
    Load(from, items, INT_MAX);
  }
};

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1> struct BlockStore {
  typedef __BlockTransfer<T, X * Y * Z, Items, Algorithm> __How;
  struct __Room { typename __How::__Room __room; int __valid; };
  typedef std::conditional_t<__How::__transposes, __Room, typename __How::__Nothing> TempStorage;
  TempStorage &__storage;
  explicit BlockStore(TempStorage &storage) : __storage(storage) {}
  template <class It> void Store(It to, T (&items)[Items], int valid) {
    if constexpr (__How::__transposes) __How::template __transpose<false>(__storage.__room.__items, items);
#pragma unroll
    for (int i = 0; i < Items; i++)
      if (valid == INT_MAX || __How::__in_memory(i) < valid) to[__How::__in_memory(i)] = items[i];
  }
  template <class It> void Store(It to, T (&items)[Items]) {
    if constexpr (__is_same(It, T *)) {
      if (__How::template __in_vectors<T *>(to + __How::__blocked(0), items, to)) return;
    }
    Store(to, items, INT_MAX);
  }
};
} // namespace cub
