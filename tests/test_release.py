"""Slow checks, for `make release-check`. The install from git tests what is committed."""

import subprocess

import pytest

import zoo
from tests.support.paths import PROJECT_ROOT
from tests.support.wheel import build_wheel, create_environment, create_user_project
from training.catalogue import RECIPES
from training.data.store import DatasetStore

pytestmark = pytest.mark.release

TORCH_EXTRA_HINT = '".[torch]"'


@pytest.fixture(scope="module")
def wheel_path(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def project_directory(tmp_path):
    return create_user_project(tmp_path / "project")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_base_install_has_every_model_and_the_dashboard_but_no_torch(
    source, request, tmp_path, project_directory, launch_dashboard
):
    git_url = f"git+{PROJECT_ROOT.as_uri()}"
    requirement = request.getfixturevalue("wheel_path") if source == "wheel" else git_url
    scripts_directory = create_environment(tmp_path / "venv", requirement)

    def run(executable, *arguments):
        command = [scripts_directory / executable, *arguments]
        return subprocess.run(command, cwd=project_directory, capture_output=True, text=True)

    program = "import zoo, training, dashboard; training.IS_USER_PACKAGE, dashboard.IS_USER_PACKAGE"
    assert run("python", "-c", program).returncode == 0
    assert run("python", "-c", "import torch").returncode == 1
    expected_lines = [f"{name}: ok" for name in zoo.list_models()]
    assert run("landmark-zoo", "verify").stdout.splitlines() == expected_lines
    for arguments in (["translate", "Hi.", "--backend", "torchscript"], ["train", "hopfield"]):
        assert TORCH_EXTRA_HINT in run("landmark-zoo", *arguments).stderr

    command = [scripts_directory / "landmark-zoo", "dashboard", "--port"]
    with launch_dashboard(command, project_directory) as client:
        for path in ("home", "landscape", "zoo"):
            client.open(path)
            client.assert_no_page_errors()
        client.open("collapse", view="Live lab")
        assert TORCH_EXTRA_HINT in client.page.get_by_role("alert").inner_text()


def test_full_install_trains_and_runs_the_live_lab(
    wheel_path, tmp_path, project_directory, launch_dashboard
):
    executable = (
        create_environment(tmp_path / "venv", f"{wheel_path}[torch]", "torch<2.16") / "landmark-zoo"
    )
    names = ["ebm-regression-log", "hopfield"]
    subprocess.run([executable, "train", *names], cwd=project_directory, check=True)
    assert zoo.list_models(root=project_directory / "my-zoo") == names
    with launch_dashboard([executable, "dashboard", "--port"], project_directory) as client:
        client.open("collapse", view="Live lab")
        client.assert_no_page_errors()


def test_install_keeps_a_pytorch_without_torchscript(wheel_path, tmp_path, project_directory):
    create_environment(tmp_path / "venv", "torch==2.16.*")
    scripts_directory = create_environment(tmp_path / "venv", f"{wheel_path}[torch]")
    script = PROJECT_ROOT / "tests/support/without_torchscript.py"
    subprocess.run([scripts_directory / "python", "-P", script], cwd=project_directory, check=True)


@pytest.mark.parametrize("name", zoo.list_models())
def test_card_metrics_are_reproduced_on_the_full_test_set(name, real_data_directory):
    model = zoo.load(name)
    recipe = RECIPES[name].with_settings(**model.card.training.settings)
    metrics = recipe.evaluate_export(model, DatasetStore(real_data_directory))
    expected = {metric.name: metric.value for metric in model.card.metrics}
    if name.startswith("ebm-") and expected["Inference error"] > 5:
        del expected["Inference error"]  # on a flat energy surface, rounding decides the argmin
    actual = {metric.name: metric.value for metric in metrics if metric.name in expected}
    assert actual == pytest.approx(expected, rel=0.005, abs=1e-3)
