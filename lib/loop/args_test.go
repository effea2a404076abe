package loop_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"loopbook/internal/args"
	"loopbook/internal/testtool"
	"loopbook/lib/loop"
)

func TestArgumentsAsProgramsTakeThem(t *testing.T) {
	const (
		grid = "typedef struct { int n; float *cells; } grid; "
		rows = "void f(int n, double **a) { for (int i = 0; i < n; i++) a[i][i] += 1; }"
	)
	byValue := grid + "void f(grid g) { for (int i = 0; i < g.n; i++) g.cells[i] += 1; }"
	flags := func(flags ...string) loop.Args {
		parsed, err := args.ParseFlags(flags)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	type goGrid struct {
		n     int
		cells []float32
	}
	for _, test := range []struct {
		source string
		given  loop.Args
		array  string
		want   []float64
	}{
		{byValue, loop.Args{"g.n": 2}, "g.cells", []float64{1, 1}},
		{byValue, loop.Args{"g": loop.Args{"n": 2, "cells": []int{1, 2, 3}}}, "g.cells", []float64{2, 3, 3}},
		{byValue, loop.Args{"g": goGrid{1, []float32{4, 5}}}, "g.cells", []float64{5, 5}},
		{grid + "void f(grid *g) { g->cells[g->n] = 7; }", flags("g->n=1", "g.cells=[1,2]"), "g.cells", []float64{1, 7}},
		{grid + "void f(grid *g) { for (int i = 0; i < 2; i++) g[i].cells[g[i].n] = 7; }", loop.Args{"g": []loop.Args{{"n": 0}, {"n": 1}}}, "g.cells", []float64{7, 0, 0, 7}},
		{rows, loop.Args{"n": 2}, "a", []float64{1, 0, 0, 1}},
		{rows, loop.Args{"n": 2, "a": [][]float64{{1}, {2, 3}}}, "a", []float64{2, 2, 4}},
		{rows, flags("n=1", "a=[[1, 2], [3, 4]]"), "a", []float64{2, 2, 3, 4}},
		{rows, flags("n=1", "a=shape:2x1"), "a", []float64{1, 0}},
		{"int N = 1; float G[3]; void f(void) { for (int i = 0; i < N; i++) G[i] += 1; }", loop.Args{"N": 2, "G": []int{1, 2, 3}}, "G", []float64{2, 3, 3}},
		{"float *P; void f(void) { P[1] = 5; }", nil, "P", []float64{0, 5}},
		{"void f(float *bias, float y[1]) { y[0] = bias ? bias[0] : 9; }", loop.Args{"bias": loop.Null()}, "y", []float64{9}},
	} {

		outcome, err := loop.Run(t.Context(), parseC(t, test.source), test.given)
		if err != nil {
			t.Errorf("%s with %v: %v", test.source, test.given, err)
			continue
		}
		if got, err := outcome.Floats(test.array); err != nil || !cmp.Equal(got, test.want) {
			t.Errorf("%s with %v: got %v, %v", test.source, test.given, got, err)
		}
	}
	for want, given := range map[string]loop.Args{
		`g has no field "m"; its fields are n, cells`: {"g.m": 1},
		`loop.Args{"g.n": 64} or --arg g.n=64`:        nil,
		"g.n: want a number":                          {"g.n": "many"},
		"want its fields by name":                     {"g": 3},
		"both g and its field g.n":                    {"g": 3, "g.n": 1},
	} {
		_, err := loop.Run(t.Context(), parseC(t, byValue), given)
		requireError(t, err, want)
	}
}

func TestContainersAsArguments(t *testing.T) {
	const head = `#include <array>
#include <span>
#include <vector>
class Matrix {
  int rows_, cols_;
  std::vector<double> data_;
 public:
  double &operator()(int i, int j) { return data_[i * cols_ + j]; }
  int rows() const { return rows_; }
};
struct Particle { std::array<float, 2> at; float mass; };
`
	const nested = "void f(std::vector<std::vector<float>> &m) { for (size_t i = 0; i < m.size(); i++) for (auto &x : m[i]) x += i; }"
	for _, test := range []struct {
		source string
		given  loop.Args
		array  string
		want   []float64
	}{
		{nested, loop.Args{"m": [][]float32{{1}, {2, 3}}}, "m", []float64{1, 3, 4}},
		{nested, loop.Args{"m": loop.Shape(2, 2)}, "m", []float64{0, 0, 1, 1}},
		{"void f(std::span<int> s, const int &k) { for (int &x : s) x += k; }", loop.Args{"s": []int{1, 2}, "k": 5}, "s", []float64{6, 7}},
		{"void f(std::vector<int> &v, int n) { v[n] = 1; }", loop.Args{"n": 2}, "v", []float64{0, 0, 1}},
		{"void f(Matrix &m) { for (int i = 0; i < m.rows(); i++) m(i, i) = 1; }", loop.Args{"m.rows_": 2, "m.cols_": 2}, "m.data_", []float64{1, 0, 0, 1}},
		{"void f(std::vector<Particle> &p) { for (auto &q : p) q.at[1] += q.mass; }", loop.Args{"p": []loop.Args{{"at": []int{1, 2}, "mass": 3}}}, "p", []float64{1, 5, 3}},
	} {
		p, err := loop.Parse(t.Context(), loop.CPP, head+test.source)
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := loop.Run(t.Context(), p, test.given)
		if err != nil {
			t.Errorf("%s: %v", test.source, err)
			continue
		}
		if got, err := outcome.Floats(test.array); err != nil || !cmp.Equal(got, test.want) {
			t.Errorf("%s with %v: got %v, %v", test.source, test.given, got, err)
		}
		if test.source != nested {
			continue
		}
		if v, err := (loop.Compiler{Command: testtool.Find(t, "gcc")}).Verify(t.Context(), test.given, p, p); err != nil || !v.Identical() {
			t.Errorf("compiled: %v, %v", v, err)
		}
		_, err = loop.Run(t.Context(), p, nil)
		requireError(t, err, `loop.Args{"m": loop.Shape(64, 64)}`)
	}
}
