// <algorithm>, <numeric> and <iterator>, for iterators with random access.
namespace std {
// These return values, so that a bound such as min(i + 32, n) stays plain arithmetic.
template <class T> constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T> constexpr T max(T a, T b) { return a < b ? b : a; }
template <class T, class Less> constexpr T min(T a, T b, Less less) { return less(b, a) ? b : a; }
template <class T, class Less> constexpr T max(T a, T b, Less less) { return less(a, b) ? b : a; }
template <class T> constexpr T clamp(T x, T low, T high) { return x < low ? low : high < x ? high : x; }
template <class T> constexpr pair<T, T> minmax(T a, T b) { return b < a ? pair<T, T>(b, a) : pair<T, T>(a, b); }

template <class C> constexpr auto begin(C &c) -> decltype(c.begin()) { return c.begin(); }
template <class C> constexpr auto end(C &c) -> decltype(c.end()) { return c.end(); }
template <class C> constexpr auto data(C &c) -> decltype(c.data()) { return c.data(); }
template <class C> constexpr auto size(const C &c) -> decltype(c.size()) { return c.size(); }
template <class T, size_t N> constexpr T *begin(T (&a)[N]) { return a; }
template <class T, size_t N> constexpr T *end(T (&a)[N]) { return a + N; }
template <class T, size_t N> constexpr T *data(T (&a)[N]) { return a; }
template <class T, size_t N> constexpr size_t size(const T (&)[N]) { return N; }
template <class C> constexpr ptrdiff_t ssize(const C &c) { return std::size(c); }
template <class It> constexpr ptrdiff_t distance(It first, It last) { return last - first; }
template <class It> constexpr It next(It at, ptrdiff_t n = 1) { return at + n; }
template <class It> constexpr It prev(It at, ptrdiff_t n = 1) { return at - n; }
template <class It> constexpr void advance(It &at, ptrdiff_t n) { at = at + n; }
template <class It> struct iterator_traits {
  typedef remove_cvref_t<decltype(*declval<It>())> value_type;
  typedef ptrdiff_t difference_type;
};

template <class It> struct reverse_iterator {
  It __after;
  constexpr It base() const { return __after; }
  constexpr auto &operator*() const { return __after[-1]; }
  constexpr It operator->() const { return __after - 1; }
  constexpr auto &operator[](ptrdiff_t i) const { return __after[-1 - i]; }
  constexpr reverse_iterator &operator++() { return --__after, *this; }
  constexpr reverse_iterator operator++(int) { return {__after--}; }
  constexpr reverse_iterator operator+(ptrdiff_t n) const { return {__after - n}; }
  constexpr ptrdiff_t operator-(reverse_iterator other) const { return other.__after - __after; }
  constexpr bool operator==(reverse_iterator other) const { return __after == other.__after; }
  constexpr bool operator!=(reverse_iterator other) const { return __after != other.__after; }
};

// It takes subscripts and offsets, since the algorithms here use them.
template <class C> struct back_insert_iterator {
  C *__to;
  back_insert_iterator &operator=(const typename C::value_type &value) { return __to->push_back(value), *this; }
  back_insert_iterator &operator*() { return *this; }
  back_insert_iterator &operator[](ptrdiff_t) { return *this; }
  back_insert_iterator &operator++() { return *this; }
  back_insert_iterator operator++(int) { return *this; }
  back_insert_iterator operator+(ptrdiff_t) const { return *this; }
};
template <class C> back_insert_iterator<C> back_inserter(C &to) { return {&to}; }

#define __EACH(i) for (ptrdiff_t i = 0, n = last - first; i < n; i++)
template <class It, class F> constexpr F for_each(It first, It last, F f) { __EACH(i) f(first[i]); return f; }
template <class It, class T> constexpr void fill(It first, It last, T value) { __EACH(i) first[i] = value; }
template <class It, class N, class T> constexpr It fill_n(It first, N n, T value) { return std::fill(first, first + n, value), first + n; }
template <class It, class F> constexpr void generate(It first, It last, F f) { __EACH(i) first[i] = f(); }
template <class It, class T> constexpr void iota(It first, It last, T value) { __EACH(i) first[i] = value++; }
template <class It, class Out> constexpr Out copy(It first, It last, Out to) { __EACH(i) to[i] = first[i]; return to + (last - first); }
template <class It, class N, class Out> constexpr Out copy_n(It first, N n, Out to) { return std::copy(first, first + n, to); }
template <class It, class Out> constexpr Out copy_backward(It first, It last, Out end) {
  __EACH(i) end[-1 - i] = last[-1 - i];
  return end + (first - last);
}
template <class It, class Out, class Test> constexpr Out copy_if(It first, It last, Out to, Test test) {
  __EACH(i) if (test(first[i])) *to++ = first[i];
  return to;
}
template <class It, class Out, class F> constexpr Out transform(It first, It last, Out to, F f) {
  __EACH(i) to[i] = f(first[i]);
  return to + (last - first);
}
template <class It, class Other, class Out, class F> constexpr Out transform(It first, It last, Other other, Out to, F f) {
  __EACH(i) to[i] = f(first[i], other[i]);
  return to + (last - first);
}
template <class It, class Other> constexpr void swap_ranges(It first, It last, Other other) { __EACH(i) std::swap(first[i], other[i]); }
template <class It> constexpr void reverse(It first, It last) {
  for (ptrdiff_t i = 0, n = last - first; i < n / 2; i++) std::swap(first[i], first[n - 1 - i]);
}
template <class It> constexpr It rotate(It first, It middle, It last) {
  return std::reverse(first, middle), std::reverse(middle, last), std::reverse(first, last), first + (last - middle);
}
template <class It> constexpr It unique(It first, It last) {
  ptrdiff_t kept = 0;
  __EACH(i) if (kept == 0 || !(first[i] == first[kept - 1])) first[kept++] = first[i];
  return first + kept;
}

template <class It, class Test> constexpr It remove_if(It first, It last, Test test) {
  ptrdiff_t kept = 0;
  __EACH(i) if (!test(first[i])) first[kept++] = first[i];
  return first + kept;
}
template <class It, class T> constexpr It remove(It first, It last, T value) { return std::remove_if(first, last, [value](const T &x) { return x == value; }); }
template <class It, class T> constexpr void replace(It first, It last, T old, T value) { __EACH(i) if (first[i] == old) first[i] = value; }

template <class It, class T, class F = plus<>> constexpr T accumulate(It first, It last, T total, F f = F()) {
  __EACH(i) total = f(total, first[i]);
  return total;
}
template <class It, class T, class F = plus<>> constexpr T reduce(It first, It last, T total, F f = F()) { return std::accumulate(first, last, total, f); }
template <class It> constexpr auto reduce(It first, It last) { return std::accumulate(first, last, typename iterator_traits<It>::value_type()); }
template <class It, class Other, class T, class Add = plus<>, class Multiply = multiplies<>>
constexpr T inner_product(It first, It last, Other other, T total, Add add = Add(), Multiply multiply = Multiply()) {
  __EACH(i) total = add(total, multiply(first[i], other[i]));
  return total;
}
template <class It, class Other, class T> constexpr T transform_reduce(It first, It last, Other other, T total) { return std::inner_product(first, last, other, total); }
template <class It, class Other, class T, class Add, class F> constexpr T transform_reduce(It first, It last, Other other, T total, Add add, F f) {
  return std::inner_product(first, last, other, total, add, f);
}
template <class It, class T, class Add, class F> constexpr T transform_reduce(It first, It last, T total, Add add, F f) {
  __EACH(i) total = add(total, f(first[i]));
  return total;
}
template <class It, class Out, class F = plus<>> constexpr Out partial_sum(It first, It last, Out to, F f = F()) {
  typename iterator_traits<It>::value_type total{};
  __EACH(i) to[i] = total = i == 0 ? first[i] : f(total, first[i]);
  return to + (last - first);
}
template <class It, class Out, class F = plus<>> constexpr Out inclusive_scan(It first, It last, Out to, F f = F()) { return std::partial_sum(first, last, to, f); }
template <class It, class Out, class T, class F = plus<>> constexpr Out exclusive_scan(It first, It last, Out to, T total, F f = F()) {
  __EACH(i) to[i] = std::exchange(total, f(total, first[i]));
  return to + (last - first);
}
template <class A, class B> constexpr common_type_t<A, B> gcd(A a, B b) {
  common_type_t<A, B> x = a < 0 ? -a : a, y = b < 0 ? -b : b;
  while (y != 0) x = std::exchange(y, x % y);
  return x;
}
template <class A, class B> constexpr common_type_t<A, B> lcm(A a, B b) { return a && b ? (a < 0 ? -a : a) / std::gcd(a, b) * (b < 0 ? -b : b) : 0; }

template <class It, class Test> constexpr It find_if(It first, It last, Test test) { __EACH(i) if (test(first[i])) return first + i; return last; }
template <class It, class T> constexpr It find(It first, It last, const T &value) { __EACH(i) if (first[i] == value) return first + i; return last; }
template <class It, class Test> constexpr bool any_of(It first, It last, Test test) { return std::find_if(first, last, test) != last; }
template <class It, class Test> constexpr bool none_of(It first, It last, Test test) { return std::find_if(first, last, test) == last; }
template <class It, class Test> constexpr bool all_of(It first, It last, Test test) { __EACH(i) if (!test(first[i])) return false; return true; }
template <class It, class Other> constexpr bool equal(It first, It last, Other other) { __EACH(i) if (!(first[i] == other[i])) return false; return true; }
template <class It, class Test> constexpr ptrdiff_t count_if(It first, It last, Test test) {
  ptrdiff_t found = 0;
  __EACH(i) if (test(first[i])) found++;
  return found;
}
template <class It, class T> constexpr ptrdiff_t count(It first, It last, const T &value) {
  ptrdiff_t found = 0;
  __EACH(i) if (first[i] == value) found++;
  return found;
}
template <class It, class Less = less<>> constexpr It min_element(It first, It last, Less before = Less()) {
  ptrdiff_t best = 0;
  __EACH(i) if (before(first[i], first[best])) best = i;
  return first + best;
}
template <class It, class Less = less<>> constexpr It max_element(It first, It last, Less before = Less()) {
  ptrdiff_t best = 0;
  __EACH(i) if (before(first[best], first[i])) best = i;
  return first + best;
}
template <class It, class Less = less<>> constexpr pair<It, It> minmax_element(It first, It last, Less before = Less()) {
  ptrdiff_t greatest = 0; // the last of equals, unlike max_element's
  __EACH(i) if (!before(first[i], first[greatest])) greatest = i;
  return {std::min_element(first, last, before), first + greatest};
}
template <class It, class Other> constexpr bool lexicographical_compare(It first, It last, Other other, Other end) {
  __EACH(i) if (other + i == end || other[i] < first[i]) return false; else if (first[i] < other[i]) return true;
  return last - first < end - other;
}
template <class T> constexpr T min(initializer_list<T> list) { return *std::min_element(list.begin(), list.end()); }
template <class T> constexpr T max(initializer_list<T> list) { return *std::max_element(list.begin(), list.end()); }

template <class It, class T, class Less = less<>> constexpr It lower_bound(It first, It last, const T &value, Less before = Less()) {
  for (ptrdiff_t n = last - first; n > 0;) {
    if (before(first[n / 2], value)) first = first + (n / 2 + 1), n -= n / 2 + 1; else n /= 2;
  }
  return first;
}
template <class It, class T, class Less = less<>> constexpr It upper_bound(It first, It last, const T &value, Less before = Less()) {
  for (ptrdiff_t n = last - first; n > 0;) {
    if (before(value, first[n / 2])) n /= 2; else first = first + (n / 2 + 1), n -= n / 2 + 1;
  }
  return first;
}
template <class It, class T> constexpr bool binary_search(It first, It last, const T &value) {
  It at = std::lower_bound(first, last, value);
  return at != last && !(value < *at);
}
template <class It, class Less = less<>> constexpr bool is_sorted(It first, It last, Less before = Less()) {
  __EACH(i) if (i > 0 && before(first[i], first[i - 1])) return false;
  return true;
}
#undef __EACH

// A quicksort about the middle element, which recurses into the shorter side.
template <class It, class Less = less<>> void sort(It first, It last, Less before = Less()) {
  while (last - first > 1) {
    ptrdiff_t n = last - first, low = -1, high = n;
    auto pivot = first[(n - 1) / 2];
    while (true) {
      do low++; while (before(first[low], pivot));
      do high--; while (before(pivot, first[high]));
      if (low >= high) break;
      std::swap(first[low], first[high]);
    }
    It middle = first + (high + 1);
    if (2 * high < n) std::sort(first, middle, before), first = middle; else std::sort(middle, last, before), last = middle;
  }
}
template <class It, class Less = less<>> void nth_element(It first, It, It last, Less before = Less()) { std::sort(first, last, before); }
template <class It, class Less = less<>> void partial_sort(It first, It, It last, Less before = Less()) { std::sort(first, last, before); }

// A merge sort that sets the first half aside.
template <class It, class Less = less<>> void stable_sort(It first, It last, Less before = Less()) {
  typedef typename iterator_traits<It>::value_type T;
  ptrdiff_t n = last - first, half = n / 2;
  if (n < 2) return;
  std::stable_sort(first, first + half, before), std::stable_sort(first + half, last, before);
  T *held = (T *)__builtin_malloc(half * sizeof(T));
  for (ptrdiff_t i = 0; i < half; i++) new (held + i) T(std::move(first[i]));
  for (ptrdiff_t i = 0, j = half; i < half;) {
    if (j < n && before(first[j], held[i])) first[i + j - half] = std::move(first[j]), j++; else first[i + j - half] = std::move(held[i]), i++;
  }
  __builtin_free(held);
}
} // namespace std
