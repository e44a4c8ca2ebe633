"""Turns callers' values into Document and Example messages."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

from sluice.v1.document_pb2 import Document, Example, Field

DocumentLike: TypeAlias = str | bytes | Document
Labels: TypeAlias = str | int | Iterable[str | int]
ExampleLike: TypeAlias = Example | tuple[DocumentLike, Labels]


def document(
    text: str | bytes | None = None,
    *,
    id: str = "",
    fields: Mapping[str, str | float] | None = None,
    categories: Mapping[str, str | int] | None = None,
    user: str = "",
    vector: Iterable[float] = (),
    mail: bytes | None = None,
) -> Document:
    """Builds a Document. A field is text or a number; a category is taken whole."""
    if text is not None and mail is not None:
        raise ValueError("a document has text or mail, not both")
    built = Document(id=id, user=user, vector=vector, mail=mail)
    if text is not None:
        put_document(built, text)
    for name, value in (fields or {}).items():
        if isinstance(value, str):
            built.fields.append(Field(name=name, text=_well_formed(value)))
        else:
            built.fields.append(Field(name=name, number=value))
    for name, category in (categories or {}).items():
        built.fields.append(Field(name=name, category=_well_formed(str(category))))
    return built


def example(
    document: DocumentLike, labels: Labels, *, weight: float | None = None, correction: bool = False
) -> Example:
    """Builds an Example from a document and one label or several."""
    built = Example(weight=weight, correction=correction)
    put_example(built, (document, labels))
    return built


def is_document(value: object) -> bool:
    return isinstance(value, str | bytes | Document)


def is_example(value: object) -> bool:
    return isinstance(value, Example) or (
        isinstance(value, tuple) and len(value) == 2 and is_document(value[0])
    )


def check_source(source: object) -> None:
    """Refuses what would iterate as something other than its items."""
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        raise TypeError(f"cannot take items from a {type(source).__name__}: pass one column, or zip two")
    if is_document(source):
        raise TypeError("learn takes a (text, label) pair, an Example, or an iterable of them")


def put_document(target: Document, value: Any) -> int:
    """Fills `target` and returns roughly its size."""
    if isinstance(value, str):
        try:
            target.text = value
        except ValueError:  # Lone surrogates become invalid bytes, which separate words.
            target.raw_text = value.encode(errors="surrogatepass")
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
    names = [_label(label) for label in (labels if several else [labels])]
    target.labels.extend(names)
    return size + sum(map(len, names))


def _label(value: object) -> str:
    if not isinstance(value, str | Integral):
        raise TypeError(f"a label is a str or an int, not {type(value).__name__}")
    return str(value)


def _well_formed(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
