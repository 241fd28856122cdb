"""Signs of life from long calls, on a terminal or in a notebook."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from types import SimpleNamespace
from typing import Any

PATIENCE = 3.0  # seconds before anything shows


@dataclass
class _Call:
    name: str | None
    start: float
    stack: ExitStack
    state: str = ""
    line: Any = None


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


def bar(**options: Any) -> Any:
    """On stderr. A notebook would store that, so there it is a display that ends empty."""
    from tqdm import tqdm

    screen: Any = sys.stderr
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        options["disable"] = False
        # The runner sets this variable where it passes the kernel's stderr on to a terminal.
        if not os.environ.get("DELTAPI_TERMINAL"):
            handle = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)
            screen = SimpleNamespace(
                write=lambda text: handle.update({"text/plain": text.strip()}, raw=True)
            )
    return tqdm(file=screen, leave=False, mininterval=0.5, **options)


@contextmanager
def watched(name: str | None) -> Iterator[None]:
    """Show the `report`s of the outermost call once it has run for a while. None shows nothing."""
    with ExitStack() as stack:
        token = _call.set(_call.get() or _Call(name, monotonic(), stack))
        try:
            yield
        finally:
            _call.reset(token)


def report(state: str, *, lasting: bool = False) -> None:
    """A `lasting` state is shown in the place of all that are not."""
    if (call := _call.get()) is None or call.name is None:
        return
    call.state = state if lasting else call.state
    if (seconds := monotonic() - call.start) >= PATIENCE:
        text = f"{call.name}: {call.state or state}, {seconds:.0f} s"
        if call.line is None:
            line = bar(desc=text, bar_format="{desc}", disable=None, miniters=0)
            call.line = call.stack.enter_context(line)
        call.line.set_description_str(text, refresh=False)
        call.line.update()
