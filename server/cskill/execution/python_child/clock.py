"""Stops the clock that a skill reads. Timers follow the monotonic clock, which runs on."""

import ctypes
import datetime
import gc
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
    _replace(datetime.date, today=lambda cls: cls.fromtimestamp(now))
    _replace(
        datetime.datetime,
        now=lambda cls, tz=None: cls.fromtimestamp(now, tz),
        utcnow=lambda cls: cls.fromtimestamp(now, datetime.UTC).replace(tzinfo=None),
    )


def _replace(built_in: type, **methods: Callable[..., Any]) -> None:
    """In the class itself, though it is written in C. Native code, such as pandas, crashes on a stand-in."""
    [members] = gc.get_referents(vars(built_in))
    members.update({name: classmethod(method) for name, method in methods.items()})
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(built_in))
