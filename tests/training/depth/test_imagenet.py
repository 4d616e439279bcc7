import json

import numpy as np
import pytest
import safetensors.torch
import skimage.data
import torch
import torchvision
from PIL import Image
from torchvision.transforms import v2

import zoo
from training.catalogue import expand_patterns
from training.depth.imagenet import download, importer
from training.depth.imagenet.checkpoints import convert_checkpoint, read_checkpoint
from training.depth.imagenet.quantization import QuantizedImageNetResNet
from training.export.batch_norm import fold_batch_norm
from zoo.cli import main
from zoo.imagenet import PUBLISHED_RESNETS
from zoo.io.preprocessing import preprocess_image
from zoo.paths import USER_MODELS_ENV_VAR

NORMALIZE = v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
PHOTOS = {name: Image.fromarray(getattr(skimage.data, name)()) for name in ("coffee", "chelsea")}


@pytest.fixture(autouse=True)
def models_directory(tmp_path, monkeypatch):
    monkeypatch.setenv(USER_MODELS_ENV_VAR, str(tmp_path / "models"))
    return tmp_path / "models"


def build_random_reference(depth):
    """Every batch norm differs from the identity, so that a misplaced one changes the outputs."""
    torch.manual_seed(depth)
    network = torchvision.models.get_model(f"resnet{depth}").eval().requires_grad_(False)
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.uniform_(0.2, 0.7)
            module.running_var.uniform_(0.8, 1.2)
            module.bias.normal_(0, 0.1)
            module.running_mean.normal_(0, 0.1)
    return network


@torch.no_grad()
def compute_reference_logits(reference, images):
    return reference(NORMALIZE(torch.from_numpy(images).permute(0, 3, 1, 2) / 255)).numpy()


@pytest.fixture(scope="module")
def state():
    return build_random_reference(18).state_dict()


@pytest.mark.parametrize("depth", [18, 50])
def test_converted_network_matches_torchvision(depth):
    reference = build_random_reference(depth)
    images = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 3), np.uint8)
    logits = convert_checkpoint(reference.state_dict())(torch.from_numpy(images)).detach()
    np.testing.assert_allclose(logits, compute_reference_logits(reference, images), atol=1e-4)


@pytest.mark.parametrize("depth", [18, 50])
@torch.no_grad()
def test_quantized_network_approximates_the_float_one(depth):
    network = convert_checkpoint(build_random_reference(depth).state_dict())
    fold_batch_norm(network)
    images = torch.from_numpy(np.stack([photo.resize((64, 64)) for photo in PHOTOS.values()]))
    expected = network.forward_features(images)
    actual = QuantizedImageNetResNet(network, images).forward_features(images)
    assert 0 < (actual - expected).norm() < 0.05 * expected.norm()


def test_preprocessing_matches_torchvision():
    transform = v2.Compose([v2.Resize(235, v2.InterpolationMode.BICUBIC), v2.CenterCrop(224)])
    for photo in (*PHOTOS.values(), PHOTOS["coffee"].rotate(90, expand=True)):
        actual = preprocess_image(photo, (224, 224, 3), "imagenet").astype(int)
        assert np.abs(actual - np.asarray(transform(photo))).mean() < 0.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fc.bias": torch.zeros(10)}, r"fc.bias is \(10,\)"),
        ({"fc.bias": torch.full((1000,), torch.nan)}, "NaN"),
        ({"layer1.0.se.weight": torch.zeros(1)}, "layer1.0.se.weight"),
        ({"layer1.2.conv1.weight": torch.zeros(1)}, r"\[3, 2, 2, 2\] blocks"),
    ],
)
def test_other_architecture_is_rejected(state, changes, message):
    with pytest.raises(zoo.InputError, match=message):
        convert_checkpoint(state | changes)


@pytest.mark.parametrize("name", ["weights.pth", "weights.safetensors"])
@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>"])
def test_invalid_file_is_rejected(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(zoo.InputError, match="is not a complete"):
        read_checkpoint(tmp_path / name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "timm/resnet5.a1_in1k"], "Did you mean timm/resnet50.a1_in1k"),
        (["import", "missing.pth"], "no checkpoint file"),
        (["import", "timm/resnet18.a1_in1k", "--name", "../x"], "--name must"),
        (["classify", "-m", "imagenet-resnet-50", "x.jpg"], "import timm/resnet50.a1_in1k"),
    ],
)
def test_command_error_names_the_cause(arguments, message, capsys):
    assert main(arguments) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (OSError("down"), 1)])
