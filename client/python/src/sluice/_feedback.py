"""Requests of the calls that label remembered documents by id."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeAlias

from sluice._items import Labels, example
from sluice._values import name_of
from sluice._window import Sizes
from sluice.v1.inbox_pb2 import FeedbackItem, FeedbackRequest, FeedbackResponse

Ids: TypeAlias = str | int | Iterable[str | int]
LabelsById: TypeAlias = Mapping[str, Labels] | Mapping[int, Labels] | Iterable[tuple[str | int, Labels]]


def names_of(ids: Ids) -> list[str]:
    return list(map(name_of, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]))


class Feedback:
    """One call, cut into requests that the server takes, and the sum of their responses."""

    def __init__(self, model: str, items: Iterator[FeedbackItem], *, retract: bool) -> None:
        self._model, self._items, self._retract = model, items, retract
        self._answered = 0
        self.total = FeedbackResponse()

    @classmethod
    def giving(cls, model: str, labels: LabelsById) -> "Feedback":
        pairs = labels.items() if hasattr(labels, "items") else labels  # A pandas Series is no Mapping.
        items = (FeedbackItem(id=name_of(name), labels=example("", each).labels) for name, each in pairs)
        return cls(model, items, retract=False)

    @classmethod
    def retracting(cls, model: str, ids: Ids) -> "Feedback":
        return cls(model, (FeedbackItem(id=name) for name in names_of(ids)), retract=True)

    def requests(self, sizes: Sizes) -> Iterator[FeedbackRequest]:
        """Yields each request once the one before has been added."""
        while items := list(islice(self._items, max(1, sizes.batch // sizes.overhead))):
            yield FeedbackRequest(model=self._model, items=items, retract=self._retract)
            self._answered += len(items)

    def add(self, part: FeedbackResponse) -> None:
        for rejection in part.rejected:
            rejection.index += self._answered
        self.total.rejected.extend(part.rejected)
        self.total.learned += part.learned
        self.total.corrected += part.corrected
        self.total.duplicates += part.duplicates
        self.total.retracted += part.retracted
        self.total.revision = part.revision
