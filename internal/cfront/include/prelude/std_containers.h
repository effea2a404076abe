// <array>, <span> and <vector>. Package args lays these out by the names of their fields.
namespace std {
#define __SEQUENCE(first, count, Constant) \
  typedef remove_cv_t<T> value_type; \
  typedef size_t size_type; \
  typedef ptrdiff_t difference_type; \
  typedef T &reference; \
  typedef const T &const_reference; \
  typedef T *pointer; \
  typedef T *iterator; \
  typedef const T *const_iterator; \
  constexpr size_t size() const { return count; } \
  constexpr bool empty() const { return count == 0; } \
  constexpr const T *cbegin() const { return first; } \
  constexpr const T *cend() const { return first + count; } \
  template <class C> constexpr bool operator<(const C &other) const { \
    return std::lexicographical_compare(cbegin(), cend(), other.cbegin(), other.cend()); \
  } \
  __ELEMENTS(first, count, T, ) \
  __ELEMENTS(first, count, Constant, const)
#define __ELEMENTS(first, count, E, qualifier) \
  constexpr E &operator[](size_t i) qualifier { return first[i]; } \
  constexpr E &at(size_t i) qualifier { __builtin_assert(i < count); return first[i]; } \
  constexpr E &front() qualifier { return first[0]; } \
  constexpr E &back() qualifier { return first[count - 1]; } \
  constexpr E *data() qualifier { return first; } \
  constexpr E *begin() qualifier { return first; } \
  constexpr E *end() qualifier { return first + count; } \
  constexpr reverse_iterator<E *> rbegin() qualifier { return {first + count}; } \
  constexpr reverse_iterator<E *> rend() qualifier { return {first}; }

template <class T, size_t N> struct array {
  T __elements[N];
  __SEQUENCE(__elements, N, const T)
  constexpr void fill(T value) { for (size_t i = 0; i < N; i++) __elements[i] = value; }
  constexpr void swap(array &other) { std::swap_ranges(begin(), end(), other.begin()); }
  constexpr bool operator==(const array &other) const { return std::equal(begin(), end(), other.begin()); }
  constexpr bool operator!=(const array &other) const { return !(*this == other); }
};
template <size_t I, class T, size_t N> constexpr T &get(array<T, N> &a) { return a.__elements[I]; }
template <size_t I, class T, size_t N> constexpr const T &get(const array<T, N> &a) { return a.__elements[I]; }
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};

constexpr size_t dynamic_extent = ~0UL;

template <class T, size_t Extent = dynamic_extent> struct span {
  T *__data;
  size_t __size;
  __SEQUENCE(__data, __size, T)
  typedef T element_type;
  constexpr span() : __data(nullptr), __size(0) {}
  constexpr span(T *start, size_t count) : __data(start), __size(count) {}
  template <class U> constexpr span(U *start, U *past) : __data(start), __size(past - start) {}
  template <size_t N> constexpr span(T (&a)[N]) : __data(a), __size(N) {}
  template <class C, class = decltype(declval<C &>().data())> constexpr span(C &&c) : __data(c.data()), __size(c.size()) {}
  constexpr size_t size_bytes() const { return __size * sizeof(T); }
  constexpr span<T> first(size_t count) const { return span<T>(__data, count); }
  constexpr span<T> last(size_t count) const { return span<T>(__data + (__size - count), count); }
  constexpr span<T> subspan(size_t start) const { return span<T>(__data + start, __size - start); }
  constexpr span<T> subspan(size_t start, size_t count) const { return span<T>(__data + start, count == dynamic_extent ? __size - start : count); }
};

template <class T> struct allocator {};
struct nothrow_t {};
constexpr nothrow_t nothrow = {};

