// Node loads this before all else: in the child, in its workers, and in each Node that a skill starts.
// The module loaders keep the functions that they first meet, so later would be too late.

if (process.env.CSKILL_CONFINEMENT) {
    const { rules } = require('./rules.cjs');
    const { checkNameServers } = require('./network.cjs');
    if (rules.writable) require('./files.cjs');
    // These two load modules that few skills use, so they are left to the system where it sees every call.
    if (!process.env.CSKILL_SUPERVISED) {
        checkNameServers();
        if (rules.writable || !rules.network) confineWorkers();
    }
}

/** A worker that is given variables of its own would not load this file. */
function confineWorkers() {
    const threads = require('node:worker_threads');
    const { CSKILL_CONFINEMENT, NODE_OPTIONS } = process.env;
    threads.Worker = new Proxy(threads.Worker, {
        construct(Worker, [file, options], subclass) {
            const given = options?.env ?? process.env;
            const env = typeof given === 'object' ? { ...given, CSKILL_CONFINEMENT, NODE_OPTIONS } : given;
            return Reflect.construct(Worker, [file, { ...options, env }], subclass);
        },
    });
}
