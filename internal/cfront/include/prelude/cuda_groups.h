// Cooperative groups, over the builtins of warps and blocks.
namespace cooperative_groups {
inline unsigned __rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
inline unsigned __block_size() { return blockDim.x * blockDim.y * blockDim.z; }
constexpr unsigned __warp = warpSize;
inline __Lanes __below(unsigned lane) { return ((__Lanes)1 << lane) - 1; }
inline __Lanes __tile_mask(unsigned size) { return size >= __warp ? ~(__Lanes)0 : __below(size) << (__lane_id() & -size); }
inline unsigned __count(__Lanes lanes) { return sizeof lanes == 4 ? __popc(lanes) : __popcll(lanes); }

// Moves a value of any type between lanes, a word at a time.
template <class T, class Move> T __moved(T value, Move move) {
  if constexpr (std::is_pointer_v<T>) {
    return (T)move((size_t)value);
  } else if constexpr (!__is_number<T> && !__is_pair<T>) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned i = 0; i < (sizeof(T) + 3) / 4; i++) words[i] = move(words[i]);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
  } else {
    return move(value);
  }
}

// A block, or some lanes of a warp.
struct thread_group {
  __Lanes __mask;
  bool __is_block;
  unsigned size() const { return __is_block ? __block_size() : __count(__mask); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return __is_block ? __rank_in_block() : __count(__mask & __below(__lane_id())); }
  void sync() const { if (__is_block) __syncthreads(); else __syncwarp(__mask); }
};

struct thread_block {
  struct arrival_token {};
  static unsigned size() { return __block_size(); }
  static unsigned num_threads() { return __block_size(); }
  static unsigned thread_rank() { return __rank_in_block(); }
  static dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static dim3 group_dim() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static dim3 dim_threads() { return group_dim(); }
  static void sync() { __syncthreads(); }
  static arrival_token barrier_arrive() { return arrival_token(); }
  static void barrier_wait(arrival_token) { __syncthreads(); }
  operator thread_group() const { return thread_group{~(__Lanes)0, true}; }
};

