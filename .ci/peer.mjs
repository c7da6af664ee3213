// Times llama.cpp's tuned CPU kernels, as node-llama-cpp ships them, and prints one JSON line.
// usage, beside node_modules: node peer.mjs MODEL THREADS WINDOW PROMPT NEW_TOKENS [flash] [guess]
import { getLlama, InputLookupTokenPredictor } from "node-llama-cpp";

const [modelPath, threadCount, window, text, newTokens, ...features] = process.argv.slice(2);
const threads = Number(threadCount);
const llama = await getLlama({ gpu: false, build: "never", skipDownload: true, maxThreads: threads, logLevel: "error" });
const model = await llama.loadModel({ modelPath });
const flashAttention = features.includes("flash");
const context = await model.createContext({ contextSize: Number(window), batchSize: 512, threads, flashAttention });
const sequence = context.getSequence(features.includes("guess") ? { tokenPredictor: new InputLookupTokenPredictor() } : {});
await sequence.evaluateWithoutGeneratingNewTokens([300, 301]); // pages the weights in
await sequence.clearHistory();

const prompt = model.tokenize(text, true);
const times = [performance.now()];
for await (const _ of sequence.evaluate(prompt, { temperature: 0, yieldEogToken: true })) {
  if (times.push(performance.now()) > Number(newTokens) + 1) break;
}
const prefill = (1000 * prompt.length) / (times[1] - times[0]);
const decode = (1000 * (times.length - 2)) / (times.at(-1) - times[1]);
console.log(JSON.stringify({ prefill, decode }));
await llama.dispose();
