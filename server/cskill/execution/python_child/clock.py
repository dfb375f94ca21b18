"""Stops the clock that a skill reads. Timers follow the monotonic clock, which runs on."""

import datetime
import time
from collections.abc import Callable
from typing import Any


def stop_clock(now: float) -> None:
    def at_now(convert: Callable[[float], Any]) -> Callable[[float | None], Any]:
        def converted(seconds: float | None = None) -> Any:
            return convert(now if seconds is None else seconds)

        return converted

    strftime, localtime = time.strftime, time.localtime
    vars(time).update(
        time=lambda: now,
        time_ns=lambda: round(now * 1e6) * 1000,
        strftime=lambda form, moment=None: strftime(form, moment or localtime(now)),
        **{name: at_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
    )
    real_date, real_datetime = datetime.date, datetime.datetime
    vars(datetime).update(
        date=_stand_in(real_date, today=lambda cls: cls.fromtimestamp(now)),
        datetime=_stand_in(
            real_datetime,
            today=lambda cls: cls.fromtimestamp(now),
            now=lambda cls, tz=None: cls.fromtimestamp(now, tz),
            utcnow=lambda cls: cls.fromtimestamp(now, datetime.UTC).replace(tzinfo=None),
        ),
    )


def _stand_in(real: type, **methods: Callable[..., Any]) -> type:
    """A subclass, as the real class is written in C. Instances of the real one still count as its own."""

    class Standing(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real) if cls is stand_in else super().__instancecheck__(instance)

    members = {name: classmethod(method) for name, method in methods.items()}
    stand_in = Standing(real.__name__, (real,), {"__module__": real.__module__, **members})
    return stand_in
