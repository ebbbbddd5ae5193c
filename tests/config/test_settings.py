import asyncio
import codecs

import pytest

from agentevolver.config import Config, ConfigError, Section, decode_text


class KettleSettings(Section):
    table = "kitchen.kettle"
    restart_keys = frozenset({"socket"})

    litres: float = 1.5
    teas: tuple[str, ...] = ()
    socket: int = 1


def load(home, toml=None, dotenv=None, environ=None, **flags):
    for name, text in (("config.toml", toml), (".env", dotenv)):
        if text is not None:
            (home / name).write_text(text)
    return Config.load(home, environ=environ or {}, **flags)


def described(config, key):
    return next(setting for setting in config.describe() if setting.key == key)


@pytest.mark.parametrize("first", range(5))
def test_the_first_source_to_give_a_value_wins_and_is_named(tmp_path, first):
    sources = [
        ("flag", "a:flag", {"model": "a:flag"}),
        ("environment", "a:environment", {"environ": {"AGENTEVOLVER_MODEL": "a:environment"}}),
        (".env", "a:dotenv", {"dotenv": "export AGENTEVOLVER_MODEL='a:dotenv'"}),
        ("config.toml", "a:file", {"toml": 'model = "a:file"'}),
        ("default", "anthropic:claude-sonnet-5-6", {}),
    ][first:]

    config = load(tmp_path, **{key: value for *_, given in sources for key, value in given.items()})

    assert (described(config, "model").source, config.settings.model) == sources[0][:2]


def test_a_table_takes_each_key_from_its_own_source(tmp_path):
    environ = {"AGENTEVOLVER_KITCHEN__KETTLE__TEAS": '["green"]', "AGENTEVOLVER_MODEL": ""}

    config = load(tmp_path, toml="[kitchen.kettle]\nlitres = 2\nteas = ['black']", environ=environ)

    assert config.section(KettleSettings) == KettleSettings(litres=2, teas=("green",))


def test_the_current_folders_dotenv_is_never_read(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("ANTHROPIC_BASE_URL=http://elsewhere.invalid")
    monkeypatch.chdir(tmp_path)

    assert Config.load(tmp_path / "home", environ={}).variable("ANTHROPIC_BASE_URL") is None


def test_a_named_env_file_must_exist(tmp_path):
    with pytest.raises(ConfigError, match=r"no file at .*absent\.env"):
        Config.load(tmp_path, tmp_path / "absent.env", environ={})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nmodel = "a:b\n', "line 2"),
        ('\n\nmodle = "a:b"', "line 3: modle: there is no such setting"),
        ('# note\nmodel = "sonnet"', "line 2: model: write it as provider:model"),
        ("[kitchen.kettle]\nsocket = 2\nlitres = 'lots'", "line 3: kitchen.kettle.litres"),
        ("[kitchen.kettle]\nteas = [\n1]", "line 2: kitchen.kettle.teas.0"),
        ("[kitchen.kettle]\nteas = 'green'", "line 2: kitchen.kettle.teas: write it as a list"),
        ("model = \u201ca:b\u201d", "line 1: Invalid value. It holds a no-break space or a curly quote"),
        ('```toml\nmodel = "a:b"\n```', "line 1: Invalid statement. Remove the Markdown fence"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 2_000_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_leaves_the_last_good_settings_and_names_the_line(tmp_path, text, message):
    config = load(tmp_path, toml='model = "a:good"')

    config.path.write_text(text)
    config.reload()

    assert config.settings.model == "a:good"
    assert message in config.problem

    config.path.write_text('model = "a:mended"')
    config.reload()

    assert (config.settings.model, config.problem) == ("a:mended", None)


def test_a_broken_dotenv_names_the_line_without_showing_it(tmp_path):
    with pytest.raises(ConfigError, match="line 3") as caught:
        load(tmp_path, dotenv="A=1\n\nMY KEY hunter2hunter2\n")

    assert "hunter2" not in str(caught.value)


def test_a_key_that_is_read_once_waits_for_a_restart_while_its_neighbours_apply(tmp_path):
    config = load(tmp_path)

    config.write("[kitchen.kettle]\nsocket = 2\nlitres = 3")

    assert config.section(KettleSettings) == KettleSettings(socket=1, litres=3)
    assert [setting.key for setting in config.describe() if setting.restart_required] == [
        "kitchen.kettle.socket"
    ]
    assert load(tmp_path).section(KettleSettings).socket == 2


def test_an_invalid_write_changes_nothing(tmp_path):
    config = load(tmp_path, toml='model = "a:good"', model="a:flag")

    with pytest.raises(ConfigError):
        config.write("model = 7")

    assert config.path.read_text() == 'model = "a:good"'


def test_a_table_that_nothing_reads_is_reported(tmp_path):
    config = load(tmp_path, toml="[kitchen.kettle]\n[kitchen.ketle]\n[kichen.kettle]\n")

    assert config.unknown_tables() == ["kitchen.ketle", "kichen"]


async def test_edits_apply_live_however_often_the_file_is_replaced(tmp_path):
    config = load(tmp_path)
    changed = asyncio.Event()
    config.on_change(changed.set)
    await config.start()
    try:
        for model in ("a:one", "a:two", "a:three"):
            (tmp_path / "saving").write_text(f'model = "{model}"')
            (tmp_path / "saving").replace(config.path)
            await asyncio.wait_for(changed.wait(), 30)
            changed.clear()
            assert config.settings.model == model
    finally:
        await config.close()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = f"[kitchen.kettle]{newline}teas = ['thé']{newline}"
    (tmp_path / "config.toml").write_bytes(text.encode(encoding))

    assert load(tmp_path).section(KettleSettings).teas == ("thé",)


@pytest.mark.parametrize("data", [b"", b"\0", b"\x81\xff", codecs.BOM_UTF16_LE + b"a"])
def test_any_bytes_decode_to_text_that_can_be_sent(data):
    text = decode_text(data)

    assert text.encode().decode() == text