// A vector never frees: the tree has no destructors, and an argument's memory is not its own.
template <class T, class Allocator = allocator<T>> struct vector {
  T *__data;
  size_t __size, __capacity;
  __SEQUENCE(__data, __size, const T)

  vector() : __data(nullptr), __size(0), __capacity(0) {}
  explicit vector(size_t count) : __data(__allocate(count)), __size(count), __capacity(count) {
    if constexpr (__is_class(T)) for (size_t i = 0; i < count; i++) new (__data + i) T();
  }
  vector(size_t count, const T &value) : __data(__allocate(count)), __size(count), __capacity(count) {
    for (size_t i = 0; i < count; i++) new (__data + i) T(value);
  }
  template <class U> vector(U *first, U *last) : __data(__allocate(last - first)), __size(last - first), __capacity(last - first) {
    for (ptrdiff_t i = 0; i < last - first; i++) new (__data + i) T(first[i]);
  }
  vector(initializer_list<T> list) : vector(list.begin(), list.end()) {}
  vector(const vector &other) : vector(other.begin(), other.end()) {}
  vector(vector &&other) : vector() { swap(other); }
  vector &operator=(vector &&other) { return swap(other), other.clear(), *this; }
  vector &operator=(const vector &other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  bool operator==(const vector &other) const { return __size == other.__size && std::equal(begin(), end(), other.begin()); }
  bool operator!=(const vector &other) const { return !(*this == other); }

  size_t capacity() const { return __capacity; }
  void clear() { __size = 0; }
  void pop_back() { __size--; }
  void shrink_to_fit() {}
  void reserve(size_t count) {
    if (count <= __capacity) return;
    T *moved = __allocate(count);
    __builtin_memcpy(moved, __data, __size * sizeof(T));
    __data = moved, __capacity = count;
  }
  void resize(size_t count, const T &value = T()) {
    __grow(count);
    for (size_t i = __size; i < count; i++) new (__data + i) T(value);
    __size = count;
  }
  void assign(size_t count, const T &value) { clear(), resize(count, value); }
  template <class U> void assign(U *first, U *last) {
    clear(), reserve(last - first);
    for (ptrdiff_t i = 0; i < last - first; i++) new (__data + i) T(first[i]);
    __size = last - first;
  }
  void push_back(const T &value) { emplace_back(value); }
  void push_back(T &&value) { emplace_back(std::move(value)); }
  template <class... Args> T &emplace_back(Args &&...args) {
    __grow(__size + 1);
    new (__data + __size) T(std::forward<Args>(args)...);
    return __data[__size++];
  }
  template <class U> T *insert(const T *at, U *first, U *last) {
    size_t start = at - __data, count = last - first;
    __grow(__size + count);
    __builtin_memmove(__data + start + count, __data + start, (__size - start) * sizeof(T));
    for (size_t i = 0; i < count; i++) new (__data + start + i) T(first[i]);
    return __size += count, __data + start;
  }
  T *insert(const T *at, T value) { return insert(at, &value, &value + 1); }
  T *insert(const T *at, size_t count, const T &value) {
    vector copies(count, value);
    return insert(at, copies.begin(), copies.end());
  }
  T *erase(const T *first, const T *last) {
    __builtin_memmove((T *)first, last, (cend() - last) * sizeof(T));
    return __size -= last - first, (T *)first;
  }
  T *erase(const T *at) { return erase(at, at + 1); }
  void swap(vector &other) { std::swap(__data, other.__data), std::swap(__size, other.__size), std::swap(__capacity, other.__capacity); }

  static T *__allocate(size_t count) {
    static_assert(!__needs_destruction(T), "the destructors of a vector's elements are not supported");
    return (T *)__builtin_calloc(count, sizeof(T));
  }
  void __grow(size_t count) { if (count > __capacity) reserve(std::max(count, 2 * __size)); }
};
template <class T, class Allocator> void swap(vector<T, Allocator> &a, vector<T, Allocator> &b) { a.swap(b); }

#undef __SEQUENCE
#undef __ELEMENTS
} // namespace std
