import asyncio
from datetime import datetime, timedelta

import pytest

import sluice

EXAMPLES = [(f"win a cash prize {n}", "spam") if n % 2 else (f"lunch at noon {n}", "ham") for n in range(20)]


def test_history(client, address, model):
    client.create_model(model, history={})
    client.learn(model, [*EXAMPLES, ("lunch at noon today", "spam")])
    assert client.sample_history(model).total == 21
    assert client.audit(model, 1).suspects[0].suggested == ["ham"]
    assert client.rebuild(model, f"{model}-2", {"stem": "english"}).model.examples == 21
    assert client.compare(model, f"{model}-2", [("a prize", "spam")]).comparison.verdict == "unclear"
    client.challenge(model, {"bits": 12})
    assert client.promote(model).undo
    a_minute_ago = datetime.now() - timedelta(minutes=1)
    assert client.forget(model, until=a_minute_ago).examples == 0

    async def forget():
        async with sluice.AsyncClient(address) as other:
            return await other.forget(model, since=a_minute_ago)

    assert asyncio.run(forget()).examples == 21


def test_ids_and_users_are_found_as_a_column_of_floats_has_them(client, model):
    client.create_model(model, history={})
    client.learn(
        model,
        [(sluice.document(text, id=n + 0.0, user=7.0), label) for n, (text, label) in enumerate(EXAMPLES)],
    )
    assert client.feedback(model, {2.0: "spam"}).corrected == 1
    assert client.forget(model, users=[7.0], ids=[3.0]).examples == 1


def test_an_empty_list_forgets_nobody(client, model):
    client.create_model(model, history={})
    client.learn(model, EXAMPLES)
    with pytest.raises(sluice.SluiceError, match="users is empty"):
        client.forget(model, users=[], until=datetime.now() + timedelta(days=1))
