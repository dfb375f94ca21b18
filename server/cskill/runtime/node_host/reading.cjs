// Lets `readFileSync` answer from an overlay. It is preloaded, because Node's module loader keeps the
// function that it finds as it starts, and reads CommonJS files and their re-exports through it.

const fs = require('node:fs');

const { readFileSync } = fs;

/** @type {(file: unknown) => string | undefined} */
let textOf = () => undefined;

Object.assign(fs, {
    readFileSync(/** @type {any} */ file, /** @type {any} */ options) {
        const text = textOf(file);
        if (text === undefined) return readFileSync(file, options);
        const encoding = typeof options === 'string' ? options : options?.encoding;
        return encoding ? Buffer.from(text).toString(encoding) : Buffer.from(text);
    },
});

/** @param {typeof textOf} overlaid */
exports.readFrom = (overlaid) => {
    textOf = overlaid;
};
