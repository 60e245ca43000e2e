import json

import pytest

from decode_lite.base.errors import UsageError
from decode_lite.permissions import Rules
from decode_lite.permissions.store import load_rules, save_allowed, trust, untrusted_rules
from tests.lite.agent.driving import set_rules


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_settings_open_however_they_were_saved(project, home, encoding):
    text = '{\r\n"permissions": {"deny": ["read(비밀)"]}\r\n}'
    set_rules(project).write_bytes(text.encode(encoding))
    assert load_rules(project, home) == Rules([], ["read(비밀)"])


@pytest.mark.parametrize(
    "text",
    [
        *("{", "[]", '{"version": 2}', '{"permissions": []}', '{"deny": ["bash"]}'),
        *('{"Permissions": {"deny": ["bash"]}}', '{"permissions": {"denied": ["bash"]}}'),
        *('{"permissions": {"deny": "bash"}}', '{"permissions": {"deny": ["bash("]}}'),
        *('{"permissions": {"deny": [1]}}', '{"permissions": {"deny": ["bash"], "deny": []}}'),
        '{"permissions": {"deny": ["web_fetch(https://example.com/*)"]}}',
    ],
)
def test_a_mistake_in_the_settings_is_named_rather_than_ignored(project, home, text):
    set_rules(project).write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=r"settings\.json"):
        load_rules(project, home)


def test_an_untrusted_project_can_deny_but_not_allow(project, home):
    set_rules(project, allow=["bash(a)", "bash(b)"], deny=["read"])
    trust(project, home, ["bash(a)"])
    assert load_rules(project, home, trust_project=False) == Rules(["bash(a)"], ["read"])
    assert untrusted_rules(project, home) == ["bash(b)"]


def test_saving_keeps_the_rest_of_the_file(project, home):
    (path := set_rules(project)).write_bytes(b'{"note": 1, "permissions": {"deny": ["read"]}}')
    save_allowed(project, home, ["bash(a)", "bash(a)"])
    permissions = {"deny": ["read"], "allow": ["bash(a)"]}
    assert json.loads(path.read_bytes()) == {"version": 1, "note": 1, "permissions": permissions}


def test_a_damaged_trust_file_is_named(project, home):
    (home / "trusted.json").write_bytes(b'{"projects": 3}')
    with pytest.raises(UsageError, match=r"trusted\.json"):
        load_rules(project, home)
