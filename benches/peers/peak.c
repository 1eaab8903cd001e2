// Prints the GFLOP/s that this processor's bf16 instructions reach when nothing waits on memory.
// cc -O2 -fopenmp -mavx512f -mavx512bf16 peak.c -o peak

#include <immintrin.h>
#include <omp.h>
#include <stdio.h>

enum { SUMS = 24, ROUNDS = 50000000, FLOP_PER_INSTRUCTION = 64, TRIALS = 5 };

int main(void) {
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = omp_get_wtime();
#pragma omp parallel
        {
            __m512 sums[SUMS] = {0};
            __m512bh pairs = (__m512bh)_mm512_set1_epi32(0x3c123d45);
            for (long round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
                for (int at = 0; at < SUMS; at++) {
                    __asm__ volatile("vdpbf16ps %1, %1, %0" : "+v"(sums[at]) : "v"(pairs));
                }
            }
        }
        double flop = (double)omp_get_max_threads() * ROUNDS * SUMS * FLOP_PER_INSTRUCTION;
        double rate = flop / (omp_get_wtime() - start) / 1e9;
        best = rate > best ? rate : best;
    }
    printf("%.0f\n", best);
}
