// Has V8 count the blocks that run. NODE_V8_COVERAGE would need a clean exit, which a child never makes.

import { Session } from 'node:inspector/promises';
import { fileURLToPath } from 'node:url';

const OURS = new URL('.', import.meta.url).href;
const session = new Session();

export async function startCounting() {
    session.connect();
    await session.post('Profiler.enable');
    await session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
}

export async function takeCounts() {
    const { result } = await session.post('Profiler.takePreciseCoverage');
    return result
        .filter(({ url }) => url.startsWith('file:') && !url.startsWith(OURS) && !url.includes('/node_modules/'))
        .map(({ url, functions }) => ({
            path: fileURLToPath(url),
            ranges: functions.flatMap(({ ranges }) => ranges.map((it) => [it.startOffset, it.endOffset, it.count])),
        }));
}
