// wmma. A fragment holds tiles of eight rows as PTX's mma lays them out, which is what the devices do
// for 16 × 16 × 16. Unlike the vendor's, a fragment of halves holds each element once.
namespace nvcuda {
namespace wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
namespace precision { struct tf32; }

template <class T> using __stored = std::conditional_t<__is_same(T, precision::tf32), float, T>;
template <class T, int Lanes> struct __registers { typedef T type __attribute__((ext_vector_type(Lanes))); };
template <class T> struct __registers<T, 1> { typedef T type; };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  typedef __stored<T> element_type, storage_element_type;
  static constexpr bool __is_sum = __is_same(Use, accumulator), __is_b = __is_same(Use, matrix_b);
  // B is held as its transpose.
  static constexpr int __rows = __is_b ? N : M, __columns = __is_sum ? N : K;
  static constexpr int num_elements = __rows * __columns / 32, num_storage_elements = num_elements;
  // So many neighbours in a row are in one lane.
  static constexpr int __run = __is_sum ? 2 : sizeof(element_type) >= 4 ? 1 : 4 / sizeof(element_type);
  typedef std::conditional_t<sizeof(element_type) >= 4, element_type, unsigned> __word;
  typedef typename __registers<__word, num_elements * sizeof(element_type) / sizeof(__word)>::type __words;

  alignas(__word) element_type x[num_elements];

  // Where a tile starts.
  static constexpr unsigned __down(unsigned tile) { return 8 * (__is_b ? tile / (K / 4 / __run) : tile % (__rows / 8)); }
  static constexpr unsigned __across(unsigned tile) { return 4 * __run * (__is_b ? tile % (K / 4 / __run) : tile / (__rows / 8)); }

  // The pieces come as a pack because a loop here, inside a kernel's deepest, would multiply lint's work.
  template <bool Stores, bool ByRows, class E, int... I> void __transfer(E *matrix, unsigned stride, std::integer_sequence<int, I...>) const {
    constexpr int piece = ByRows ? __run : 1;
    typedef typename __registers<element_type, piece>::type Piece;
    const unsigned lane = __lane_id(), row = ByRows ? stride : 1, column = ByRows ? 1 : stride;
    matrix += lane / 4 * row + lane % 4 * __run * column;
#define __PLACE *(Piece *)(matrix + (__down(I * piece / __run) * row + (__across(I * piece / __run) + I * piece % __run) * column))
    if constexpr (Stores) ((__PLACE = ((Piece *)x)[I]), ...); else ((((Piece *)x)[I] = __PLACE), ...);
#undef __PLACE
  }
  template <bool Stores, bool ByRows, class E> void __transfer(E *matrix, unsigned stride) const {
    __transfer<Stores, ByRows>(matrix, stride, std::make_integer_sequence<int, num_elements / (ByRows ? __run : 1)>());
  }

  // Tiles of 16-bit numbers come from shared memory by ldmatrix, up to four at a time.
  template <bool ByRows, int First = 0> void __load_tiles(const element_type *matrix, unsigned stride) {
    constexpr int tiles = num_elements / 2, step = tiles < 4 ? tiles : 4;
    typedef typename __registers<unsigned, step>::type Tiles;
    const unsigned lane = __lane_id(), tile = First + lane / 8 % step, line = lane % 8;
    const element_type *row = matrix + (ByRows ? (__down(tile) + line) * stride + __across(tile) : (__across(tile) + line) * stride + __down(tile));
    if constexpr (step == 4) *(Tiles *)(x + 2 * First) = __ldmatrix_x4(row, !ByRows);
    else *(Tiles *)(x + 2 * First) = __ldmatrix_x2(row, !ByRows);
    if constexpr (First + step < tiles) __load_tiles<ByRows, First + step>(matrix, stride);
  }
};

template <class T> constexpr const char *__name_of() {
  return __is_same(T, __half) ? "f16" : __is_same(T, __nv_bfloat16) ? "bf16" : __is_same(T, precision::tf32) ? "tf32"
       : __is_same(T, double) ? "f64" : __is_same(T, unsigned char) ? "u8" : "s8";
}

template <class Use, int M, int N, int K, class T, class Layout, class Value> void fill_fragment(fragment<Use, M, N, K, T, Layout> &f, Value value) {
#pragma unroll
  for (int i = 0; i < f.num_elements; i++) f.x[i] = value;
}
template <class Use, int M, int N, int K, class T, class Layout, class E> void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &f, const E *matrix, unsigned stride) {
  constexpr bool by_rows = __is_same(Layout, row_major) != __is_same(Use, matrix_b);
  if constexpr (sizeof(E) == 2) {
    if (__isShared(matrix)) return f.template __load_tiles<by_rows>(matrix, stride);
  }
  f.template __transfer<false, by_rows>(matrix, stride);
}
template <int M, int N, int K, class T> void load_matrix_sync(fragment<accumulator, M, N, K, T> &f, const T *matrix, unsigned stride, layout_t layout) {
  if (layout == mem_row_major) f.template __transfer<false, true>(matrix, stride);
  else f.template __transfer<false, false>(matrix, stride);
}
template <int M, int N, int K, class T> void store_matrix_sync(T *matrix, const fragment<accumulator, M, N, K, T> &f, unsigned stride, layout_t layout) {
  if (layout == mem_row_major) f.template __transfer<true, true>(matrix, stride);
  else f.template __transfer<true, false>(matrix, stride);
  __syncwarp();
}

template <int M, int N, int K, class D, class A, class LayoutA, class B, class LayoutB, class C>
void mma_sync(fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, A, LayoutA> &a,
              const fragment<matrix_b, M, N, K, B, LayoutB> &b, const fragment<accumulator, M, N, K, C> &c, bool = false) {
  typedef typename fragment<accumulator, M, N, K, D>::__words Sums;
  typedef typename fragment<matrix_a, M, N, K, A, LayoutA>::__words Left;
  typedef typename fragment<matrix_b, M, N, K, B, LayoutB>::__words Right;
  if constexpr (!__is_same(C, D)) {
#pragma unroll
    for (int i = 0; i < d.num_elements; i++) d.x[i] = c.x[i];
  }
  *(Sums *)d.x = __mma(__is_same(C, D) ? *(const Sums *)c.x : *(Sums *)d.x, *(const Left *)a.x, *(const Right *)b.x, M, N, K, __name_of<A>(), __name_of<B>());
}

// To the nearest with ten bits of fraction, and away from zero between two.
inline float __float_to_tf32(float x) { return x != x ? x : __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu); }
} // namespace wmma
} // namespace nvcuda
