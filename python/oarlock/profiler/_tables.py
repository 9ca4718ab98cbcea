"""A recording as text."""

import enum
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from oarlock.profiler._spans import OP_CATEGORIES, Span, TracerEventType

K = TypeVar("K")


class SortedKeys(enum.Enum):
    """The column that orders a table. A device's time is in the one column of each kind."""

    CPUTotal = 0
    CPUAvg = 1
    CPUMax = 2
    CPUMin = 3
    GPUTotal = 4
    GPUAvg = 5
    GPUMax = 6
    GPUMin = 7


class SummaryView(enum.Enum):
    """A table: of steps and the ops' share of them, of ops, or of `RecordEvent`s."""

    OverView = 1
    OperatorView = 5
    UDFView = 8


NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_COLUMNS: dict[str, Callable[[list[int]], float]] = {
    "Total": sum,
    "Avg": statistics.fmean,
    "Max": max,
    "Min": min,
}
_STEP = TracerEventType.ProfileStep.name


def _grouped(spans: Iterable[Span], key: Callable[[Span], K]) -> dict[K, list[Span]]:
    groups = defaultdict(list)
    for span in spans:
        groups[key(span)].append(span)
    return groups


def _outermost(ops: list[Span]) -> Iterator[Span]:
    """Leaves out the ops that another runs, as a PyLayer's backward does."""
    busy_until: dict[int, int] = {}
    for span in ops:
        if span.start >= busy_until.get(span.thread, 0):
            busy_until[span.thread] = span.end
            yield span


@dataclass(frozen=True)
class Tables:
    sorted_by: SortedKeys
    op_detail: bool
    thread_sep: bool
    time_unit: str

    def lines(self, spans: list[Span], views: Iterable[SummaryView]) -> Iterator[str]:
        whole = max(span.end for span in spans) - spans[0].start
        ops = [span for span in spans if span.category in OP_CATEGORIES.values()]
        steps = [span for span in spans if span.category == _STEP]
        events = [s for s in spans if s.category not in (_STEP, *OP_CATEGORIES.values())]
        for view in views:
            if view is SummaryView.OverView:
                kinds = _grouped(_outermost(ops), lambda span: f"{span.category} ops")
                rows = self._rows({"steps": steps} | kinds, whole)
                yield from self._table("Overview", list(rows))
            elif view is SummaryView.OperatorView:
                yield from self._by_name("Op", ops, whole)
            else:
                yield from self._by_name("Event", events, whole)

    def _by_name(self, title: str, spans: list[Span], whole: int) -> Iterator[str]:
        def label(span: Span) -> str:
            return span.name + " (converted)" * (span.category == "converted")

        for thread, own in _grouped(spans, lambda span: span.thread * self.thread_sep).items():
            rows = self._rows(_grouped(own, label), whole, by_shapes=self.op_detail)
            yield from self._table(f"{title}, thread {thread}" if thread else title, list(rows))

    def _rows(
        self, groups: dict[str, list[Span]], whole: int, by_shapes: bool = False
    ) -> Iterator[dict[str, str]]:
        measure = _COLUMNS[self.sorted_by.name[len("CPU") :]]
        times = {name: [span.duration for span in spans] for name, spans in groups.items() if spans}
        for name in sorted(times, key=lambda name: measure(times[name]), reverse=True):
            spans, unit = groups[name], NANOSECONDS[self.time_unit]
            row = {"": name, "Calls": str(len(spans))}
            for column, reduce in _COLUMNS.items():
                row[f"{column} {self.time_unit}"] = f"{reduce(times[name]) / unit:.3f}"
            row["Share"] = f"{sum(times[name]) / max(whole, 1):.1%}"
            if spans[0].new_bytes is not None:
                row["New bytes"] = str(sum(span.new_bytes or 0 for span in spans))
            yield row
            if by_shapes and spans[0].input_shapes is not None:
                shapes = _grouped(spans, lambda s: "  " + " ".join(map(str, s.input_shapes or ())))
                yield from self._rows(shapes, whole)

    @staticmethod
    def _table(title: str, rows: list[dict[str, str]]) -> Iterator[str]:
        columns = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[title, *columns[1:]], *([row.get(c, "") for c in columns] for row in rows)]
        name_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        for name, *numbers in cells:
            yield "  ".join([name.ljust(name_width), *map(str.rjust, numbers, widths)]).rstrip()
        yield ""
