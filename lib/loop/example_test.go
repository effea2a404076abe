package loop_test

import (
	"context"
	"fmt"
	"log"

	"loopbook/lib/loop"
)

func ExampleParse() {
	const source = "void scale(REAL *a) { for (int i = 0; i < 2 * N; ++i) *(a + i) *= 2; }"
	p, err := loop.Parse(context.Background(), loop.C, source, loop.Flags("-DN=50", "-DREAL=float"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)
	// Output:
	// void scale(float *a) {
	//   for (int i = 0; i < 100; i++)
	//     a[i] *= 2.0f;
	// }
}

func ExampleVerify() {
	ctx := context.Background()
	up, _ := loop.Parse(ctx, loop.C, "void up(int n, int a[n]) { for (int i = 1; i < n; i++) a[i] = a[i-1]; }")
	down, _ := loop.Parse(ctx, loop.C, "void down(int n, int a[n]) { for (int i = n-1; i > 0; i--) a[i] = a[i-1]; }")
	verification, err := loop.Verify(ctx, loop.Args{"n": 5, "a": []int{1, 2, 3, 4, 5}}, up, down)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verification.Within(0))
	// Output: down differs from up in 3 of the 5 numbers of a, first at index 2
}

func ExampleRun() {
	ctx := context.Background()
	kernel, _ := loop.Parse(ctx, loop.CUDA, `__global__ void count(const int *keys, int *bins) {
	  atomicAdd(&bins[keys[threadIdx.x]], 1);
	}`)
	outcome, _ := loop.Run(ctx, kernel, loop.Args{"keys": []int{2, 0, 2, 1, 2}}, loop.Launch{Grid: 1, Block: 5})
	fmt.Println(outcome.Floats("bins"))
	// Output: [1 1 3] <nil>
}
