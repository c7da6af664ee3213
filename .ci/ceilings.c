// Prints what two threads can do at best: gigabytes read from memory a second, and
// billions of 8-bit multiply-adds a second in AVX2 registers, and with VNNI or else 0.
#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { THREADS = 2, STREAMS = 4, SHARE = 512 << 20, TURNS = 10000000, SUMS = 8, TRIES = 9 };

static void *read_memory(void *share) {
	__m256i sum = _mm256_setzero_si256();
	for (size_t i = 0; i < SHARE / STREAMS; i += 64) {
		for (size_t s = 0; s < STREAMS; s++) {
			const __m256i *line = (const __m256i *)((char *)share + s * (SHARE / STREAMS) + i);
			sum = _mm256_add_epi32(sum, _mm256_add_epi32(line[0], line[1]));
		}
	}
	__asm__ volatile("" : : "x"(sum));
	return NULL;
}

static void *multiply(void *unused) {
	__m256i sums[SUMS] = {0}, x = _mm256_set1_epi8(1);
	for (int turn = 0; turn < TURNS; turn++) {
		for (int s = 0; s < SUMS; s++) {
			__asm__ volatile("vpmaddubsw %1, %1, %%ymm15; vpaddw %%ymm15, %0, %0" : "+x"(sums[s]) : "x"(x) : "xmm15");
		}
	}
	return unused;
}

__attribute__((target("avx512f,avx512vnni"))) static void *multiply_vnni(void *unused) {
	__m512i sums[2 * SUMS] = {0}, x = _mm512_set1_epi8(1);
	for (int turn = 0; turn < TURNS; turn++) {
		for (int s = 0; s < 2 * SUMS; s++) __asm__ volatile("vpdpbusd %1, %1, %0" : "+v"(sums[s]) : "v"(x));
	}
	return unused;
}

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static double best_rate(void *(*work)(void *), char *memory, double amount) {
	double best = 0;
	for (int try = 0; try < TRIES; try++) {
		pthread_t threads[THREADS];
		double start = now();
		for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, memory + i * SHARE);
		for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
		double rate = THREADS * amount / (now() - start) / 1e9;
		if (rate > best) best = rate;
	}
	return best;
}

int main(void) {
	size_t size = (size_t)THREADS * SHARE;
	char *memory = aligned_alloc(2 << 20, size);
	if (!memory) return 1;
	madvise(memory, size, MADV_HUGEPAGE);
	memset(memory, 1, size);
	double vnni = __builtin_cpu_supports("avx512vnni") ? best_rate(multiply_vnni, memory, 64.0 * 2 * SUMS * TURNS) : 0;
	printf("%f %f %f\n", best_rate(read_memory, memory, SHARE), best_rate(multiply, memory, 32.0 * SUMS * TURNS), vnni);
}
