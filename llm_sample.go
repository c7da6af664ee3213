// Choosing the next token: repetition penalty, top-k, top-p, temperature, in
// llama.cpp's order. Only the few best candidates are ever sorted.

package main

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

const llmPenaltyWindow = 64

type llmSampling struct {
	temperature   float32 // 0 is greedy
	topP          float32
	repeatPenalty float32 // 1 is off
	topK          int     // 0 is off
	seed          uint64
}

// defaultSampling is what Qwen recommends for its small models, and suits Granite too.
func defaultSampling() llmSampling {
	return llmSampling{temperature: 0.7, topP: 0.8, topK: 20, repeatPenalty: 1.1}
}

type llmCandidate struct {
	token int32
	logit float32
}

// llmBestFirst orders candidates. Of equals, the lower token is the better.
func llmBestFirst(a, b llmCandidate) int {
	return cmp.Or(cmp.Compare(b.logit, a.logit), cmp.Compare(a.token, b.token))
}

type llmSampler struct {
	llmSampling
	raw    bool
	kinds  []bpeKind
	random rand.PCG
	ranked []llmCandidate
}

func (s *llmSampler) reset(req llmRequest, kinds []bpeKind) {
	s.llmSampling, s.raw, s.kinds = req.sampling, req.raw, kinds
	s.random.Seed(s.seed, 0)
	for range req.begun { // each token took one number
		s.random.Uint64()
	}
	if s.temperature <= 0 {
		s.topK = 1
	} else if s.topK <= 0 || s.topK > len(kinds) {
		s.topK = len(kinds)
	}
}

// rank returns the n best tokens that are not masked, best first. NaN never qualifies.
func (s *llmSampler) rank(logits []float32, n int) []llmCandidate {
	best, bar := s.ranked[:0], float32(math.Inf(-1))
	for token, logit := range logits {
		if logit > bar && (s.raw || s.kinds[token] != bpeControl) {
			best = append(best, llmCandidate{token: int32(token), logit: logit})
			if len(best) == 2*n { // drop the worse half, and let in only what beats the rest
				slices.SortFunc(best, llmBestFirst)
				best, bar = best[:n], best[n-1].logit
			}
		}
	}
	slices.SortFunc(best, llmBestFirst)
	s.ranked = best[:min(n, len(best))]
	return s.ranked
}

// pick overwrites logits.
func (s *llmSampler) pick(logits []float32, history []int32) (int32, error) {
	if s.repeatPenalty > 0 && s.repeatPenalty != 1 {
		recent := history[max(0, len(history)-llmPenaltyWindow):]
		for i, token := range recent {
			if !slices.Contains(recent[:i], token) {
				logits[token] = min(logits[token]/s.repeatPenalty, logits[token]*s.repeatPenalty)
			}
		}
	}
	kept := s.rank(logits, s.topK)
	if len(kept) == 0 {
		return 0, errors.New("corrupt model: its output is not a number")
	}
	if s.topP > 0 && s.topP < 1 {
		kept = kept[:llmQuantile(kept, 1, float64(s.topP))+1]
	}
	return kept[llmQuantile(kept, s.temperature, float64(s.random.Uint64()>>11)*0x1p-53)].token, nil
}

// llmQuantile returns the index at which the candidates' probability adds up to share.
func llmQuantile(candidates []llmCandidate, temperature float32, share float64) int {
	weight := func(c llmCandidate) float64 { return math.Exp(float64((c.logit - candidates[0].logit) / temperature)) }
	var total float64
	for _, c := range candidates {
		total += weight(c)
	}
	left := share * total
	for i, c := range candidates {
		left -= weight(c)
		if left <= 0 {
			return i
		}
	}
	return len(candidates) - 1
}
