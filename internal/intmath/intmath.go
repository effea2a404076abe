// Package intmath has the arithmetic that Go lacks. Divisors are positive.
package intmath

// FloorDiv returns n / divisor rounded down.
func FloorDiv(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n/divisor - 1
	}
	return n / divisor
}

// CeilDiv returns n / divisor rounded up, for an n that is not negative.
func CeilDiv[T int | int64 | uint64](n, divisor T) T { return (n + divisor - 1) / divisor }

// RoundUp returns the least multiple of divisor from n on, for an n that is not negative.
func RoundUp[T int | int64 | uint64](n, divisor T) T { return CeilDiv(n, divisor) * divisor }
