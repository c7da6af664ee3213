// Times llama.cpp's tuned CPU kernels, as node-llama-cpp ships them, and prints one JSON line.
// usage, beside node_modules: node peer.mjs MODEL THREADS WINDOW PROMPT_TOKENS NEW_TOKENS
import { getLlama } from "node-llama-cpp";

const [modelPath, ...numbers] = process.argv.slice(2);
const [threads, contextSize, promptTokens, newTokens] = numbers.map(Number);
const llama = await getLlama({ gpu: false, build: "never", skipDownload: true, maxThreads: threads, logLevel: "error" });
const model = await llama.loadModel({ modelPath });

// Flash attention helps some shapes and hurts others, so the peer gets its better figure.
const best = { prefill: 0, decode: 0 };
for (const flashAttention of [false, true]) {
  const context = await model.createContext({ contextSize, batchSize: 512, threads, flashAttention });
  const sequence = context.getSequence();
  await sequence.evaluateWithoutGeneratingNewTokens([300, 301]); // pages the weights in
  await sequence.clearHistory();
  const prompt = Array.from({ length: promptTokens }, (_, i) => 300 + ((i * 7) % 600));
  const times = [performance.now()];
  for await (const _ of sequence.evaluate(prompt, { temperature: 0, yieldEogToken: true })) {
    if (times.push(performance.now()) > newTokens + 1) break;
  }
  best.prefill = Math.max(best.prefill, (1000 * promptTokens) / (times[1] - times[0]));
  best.decode = Math.max(best.decode, (1000 * (times.length - 2)) / (times.at(-1) - times[1]));
  await context.dispose();
}
console.log(JSON.stringify(best));
await llama.dispose();
