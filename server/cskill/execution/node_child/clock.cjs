// Stops the clock that a skill reads. Timers follow the monotonic clock, which runs on.

/** @param {number} now In milliseconds. */
function stopClock(now) {
    const RealDate = Date;
    RealDate.now = () => Math.round(now);
    globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
        construct: (target, parts, subclass) => Reflect.construct(target, parts.length ? parts : [now], subclass),
        apply: () => new RealDate(now).toString(),
    });

    // These read the clock by themselves when they are given no date.
    const formats = Intl.DateTimeFormat.prototype;
    const { formatToParts } = formats;
    const boundFormat = Object.getOwnPropertyDescriptor(formats, 'format')?.get;
    formats.formatToParts = function (date = now) {
        return formatToParts.call(this, date);
    };
    Object.defineProperty(formats, 'format', {
        get() {
            const format = boundFormat?.call(this);
            return (date = now) => format(date);
        },
    });

    const Temporal = Reflect.get(globalThis, 'Temporal');
    if (!Temporal) return;
    const instant = () => Temporal.Instant.fromEpochMilliseconds(Math.round(now));
    const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    Object.assign(Temporal.Now, { instant, zonedDateTimeISO: zoned });
    for (const part of ['Date', 'Time', 'DateTime']) {
        Temporal.Now[`plain${part}ISO`] = (/** @type {string} */ zone) => zoned(zone)[`toPlain${part}`]();
    }
}

module.exports = { stopClock };
