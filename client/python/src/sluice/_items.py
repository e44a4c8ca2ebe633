"""Turns callers' values into Document and Example messages."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from numbers import Integral
from typing import Any, TypeAlias

from sluice._values import category, is_missing, name_of, plain, seconds, spelled, well_formed
from sluice.v1.document_pb2 import Document, Example

DocumentLike: TypeAlias = str | bytes | Document
Labels: TypeAlias = str | int | Iterable[str | int]
ExampleLike: TypeAlias = Example | tuple[DocumentLike, Labels]


def document(
    text: str | bytes | None = None,
    *,
    id: str | int = "",
    fields: Mapping[str, str | float | date | None] | None = None,
    categories: Mapping[str, str | float | None] | None = None,
    urls: Mapping[str, str | None] | None = None,
    ips: Mapping[str, object] | None = None,
    user: str | int = "",
    vector: Iterable[float] = (),
    mail: bytes | None = None,
) -> Document:
    """Builds a Document. None and NaN are missing values.

    A field is text, a number or a time by its type. A category is taken whole.
    """
    if not is_missing(text) and mail is not None:
        raise ValueError("a document has text or mail, not both")
    built = Document(id=name_of(id), user=name_of(user), vector=vector, mail=mail)
    if not is_missing(text):
        put_document(built, text)
    for kind, values in ((None, fields), ("category", categories), ("url", urls), ("ip", ips)):
        for name, value in (values or {}).items():
            _add_field(built, name, plain(value), kind)
    return built


def _add_field(target: Document, name: str, value: Any, kind: str | None) -> None:
    if is_missing(value):
        return
    kind = kind or ("text" if isinstance(value, str) else "time" if isinstance(value, date) else "number")
    if kind == "number":
        value = float(value.total_seconds() if isinstance(value, timedelta) else value)
    elif kind == "time":
        value = seconds(value)
    else:
        value = well_formed(category(value))
    target.fields.add(name=name, **{kind: value})


def example(
    document: DocumentLike, labels: Labels, *, weight: float | None = None, correction: bool = False
) -> Example:
    """Builds an Example from a document and one label or several."""
    built = Example(weight=None if is_missing(weight) else weight, correction=correction)
    put_example(built, (document, labels))
    return built


def is_document(value: object) -> bool:
    return isinstance(value, str | bytes | Document)


def is_example(value: object) -> bool:
    return isinstance(value, Example) or (
        isinstance(value, tuple) and len(value) == 2 and is_document(value[0])
    )


def put_document(target: Document, value: Any) -> int:
    """Fills `target` and returns roughly its size."""
    if isinstance(value, str):
        try:
            target.text = value
        except ValueError:
            target.text = well_formed(value)
        return len(value)
    if isinstance(value, bytes):
        target.raw_text = value
        return len(value)
    if isinstance(value, Document):
        target.CopyFrom(value)
        return value.ByteSize()
    raise TypeError(f"a document is a str, bytes or a Document, not {type(value).__name__}")


def put_example(target: Example, value: Any) -> int:
    """Fills `target` and returns roughly its size."""
    if not isinstance(value, (tuple, list)):
        if not isinstance(value, Example):
            raise TypeError(f"an example is a (text, label) pair or an Example, not {type(value).__name__}")
        target.CopyFrom(value)
        return value.ByteSize()
    content, labels = value
    size = put_document(target.document, content)
    if isinstance(labels, str):
        target.labels.append(labels)
        return size + len(labels)
    several = isinstance(labels, Iterable) and not isinstance(labels, bytes)
    names = [label_name(label) for label in (labels if several else [labels])]
    target.labels.extend(names)
    return size + sum(map(len, names))


def label_name(value: object) -> str:
    value = plain(value)
    if not isinstance(value, str | Integral) and not (isinstance(value, float) and value.is_integer()):
        raise TypeError(f"a label is a str or an int, not {type(value).__name__}")
    return spelled(value)
