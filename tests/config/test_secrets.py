import json
import stat
from urllib.parse import quote

import pytest

from agentevolver.config import REDACTED, Config, ConfigError, Redactor

AWKWARD = 'pa"ss\\wörd/+\n1234'


def test_a_saved_secret_lives_in_one_private_file_and_outlasts_a_restart(tmp_path):
    Config.load(tmp_path, environ={}).secrets.set("CRM_KEY", " crm-0123456789\n")

    (file,) = tmp_path.iterdir()
    again = Config.load(tmp_path, environ={})
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert again.redactor.redact("use crm-0123456789") == f"use {REDACTED}"
    assert (again.secrets.names(), again.secrets.get("CRM_KEY")) == (["CRM_KEY"], "crm-0123456789")


def test_two_processes_saving_secrets_lose_none(tmp_path):
    first, second = Config.load(tmp_path, environ={}), Config.load(tmp_path, environ={})

    first.secrets.set("A", "one")
    second.secrets.set("B", "two")

    assert Config.load(tmp_path, environ={}).secrets.names() == ["A", "B"]


def test_a_deleted_secret_is_gone_but_stays_hidden(tmp_path):
    config = Config.load(tmp_path, environ={})
    config.secrets.set("CRM_KEY", "crm-0123456789")

    assert [config.secrets.delete("CRM_KEY"), config.secrets.delete("CRM_KEY")] == [True, False]
    assert config.secrets.get("CRM_KEY") is None
    assert config.redactor.redact("crm-0123456789") == REDACTED


@pytest.mark.parametrize(
    ("name", "value"), [("a b", "value"), ("A", " "), ("A", "x" * 20_000)], ids=["name", "empty", "long"]
)
def test_a_bad_secret_is_refused(tmp_path, name, value):
    with pytest.raises(ConfigError):
        Config.load(tmp_path, environ={}).secrets.set(name, value)


def test_keys_in_the_environment_and_dotenv_are_hidden_before_anyone_asks_for_them(tmp_path):
    (tmp_path / ".env").write_text("SLACK_BOT_TOKEN=xoxb-0123456789")
    environ = {
        "OPENAI_API_KEY": "sk-0123456789",
        "AGENTEVOLVER_DATABASE_URL": "postgresql://app:correct-horse@db.invalid/app",
        "EDITOR": "a-fine-editor",
    }

    config = Config.load(tmp_path, environ=environ)

    text = "xoxb-0123456789 sk-0123456789 correct-horse a-fine-editor"
    assert config.redactor.redact(text) == f"{REDACTED} {REDACTED} {REDACTED} a-fine-editor"
    assert "correct-horse" not in repr(config.describe()) + repr(config.settings)


@pytest.mark.parametrize(
    "escape",
    [
        str,
        json.dumps,
        lambda text: json.dumps(text, ensure_ascii=False),
        lambda text: json.dumps(json.dumps(text)),
        lambda text: quote(text, safe=""),
    ],
)
def test_a_secret_is_found_when_escaped(escape):
    assert "1234" not in Redactor([AWKWARD]).redact(escape(f"the key is {AWKWARD}."))


def test_a_placeholder_key_does_not_mangle_prose():
    assert Redactor(["ollama"]).redact("ollama serves it") == "ollama serves it"