struct grid_group {
  static bool is_valid() { return true; }
  static dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static dim3 group_dim() { return dim_blocks(); }
  static dim3 block_index() { return thread_block::group_index(); }
  static unsigned long long num_blocks() { return (unsigned long long)gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long block_rank() { return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static unsigned long long size() { return num_blocks() * __block_size(); }
  static unsigned long long num_threads() { return size(); }
  static unsigned long long thread_rank() { return block_rank() * __block_size() + __rank_in_block(); }
  static void sync() { __sync_grid(); }
};

// Nothing is known of clusters, nor of how the warps of a larger tile meet.
unsigned __cluster_block_rank(), __cluster_blocks();
void __cluster_sync();
template <class T> T *__cluster_map(T *, unsigned);
template <class T> T __between_warps(T, unsigned);

struct cluster_group {
  static unsigned block_rank() { return __cluster_block_rank(); }
  static unsigned num_blocks() { return __cluster_blocks(); }
  static dim3 dim_blocks() { return dim3(num_blocks()); }
  static unsigned size() { return num_blocks() * __block_size(); }
  static unsigned num_threads() { return size(); }
  static unsigned thread_rank() { return block_rank() * __block_size() + __rank_in_block(); }
  static void sync() { __cluster_sync(); }
  template <class T> static T *map_shared_rank(T *pointer, unsigned block) { return __cluster_map(pointer, block); }
};

template <unsigned Size, class Parent = void> struct thread_block_tile {
  unsigned __tile, __tiles;
  thread_block_tile(unsigned tile, unsigned tiles) : __tile(tile), __tiles(tiles) {}
  template <class Other> thread_block_tile(thread_block_tile<Size, Other> other) : __tile(other.__tile), __tiles(other.__tiles) {}
  static constexpr unsigned __width = Size < __warp ? Size : __warp;
  static __Lanes __lanes() { return __tile_mask(__width); }

  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  static unsigned thread_rank() { return __rank_in_block() % Size; }
  unsigned meta_group_rank() const { return __tile; }
  unsigned meta_group_size() const { return __tiles; }
  static void sync() { if constexpr (Size > __warp) __barrier_sync_count(0, Size); else __syncwarp(__lanes()); }
  operator thread_group() const { return thread_group{__lanes()}; }

  template <class T> static T shfl(T value, int rank) {
    if constexpr (Size > __warp) return __between_warps(value, rank);
    else return __moved(value, [=](auto x) { return __shfl_sync(__lanes(), x, rank, Size); });
  }
  template <class T> static T shfl_up(T value, unsigned by) { return __moved(value, [=](auto x) { return __shfl_up_sync(__lanes(), x, by, __width); }); }
  template <class T> static T shfl_down(T value, unsigned by) { return __moved(value, [=](auto x) { return __shfl_down_sync(__lanes(), x, by, __width); }); }
  template <class T> static T shfl_xor(T value, unsigned by) { return __moved(value, [=](auto x) { return __shfl_xor_sync(__lanes(), x, by, __width); }); }
  static int any(int holds) { return __whole(__any_sync(__lanes(), holds)); }
  static int all(int holds) { return __whole(__all_sync(__lanes(), holds)); }
  static __Lanes ballot(int holds) { return __ballot_sync(__lanes(), holds) >> (__lane_id() & -Size); }
  template <class T> static __Lanes match_any(T value) { return __match_any_sync(__lanes(), value) >> (__lane_id() & -Size); }
  template <class T> static __Lanes match_all(T value, int &same) { return __match_all_sync(__lanes(), value, &same) >> (__lane_id() & -Size); }
  template <class T> static T __whole(T of_warp) { if constexpr (Size > __warp) return __between_warps(of_warp, Size); else return of_warp; }
};

struct coalesced_group : thread_group {
  unsigned __tile, __tiles;
  coalesced_group(__Lanes mask, unsigned tile = 0, unsigned tiles = 1) : thread_group{mask}, __tile(tile), __tiles(tiles) {}
  __Lanes __lanes() const { return __mask; }
  unsigned meta_group_rank() const { return __tile; }
  unsigned meta_group_size() const { return __tiles; }
  void sync() const { __syncwarp(__mask); }
  template <class T> T shfl(T value, unsigned rank) const {
    __Lanes mask = __mask;
    unsigned lane = __fns(mask, 0, rank + 1);
    return __moved(value, [=](auto x) { return __shfl_sync(mask, x, lane); });
  }
  template <class T> T shfl_up(T value, unsigned by) const { return shfl(value, thread_rank() - (by <= thread_rank() ? by : 0)); }
  template <class T> T shfl_down(T value, unsigned by) const { return shfl(value, thread_rank() + (thread_rank() + by < size() ? by : 0)); }
  int any(int holds) const { return __any_sync(__mask, holds); }
  int all(int holds) const { return __all_sync(__mask, holds); }
  __Lanes ballot(int holds) const { return __reduce_or_sync(__mask, (__Lanes)(holds != 0) << thread_rank()); }
};

template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

inline thread_block this_thread_block() { return thread_block(); }
template <unsigned N> thread_block this_thread_block(block_tile_memory<N> &) { return thread_block(); }
inline grid_group this_grid() { return grid_group(); }
inline cluster_group this_cluster() { return cluster_group(); }
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(__rank_in_block(), __block_size()); }
inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <unsigned Size, class Parent> thread_block_tile<Size, Parent> tiled_partition(Parent parent) {
  return thread_block_tile<Size, Parent>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size);
}
inline thread_group tiled_partition(thread_group parent, unsigned size) { return thread_group{__tile_mask(size) & parent.__mask}; }
template <class Group, class Label> coalesced_group labeled_partition(Group parent, Label label) {
  return coalesced_group(__match_any_sync(parent.__lanes(), label));
}
template <class Group> coalesced_group binary_partition(Group parent, bool holds) {
  __Lanes others = __ballot_sync(parent.__lanes(), holds);
  return coalesced_group(holds ? others : parent.__lanes() & ~others, holds, 2);
}

template <class Group> void sync(Group group) { group.sync(); }
template <class Group> void synchronize(Group group) { group.sync(); }
template <class Group> auto thread_rank(Group group) { return group.thread_rank(); }
template <class Group> auto group_size(Group group) { return group.size(); }

using std::plus;
using std::bit_and;
using std::bit_or;
using std::bit_xor;
template <class T> struct less { T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { T operator()(T a, T b) const { return a < b ? b : a; } };

template <class Group, class T, class F = plus<T>> T inclusive_scan(Group group, T value, F f = F()) {
#pragma unroll
  for (unsigned by = 1; by < __warp && by < group.size(); by *= 2) {
    T before = group.shfl_up(value, by);
    if (group.thread_rank() % __warp >= by) value = f(value, before);
  }
  return group.size() > __warp ? __between_warps(value, group.size()) : value;
}
template <class Group, class T, class F = plus<T>> T exclusive_scan(Group group, T value, F f = F()) {
  T before = group.shfl_up(inclusive_scan(group, value, f), 1);
  return group.thread_rank() == 0 ? T() : before;
}
template <unsigned Size, class Parent, class T, class F> T reduce(thread_block_tile<Size, Parent> tile, T value, F f) {
#pragma unroll
  for (unsigned by = tile.__width / 2; by > 0; by /= 2) value = f(value, tile.shfl_xor(value, by));
  return tile.__whole(value);
}
template <class T, class F> T reduce(coalesced_group group, T value, F f) { return group.shfl(inclusive_scan(group, value, f), group.size() - 1); }
template <class Group, class F> void invoke_one(Group group, F f) { if (group.thread_rank() == 0) f(); }
} // namespace cooperative_groups
