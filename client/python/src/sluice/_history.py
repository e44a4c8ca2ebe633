"""The calls that work with a model's history."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from sluice._core import Core
from sluice._feedback import Ids, names_of
from sluice._items import ExampleLike, put_example
from sluice.v1 import history_pb2 as pb
from sluice.v1.settings_pb2 import Settings

SettingsLike = Settings | Mapping[str, Any] | None


def _any_of(values: Ids | None) -> pb.Names | None:
    return None if values is None else pb.Names(any_of=names_of(values))


class HistoryCalls(Core):
    async def forget(
        self: Core,
        model: str,
        *,
        ids: Ids | None = None,
        users: Ids | None = None,
        producers: Ids | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        dry_run: bool = False,
        timeout: float | None = None,
    ) -> pb.ForgetResponse:
        """Takes out the examples that meet all conditions that are given. A time with no zone is local."""
        request = pb.ForgetRequest(
            model=model,
            ids=_any_of(ids),
            users=_any_of(users),
            producers=_any_of(producers),
            dry_run=dry_run,
        )
        if since is not None:
            request.since.FromDatetime(since.astimezone())
        if until is not None:
            request.until.FromDatetime(until.astimezone())
        response: pb.ForgetResponse = await self._manage(
            self._history.Forget, request, timeout, changes=False
        )
        return response

    async def rebuild(
        self: Core, model: str, new_model: str, settings: SettingsLike = None, *, timeout: float | None = None
    ) -> pb.RebuildResponse:
        """Makes a new model from a model's history, with its settings unless others are given."""
        request = pb.RebuildRequest(model=model, new_model=new_model, settings=settings)
        response: pb.RebuildResponse = await self._manage(self._history.Rebuild, request, timeout)
        return response

    async def sample_history(
        self: Core, model: str, *, timeout: float | None = None
    ) -> pb.SampleHistoryResponse:
        """Returns as many of a history's examples as fit in a request, in random order."""
        request = pb.SampleHistoryRequest(model=model)
        response: pb.SampleHistoryResponse = await self._manage(
            self._history.SampleHistory, request, timeout, changes=False
        )
        return response

    async def audit(
        self: Core, model: str, top: int = 20, *, review: bool = False, timeout: float | None = None
    ) -> pb.AuditResponse:
        """Lists the examples that are likeliest to be mislabelled. `review` also puts them into the inbox."""
        request = pb.AuditRequest(model=model, top=top, review=review)
        response: pb.AuditResponse = await self._manage(self._history.Audit, request, timeout, changes=False)
        return response

    async def challenge(
        self: Core,
        model: str,
        settings: SettingsLike = None,
        *,
        dismiss: bool = False,
        timeout: float | None = None,
    ) -> pb.ChallengeResponse:
        """Gives a model a challenger with other settings, or dismisses it."""
        request = pb.ChallengeRequest(model=model, settings=settings, dismiss=dismiss)
        response: pb.ChallengeResponse = await self._manage(self._history.Challenge, request, timeout)
        return response

    async def promote(self: Core, model: str, *, timeout: float | None = None) -> pb.PromoteResponse:
        """Puts the challenger in the model's place. The response names the version that undoes this."""
        request = pb.PromoteRequest(model=model)
        response: pb.PromoteResponse = await self._manage(self._history.Promote, request, timeout)
        return response

    async def compare(
        self: Core, model: str, other: str, examples: Iterable[ExampleLike], *, timeout: float | None = None
    ) -> pb.CompareResponse:
        """Tells how `other` does against `model` on examples that fit in one request."""
        request = pb.CompareRequest(model=model, other=other)
        for example in examples:
            put_example(request.examples.add(), example)
        response: pb.CompareResponse = await self._manage(
            self._history.Compare, request, timeout, changes=False
        )
        return response
