// Times llama.cpp's tuned CPU kernels, as node-llama-cpp ships them, and prints one JSON line.
// usage, beside node_modules: node peer.mjs MODEL THREADS WINDOW CALLS [flash]
// CALLS is a JSON list of [prompt, cached, generated], in tokens. Which tokens they are makes no difference to the time.
import { getLlama } from "node-llama-cpp";

const [modelPath, threadCount, window, calls, ...features] = process.argv.slice(2);
const threads = Number(threadCount);
const llama = await getLlama({ gpu: false, build: "never", skipDownload: true, maxThreads: threads, logLevel: "error" });
const model = await llama.loadModel({ modelPath });
const flashAttention = features.includes("flash");
const context = await model.createContext({ contextSize: Number(window), batchSize: 512, threads, flashAttention });
const sequence = context.getSequence();
await sequence.evaluateWithoutGeneratingNewTokens([300, 301]); // pages the weights in

const figures = { total: 0 };
for (const [prompt, cached, generated] of JSON.parse(calls)) {
  await sequence.eraseContextTokenRanges([{ start: cached, end: sequence.nextTokenIndex }]);
  const tokens = Array.from({ length: prompt - sequence.nextTokenIndex }, (_, i) => 300 + i);
  const times = [performance.now() / 1000];
  for await (const _ of sequence.evaluate(tokens, { temperature: 0, yieldEogToken: true })) {
    if (times.push(performance.now() / 1000) > generated + 1) break;
  }
  figures.first ??= times[1] - times[0];
  figures.total += times.at(-1) - times[0];
  figures.prefill = tokens.length / (times[1] - times[0]);
  figures.decode = (times.length - 2) / (times.at(-1) - times[1]);
}
console.log(JSON.stringify(figures));
await llama.dispose();
