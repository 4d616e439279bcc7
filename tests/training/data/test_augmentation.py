import torch

from training.data.augmentation import random_crop_and_flip


def test_crop_is_a_window_of_its_source_image():
    images = torch.arange(20 * 8 * 8).view(20, 8, 8)
    crops = random_crop_and_flip(images, crop_size=5, padding=0, generator=torch.Generator())
    assert (crops // 64 == torch.arange(20).view(-1, 1, 1)).all()
    assert (crops.diff(dim=1) == 8).all()
    assert crops.diff(dim=2).unique().tolist() == [-1, 1]
