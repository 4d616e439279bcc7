"""The dashboard contacts no other host."""

import tomllib

from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from tests.support.app import run_app
from zoo.paths import PROJECT_ROOT


def test_configuration_disables_usage_statistics_and_the_email_prompt():
    config = tomllib.loads((PROJECT_ROOT / "dashboard/.streamlit/config.toml").read_text())
    assert config["server"]["showEmailPrompt"] is config["browser"]["gatherUsageStats"] is False


def test_server_never_looks_up_its_public_address(monkeypatch):
    lookups = []
    monkeypatch.setattr(net_util, "get_external_ip", lambda: lookups.append(True))
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: None)
    run_app("zoo", view="Compare")
    assert not is_url_from_allowed_origins("http://elsewhere.invalid")
    assert not lookups
