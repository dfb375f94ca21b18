// Imports each URL of a JSON list on standard input, and writes what became of each to the file that is named.
import fs from 'node:fs';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

process.on('unhandledRejection', () => {}); // Node 20 rejects twice when CommonJS fails.

const verdictOn = (url) =>
    import(url).then((module) => (typeof module.action === 'function' ? 'loads' : 'no action'), String);

const inAThread = (url) =>
    new Promise((resolve) => {
        const worker = new Worker(new URL(import.meta.url), { workerData: url });
        worker.on('message', resolve).on('error', (error) => resolve(String(error)));
        worker.on('exit', () => resolve('never ends'));
    });

if (isMainThread) {
    const [output, mode] = process.argv.slice(2);
    const verdicts = [];
    for (const url of JSON.parse(fs.readFileSync(0, 'utf8'))) {
        verdicts.push(await (mode === 'apart' ? inAThread : verdictOn)(url));
    }
    fs.writeFileSync(output, JSON.stringify(verdicts));
} else {
    parentPort.postMessage(await verdictOn(workerData));
}
