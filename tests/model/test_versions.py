"""A model from a later cnf asks for an upgrade; one from an earlier cnf is migrated."""

from pathlib import Path

import pytest
from headers import header_of, with_header
from helpers import failure, write
from samples import TEST, TEST_WORDS

import cnf
from cnf.model import migrations


def assert_asks_for_an_upgrade(content, novelty):
    write("m", content)
    with pytest.raises(cnf.ModelError) as raised:
        cnf.load("m")
    messages = [
        str(raised.value),
        failure("cnftagger", "-m", "m", TEST),
        failure("cnflearn", "--init", "m", "conll2000", TEST, "new"),
        failure("cnf", "convert", "m", "new"),
    ]
    for message in messages:
        assert "upgrade cnf" in message
        assert novelty in message
        assert "damaged" not in message


@pytest.mark.parametrize("has_set_line", [False, True])
@pytest.mark.parametrize(("option", "value"), [("heads", 4), ("activation", "gelu")])
def test_an_unknown_option_or_value(option, value, has_set_line, sample_model):
    model = sample_model.read_bytes()
    header = header_of(model)
    header["options"][option] = value
    if has_set_line:
        header["template"] += f"\nset {option} {value}\n"
    assert_asks_for_an_upgrade(with_header(model, header), f"--{option}")


@pytest.mark.parametrize("parent", [None, "states", "resources"])
def test_an_unknown_field(parent, sample_model):
    model = sample_model.read_bytes()
    header = header_of(model)
    fields = header[parent] if parent else header
    fields["novelty"] = 1
    assert_asks_for_an_upgrade(with_header(model, header), "'novelty'")


def test_an_unknown_macro(sample_model):
    model = sample_model.read_bytes()
    header = header_of(model)
    header["template"] += "\nU:%novel[0,0]\n"
    assert_asks_for_an_upgrade(with_header(model, header), "%novel")


def test_a_missing_field_is_damage(sample_model):
    model = sample_model.read_bytes()
    header = header_of(model)
    del header["charset"]
    with pytest.raises(cnf.ModelError, match="damaged"):
        cnf.load(write("m", with_header(model, header)))


@pytest.mark.parametrize(("version", "expected"), [(1, [1, 2, 3]), (2, [2, 3]), (4, [])])
def test_migrations_run_in_order_from_the_files_version(version, expected, sample_model, monkeypatch):
    """Each renames a field, and so needs the one before it. Only the last name is known to the reader."""
    names = {1: "first", 2: "second", 3: "third", 4: "charset"}
    called = []

    def migration_from(older):
        def migrate(header):
            called.append(older)
            header = dict(header)
            header[names[older + 1]] = header.pop(names[older])
            return header

        return migrate

    labels = cnf.load(sample_model).tag(TEST_WORDS)
    model = sample_model.read_bytes()
    header = header_of(model)
    header[names[version]] = header.pop("charset")
    monkeypatch.setattr(migrations, "VERSION", 4)
    monkeypatch.setattr(migrations, "MIGRATIONS", {older: migration_from(older) for older in (3, 1, 2)})
    migrated = cnf.load(write("m", with_header(model, header, version)))
    assert called == expected
    assert migrated.tag(TEST_WORDS) == labels
    migrated.save("again")
    assert Path("again").read_bytes() == with_header(model, header_of(model), version=4)


def test_every_older_version_has_its_migration():
    assert sorted(migrations.MIGRATIONS) == list(range(1, migrations.VERSION))