def test_interrupted_download_leaves_nothing(monkeypatch, models_directory, error, status):
    def download_partially(repository, file_name, cache_dir):
        cache_dir.mkdir(parents=True)
        (cache_dir / "blob.incomplete").write_bytes(b"0")
        raise error

    monkeypatch.setattr(download.huggingface_hub, "hf_hub_download", download_partially)
    assert main(["import", "timm/resnet18.a1_in1k"]) == status
    assert not list(models_directory.glob("*"))


def test_interrupted_export_leaves_nothing(monkeypatch, tmp_path, models_directory, state):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("training.export.exporter.serialize_export", interrupt)
    torch.save(state, tmp_path / "weights.pth")
    assert main(["import", str(tmp_path / "weights.pth")]) == 130
    assert not list(models_directory.glob("*"))


def test_wildcard_skips_recipes_that_need_custom_data():
    assert "imagenet-resnet-18" not in expand_patterns(["*"])
    assert expand_patterns(["imagenet-resnet-18"]) == ["imagenet-resnet-18"]


@pytest.mark.release
@pytest.mark.parametrize("depth", [101, 152])
def test_import_of_random_weights_matches_torchvision(tmp_path, depth):
    reference = build_random_reference(depth)
    torch.save(reference.state_dict(), tmp_path / "weights.pth")
    assert main(["import", str(tmp_path / "weights.pth")]) == 0
    model = zoo.load(f"imagenet-resnet-{depth}")
    assert not model.card.metrics
    images = zoo.read_image(PHOTOS["coffee"], like=model)
    logits = model.run("classify", images=images)["logits"]
    expected = compute_reference_logits(reference, images)
    np.testing.assert_allclose(logits, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.release
@pytest.mark.parametrize(("depth", "int8"), [(18, False), (34, False), (50, False), (18, True)])
def test_import_of_published_weights_matches_torchvision(monkeypatch, depth, int8):
    resnet, reference = PUBLISHED_RESNETS[depth], torchvision.models.get_model(f"resnet{depth}")

    def read_and_share_checkpoint(path):
        reference.load_state_dict(safetensors.torch.load_file(path))
        return read_checkpoint(path)

    monkeypatch.setattr(importer, "read_checkpoint", read_and_share_checkpoint)
    assert main(["import", resnet.repository, *["--int8"] * int8]) == 0
    for backend in ("onnx", "torchscript"):
        model = zoo.load(resnet.model_name + "-int8" * int8, backend)
        assert model.card.get_entry("classify").int8 == int8
        images = np.concatenate([zoo.read_image(photo, like=model) for photo in PHOTOS.values()])
        classes = model.predict(images).argmax(1)
        assert np.array_equal(classes, compute_reference_logits(reference.eval(), images).argmax(1))
    assert model.card.labels[classes[0]] in ("espresso", "cup")
    assert len(set(model.card.labels)) == 1000
    assert all("published" in metric.name for metric in model.card.metrics)
    assert resnet.repository in model.card.data[1].name


@pytest.mark.release
def test_imported_model_can_be_fine_tuned(tmp_path, capsys):
    for name, photo in PHOTOS.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for index in range(10):
            photo.rotate(2 * index).save(tmp_path / "photos" / name / f"{index}.jpg")
    assert main(["import", "timm/resnet18.a1_in1k"]) == 0
    options = ["--from", str(tmp_path / "photos"), "--out", str(tmp_path / "zoo"), "--name", "mine"]
    assert main(["train", "imagenet-resnet-18", "--pretrained", "--set", "epochs=4", *options]) == 0
    capsys.readouterr()
    path = str(tmp_path / "photos" / "coffee" / "0.jpg")
    assert main(["classify", "--zoo", str(tmp_path / "zoo"), "-m", "mine", "--json", path]) == 0
    assert json.loads(capsys.readouterr().out)[0]["label"] == "coffee"
