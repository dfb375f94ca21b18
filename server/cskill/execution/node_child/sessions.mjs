// Session memory: real Maps here, and JSON entries to the run, which stores them and shows them to Python.

/** @import { Fields, MemoryChange } from './types.js' */

/** @typedef {string | null} SessionId */

const TAG = '$cskill';
/** @type {Record<string, (value: any) => unknown>} */
const REVIVERS = {
    Map: (entries) => new Map(entries),
    Set: (items) => new Set(items),
    Date: (time) => new Date(time),
    BigInt,
};

export class Sessions {
    /** @type {Map<SessionId, Map<unknown, unknown>>} */
    #maps = new Map();
    /** @type {Map<string, string>} */
    #reported = new Map();
    #keeper;

    /** @param {Fields} [keeper] The library's agent, where it has sessions of its own. */
    constructor(keeper) {
        this.#keeper = keeper;
    }

    /**
     * @param {SessionId} [id]
     * @returns {Map<unknown, unknown>}
     */
    get(id) {
        const map = this.#keeper?.getSessionMemory(id) ?? this.#maps.get(id || null) ?? new Map();
        this.#maps.set(id || null, map);
        return map;
    }

    /**
     * @param {Fields} context
     * @param {SessionId} [id] Where the caller has already chosen.
     */
    of(context, id = context.sessionId || context.user?.sessionId || context.user?.sessionToken) {
        return this.get(id);
    }

    /**
     * The session that a Map belongs to. One that a skill made itself becomes a session.
     *
     * @param {Map<unknown, unknown>} map
     */
    idOf(map) {
        for (const [id, known] of this.#maps) if (known === map) return id;
        const id = crypto.randomUUID();
        this.#maps.set(id, map);
        return id;
    }

    /** @returns {SessionId[]} */
    get ids() {
        return [...new Set([...this.#maps.keys(), ...(this.#keeper?.getActiveSessions?.() ?? [])])];
    }

    /** @param {SessionId} id */
    delete(id) {
        return this.#maps.delete(id);
    }

    /** @param {MemoryChange[]} changes */
    apply(changes) {
        for (const [place, text] of changes) {
            const [id, key] = decode(place);
            if (text === null) {
                this.get(id).delete(key);
                this.#reported.delete(place);
            } else {
                this.get(id).set(key, decode(text));
                this.#reported.set(place, encode(decode(text)) ?? text);
            }
        }
    }

    /**
     * What changed since the run last heard. A value that JSON cannot hold stays in this process.
     *
     * @returns {MemoryChange[]}
     */
    changes() {
        const before = this.#reported;
        this.#reported = new Map();
        for (const id of this.#keeper ? [null, ...this.ids] : this.ids) {
            for (const [key, value] of this.get(id)) {
                const [place, text] = [encode([id, key]), encode(value)];
                if (place && text) this.#reported.set(place, text);
            }
        }
        /** @type {MemoryChange[]} */
        const deleted = [...before.keys()]
            .filter((place) => !this.#reported.has(place))
            .map((place) => [place, null]);
        return [...deleted, ...[...this.#reported].filter(([place, text]) => before.get(place) !== text)];
    }
}

/** @param {unknown} data */
function encode(data) {
    try {
        return JSON.stringify(data, function (key, value) {
            const raw = this[key]; // A Date has become a string in `value`.
            if (raw instanceof Map) return { [TAG]: 'Map', value: [...raw] };
            if (raw instanceof Set) return { [TAG]: 'Set', value: [...raw] };
            if (raw instanceof Date) return { [TAG]: 'Date', value };
            return typeof raw === 'bigint' ? { [TAG]: 'BigInt', value: String(raw) } : value;
        });
    } catch {
        return undefined;
    }
}

/** @param {string} text */
function decode(text) {
    return JSON.parse(text, (_, value) => REVIVERS[value?.[TAG]]?.(value.value) ?? value);
}
