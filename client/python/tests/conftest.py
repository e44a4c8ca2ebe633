"""These tests need a server at SLUICE_SERVER: run them under client/conformance/with-server."""

import os
import secrets

import pytest

import sluice


@pytest.fixture(scope="session")
def address():
    return os.environ["SLUICE_SERVER"]


@pytest.fixture
def client(address):
    with sluice.Client(address) as opened:
        yield opened


@pytest.fixture
def model():
    return f"test-{secrets.token_hex(6)}"
