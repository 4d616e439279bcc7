"""The base class of recipes that train on an image dataset."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from torch import nn

from zoo.artifacts.card import DatasetInfo
from zoo.model import Model
from zoo.networks.batch_norm import recalibrate_batch_norm

from ..data.custom import CustomData
from ..data.custom_images import load_image_directory
from ..data.images import ImageDataset
from ..data.splits import Data
from ..data.store import DatasetStore
from .pretrained import Pretrained
from .recipe import Recipe
from .settings import PositiveInt, Settings

RECALIBRATION_IMAGE_COUNT = 64


class ImageSettings(Settings, frozen=True, kw_only=True):
    held_out: PositiveInt = 1000  # the size of the validation split, taken from the training set


@dataclass(frozen=True)
class ImageRecipe[S: ImageSettings, N: nn.Module, M: Model](Recipe[S, N, M]):
    """A recipe whose batches are uint8 images (N, *dataset.shape) and int64 labels (N,)."""

    dataset: ImageDataset

    uses_labels: ClassVar[bool] = False  # whether subdirectories of custom data are classes
    requires_labels: ClassVar[bool] = False  # whether custom data needs a subdirectory per class

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return (self.dataset.credit,)

    def load_data(self, store: DatasetStore) -> Data:
        return self.dataset.load_train_data(store, self.settings.held_out)

    def validate_test_data(self, store: DatasetStore) -> None:
        self.dataset.load_test_split(store)

    def init_from_model(self, network: N, data: Data, model: Pretrained) -> None:
        labels = self.dataset.labels
        # The tensors that depend on the classes are those that grow with one more class.
        larger_state = self.with_labels((*labels, "")).build_network().state_dict()
        class_axes = {
            key: axis
            for key, tensor in network.state_dict().items()
            for axis, size in enumerate(tensor.shape)
            if size != larger_state[key].size(axis)
        }
        model.initialize_network(network, labels, class_axes)
        if self.task == "classification":
            recalibrate_batch_norm(network, data.train[0][:RECALIBRATION_IMAGE_COUNT])

    def with_labels(self, labels: tuple[str, ...]) -> Self:
        return replace(self, dataset=replace(self.dataset, labels=labels))

    def with_custom_data(self, custom_data: CustomData) -> Self:
        dataset = load_image_directory(
            custom_data,
            self.dataset.shape,
            uses_labels=self.uses_labels or self.requires_labels,
            requires_labels=self.requires_labels,
        )
        recipe = replace(self, dataset=dataset)
        if validation_size := dataset.count_images("validation"):
            recipe = recipe.with_settings(held_out=validation_size)
        return recipe.with_min_steps(dataset.count_images("train") // self.settings.batch_size)
