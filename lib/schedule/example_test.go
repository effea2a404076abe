package schedule_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"loopbook/lib/loop"
	"loopbook/lib/machine"
	"loopbook/lib/schedule"
)

const gemm = `
void gemm(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) C[i][j] += A[i][k] * B[k][j];
}`

const smooth = `
void smooth(int m, int n, double A[n]) {
  for (int t = 0; t < m; t++)
    for (int i = 1; i < n - 1; i++)
      A[i] = (A[i - 1] + A[i + 1]) / 2;
}`

func mustParse(source string) *loop.Program {
	p, err := loop.Parse(context.Background(), loop.C, source)
	if err != nil {
		log.Fatal(err)
	}
	return p
}

func ExampleDependences() {
	analysis, err := schedule.Dependences(context.Background(), mustParse(smooth))
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range analysis.Dependences {
		fmt.Println(d.Kind, d.Array, d.Distance, d.CarriedBy)
	}
	// Output:
	// flow A [0 1] [i]
	// flow A [1 -1] [t]
	// anti A [0 1] [i]
	// anti A [1 -1] [t]
	// output A [1 0] [t]
}

func ExampleApply() {
	// With restrict, the new code needs no test that C overlaps neither A nor B.
	apart := mustParse(strings.Replace(gemm, "C[n][n]", "C[restrict n][n]", 1))
	tiled, err := schedule.Apply(context.Background(), apart, schedule.Interchange("j", "k"), schedule.Tile(32, "i", "k", "j"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shown(tiled))
	// Output:
	// #define min(x, y) ((x) < (y) ? (x) : (y))
	//
	// void gemm(int n, double A[n][n], double B[n][n], double C[restrict n][n]) {
	//   for (int it = 0; it < n; it += 32) {
	//     for (int kt = 0; kt < n; kt += 32) {
	//       for (int jt = 0; jt < n; jt += 32) {
	//         if (it + 32 <= n && kt + 32 <= n && jt + 32 <= n) {
	//           for (int i = it; i <= it + 31; i++)
	//             for (int k = kt; k <= kt + 31; k++)
	//               for (int j = jt; j <= jt + 31; j++)
	//                 C[i][j] += A[i][k] * B[k][j];
	//         } else {
	//           for (int i = it; i <= min(n - 1, it + 31); i++)
	//             for (int k = kt; k <= min(n - 1, kt + 31); k++)
	//               for (int j = jt; j <= min(n - 1, jt + 31); j++)
	//                 C[i][j] += A[i][k] * B[k][j];
	//         }
	//       }
	//     }
	//   }
	// }
}

func ExampleApply_refused() {
	_, err := schedule.Apply(context.Background(), mustParse(smooth), schedule.Tile(32, "t", "i"))
	fmt.Println(err)
	// Output:
	// source:5:26: Tile(32, "t", "i") is illegal: it breaks the flow dependence S0 -> S0 on A, with distance (1, -1)
	//     A[i] = (A[i - 1] + A[i + 1]) / 2;
	//                        ^
	// With m=2, n=34: S0 at t=0, i=32 writes A[i], and then S0 at t=1, i=31 reads A[i + 1], the same element.
	// The step would swap them.
	// It is legal after schedule.Skew("i", "t", 1).
}

func ExampleAuto() {
	desktop := machine.Machine{Caches: []machine.Cache{{Size: 32 * machine.KiB, Line: 64, Ways: 8}, {Size: 512 * machine.KiB, Line: 64, Ways: 8}}}
	fast, err := schedule.Auto(context.Background(), mustParse(gemm), schedule.For(desktop))
	if err != nil {
		log.Fatal(err)
	}
	recipe, err := schedule.StepsOf(fast)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(recipe)
	// Output:
	// []schedule.Step{
	// 	schedule.TileSizes([]int{768, 256, 128}, "i", "k", "j"),
	// 	schedule.RegisterBlock(6, 2, 4, "i", "j", "k"),
	// 	schedule.When("n >= 16 && n * n * n >= 32768"),
	// 	schedule.Threads("n * n * n >= 131072", "jp"),
	// }...
}
